"""Staff decisions about one student's mark: overriding, withholding and disqualifying."""

from decimal import Decimal

from django.db import transaction

from leaderboard.assignments.models import Assignment, Member
from leaderboard.assignments.services.audit import log_action
from leaderboard.assignments.services.reranking import enqueue_reranking
from leaderboard.marking.calculation import format_decimal
from leaderboard.marking.models import MarkComponent
from leaderboard.marking.queries.gradebook import Gradebook
from leaderboard.submissions.services.staff_actions import require_enrolled
from ner_core.errors import InputError


@transaction.atomic
def set_override(
    *, actor: Member, student: Member, part: MarkComponent, value: Decimal | None, reason: str
) -> None:
    """Override `part` of `student`'s mark with `value`, or remove the override if that is None."""
    if value is None:
        if not student.overrides.filter(part=part).delete()[0]:
            raise InputError("That part has no override to remove; give it a value.")
        action = f"Removed the override of “{part.label}”"
    else:
        if not 0 <= value <= (max_value := _get_max_value(part, actor.assignment)):
            raise InputError(f"“{part.label}” can be from 0 to {max_value}.")
        _require_effect(student, part)
        student.overrides.update_or_create(part=part, defaults={"value": value, "reason": reason})
        action = f"Set “{part.label}” to {format_decimal(value)}"
    log_action(actor, action, target=student, reason=reason)


@transaction.atomic
def set_withheld(*, actor: Member, student: Member, is_withheld: bool, reason: str) -> None:
    require_enrolled(student)
    if is_withheld and student.marks.exists():
        raise InputError(
            "This student's mark has been released. To change it, submit on their behalf "
            "or override it, and release again."
        )
    action = "Withheld from the release" if is_withheld else "Included in the next release"
    if not _set_state(actor, student, action, reason, is_withheld=is_withheld):
        raise InputError(
            "This student is already withheld."
            if is_withheld
            else "This student is not withheld. Tick the box to withhold them."
        )


@transaction.atomic
def set_disqualified(*, actor: Member, student: Member, is_disqualified: bool, reason: str) -> None:
    action = "Disqualified from the contest" if is_disqualified else "Readmitted to the contest"
    if not _set_state(actor, student, action, reason, is_disqualified=is_disqualified):
        raise InputError(
            "This student is already disqualified."
            if is_disqualified
            else "This student is not disqualified. Tick the box to disqualify them."
        )
    if is_disqualified and student.overrides.filter(part=MarkComponent.BONUS).exists():
        set_override(
            actor=actor, student=student, part=MarkComponent.BONUS, value=None, reason=reason
        )


def _set_state(actor: Member, student: Member, action: str, reason: str, **state: bool) -> bool:
    """Store and log `state`. Return False if `student` was already in that state."""
    if not Member.objects.filter(pk=student.pk).exclude(**state).update(**state):
        return False
    log_action(actor, action, target=student, reason=reason)
    enqueue_reranking(actor.assignment_id)
    return True


def _require_effect(student: Member, part: MarkComponent) -> None:
    """Raise InputError if an override of `part` could not reach `student`'s total."""
    require_enrolled(student)
    is_within_mark = part not in (MarkComponent.MARK, MarkComponent.BONUS)
    if is_within_mark and student.overrides.filter(part=MarkComponent.MARK).exists():
        raise InputError(
            f"The whole mark is overridden, so “{part.label}” would change nothing. "
            "Change or remove that override."
        )
    if part == MarkComponent.PENALTY:
        (entry,) = Gradebook(student.assignment, [student.pk], statuses={}).entries
        if not (entry.mark.days_late or entry.mark.report_days_late):
            raise InputError(
                "None of the active work is late, so there is no penalty to replace. To "
                "deduct marks, override the whole mark. To allow late work, extend the deadline."
            )


def _get_max_value(part: MarkComponent, assignment: Assignment) -> int:
    return {
        MarkComponent.PENALTY: 100,
        MarkComponent.MARK: assignment.full_marks,
        MarkComponent.BONUS: 1000,
    }.get(part, assignment.test_marks)
