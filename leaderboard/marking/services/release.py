"""Release marks: check for blockers, compute the marks, freeze them and notify the students."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from django.db import transaction
from django.urls import reverse
from django.utils import timezone

from leaderboard.assignments.deadlines import Deadline, get_not_open_reason
from leaderboard.assignments.models import Assignment, Member
from leaderboard.assignments.queries import get_reference_unavailable_reason
from leaderboard.assignments.services.audit import log_action
from leaderboard.jobs.models import JobName, JobState
from leaderboard.jobs.registry import get_setup_job_names
from leaderboard.jobs.services import enqueue
from leaderboard.mail.services.outbox import enqueue_mail
from leaderboard.marking.models import ContestRow, Mark, Release
from leaderboard.marking.queries.gradebook import Gradebook, GradebookEntry
from leaderboard.marking.queries.releases import get_latest_release
from leaderboard.marking.queries.student_statuses import StudentStatus
from leaderboard.marking.services.mark_changes import MarkChange, compare_marks
from leaderboard.standings.services.ranking import prepare_row_update
from leaderboard.submissions.queries.flags import get_copy_check_jobs, get_unreviewed_flags
from ner_core.errors import InputError, format_count

_BLOCKING_STATUSES = {
    StudentStatus.RUNNING: "The work of {} is still running.",
    StudentStatus.SYSTEM_ERROR: (
        "The work of {} ended in a system error. "
        "Rerun it, or override both tests or the whole mark."
    ),
    StudentStatus.UNMARKED: "Reports are still to be marked for {}.",
}


@transaction.atomic
def release_marks(
    *, actor: Member, note: str = "", close_early: bool = False, preview_digest: str | None = None
) -> Release:
    """Create the next release of `actor`'s assignment. Each one after the first is a correction.

    `preview_digest` is the `ReleasePreview.digest` of the marks that the lecturer reviewed.
    """
    assignment = Assignment.objects.get(pk=actor.assignment_id)
    preview = ReleasePreview(Gradebook(assignment))
    _validate_release(preview, note, close_early, preview_digest)
    recipients = [change.student.user for change in preview.changes]
    release = _freeze_results(preview, note)
    change_count = format_count(len(recipients), "new or changed mark")
    log_action(actor, f"Made release {release.number}, with {change_count}", reason=note)
    enqueue_mail(
        users=recipients,
        subject=f"{assignment.title}: your mark",
        template="mail/release.txt",
        context={"release": release},
    )
    # The job adds confidence intervals to the frozen contest rows.
    enqueue(JobName.RANK_CONTEST, assignment.pk)
    return release


def _validate_release(
    preview: ReleasePreview, note: str, close_early: bool, digest: str | None
) -> None:
    if preview.blockers:
        raise InputError(*(blocker.text for blocker in preview.blockers))
    if preview.still_open_entries and not close_early:
        raise InputError(
            f"{format_count(len(preview.still_open_entries), 'student')} can still submit. Wait, "
            "withhold them, or confirm that the release is to close their submissions."
        )
    if preview.previous_release and not note.strip():
        raise InputError(
            "Say what this release corrects. Every student can read it, so name nobody."
        )
    if digest not in (None, preview.digest):
        raise InputError("The marks have changed since this page was shown. Review them again.")


def _freeze_results(preview: ReleasePreview, note: str) -> Release:
    """Store the rules, the marks and the contest rows of `preview`, and close the assignment."""
    assignment, contest_rows = preview.assignment, preview.gradebook.contest_rows
    release = assignment.releases.create(
        number=preview.previous_release.number + 1 if preview.previous_release else 1,
        created_at=timezone.now(),
        note=note,
        metric_name=assignment.metric_name,
        bonus_ranks=assignment.bonus_ranks,
        full_marks=assignment.full_marks,
    )
    for entry in preview.entries:
        entry.mark.release = release
    Mark.objects.bulk_create(entry.mark for entry in preview.entries)
    # Only a tutor's own entry can be unfinished, and a frozen row must not be shown as running.
    for row in contest_rows:
        row.is_running = False
    prepare_row_update(ContestRow, assignment, contest_rows)()
    assignment.released_at = assignment.released_at or release.created_at
    assignment.save(update_fields=["released_at"])
    return release


@dataclass(frozen=True)
class ReleaseBlocker:
    text: str
    link_text: str = ""
    url: str = ""


class ReleasePreview:
    """What a release would contain if it were made now, and what blocks it.

    `gradebook` ranks the contest and computes each entry's mark. Withheld students are left out.
    """

    def __init__(self, gradebook: Gradebook) -> None:
        self.gradebook, self.assignment = gradebook, gradebook.assignment
        self.entries = gradebook.releasable_entries
        self.withheld_count = len(gradebook.entries) - len(self.entries)
        self.previous_release = get_latest_release(self.assignment)
        self._student_ids = {entry.student.pk for entry in self.entries}

    @cached_property
    def blockers(self) -> list[ReleaseBlocker]:
        if reason := get_not_open_reason(self.assignment):
            return [ReleaseBlocker(reason)]
        return [*self._check_reference(), *self._check_students(), *self._check_copy_flags()]

    def _check_reference(self) -> Iterator[ReleaseBlocker]:
        if self.assignment.jobs.filter(name__in=get_setup_job_names()).exists():
            yield ReleaseBlocker("The reference or the data is still being prepared.")
        elif reason := get_reference_unavailable_reason(self.assignment):
            yield ReleaseBlocker(reason)

    def _check_students(self) -> Iterator[ReleaseBlocker]:
        for status, text in _BLOCKING_STATUSES.items():
            if count := sum(status in entry.statuses for entry in self.entries):
                url = f"{self._get_url('staff-marks')}?only={status.value}"
                yield ReleaseBlocker(text.format(format_count(count, "student")), "See who", url)

    def _check_copy_flags(self) -> Iterator[ReleaseBlocker]:
        if states := set(get_copy_check_jobs(self.assignment).values_list("state", flat=True)):
            outcome = "has failed. Retry it" if JobState.FAILED in states else "has not finished"
            text = f"The check for copies of built-in classifiers {outcome}."
            yield ReleaseBlocker(text, "See the queue", self._get_url("staff-queue"))
        flags = get_unreviewed_flags(self.assignment)
        owner_ids = flags.values_list("evaluation__submission__owner", flat=True)
        if count := sum(owner_id in self._student_ids for owner_id in owner_ids):
            text = f"A lecturer has yet to review {format_count(count, 'copy flag')}."
            yield ReleaseBlocker(text, "See the flags", self._get_url("staff-flags"))

    def _get_url(self, name: str) -> str:
        return reverse(name, args=[self.assignment.slug])

    @cached_property
    def still_open_entries(self) -> list[GradebookEntry]:
        """The entries of students who could still submit, on time or late, without the release."""
        now = timezone.now()
        entries = [] if self.previous_release else self.entries
        return [entry for entry in entries if now < Deadline.for_member(entry.student).closes_at]

    @property
    def not_yet_due_count(self) -> int:
        now, entries = timezone.now(), self.still_open_entries
        return sum(now < Deadline.for_member(entry.student).late_from for entry in entries)

    @cached_property
    def changes(self) -> list[MarkChange]:
        """The marks that are new or differ from the previous release. Their students are mailed."""
        previous_marks = self.previous_release.marks.all() if self.previous_release else ()
        return compare_marks(previous_marks, self.entries)

    @cached_property
    def dropped(self) -> list[Mark]:
        """The previous release's marks of students who have since left the course."""
        if self.previous_release is None:
            return []
        marks = self.previous_release.marks.exclude(student__in=self._student_ids)
        return list(marks.select_related("student__user").order_by("student__user__username"))

    @cached_property
    def digest(self) -> str:
        marks = [(entry.student.pk, entry.mark.lines, entry.mark.comment) for entry in self.entries]
        return hashlib.sha256(repr((self.previous_release, marks)).encode()).hexdigest()
