"""Invitations and password links, sent by mail or distributed by the lecturer."""

from collections.abc import Collection

from django.conf import settings
from django.db import transaction
from django.urls import reverse
from django.utils import timezone

from leaderboard.accounts.models import User
from leaderboard.accounts.services.links import get_reset_password_path, get_set_password_path
from leaderboard.assignments.models import Member
from leaderboard.assignments.services.audit import log_action
from leaderboard.mail.services.outbox import can_receive_mail, enqueue_mail
from leaderboard.staff.queries import people
from leaderboard.staff.queries.accounts import get_manageable_users
from leaderboard.staff.services.roster.joining import get_join_path
from ner_core.errors import InputError


@transaction.atomic
def send_invitations(*, actor: Member, members: Collection[Member]) -> int:
    """Queue an invitation for each of `members` who can receive mail, and return their count."""
    subject = f"You have been added to {actor.assignment.title}"
    members_by_user = {member.user_id: member for member in members}
    people.get_unsent_invitations().filter(user__in=members_by_user, subject=subject).delete()

    def get_link_context(recipient: User) -> dict[str, str | None]:
        member = members_by_user[recipient.pk]
        # A password link goes only to the account's own email address.
        is_own = recipient.email.lower() == member.user.email.lower()
        return {
            "path": get_set_password_path(member.user) if is_own else None,
            "join": get_join_path(member),
        }

    invited = enqueue_mail(
        users=map(people.get_recipient, members),
        subject=subject,
        template=people.INVITATION_TEMPLATE,
        context={
            "assignment": actor.assignment,
            "lecturer": actor.user,
            "overview": actor.assignment.get_absolute_url(),
            "forgotten": reverse("forgotten-password"),
            "provider": settings.OIDC_URL and settings.OIDC_NAME,
        },
        get_user_context=get_link_context,
    )
    User.objects.filter(pk__in=[user.pk for user in invited]).update(invited_at=timezone.now())
    return len(invited)


def get_invitation_links(lecturer: Member, members: Collection[Member]) -> dict[Member, str]:
    """Return each member's path to set a first password, or else to join, if there is one."""
    manageable = get_manageable_users(lecturer, [member.user for member in members])
    paths = {
        member: (member.user in manageable and get_set_password_path(member.user))
        or get_join_path(member)
        for member in members
    }
    return {member: path for member, path in paths.items() if path}


@transaction.atomic
def create_reset_link(*, actor: Member, member: Member) -> str:
    """Return a password reset path for `member`, who cannot receive one by mail."""
    if not can_reset_password(actor, member):
        raise InputError(
            "You can create a reset link only for someone who cannot receive mail, is not a "
            "lecturer, and is only in your assignments."
        )
    log_action(actor, "Made a link that resets the password", target=member)
    return get_reset_password_path(member.user)


def can_reset_password(lecturer: Member, member: Member) -> bool:
    user = member.user
    needs_link = user.is_in_use and not can_receive_mail(user)
    return needs_link and user in get_manageable_users(lecturer, [user])
