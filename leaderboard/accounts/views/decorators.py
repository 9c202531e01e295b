"""A decorator for the views that log a user in, and typed access to the request's user."""

from collections.abc import Callable
from functools import wraps
from typing import Any, cast

from django.conf import settings
from django.http import HttpRequest
from django.http.response import HttpResponseBase

from leaderboard.accounts.models import User
from leaderboard.accounts.services.throttling import (
    COOKIE_MAX_AGE,
    COOKIE_NAME,
    make_key,
    reset_login_failures,
)

View = Callable[..., HttpResponseBase]


def track_successful_login(view: View) -> View:
    """Wrap `view` so that a login resets the user's failures and marks their browser as known."""

    @wraps(view)
    def wrapper(request: HttpRequest, **kwargs: Any) -> HttpResponseBase:
        old_session = request.user.pk, request.session.session_key
        response = view(request, **kwargs)
        if request.user.pk and (request.user.pk, request.session.session_key) != old_session:
            username = request.user.get_username()
            reset_login_failures(username)
            response.set_signed_cookie(
                COOKIE_NAME,
                make_key("known", username),
                COOKIE_NAME,
                max_age=COOKIE_MAX_AGE,
                path="/accounts/",
                secure=settings.SESSION_COOKIE_SECURE,
                httponly=True,
                samesite="Lax",
            )
        return response

    return wrapper


def get_request_user(request: HttpRequest) -> User:
    """Return the user of `request`, whom LoginRequiredMiddleware has authenticated."""
    return cast(User, request.user)
