"""Compare marks before and after a proposed change, a staff action or a release."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from operator import attrgetter

from django.db import transaction

from leaderboard.assignments.models import Assignment, Member
from leaderboard.marking.calculation import format_decimal
from leaderboard.marking.models import Mark, MarkComponent
from leaderboard.marking.queries.gradebook import Gradebook, GradebookEntry
from leaderboard.marking.queries.releases import get_released_mark
from leaderboard.marking.queries.student_statuses import StudentStatus


def describe_effects(before: GradebookEntry, after: GradebookEntry) -> Iterator[str]:
    """Yield a sentence for each difference from `before`, and for whatever limits it."""
    inputs, assignment = after.inputs, after.student.assignment
    if inputs.submission != before.inputs.submission:
        yield f"{inputs.submission} is now active."
    if assignment.report_marks and inputs.report != before.inputs.report:
        yield "Another report is now active." if before.inputs.report else "The report is active."
        if not inputs.is_report_marked:
            yield "It has yet to be marked."
    old_total, new_total = format_decimal(before.mark.total), format_decimal(after.mark.total)
    if StudentStatus.RUNNING in after.statuses:
        yield "Their total is not final until their runs have ended."
    elif old_total == new_total:
        yield f"Their total stays at {new_total}."
    else:
        yield f"Their total goes from {old_total} to {new_total}."
    if MarkComponent.MARK in inputs.overrides and after.mark.mark == before.mark.mark:
        yield "An override sets their whole mark."
    if after.mark.uncapped_bonus is not None:
        yield f"The cap of {assignment.total_cap} limits their bonus."
    if get_released_mark(after.student):
        yield "They keep their released mark until you release again."


@dataclass(frozen=True)
class MarkChange:
    student: Member
    before: Mark | None
    after: Mark
    # Another submission becomes active, and its result is unknown until it has run.
    needs_run: bool

    @property
    def is_decrease(self) -> bool:
        return self.before is not None and self.after.total < self.before.total


def preview_mark_changes(assignment: Assignment, change: Callable[[], object]) -> list[MarkChange]:
    """Call `change` in a transaction that is rolled back, and return its effect on the marks."""
    before = [entry.mark for entry in Gradebook(Assignment.objects.get(pk=assignment.pk)).entries]
    with transaction.atomic():
        change()
        after = Gradebook(Assignment.objects.get(pk=assignment.pk)).entries
        transaction.set_rollback(True)
    return compare_marks(before, after)


def compare_marks(before: Iterable[Mark], after: Iterable[GradebookEntry]) -> list[MarkChange]:
    """Return the marks in `after` that are new or differ from `before`, decreases first."""
    old_marks = {mark.student_id: mark for mark in before}
    get_values = attrgetter("mark", "bonus", "rank", "days_late", "report_days_late", "comment")
    changes = []
    for entry in after:
        old_mark = old_marks.get(entry.student.pk)
        if old_mark is None or get_values(old_mark) != get_values(entry.mark):
            needs_run = StudentStatus.RUNNING in entry.statuses
            changes.append(MarkChange(entry.student, old_mark, entry.mark, needs_run))
    return sorted(changes, key=lambda change: not change.is_decrease)
