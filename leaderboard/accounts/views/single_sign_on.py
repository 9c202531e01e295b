"""OpenID Connect. The provider authenticates a user, and the rosters authorise them."""

import logging
from typing import Any, NoReturn

from allauth.core.exceptions import ImmediateHttpResponse
from allauth.socialaccount.adapter import DefaultSocialAccountAdapter
from allauth.socialaccount.models import SocialLogin
from allauth.socialaccount.providers.openid_connect import views as allauth
from django.contrib import messages
from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from leaderboard.accounts.services.single_sign_on import get_user_for_claims
from ner_core.errors import InputError

_UNAVAILABLE_MESSAGE = "The login service is not answering. Try again in a few minutes."

logger = logging.getLogger(__name__)


@login_not_required
def start_login(request: HttpRequest, provider_id: str) -> HttpResponse:
    try:
        response: HttpResponse = allauth.login(request, provider_id)
    except KeyError as error:
        logger.warning("The OpenID Connect provider's discovery document lacks %s.", error)
        _abort_login(request, _UNAVAILABLE_MESSAGE)
    return response


class RosterOnlyAdapter(DefaultSocialAccountAdapter):  # type: ignore[misc]
    def pre_social_login(self, request: HttpRequest, sociallogin: SocialLogin) -> None:
        extra_data = sociallogin.account.extra_data
        id_token, userinfo = extra_data.get("id_token", {}), extra_data["userinfo"]
        # OpenID Connect requires this check, and allauth leaves it out.
        if id_token.get("sub") != userinfo["sub"]:
            _abort_login(request, "The login service's answers disagree. Tell your lecturer.")
        try:
            sociallogin.user = get_user_for_claims(id_token, id_token | userinfo)
        except InputError as error:
            _abort_login(request, str(error))
        # The login URL's `process` parameter could have asked allauth to link accounts instead.
        sociallogin.state["process"] = "login"

    def on_authentication_error(
        self, request: HttpRequest, provider: object, exception: Exception | None = None, **_: Any
    ) -> None:
        if exception:
            logger.warning("An OpenID Connect login failed: %r", exception)
        if isinstance(exception, OSError):
            _abort_login(request, _UNAVAILABLE_MESSAGE)
        _abort_login(request, "That login was cancelled, or did not go through. Try again.")


def _abort_login(request: HttpRequest, message: str) -> NoReturn:
    messages.error(request, message)
    raise ImmediateHttpResponse(redirect("account_login"))
