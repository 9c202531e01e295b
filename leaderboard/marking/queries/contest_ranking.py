"""Compute the contest's rows, with their ranks and bonuses, from the hidden results."""

from bisect import bisect_right
from collections.abc import Iterator

from django.db.models import QuerySet

from leaderboard.assignments import permissions
from leaderboard.assignments.deadlines import make_on_time_filter
from leaderboard.assignments.models import Assignment, DataSplit
from leaderboard.marking.calculation import HiddenOutcome, compute_bonus
from leaderboard.marking.models import ContestRow
from leaderboard.marking.queries.hidden_results import HiddenResults
from leaderboard.standings.services.ranking import assign_ranks
from leaderboard.submissions.models import Run
from leaderboard.submissions.queries.active import get_active_submissions
from ner_core.runner.verdicts import Verdict
from ner_core.scoring import Score


def compute_contest_rows(results: HiddenResults) -> list[ContestRow]:
    """Return unsaved rows for the members in `results`, ranked as a release would rank them now."""
    assignment = results.assignment
    rows = [
        _make_row(assignment, outcome, title=name) for name, outcome in results.unranked.items()
    ]
    for entry in results.for_contest.values():
        if not entry.owner.is_withheld:
            row = _make_row(assignment, results.get_outcome(entry), owner=entry.owner)
            row.submission, row.is_running = entry, results.is_running(entry)
            rows.append(row)
    released_bonuses: dict[int | None, int] = {}
    if assignment.released_at:
        released = ContestRow.objects.filter(assignment=assignment, assignment__releases__number=1)
        rows += _copy_erased_rows(assignment, released)
        with_bonus = released.filter(bonus__gt=0).exclude(submission=None)
        released_bonuses = dict(with_bonus.values_list("submission", "bonus"))
    assign_ranks(rows)
    other_scores = _load_other_scores(results)
    for row in rows:
        if row.rank and row.f1 is not None:
            row.rank += len(other_scores) - bisect_right(other_scores, row.f1)
        row.bonus = compute_bonus(assignment, row.rank)
        # A correction for one student may lower another's rank, but never their bonus.
        if row.owner and permissions.is_rankable(row.owner):
            row.bonus = max(row.bonus, released_bonuses.get(row.submission_id, 0))
    return rows


def _make_row(assignment: Assignment, outcome: HiddenOutcome, **fields: object) -> ContestRow:
    row, metric = ContestRow(assignment=assignment, **fields), assignment.metric
    if run := outcome.best.get(DataSplit.OUT_OF_DOMAIN):
        row.f1 = metric.get_score(run.scores).f1
        row.other_f1 = metric.other.get_score(run.scores).f1
    if run := outcome.best.get(DataSplit.IN_DOMAIN):
        row.in_domain_f1 = metric.get_score(run.scores).f1
    return row


def _copy_erased_rows(assignment: Assignment, rows: QuerySet[ContestRow]) -> Iterator[ContestRow]:
    """Copy erased students' released `rows`, which keep their ranks although the runs are gone."""
    for row in rows.filter(submission=None).exclude(rank=None).select_related("owner"):
        if row.owner:
            # Erasure deactivates a student, but is not leaving the course. This is never saved.
            row.owner.is_active = True
            scores = {name: getattr(row, name) for name in ("f1", "other_f1", "in_domain_f1")}
            yield ContestRow(assignment=assignment, owner=row.owner, **scores)


def _load_other_scores(results: HiddenResults) -> list[float]:
    """Return, in ascending order, the F1 of each ranked student who is not in `results`."""
    if results.member_ids is None:
        return []
    assignment = results.assignment
    students = permissions.get_rankable_members(assignment).filter(is_withheld=False)
    others = students.exclude(pk__in=results.member_ids)
    entries = get_active_submissions(others, make_on_time_filter(assignment))
    runs = Run.objects.filter(
        evaluation__in=entries.values("evaluation"),
        test__data_split=DataSplit.OUT_OF_DOMAIN,
        verdict=Verdict.OK,
    )
    fields = [f"{assignment.metric.value}_{count}" for count in ("tp", "fp", "fn")]
    best_f1: dict[int, float] = {}
    for evaluation_id, *counts in runs.values_list("evaluation", *fields).distinct():
        best_f1[evaluation_id] = max(best_f1.get(evaluation_id, 0), Score(*counts).f1)
    return sorted(best_f1.values())
