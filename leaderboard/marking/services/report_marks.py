"""Save and remove report marks. Each is tied to the version of the PDF that was marked."""

from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal

from django.db import transaction

from leaderboard.assignments.models import Member
from leaderboard.assignments.services.audit import log_action, log_actions
from leaderboard.marking.calculation import MarkInputs, format_decimal
from leaderboard.marking.models import ReportMark
from leaderboard.marking.queries.gradebook import get_report_inputs
from ner_core.errors import InputError

MAX_COMMENT_LENGTH = 5000


@dataclass(frozen=True)
class ReportMarkInput:
    inputs: MarkInputs
    value: Decimal
    out_of: int
    comment: str

    @property
    def previous(self) -> ReportMark | None:
        """The mark that the current version of the report already has."""
        return self.inputs.report_mark if self.inputs.is_report_marked else None

    @property
    def keeps_value(self) -> bool:
        old = self.previous
        return old is not None and (old.value, old.out_of) == (self.value, self.out_of)

    @property
    def is_changed(self) -> bool:
        old_comment = self.previous.comment if self.previous else ""
        return not self.keeps_value or _split_lines(old_comment) != _split_lines(self.comment)


def _split_lines(comment: str) -> list[str]:
    """Ignore line endings and trailing spaces, which browsers and spreadsheets change."""
    return [line.rstrip() for line in comment.strip().splitlines()]


def get_report_version(inputs: MarkInputs) -> str:
    """Return an id of the report's PDF. The prefix stops Excel from reading it as a number."""
    return f"pdf-{inputs.report.sha256[:8]}" if inputs.report else "none"


def get_marking_state(inputs: MarkInputs) -> str:
    """Return a token that changes when the report is replaced or a colleague marks it."""
    version, mark = get_report_version(inputs), inputs.report_mark
    return f"{version} {mark.updated_at.timestamp()}" if mark else version


@transaction.atomic
def mark_report(
    *, actor: Member, student: Member, value: Decimal, comment: str, expected_state: str
) -> None:
    if problem := get_invalid_mark_reason(value, actor):
        raise InputError(problem.capitalize())
    inputs = _get_unchanged_inputs(student, expected_state)
    out_of = actor.assignment.report_marks
    save_report_marks(actor, [ReportMarkInput(inputs, value, out_of, comment)])


@transaction.atomic
def remove_report_mark(*, actor: Member, student: Member, expected_state: str) -> None:
    """Delete the mark and the comment of `student`'s report. Released marks do not change."""
    mark = _get_unchanged_inputs(student, expected_state).report_mark
    if mark is None:
        raise InputError("This report has no mark to remove.")
    action = f"Removed the report's mark of {format_decimal(mark.value)} of {mark.out_of}"
    mark.delete()
    log_action(actor, action, target=student, reason=mark.comment)


def _get_unchanged_inputs(student: Member, expected_state: str) -> MarkInputs:
    """Return the student's report and mark, or raise InputError if not in `expected_state`."""
    inputs = next(iter(get_report_inputs(student.assignment, [student.pk])), None)
    if inputs is None:
        raise InputError("This student has left the course.")
    if expected_state != get_marking_state(inputs):
        raise InputError(
            "The report or its mark has changed since you opened this page, so your change was "
            "not saved. The page now shows the current state; repeat the change to save it."
        )
    return inputs


def get_invalid_mark_reason(value: Decimal, actor: Member) -> str | None:
    out_of = actor.assignment.report_marks
    if not out_of:
        return "this assignment gives no marks for a report."
    if not 0 <= value <= out_of:
        return f"a mark must be from 0 to {out_of}, not {format_decimal(value)}."
    return None


def save_report_marks(actor: Member, marks: Sequence[ReportMarkInput]) -> None:
    """Store and log those of `marks` that differ from the stored ones."""
    changed = [mark for mark in marks if mark.is_changed]
    ReportMark.objects.filter(student__in=[mark.inputs.student for mark in changed]).delete()
    ReportMark.objects.bulk_create(
        ReportMark(
            student=mark.inputs.student,
            report_sha256=mark.inputs.report.sha256 if mark.inputs.report else "",
            value=mark.value,
            out_of=mark.out_of,
            comment=mark.comment,
            marker=actor,
        )
        for mark in changed
    )
    actions = {}
    for mark in changed:
        old = mark.inputs.report_mark
        suffix = f" (it was {format_decimal(old.value)})" if old else ""
        text = f"Gave the report {format_decimal(mark.value)} of {mark.out_of}{suffix}"
        actions[mark.inputs.student] = "Changed the report's comment" if mark.keeps_value else text
    log_actions(actor, actions)
