"""A lecturer's actions on students' work: extend, submit on their behalf, and pin."""

from collections.abc import Sequence
from datetime import datetime, timedelta

from django.db import transaction
from django.db.models import Max
from django.db.models.functions import Coalesce
from django.utils import timezone

from leaderboard.assignments import deadlines
from leaderboard.assignments.models import Member
from leaderboard.assignments.services.audit import log_action, log_actions
from leaderboard.assignments.services.reranking import enqueue_reranking
from leaderboard.common.templatetags import format_datetime
from leaderboard.submissions.models import Report, Submission
from leaderboard.submissions.queries.reports import get_active_report
from leaderboard.submissions.services.reports import store_report
from leaderboard.submissions.services.submissions import store_submission
from ner_core.errors import InputError, format_list


def require_enrolled(student: Member) -> None:
    """Reload `student`, and raise InputError if they have left and so get no mark."""
    student.refresh_from_db()
    if not student.is_active:
        raise InputError(
            "This student has left the course and gets no mark, so this would change nothing. "
            "Restore them under People first."
        )


@transaction.atomic
def extend_deadline(
    *, actor: Member, students: Sequence[Member], until: datetime, reason: str
) -> int:
    """Extend to `until` those of `students` who have less time, and return their count."""
    selected = actor.assignment.students.filter(pk__in=[student.pk for student in students])
    due_earlier = selected.exclude(extended_deadline__gte=until).select_related("user")
    if not (changed := list(due_earlier.order_by("pk"))):
        raise InputError(
            f"Nobody has less time than {_format_time(actor, until)}, so nothing was changed. "
            "To shorten an extension, open the student."
        )
    _save_extensions(actor, changed, until, reason)
    return len(changed)


@transaction.atomic
def set_extension(*, actor: Member, student: Member, until: datetime | None, reason: str) -> None:
    """Set the last minute of `student`'s extension, or withdraw it if `until` is None."""
    require_enrolled(student)
    if until == student.extended_deadline:
        raise InputError(
            "The extension already ends at that time."
            if until
            else "This student has no extension to withdraw. Give the time that it is to end."
        )
    _save_extensions(actor, [student], until, reason)


def submit_on_behalf(
    *, actor: Member, student: Member, content: bytes, received_at: datetime, reason: str
) -> Submission | Report:
    """Store an archive or a report as `student`'s latest work. `received_at` sets its lateness."""
    deadlines.raise_if_not_open(actor.assignment)
    if received_at > timezone.now():
        raise InputError("That time is still to come; give the time that the work reached you.")
    is_report = content.lstrip().startswith(b"%PDF-")
    if is_report and not actor.assignment.report_marks:
        raise InputError("This assignment gives no marks for a report. Submit an archive.")
    with (store_report if is_report else store_submission)(student, content, received_at) as work:
        require_enrolled(student)
        work.is_from_staff, work.ordered_at = True, _compute_ordered_at(student, received_at)
        time = _format_time(actor, received_at)
        action = f"Submitted {str(work).lower()} on their behalf, as received {time}"
        log_action(actor, action, target=student, reason=reason)
        if not is_report and student.submissions.filter(is_pinned=True).exists():
            pin_submission(actor=actor, student=student, submission=None, reason=reason)
    return work


@transaction.atomic
def pin_submission(
    *, actor: Member, student: Member, submission: Submission | None, reason: str
) -> None:
    """Keep `submission` active whatever `student` submits. None restores the default rule."""
    require_enrolled(student)
    if submission == student.submissions.filter(is_pinned=True).first():
        raise InputError(
            f"{submission} is already set as active."
            if submission
            else "The default rule already applies. Select the submission to set as active."
        )
    student.submissions.update(is_pinned=False)
    action = "Restored the default rule"
    if submission:
        student.submissions.filter(pk=submission.pk).update(is_pinned=True)
        action = f"Set {str(submission).lower()} as active"
    log_action(actor, action, target=student, reason=reason)
    enqueue_reranking(actor.assignment_id)


@transaction.atomic
def pin_report(*, actor: Member, student: Member, report: Report, reason: str) -> None:
    """Make `report` active instead of every other report that `student` has so far."""
    require_enrolled(student)
    if report == get_active_report(student):
        raise InputError("That report is already active. Select another.")
    ordered_at = _compute_ordered_at(student, report.received_at)
    student.reports.filter(pk=report.pk).update(ordered_at=ordered_at)
    time = _format_time(actor, report.received_at)
    action = f"Set the {str(report).lower()} as active, received {time}"
    log_action(actor, action, target=student, reason=reason)


def _compute_ordered_at(student: Member, received_at: datetime) -> datetime | None:
    """Return a sort time after all of `student`'s work, or None if `received_at` is already so."""
    latest_times = (
        rows.aggregate(latest=Max(Coalesce("ordered_at", "received_at")))["latest"]
        for rows in (student.submissions, student.reports)
    )
    latest: datetime | None = max(filter(None, latest_times), default=None)
    return latest + timedelta(microseconds=1) if latest and latest >= received_at else None


def _save_extensions(
    actor: Member, students: Sequence[Member], until: datetime | None, reason: str
) -> None:
    assignment = actor.assignment
    assignment.refresh_from_db()
    if until and until <= assignment.deadline:
        deadline = format_datetime(assignment.deadline)
        raise InputError(f"An extension must end after the deadline, {deadline}.")
    if until and assignment.released_at and timezone.now() < until:
        _require_open_submissions(students)
    student_ids = [student.pk for student in students]
    assignment.members.filter(pk__in=student_ids).update(extended_deadline=until)
    action = f"Extended to {_format_time(actor, until)}" if until else "Withdrew the extension"
    log_actions(actor, dict.fromkeys(students, action), reason=reason)
    enqueue_reranking(assignment.pk)


def _require_open_submissions(students: Sequence[Member]) -> None:
    """Raise InputError if the release has closed submissions for any of `students`."""
    closed = filter(deadlines.get_member_closed_reason, students)
    if usernames := [student.user.username for student in closed]:
        raise InputError(
            f"The release has closed submissions for {format_list(usernames)} and shown them the "
            "hidden scores, so an extension into the future would not let them submit.",
            "To accept new work, open the student, submit on their behalf, and release again. To "
            "cancel lateness, give an extension that has already ended. A student who has no "
            "released mark can submit once their mark is withheld.",
        )


def _format_time(actor: Member, time: datetime) -> str:
    return format_datetime(time.astimezone(actor.assignment.zone))
