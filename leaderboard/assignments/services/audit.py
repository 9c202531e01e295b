"""Write the audit log of staff actions. Call these in the transaction that makes the change."""

from collections.abc import Mapping
from functools import partial

from leaderboard.assignments.models import AuditLogEntry, Member


def log_action(
    actor: Member, action: str, *, target: Member | None = None, reason: str = ""
) -> None:
    log_actions(actor, {target: action}, reason=reason)


def log_actions(
    actor: Member, actions: Mapping[Member, str] | Mapping[Member | None, str], *, reason: str = ""
) -> None:
    make_entry = partial(AuditLogEntry, assignment_id=actor.assignment_id, actor=actor)
    AuditLogEntry.objects.bulk_create(
        make_entry(target=target, action=text, reason=reason) for target, text in actions.items()
    )
