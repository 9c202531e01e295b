"""Mark and release the demo's finished assignment, once the workers have run its submissions."""

from datetime import timedelta
from decimal import Decimal
from itertools import cycle

from django.utils import timezone

from leaderboard.assignments.models import Role
from leaderboard.jobs.claims import Claim
from leaderboard.jobs.models import JobName
from leaderboard.jobs.services import enqueue_at
from leaderboard.marking.queries.gradebook import Gradebook
from leaderboard.marking.queries.student_statuses import StudentStatus
from leaderboard.marking.services.release import ReleasePreview, release_marks
from leaderboard.marking.services.report_marks import get_marking_state, mark_report
from leaderboard.submissions.services.flag_reviews import review_all_flags

_REPORT_MARKS = [
    (Decimal(18), "Clear on which features helped, and honest about the ones that did not."),
    (Decimal("14.5"), "The method is sound. Say how you tested it outside the training domain."),
    (Decimal(16), "A good error analysis. The tables would be easier to read with a baseline."),
]


def release_demo(claim: Claim) -> None:
    assignment = claim.assignment
    if assignment.releases.exists():
        return
    lecturer = assignment.members.filter(role=Role.LECTURER).earliest("pk")
    with claim.finish_atomically():
        unmarked = [
            e for e in Gradebook(assignment).entries if StudentStatus.UNMARKED in e.statuses
        ]
        for entry, (value, comment) in zip(unmarked, cycle(_REPORT_MARKS)):
            mark_report(
                actor=lecturer,
                student=entry.student,
                value=value,
                comment=comment,
                expected_state=get_marking_state(entry.inputs),
            )
        review_all_flags(actor=lecturer, reason="The demo's programs are written by one author.")
        if ReleasePreview(Gradebook(assignment)).blockers:
            enqueue_at(timezone.now() + timedelta(seconds=2), JobName.RELEASE_DEMO, assignment.pk)
        else:
            release_marks(actor=lecturer, close_early=True)
