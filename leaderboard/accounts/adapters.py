"""The allauth adapter for password logins."""

from typing import Any

from allauth.account.adapter import DefaultAccountAdapter
from django.core.exceptions import ValidationError
from django.http import HttpRequest
from django.urls import reverse

from leaderboard.accounts.models import User
from leaderboard.accounts.services.throttling import count_login_attempt
from ner_core.errors import InputError

_SUPPRESSED_MESSAGES = ("account/messages/logged_in.txt", "account/messages/logged_out.txt")


class AccountAdapter(DefaultAccountAdapter):  # type: ignore[misc]
    error_messages = DefaultAccountAdapter.error_messages | {
        "username_password_mismatch": "That student number and password do not match.",
    }

    def pre_authenticate(self, request: HttpRequest, **credentials: str) -> None:
        try:
            count_login_attempt(request, credentials["username"])
        except InputError as error:
            raise ValidationError(str(error)) from None

    def add_message(
        self, request: HttpRequest, level: int, template: str = "", *args: Any, **kwargs: Any
    ) -> None:
        if template not in _SUPPRESSED_MESSAGES:
            super().add_message(request, level, template, *args, **kwargs)

    def set_password(self, user: User, password: str) -> None:
        # Anyone who knew the old password could have created an API token.
        user.tokens.all().delete()
        super().set_password(user, password)

    def get_password_change_redirect_url(self, request: HttpRequest) -> str:
        return reverse("account")
