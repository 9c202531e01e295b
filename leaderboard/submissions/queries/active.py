"""Select each member's active submission: the one that is graded."""

from collections.abc import Collection
from typing import Any

from django.db.models import Exists, OuterRef, Q, QuerySet, Subquery
from django.db.models.functions import Coalesce

from leaderboard.assignments.deadlines import make_on_time_filter
from leaderboard.assignments.models import Assignment, Member
from leaderboard.submissions.models import BaseSubmission, Submission
from ner_core.runner.verdicts import Verdict


def get_active_submission(member: Member) -> Submission | None:
    return _order_active_first(member.submissions.all()).first()


def get_active_submissions(owners: QuerySet[Member], *conditions: Q) -> QuerySet[Submission]:
    """Return the active submission of each of `owners`, among those that meet `conditions`."""
    candidates = Submission.objects.filter(*conditions)
    return select_first_per_owner(owners, _order_active_first(candidates))


def get_graded_submissions(assignment: Assignment) -> QuerySet[Submission]:
    return get_active_submissions(assignment.members.all())


def get_contest_submissions(assignment: Assignment) -> QuerySet[Submission]:
    return get_active_submissions(assignment.members.all(), make_on_time_filter(assignment))


def get_graded_or_contest_submissions(
    assignment: Assignment, owner_ids: Collection[int] | None = None
) -> QuerySet[Submission]:
    """Return the graded and the contest submissions of `owner_ids`, or of every member."""
    owners, is_on_time = assignment.filter_members(owner_ids), make_on_time_filter(assignment)
    return get_active_submissions(owners) | get_active_submissions(owners, is_on_time)


def get_potentially_active_submissions(assignment: Assignment) -> QuerySet[Submission]:
    """Return the active submissions, and those that could become active by passing a rerun."""
    active = get_graded_or_contest_submissions(assignment)
    earlier = active.filter(owner=OuterRef("owner"), received_at__lte=OuterRef("received_at"))
    # If none of a member's submissions has passed, any of them could become active.
    is_owner_failing = Q(owner__in=active.exclude(verdict=Verdict.OK).values("owner"))
    # What staff submitted is ordered by `ordered_at`, whatever its `received_at`.
    is_candidate = Exists(earlier) | is_owner_failing | Q(ordered_at__isnull=False)
    return Submission.objects.filter(is_candidate, owner__assignment=assignment)


def make_active_at_receipt_subquery() -> Subquery:
    """Select the id of the submission that was active at the outer row's `sort_time`."""
    is_earlier = Q(owner=OuterRef("owner"), sort_time__lte=OuterRef("sort_time"))
    candidates = _order_active_first(Submission.objects.all()).filter(is_earlier)
    return Subquery(candidates.values("pk")[:1])


def order_latest_first[Row: BaseSubmission](
    rows: QuerySet[Row], *preferences: Q, sort_time: Coalesce
) -> QuerySet[Row]:
    """Order `rows` by `preferences`, the strongest first, and then by descending `sort_time`."""
    # Aliased, since Django confuses the tables of a subquery that is passed directly to order_by.
    sort_keys = {f"preference_{index}": condition for index, condition in enumerate(preferences)}
    aliases: dict[str, Any] = {"sort_time": sort_time, **sort_keys}
    aliased: QuerySet[Row] = rows.alias(**aliases)
    return aliased.order_by(*(f"-{name}" for name in sort_keys), "-sort_time", "-id")


def select_first_per_owner[Row: BaseSubmission](
    owners: QuerySet[Member], ordered: QuerySet[Row]
) -> QuerySet[Row]:
    """Return each owner's first row of `ordered`. Later filters do not affect the selection."""
    # A window function takes twice as long.
    first_id = Subquery(ordered.filter(owner=OuterRef("pk")).values("pk")[:1])
    return ordered.model._default_manager.filter(pk__in=owners.values(first=first_id))


def _order_active_first(submissions: QuerySet[Submission]) -> QuerySet[Submission]:
    """Put the pinned submission first, or else the latest that passed, or else the latest."""
    preferences = Q(is_pinned=True), Q(verdict=Verdict.OK)
    sort_time = Coalesce("ordered_at", "received_at")
    return order_latest_first(submissions, *preferences, sort_time=sort_time)


def get_rerun_targets(assignment: Assignment, only: Submission | None) -> QuerySet[Submission]:
    if only:
        return Submission.objects.filter(pk=only.pk)
    return get_potentially_active_submissions(assignment)
