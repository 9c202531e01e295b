"""Decide which datasets everyone is ranked on, and which evaluation each member's row shows.

New datasets are added in batches, called updates, since each costs a tester start for every member.
An update ends when every row that is current, and has CPU time left today, has run on its datasets.
A new submission replaces its owner's row once it has run on every ranked dataset, and a corrected
dataset replaces its old version when it is added. So no upload removes a rank. After the release
the update in progress finishes, and datasets that were waiting for the next are never added.
"""

from dataclasses import dataclass
from datetime import UTC, datetime, time, timedelta

import numpy as np
from django.utils import timezone

from leaderboard.assignments.models import Assignment
from leaderboard.jobs.models import JobName, JobState
from leaderboard.standings.aggregation import DatasetInfo
from leaderboard.standings.models import (
    CpuUsage,
    EvaluationProgress,
    Ids,
    Leaderboard,
    LeaderboardRow,
    pack_ids,
    unpack_ids,
)
from leaderboard.submissions.models import Evaluation
from leaderboard.submissions.queries.active import get_graded_submissions
from ner_core.runner.verdicts import Verdict

# With this many rows an update takes under a minute, and only uses workers that are otherwise idle.
SMALL_CLASS_SIZE = 30


@dataclass
class RowState:
    """A member's `latest` evaluation, and the one `displayed` until that is complete."""

    latest: Evaluation
    evaluated_ids: Ids
    displayed: Evaluation | None
    is_over_cpu_quota: bool
    has_failed: bool

    def count_missing(self, dataset_ids: Ids) -> int:
        return len(dataset_ids) - int(np.isin(dataset_ids, self.evaluated_ids, kind="table").sum())

    def is_blocking(self, target_ids: Ids) -> bool:
        """A row that is being replaced never blocks an update: near a deadline, one always is."""
        return self.displayed == self.latest and self.can_run and self.count_missing(target_ids) > 0

    @property
    def can_run(self) -> bool:
        return not (self.is_over_cpu_quota or self.has_failed or self.latest.is_retired)


def load_row_states(assignment: Assignment) -> list[RowState]:
    passed = get_graded_submissions(assignment).filter(verdict=Verdict.OK).values("evaluation")
    rows = LeaderboardRow.objects.filter(assignment=assignment).values("evaluation")
    evaluations = Evaluation.objects.select_related("submission__owner").defer("environment")
    displayed = {e.submission.owner_id: e for e in evaluations.filter(pk__in=rows)}
    progress = EvaluationProgress.objects.filter(evaluation__in=passed)
    evaluated_ids = dict(progress.values_list("evaluation", "evaluated_ids"))
    usage = CpuUsage.objects.filter(day=assignment.today, seconds__gte=assignment.daily_cpu_seconds)
    over_quota_ids = set(usage.values_list("member", flat=True))
    failures = assignment.jobs.filter(name=JobName.LEADERBOARD_RUN, state=JobState.FAILED)
    failed_ids = set(failures.values_list("submission", flat=True))
    return [
        RowState(
            latest=latest,
            evaluated_ids=unpack_ids(evaluated_ids.get(latest.pk, b"")),
            displayed=displayed.get(latest.submission.owner_id),
            is_over_cpu_quota=latest.submission.owner_id in over_quota_ids,
            has_failed=latest.submission_id in failed_ids,
        )
        for latest in evaluations.filter(pk__in=passed)
    ]


def advance_updates(
    board: Leaderboard, datasets: DatasetInfo, states: list[RowState]
) -> datetime | None:
    """Finish and start updates of `board` and `states`, and return when to check again, if ever."""
    assignment, now = board.assignment, timezone.now()
    ranked_ids = np.intersect1d(unpack_ids(board.ranked_ids), datasets["id"])
    target_ids = np.intersect1d(unpack_ids(board.target_ids), datasets["id"])
    # A dataset that an earlier update could have ranked may still be added, if staff restore it.
    cutoff = board.round_started_at if assignment.released_at else None
    eligible = datasets[datasets["uploaded"] <= cutoff.timestamp()] if cutoff else datasets
    current_ids, check_times = _get_latest_versions(eligible), []
    while True:
        for state in states:
            if not state.count_missing(ranked_ids):
                state.displayed = state.latest
        if len(target_ids) > len(ranked_ids):
            if any(state.is_blocking(target_ids) for state in states):
                break
            ranked_ids = target_ids = _get_latest_versions(_filter_by_ids(datasets, target_ids))
            board.as_of = board.round_started_at
        elif len(waiting := _filter_by_ids(datasets, np.setdiff1d(current_ids, target_ids))):
            max_delay = timedelta(hours=assignment.update_max_hours)
            due_at = datetime.fromtimestamp(waiting["uploaded"].min(), UTC) + max_delay
            is_cheap = len(states) <= SMALL_CLASS_SIZE or not len(ranked_ids)
            is_due = len(waiting) >= assignment.update_min_datasets or due_at <= now
            if not (is_cheap or cutoff or is_due):
                check_times.append(due_at)
                break
            target_ids, board.round_started_at = np.union1d(target_ids, current_ids), cutoff or now
        else:
            break

    board.ranked_ids, board.target_ids = pack_ids(ranked_ids), pack_ids(target_ids)
    board.dataset_count = len(ranked_ids)
    board.pending_dataset_count = len(np.setdiff1d(current_ids, ranked_ids))
    if any(state.is_over_cpu_quota for state in states):
        tomorrow = assignment.today + timedelta(days=1)
        check_times.append(datetime.combine(tomorrow, time(), assignment.zone))
    return min(check_times, default=None)


def _filter_by_ids(datasets: DatasetInfo, ids: Ids) -> DatasetInfo:
    return datasets[np.isin(datasets["id"], ids)]


def _get_latest_versions(datasets: DatasetInfo) -> Ids:
    newest_first = datasets[::-1]
    return np.sort(newest_first["id"][np.unique(newest_first["first_id"], return_index=True)[1]])
