"""Changes members' roles and details, and removes or restores them. No work is ever deleted."""

from collections.abc import Collection, Mapping

from django.db import transaction

from leaderboard.accounts.models import User
from leaderboard.assignments import identifiers
from leaderboard.assignments.models import Member, Role
from leaderboard.assignments.services.audit import log_action, log_actions
from leaderboard.assignments.services.reranking import enqueue_reranking
from leaderboard.common.text import clean_line
from leaderboard.mail.services.outbox import delete_pending_mail
from leaderboard.staff.queries import accounts
from leaderboard.staff.services.roster.joining import require_joining
from leaderboard.staff.services.roster.parsing import restore_letter_case
from ner_core.errors import InputError

# The keys of `Member.roster_ids` whose value can be the member's username.
_LOGIN_KEYS = (identifiers.NUMBER_KEY, "id_number", "username", "sis_user_id", "sis_login_id")


@transaction.atomic
def set_roles(*, actor: Member, roles: Mapping[Member, Role]) -> None:
    changed = {member: role for member, role in roles.items() if member.role != role}
    for role in Role:
        members = [member.pk for member in changed if changed[member] == role]
        Member.objects.filter(pk__in=members).update(role=role)
    actions = {m: f"Changed the role from {m.role} to {role}" for m, role in changed.items()}
    _finish_membership_change(actor, actions)


@transaction.atomic
def set_active(*, actor: Member, members: Collection[Member], active: bool) -> None:
    changed = [member for member in members if member.is_active != active]
    if active and not all(member.user.is_active for member in changed):
        raise InputError("This account has been closed, so it cannot be restored.")
    Member.objects.filter(pk__in=[member.pk for member in changed]).update(is_active=active)
    if active:
        require_joining(actor=actor, members=changed)
    action = "Restored to the assignment" if active else "Removed from the assignment"
    _finish_membership_change(actor, dict.fromkeys(changed, action))


@transaction.atomic
def set_details(*, actor: Member, member: Member, number: str, name: str, address: str) -> None:
    user = member.user
    _require_manageable(actor, member)
    if User.normalize_username(number) != user.username:
        set_numbers(actor=actor, numbers={member: number})
    elif number != identifiers.get_student_number(member):
        _set_roster_numbers(actor, {member: number})
        log_action(actor, "Corrected the letter case of the student number", target=member)
    user.name = clean_line(name, field_name="name", max_length=150, required=False)
    user.save(update_fields=["name"])
    set_emails(actor=actor, emails={member: address})


@transaction.atomic
def export_account_email(*, actor: Member, member: Member) -> None:
    """Replace the roster's email address with the account's in the Moodle export."""
    _require_manageable(actor, member)
    _set_export_emails(actor, [member])
    log_action(actor, "Chose the account's email address for exports", target=member)


def set_numbers(*, actor: Member, numbers: Mapping[Member, str]) -> None:
    """Change each member's student number, keeping their work and their password."""
    users = [member.user for member in numbers]
    if len(accounts.get_renumberable_users(actor, users)) < len(users):
        raise InputError("Another lecturer has added this student number, so it has to stay.")
    usernames = [User.normalize_username(number) for number in numbers.values()]
    if existing := User.objects.filter(username__in=usernames).first():
        raise InputError(
            f"{existing.username} has an account already. If it is the same person, add that "
            "number and remove this one."
        )
    _set_roster_numbers(actor, numbers)
    for user, username in zip(users, usernames, strict=True):
        user.username = username
    bulk_upsert(users, "username")
    log_actions(actor, dict.fromkeys(numbers, "Corrected the student number"))


def set_emails(*, actor: Member, emails: Mapping[Member, str]) -> None:
    """Set `emails`, of members whom `actor` manages, and revoke their links and single sign-on."""
    changed = [member for member in emails if member.user.email != emails[member]]
    for member in changed:
        user = member.user
        user.email, user.invited_at, user.provider_identity = emails[member], None, ""
    users = [member.user for member in changed]
    bulk_upsert(users, "email", "invited_at", "provider_identity")
    _set_export_emails(actor, changed)
    delete_pending_mail(users=users)
    in_use = [member for member in changed if member.user.is_in_use]
    log_actions(actor, dict.fromkeys(in_use, "Changed the email address"))


def bulk_upsert(rows: list[User] | list[Member], *fields: str) -> None:
    """Save `fields` of `rows`. `bulk_update` builds a CASE per row, and takes ten times as long."""
    if rows:
        type(rows[0]).objects.bulk_create(
            rows,  # type: ignore[arg-type]
            update_conflicts=True,
            unique_fields=["id"],
            update_fields=fields,
        )


def _require_manageable(actor: Member, member: Member) -> None:
    if not accounts.get_manageable_users(actor, [member.user]):
        raise InputError("This account is not yours alone, so only its owner can change it.")


def _set_roster_numbers(actor: Member, numbers: Mapping[Member, str]) -> None:
    """Replace each current login in the roster identifiers, in all of `actor`'s assignments."""
    numbers_by_user = {member.user_id: number for member, number in numbers.items()}
    memberships = accounts.get_own_memberships(actor, numbers)
    for member in memberships:
        username = User.normalize_username(numbers_by_user[member.user_id])
        number = restore_letter_case(username, numbers_by_user[member.user_id])
        for key, value in member.roster_ids.items():
            if value.lower() == member.user.username and key in _LOGIN_KEYS:
                member.roster_ids[key] = username if key == "username" else number
        if not number.isdecimal():
            member.roster_ids[identifiers.NUMBER_KEY] = number
    bulk_upsert(memberships, "roster_ids")


def _set_export_emails(actor: Member, members: Collection[Member]) -> None:
    """Export each member's account email address from now on, in all of `actor`'s assignments."""
    emails = {member.user_id: member.user.email for member in members}
    memberships = accounts.get_own_memberships(actor, members)
    outdated = [m for m in memberships if identifiers.get_export_email(m) != emails[m.user_id]]
    for member in outdated:
        member.roster_ids[identifiers.CORRECTED_EMAIL_KEY] = emails[member.user_id]
    bulk_upsert(outdated, "roster_ids")


def _finish_membership_change(actor: Member, actions: Mapping[Member, str]) -> None:
    """Check that a lecturer remains, update `is_staff`, log `actions`, and enqueue a reranking."""
    if not actions:
        return
    lecturers = Member.objects.filter(role=Role.LECTURER, is_active=True)
    # A lecturer who has never logged in may be a typo, and would leave nobody in charge.
    remaining = lecturers.filter(assignment=actor.assignment_id, has_joined=True)
    if not any(lecturer.user.is_in_use for lecturer in remaining.select_related("user")):
        raise InputError(
            "An assignment needs a lecturer. First make someone else one, and let them log in."
        )
    users = User.objects.filter(pk__in=[member.user_id for member in actions])
    users.filter(memberships__in=lecturers).update(is_staff=True)
    # Whoever set the site up can always create an assignment.
    first_staff = User.objects.filter(is_staff=True).order_by("pk")[:1]
    users.exclude(memberships__in=lecturers).exclude(pk__in=first_staff).update(is_staff=False)
    log_actions(actor, actions)
    enqueue_reranking(actor.assignment_id)
