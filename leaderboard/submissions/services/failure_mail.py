"""Tell a student that a submission failed, since they may not be watching its page."""

from collections.abc import Collection

from django.db.models import Exists, OuterRef
from django.utils import timezone

from leaderboard.assignments import deadlines
from leaderboard.assignments.models import DataSplit
from leaderboard.mail.services.outbox import enqueue_mail
from leaderboard.submissions.models import Run, Submission
from leaderboard.submissions.queries.active import get_active_submission
from leaderboard.submissions.queries.submissions import get_practice_run
from ner_core.runner.verdicts import Verdict


def find_newly_failing_submissions(submissions: Collection[Submission]) -> list[Submission]:
    """Return those of `submissions` that had passed, and whose new, unsaved verdict is a failure.

    Only an owner's latest pass is returned, and only if they can still submit a fix. The earlier
    submissions that are then rerun may fail too, and do not need a mail each.
    """
    failed = {submission.pk: submission for submission in submissions if not submission.passed}
    later_passes = Run.objects.filter(
        evaluation__submission__owner=OuterRef("owner"),
        evaluation__submission__received_at__gt=OuterRef("received_at"),
        test__data_split=DataSplit.TRAINING,
        verdict=Verdict.OK,
    )
    had_passed = Submission.objects.filter(~Exists(later_passes), pk__in=failed, verdict=Verdict.OK)
    newly_failing = (failed[pk] for pk in had_passed.values_list("pk", flat=True))
    return [
        submission
        for submission in newly_failing
        if not deadlines.get_submissions_closed_reason(submission.owner, timezone.now())
    ]


def send_failure_mail(submission: Submission, *, was_rerun: bool = False) -> None:
    owner = submission.owner
    with timezone.override(owner.assignment.zone):
        enqueue_mail(
            users=[owner.user],
            subject=f"{owner.assignment.title}: {str(submission).lower()} did not pass",
            template="mail/failed_submission.txt",
            context={
                "submission": submission,
                "practice_run": get_practice_run(submission),
                "was_rerun": was_rerun,
                "active_submission": get_active_submission(owner),
                "due_at": deadlines.Deadline.for_member(owner).due_at,
            },
        )
