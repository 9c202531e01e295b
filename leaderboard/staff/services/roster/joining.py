"""Lets an account from another lecturer's assignment join this one.

That lecturer may have set its password, and this one must not be able to. So joining requires both
the account's login and a link that only this assignment's lecturers can issue.
"""

from collections.abc import Collection

from django.conf import settings
from django.core import signing
from django.db import transaction
from django.urls import reverse
from django.utils import timezone

from leaderboard.accounts.models import User
from leaderboard.assignments.models import Member
from leaderboard.staff.queries.accounts import get_users_enrolled_elsewhere
from ner_core.errors import InputError

_SALT = "join"


def require_joining(*, actor: Member, members: Collection[Member]) -> None:
    """Mark newly added or restored `members` as not joined, if another lecturer has added them."""
    shared = get_users_enrolled_elsewhere(actor, [member.user for member in members])
    pending = [member for member in members if member.user in shared]
    Member.objects.filter(pk__in=[member.pk for member in pending]).update(has_joined=False)
    for member in pending:
        member.has_joined = False


def get_join_path(member: Member) -> str | None:
    if member.has_joined:
        return None
    return reverse("join", args=[signing.dumps(member.pk, salt=_SALT)])


def get_invited_member(token: str, user: User) -> Member:
    try:
        member_id = signing.loads(token, salt=_SALT, max_age=settings.PASSWORD_RESET_TIMEOUT)
        return user.memberships.get(pk=member_id, is_active=True)
    except signing.BadSignature, Member.DoesNotExist:
        raise InputError(
            f"This link has expired, or is for another account than {user.username}. Ask your "
            "lecturer for a new one."
        ) from None


@transaction.atomic
def accept_invitation(*, member: Member) -> None:
    Member.objects.filter(pk=member.pk).update(has_joined=True)
    # Password links sign `last_login`, so this revokes any that another lecturer still holds.
    User.objects.filter(pk=member.user_id).update(last_login=timezone.now())
