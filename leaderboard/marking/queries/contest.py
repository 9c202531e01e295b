"""The contest as a member sees it: provisional until they may view the hidden scores."""

from bisect import bisect_right
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from django.db.models import Exists, OuterRef, Q

from leaderboard.assignments import permissions
from leaderboard.assignments.deadlines import make_on_time_filter
from leaderboard.assignments.models import Assignment, Member
from leaderboard.common.scores import Metric
from leaderboard.jobs.models import JobName
from leaderboard.jobs.registry import get_setup_job_names
from leaderboard.marking.models import ContestRow, Mark, Release
from leaderboard.marking.queries.releases import get_latest_release
from leaderboard.standings.models import LeaderboardRow, ScoreSnapshot
from leaderboard.standings.queries.leaderboard import get_ranked_rows, is_updating
from leaderboard.submissions.models import Submission
from leaderboard.submissions.queries.active import get_active_submissions

Row = dict[str, Any]

_CONTEST_JOBS = (JobName.PRACTICE_RUN, JobName.RERUN, JobName.HIDDEN_ROUND, JobName.RANK_CONTEST)
_ROW_FIELDS = (
    *("position", "rank", "title", "f1", "low", "high", "other_f1"),
    *("owner", "owner__pseudonym", "owner__role", "owner__user__username"),
)
_CONTEST_ROW_FIELDS = (*_ROW_FIELDS, "is_running", "in_domain_f1", "bonus", "tied_from", "tied_to")


@dataclass(frozen=True)
class VisibleContest:
    rows: list[Row]
    provisional: bool
    shows_bonus: bool
    updating: bool
    metric: Metric
    bonus_ranks: int


def get_visible_contest(member: Member) -> VisibleContest:
    assignment = member.assignment
    if not permissions.can_view_hidden_scores(member):
        return VisibleContest(
            rows=_get_provisional_rows(assignment),
            provisional=True,
            shows_bonus=False,
            updating=is_updating(assignment),
            metric=assignment.metric,
            bonus_ranks=assignment.bonus_ranks,
        )
    release = get_latest_release(assignment) if assignment.released_at else None
    job_names = [JobName.RANK_CONTEST] if release else [*get_setup_job_names(), *_CONTEST_JOBS]
    rows = list(get_ranked_rows(ContestRow, assignment).values(*_CONTEST_ROW_FIELDS))
    if release:
        bonuses = _get_visible_bonuses(member, release, rows)
        for row in rows:
            row["bonus"] = bonuses.get(row["owner"], row["bonus"])
    return VisibleContest(
        rows=rows,
        provisional=False,
        shows_bonus=permissions.can_view_bonus(member),
        updating=assignment.jobs.filter(name__in=job_names).filter_pending().exists(),
        metric=Metric((release or assignment).metric_name),
        bonus_ranks=(release or assignment).bonus_ranks,
    )


def _get_visible_bonuses(viewer: Member, release: Release, rows: list[Row]) -> dict[int, float]:
    """Map students' ids to the bonus that `release` gave, wherever `rows` could differ from it.

    A capped bonus is the cap minus the mark, so classmates are shown the bonus before the cap.
    """
    # An erased student keeps their row in later releases, but has no mark in them.
    erased = get_ranked_rows(ContestRow, viewer.assignment).filter(submission=None).values("owner")
    winner_ids = [row["owner"] for row in rows if row["bonus"]]
    has_bonus = Q(bonus__gt=0) | Q(uncapped_bonus__gt=0) | Q(student__in=winner_ids)
    marks = Mark.objects.filter(Q(has_bonus, release=release) | Q(student__in=erased))
    values = marks.order_by("release").values_list("student", "bonus", "uncapped_bonus")
    bonuses = {}
    for student_id, bonus, uncapped in values:
        if uncapped is not None and not permissions.can_view_private_work(viewer, student_id):
            bonus = uncapped
        bonuses[student_id] = float(bonus) if bonus % 1 else int(bonus)
    return bonuses


def _get_provisional_rows(assignment: Assignment) -> list[Row]:
    """Return the leaderboard's rows, best first, with no score from a late submission.

    A late row takes the last leaderboard F1 of its owner's on-time entry, and has `is_outdated`
    set. It is dropped if there is no such entry. The rows are derived on each read, because an
    extension or a new deadline changes what is late.
    """
    on_time = Submission.objects.filter(make_on_time_filter(assignment), pk=OuterRef("submission"))
    is_late = Q(~Exists(on_time), submission__isnull=False)
    rows, late_rows = [], {}
    for row in get_ranked_rows(LeaderboardRow, assignment).values(*_ROW_FIELDS, is_late=is_late):
        if row.pop("is_late"):
            late_rows[row["owner"]] = row
        else:
            rows.append(row)
    if late_rows:
        for owner_id, f1 in _get_last_f1(assignment, late_rows).items():
            scores = {"f1": f1, "low": None, "high": None, "other_f1": None, "is_outdated": True}
            rows.append(late_rows[owner_id] | scores)
        _update_ranks(assignment, rows)
    return rows


def _get_last_f1(assignment: Assignment, owner_ids: Collection[int]) -> dict[int, float | None]:
    """Map each of `owner_ids` who has an on-time entry to its last F1, or None if it had none."""
    owners = assignment.filter_members(owner_ids)
    entries = get_active_submissions(owners, make_on_time_filter(assignment))
    entry_owners = dict(entries.order_by("pk").values_list("pk", "owner"))
    snapshots = ScoreSnapshot.objects.filter(submission__in=entry_owners, metric=assignment.metric)
    scores = dict(snapshots.values_list("submission", "f1"))
    return {owner_id: scores.get(pk) for pk, owner_id in entry_owners.items()}


def _update_ranks(assignment: Assignment, rows: list[Row]) -> None:
    rows.sort(key=lambda row: (row["f1"] is None, -(row["f1"] or 0)))
    eligible_ids = set(permissions.get_rankable_members(assignment).values_list("pk", flat=True))
    ranked = [row for row in rows if row["f1"] is not None and row["owner"] in eligible_ids]
    ascending_scores = [row["f1"] for row in reversed(ranked)]
    for position, row in enumerate(rows, start=1):
        row["position"], row["rank"] = position, None
    for row in ranked:
        row["rank"] = len(ranked) - bisect_right(ascending_scores, row["f1"]) + 1
