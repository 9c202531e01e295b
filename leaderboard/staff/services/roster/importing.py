"""Applies a roster import, in a number of queries that is independent of the class size."""

from dataclasses import dataclass

from django.db import transaction

from leaderboard.assignments.identifiers import CORRECTED_EMAIL_KEY
from leaderboard.assignments.models import Member, Role
from leaderboard.assignments.services.audit import log_actions
from leaderboard.assignments.services.members import add_members
from leaderboard.staff.services.roster import invitations, joining, members
from leaderboard.staff.services.roster.planning import Roster, plan_import
from ner_core.errors import InputError


@dataclass(frozen=True)
class ImportResult:
    """The counts of affected members, and the numbers of those whose links were invalidated."""

    added: int
    updated: int
    removed: int
    invited: int
    invalidated_links: list[str]


@transaction.atomic
def import_roster(
    *, actor: Member, roster: Roster, fingerprint: str, remove_unlisted: bool, invite: bool
) -> ImportResult:
    """Import `roster`, provided that its plan still has the `fingerprint` of the preview."""
    plan = plan_import(actor=actor, roster=roster)
    if plan.fingerprint != fingerprint:
        raise InputError(
            "Nothing was imported, since the result would differ from the preview that you saw. "
            "Check this one."
        )
    renumbered = {s.member: s.entry.number for s in plan.steps if s.member and s.renumbers}
    members.set_numbers(actor=actor, numbers=renumbered)
    for role in Role:
        if people := {step.entry.number: "" for step in plan.additions if step.role == role}:
            add_members(assignment=actor.assignment, people=people, role=role)
    by_username = {m.user.username: m for m in actor.assignment.members.select_related("user")}
    steps = {by_username[step.entry.number]: step for step in plan.steps}

    for member, step in steps.items():
        ids = member.roster_ids
        # A corrected email address is kept until the roster has a new one.
        if "email" in step.entry.ids and step.entry.ids["email"] != ids.get("email"):
            ids.pop(CORRECTED_EMAIL_KEY, None)
        ids |= step.entry.ids
        member.user.name = step.name or member.user.name
    members.bulk_upsert(list(steps), "roster_ids")
    members.bulk_upsert([member.user for member in steps if steps[member].name], "name")
    members.set_emails(actor=actor, emails={m: s.email for m, s in steps.items() if s.email})
    members.set_roles(actor=actor, roles={m: s.role for m, s in steps.items() if s.role})
    members.set_active(actor=actor, members=[m for m in steps if steps[m].restores], active=True)
    removed = plan.unlisted if remove_unlisted else []
    members.set_active(actor=actor, members=removed, active=False)

    added = [member for member, step in steps.items() if not step.member]
    joining.require_joining(actor=actor, members=added)
    log_actions(actor, {member: f"Added as a {member.role}" for member in added if member.is_staff})
    invitees = [member for member, step in steps.items() if step.needs_invitation]
    invited_count = invitations.send_invitations(actor=actor, members=invitees) if invite else 0
    return ImportResult(
        len(plan.additions), len(plan.updates), len(removed), invited_count, plan.invalidated_links
    )
