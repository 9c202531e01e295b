"""Read the stored leaderboard, its rows and a member's error analysis."""

from typing import Any, NamedTuple

from django.db.models import Expression, F, FloatField, QuerySet, Value
from django.db.models.fields.json import KT
from django.db.models.functions import Cast, NullIf

from leaderboard.assignments.models import Assignment, Member
from leaderboard.common.search import find_matching_ids
from leaderboard.jobs.models import JobName, JobState
from leaderboard.jobs.services import enqueue
from leaderboard.standings.models import (
    ErrorAnalysis,
    Leaderboard,
    LeaderboardRow,
    RankedRow,
    ScoreSnapshot,
)

OWNER_FIELDS = ("owner__pseudonym", "owner__role", "owner__user__username")
DEFAULT_SORT = "-f1"
_SORT_FIELDS = ("f1", "other_f1", "gap", "later_f1", "worst_f1")
# Jobs for the hidden rounds are omitted, because whether one is running is secret. So is the
# training time of a selected reference.
_LEADERBOARD_JOBS = (
    *(JobName.READ_STAFF_DATA, JobName.TRAIN_REFERENCE, JobName.TRAIN_STAFF_ARCHIVE),
    *(JobName.SCORE_DATASETS, JobName.RESCORE_DATASETS, JobName.PRACTICE_RUN, JobName.RERUN),
    *(JobName.LEADERBOARD_RUN, JobName.EVALUATE_BASELINE, JobName.RANK_LEADERBOARD),
)


def get_row_values(rows: QuerySet[Any], *fields: str) -> QuerySet[Any]:
    """Return `rows` as dicts: three model instances a row would take longer than the page does."""
    return rows.values("rank", "owner", "title", "f1", *fields, *OWNER_FIELDS)


def get_ranked_rows[Row: RankedRow](model: type[Row], assignment: Assignment) -> QuerySet[Row]:
    return model._default_manager.filter(assignment=assignment).order_by("position")


def load_leaderboard(assignment: Assignment) -> Leaderboard:
    boards = Leaderboard.objects.filter(assignment=assignment).defer("ranked_ids", "target_ids")
    return boards.first() or Leaderboard(assignment=assignment)


def is_updating(assignment: Assignment) -> bool:
    return assignment.jobs.filter(name__in=_LEADERBOARD_JOBS).filter_pending().exists()


def get_leaderboard_rows(
    assignment: Assignment, board: Leaderboard, *, search: str = "", sort: str = DEFAULT_SORT
) -> QuerySet[LeaderboardRow]:
    """`sort` is a score field, or a domain's id or name, with a leading minus for descending."""
    rows = get_ranked_rows(LeaderboardRow, assignment)
    if search:
        owner_ids = find_matching_ids(assignment.members.all(), search, "pseudonym")
        rows = rows.filter(owner__in=owner_ids)
    key = _get_sort_expression(board, sort.removeprefix("-"))
    if sort == DEFAULT_SORT or key is None:
        return rows
    order = key.desc if sort.startswith("-") else key.asc
    return rows.order_by(order(nulls_last=True), "position")


class ErrorAnalysisStatus(NamedTuple):
    row: LeaderboardRow | None
    errors: ErrorAnalysis | None
    updating: bool = False
    failed: bool = False


def get_error_analysis(member: Member) -> ErrorAnalysisStatus:
    """Return the error analysis of `member`, and enqueue a new one if it is missing or stale.

    It is computed on request, since nobody reads it after most leaderboard updates.
    """
    row = LeaderboardRow.objects.filter(owner=member).exclude(f1=None).first()
    errors = ErrorAnalysis.objects.filter(member=member).first() if row else None
    if row is None or (errors and errors.key == row.key):
        return ErrorAnalysisStatus(row, errors)
    job = member.assignment.jobs.filter(name=JobName.ANALYSE_ERRORS, member=member).first()
    if job is None:
        enqueue(JobName.ANALYSE_ERRORS, member.assignment_id, member.pk)
    failed = job is not None and job.state == JobState.FAILED
    return ErrorAnalysisStatus(row, errors, updating=not failed, failed=failed)


def get_score_history(member: Member) -> QuerySet[ScoreSnapshot]:
    snapshots = ScoreSnapshot.objects.filter(submission__owner=member).select_related("submission")
    return snapshots.filter(metric=member.assignment.metric).order_by("submission__number")


def _get_sort_expression(board: Leaderboard, name: str) -> F | Expression | None:
    if name in _SORT_FIELDS:
        return F(name)
    for key in ("id", "name"):
        for index, domain in enumerate(board.domains):
            if str(domain[key]) == name:
                return Cast(NullIf(KT(f"domain_f1__{index}"), Value("null")), FloatField())
    return None
