"""One-time links, which are the only way to set a first password: there are no defaults."""

from copy import copy

from django.contrib.auth.tokens import PasswordResetTokenGenerator
from django.urls import reverse
from django.utils.crypto import constant_time_compare, salted_hmac
from django.utils.http import base36_to_int, urlsafe_base64_encode

from leaderboard.accounts.models import User

_RESET_TIMEOUT_SECONDS = 24 * 60 * 60


class PasswordTokenGenerator(PasswordResetTokenGenerator):
    """Django's tokens, except that an account's first address does not invalidate them.

    A token covers the address, so that correcting it revokes a link that was mailed to the wrong
    person. A link made while the account had no address was never mailed.
    """

    def check_token(self, user: User | None, token: str | None) -> bool:
        if user is None:
            return False
        without_email = copy(user)
        without_email.email = ""
        return super().check_token(user, token) or super().check_token(without_email, token)


class ResetTokenGenerator(PasswordTokenGenerator):
    """These give access to an account in use, so they expire after a day instead of 14 days."""

    key_salt = "reset-password"

    def check_token(self, user: User | None, token: str | None) -> bool:
        if not token or not super().check_token(user, token):
            return False
        created_at = base36_to_int(token.partition("-")[0])
        return self._num_seconds(self._now()) - created_at <= _RESET_TIMEOUT_SECONDS


def get_first_staff_path() -> str | None:
    """Return the path that creates the first staff account, or None once there is one."""
    if User.objects.filter(is_staff=True).exists():
        return None
    return reverse(
        "first-staff", args=[salted_hmac("first-staff", "", algorithm="sha256").hexdigest()]
    )


def is_first_staff_path(path: str) -> bool:
    expected = get_first_staff_path()
    return expected is not None and constant_time_compare(path, expected)


def is_link_invalidated_by_new_email(user: User) -> bool:
    """Return whether a new address invalidates a link that sets `user`'s first password."""
    return bool(user.email) and not user.is_in_use


def get_set_password_path(user: User) -> str | None:
    """Return None if `user` is in use. A login or a new address invalidates earlier links."""
    return None if user.is_in_use else _build_path("set-password", user, PasswordTokenGenerator())


def get_reset_password_path(user: User) -> str:
    return _build_path("reset-password", user, ResetTokenGenerator())


def _build_path(url_name: str, user: User, generator: PasswordResetTokenGenerator) -> str:
    user_id = urlsafe_base64_encode(str(user.pk).encode())
    return reverse(url_name, args=[user_id, generator.make_token(user)])
