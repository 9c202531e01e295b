"""The members and their invitations, as the People pages show them."""

from copy import copy
from dataclasses import dataclass

from django.db.models import QuerySet

from leaderboard.accounts.models import User
from leaderboard.assignments.models import Member
from leaderboard.assignments.queries import NOT_LOGGED_IN
from leaderboard.mail.models import Mail
from leaderboard.staff.queries.accounts import get_manageable_users

# Stored in `Mail.template`, where it identifies the invitations. Renaming it needs a migration.
INVITATION_TEMPLATE = "roster/mail/invitation.txt"


@dataclass(frozen=True)
class MemberRow:
    member: Member
    is_manageable: bool
    unsent_invitation: Mail | None

    @property
    def email(self) -> str:
        """The visible email address. Adding a student number must not reveal another course's."""
        user, roster_email = self.member.user, self.member.roster_ids.get("email", "")
        is_visible = self.is_manageable or user.email.lower() == roster_email.lower()
        return get_recipient(self.member).email if is_visible or not self.member.has_joined else ""


def get_member_rows(lecturer: Member, members: list[Member]) -> list[MemberRow]:
    users = [member.user for member in members]
    manageable = get_manageable_users(lecturer, users)
    unsent = {mail.user_id: mail for mail in get_unsent_invitations().filter(user__in=users)}
    return [MemberRow(m, m.user in manageable, unsent.get(m.user_id)) for m in members]


def get_members_not_logged_in(lecturer: Member) -> list[Member]:
    members = lecturer.assignment.members.filter(NOT_LOGGED_IN)
    return list(members.select_related("user").order_by("user__username"))


def get_recipient(member: Member) -> User:
    """Return the user to mail. Until they join, another lecturer chose their account's address."""
    if member.has_joined:
        return member.user
    user = copy(member.user)
    user.email = member.roster_ids.get("email", "")
    return user


def get_unsent_invitations() -> QuerySet[Mail]:
    return Mail.objects.filter(template=INVITATION_TEMPLATE)
