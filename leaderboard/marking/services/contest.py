"""Store the contest's rows and their confidence intervals, and enqueue pending hidden rounds."""

from collections.abc import Sequence
from operator import attrgetter

import numpy as np

from leaderboard.assignments.models import Assignment, DataSplit, ReferenceHiddenScore
from leaderboard.jobs.claims import Claim
from leaderboard.jobs.models import JobName
from leaderboard.jobs.services import sync_jobs
from leaderboard.marking.models import ContestRow
from leaderboard.marking.queries.contest_ranking import compute_contest_rows
from leaderboard.marking.queries.hidden_results import HiddenResults
from leaderboard.standings.queries.leaderboard import get_ranked_rows
from leaderboard.standings.services.ranking import prepare_row_update
from leaderboard.submissions.models import Run, Submission
from leaderboard.submissions.services.reruns import rerun_reactivated_submissions
from ner_core.packing import unpack_predictions
from ner_core.scoring import count_by_sentence
from ner_core.significance import SIGNIFICANCE_LEVEL, Bootstrap

# A longer test is resampled in blocks of sentences, which bounds the time and the memory.
_MAX_BOOTSTRAP_UNITS = 2000


def rank_contest(claim: Claim) -> None:
    assignment = claim.assignment
    release_count = assignment.releases.count()
    results = HiddenResults(assignment)
    rows = compute_contest_rows(results)
    # A release freezes the rows. After it, this job may only add their intervals.
    can_write = not release_count or _needs_only_intervals(assignment, rows)
    if can_write and release_count:
        _add_confidence_intervals(results, rows)
    write_rows = prepare_row_update(ContestRow, assignment, rows if can_write else [])
    running_ids = [entry.pk for entry in results.active_submissions if results.is_running(entry)]
    runnable = Submission.objects.filter(pk__in=running_ids, evaluation__is_retired=False)
    with claim.finish_atomically():
        if can_write and release_count == assignment.releases.count():
            write_rows()
        rerun_reactivated_submissions(assignment)
        sync_jobs(JobName.HIDDEN_ROUND, assignment.pk, runnable.values_list("pk", flat=True))


def _needs_only_intervals(assignment: Assignment, rows: list[ContestRow]) -> bool:
    """Return whether the stored rows equal `rows` and have no intervals yet."""
    stored = get_ranked_rows(ContestRow, assignment)
    fields = ("submission_id", "rank", "bonus", "f1", "other_f1", "in_domain_f1", "is_running")
    values = list(map(attrgetter(*fields), rows))
    return not stored.exclude(low=None).exists() and values == list(stored.values_list(*fields))


def _add_confidence_intervals(results: HiddenResults, rows: Sequence[ContestRow]) -> None:
    """Set each row's bootstrap interval, and the ranks that a paired test cannot tell it from."""
    # An erased student's row has no predictions left to resample.
    rows = [row for row in rows if row.f1 is not None and (row.submission_id or not row.owner_id)]
    if not rows:
        return
    gold = results.assignment.get_data(DataSplit.OUT_OF_DOMAIN).corpus
    starts = np.arange(0, gold.sentence_count, gold.sentence_count // _MAX_BOOTSTRAP_UNITS + 1)
    axis, counts = results.assignment.metric.axis, []
    for row in rows:
        predicted = gold.with_labels(unpack_predictions(_load_predictions(results, row))[0])
        counts.append(np.add.reduceat(count_by_sentence(gold, predicted)[:, axis], starts))
    samples = Bootstrap().sample_f1([np.stack(counts, axis=1)])
    if samples is None:
        return
    ranks, f1 = np.array([row.rank or 0 for row in rows]), np.array([row.f1 for row in rows])
    for index, row in enumerate(rows):
        row.low, row.high = samples.compute_interval(index, f1[index])
        if row.rank:
            tied = ranks[(ranks > 0) & (samples.compute_p_values(index, f1) >= SIGNIFICANCE_LEVEL)]
            row.tied_from, row.tied_to = int(tied.min()), int(tied.max())


def _load_predictions(results: HiddenResults, row: ContestRow) -> bytes:
    outcome = results.get_outcome(row.submission) if row.submission else results.unranked[row.title]
    manager = Run.objects if row.submission else ReferenceHiddenScore.objects
    pk = outcome.best[DataSplit.OUT_OF_DOMAIN].pk
    return bytes(manager.values_list("predictions", flat=True).get(pk=pk))
