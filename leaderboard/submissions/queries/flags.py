"""Queries for flags and their review state."""

from django.db.models import BooleanField, Exists, ExpressionWrapper, OuterRef, Q, QuerySet

from leaderboard.assignments.models import Assignment
from leaderboard.jobs.models import JobName, JobQuerySet
from leaderboard.submissions.models import COPY_FLAG_KINDS, Flag, FlagKind, FlagReview, Submission
from leaderboard.submissions.queries.active import get_graded_or_contest_submissions

# The `match_key` of a built-in copy that was found in the code and not in the predictions.
SOURCE_CODE_KEY = "source code"

_IS_REVIEWED = Exists(
    FlagReview.objects.filter(
        submission=OuterRef("evaluation__submission"),
        kind=OuterRef("kind"),
        match_key=OuterRef("match_key"),
    )
)
NEEDS_REVIEW = Q(~_IS_REVIEWED, kind__in=COPY_FLAG_KINDS)


def get_flags(submissions: QuerySet[Submission]) -> QuerySet[Flag]:
    """Return the flags on the active evaluations of `submissions`, with review state and owners."""
    flags = Flag.objects.filter(evaluation__in=submissions.values("evaluation"))
    return select_flag_owners(annotate_review_state(flags))


def get_unreviewed_flags(assignment: Assignment) -> QuerySet[Flag]:
    """Return the copy flags that have no review, on the graded or contest submissions."""
    return get_flags(get_graded_or_contest_submissions(assignment)).filter(NEEDS_REVIEW)


def get_review_states(assignment: Assignment) -> dict[int, bool]:
    """Map the id of each flag on a graded or contest submission to whether it needs a review."""
    flags = get_flags(get_graded_or_contest_submissions(assignment))
    return dict(flags.values_list("pk", ExpressionWrapper(NEEDS_REVIEW, BooleanField())))


def get_prediction_flags() -> QuerySet[Flag]:
    """Return the flags that are based on hidden predictions, and so expire with those runs."""
    return Flag.objects.filter(kind=FlagKind.BUILT_IN_COPY).exclude(match_key=SOURCE_CODE_KEY)


def get_copy_check_jobs(assignment: Assignment) -> JobQuerySet:
    """Return the jobs, failed ones included, that can still flag a run that has ended."""
    return assignment.jobs.filter(name__in=[JobName.TRAIN_BUILT_IN, JobName.FLAG_COPIES])


def annotate_review_state(flags: QuerySet[Flag]) -> QuerySet[Flag]:
    """Add `is_reviewed` and `needs_review` to each of `flags`."""
    annotated: QuerySet[Flag] = flags.annotate(is_reviewed=_IS_REVIEWED, needs_review=NEEDS_REVIEW)
    return annotated


def select_flag_owners(flags: QuerySet[Flag]) -> QuerySet[Flag]:
    """Order `flags` by owner, and fetch the owners of the flagged and the resembled submission."""
    flags = flags.select_related("evaluation__submission__owner__user", "resembles__owner__user")
    return flags.order_by("evaluation__submission__owner", "id")
