"""Save and describe changes to an assignment's settings."""

from collections.abc import Sequence

from django.db import transaction
from django.utils import timezone

from leaderboard.assignments.models import Assignment, Member
from leaderboard.assignments.services.audit import log_action
from leaderboard.assignments.services.reranking import enqueue_reranking
from leaderboard.marking.models import MarkComponent, Override
from leaderboard.submissions.services.reruns import rerun_all_submissions
from ner_core.errors import InputError

_COMPONENTS_BY_WEIGHT_FIELD = {
    "test_marks": (MarkComponent.IN_DOMAIN, MarkComponent.OUT_OF_DOMAIN, MarkComponent.MARK),
    "report_marks": (MarkComponent.MARK,),
}


@transaction.atomic
def save_settings(*, actor: Member, edited: Assignment, fields: Sequence[str]) -> None:
    before = Assignment.objects.get(pk=edited.pk)
    changes = describe_changes(before, edited, fields)
    if not changes:
        return
    if before.released_at and edited.deadline > max(before.deadline, timezone.now()):
        raise InputError(
            "The release has closed submissions and shown the hidden scores, so a deadline in the "
            "future would not let anyone submit.",
            "To accept new work, submit it on the student's page, and release again. To cancel "
            "lateness, give a deadline that has already passed. To give more time to a "
            "withheld student, give them an extension.",
        )
    edited.save(update_fields=fields)
    log_action(actor, "; ".join(changes))
    if edited.labels and edited.environment_spec != before.environment_spec:
        rerun_all_submissions(assignment=edited)
    enqueue_reranking(edited.pk)


def describe_changes(before: Assignment, after: Assignment, fields: Sequence[str]) -> list[str]:
    descriptions = []
    for field in Assignment._meta.fields:
        if field.name in fields and getattr(before, field.name) != getattr(after, field.name):
            old, new = _format_setting(before, field.name), _format_setting(after, field.name)
            is_text = field.name in ("task", "guideline")
            values = "" if is_text else f" from {old} to {new}"
            descriptions.append(f"Changed “{field.verbose_name}”{values}")
    return descriptions


def count_unscaled_overrides(assignment: Assignment, fields: Sequence[str]) -> int:
    """Count the overrides of mark components whose maximum depends on one of `fields`."""
    parts = [part for field in fields for part in _COMPONENTS_BY_WEIGHT_FIELD.get(field, ())]
    return Override.objects.filter(student__assignment=assignment, part__in=parts).count()


def _format_setting(assignment: Assignment, name: str) -> str:
    value = getattr(assignment, name)
    match name, value:
        case "environment", _:
            return assignment.environment_spec.summary
        case "due_time", time:
            return f"{time:%H:%M}"
        case "late_penalties", percents:
            return ", ".join(f"{percent}%" for percent in percents) or "none"
        case _, bool(is_on):
            return "on" if is_on else "off"
    return "none" if value is None else str(value)
