"""The account page: a user's email address and API tokens."""

from django.conf import settings
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from leaderboard.accounts.forms import EmailChangeForm
from leaderboard.accounts.services.recovery import confirm_email, send_email_confirmation
from leaderboard.accounts.services.throttling import (
    count_link_request,
    count_login_attempt,
    reset_login_failures,
)
from leaderboard.accounts.services.tokens import authenticate_token, create_token
from leaderboard.accounts.views.decorators import get_request_user
from leaderboard.common.http import add_errors_to_form, get_post_data
from ner_core.errors import InputError

_NEW_TOKEN_COOKIE = "new_token"


@never_cache
def account(request: HttpRequest) -> HttpResponse:
    user = get_request_user(request)
    if request.method == "POST":
        # Show the token after a redirect, so that a reload does not create another. It is passed
        # in a cookie, since the session would store it in the database.
        response: HttpResponse = redirect("account")
        response.set_cookie(
            _NEW_TOKEN_COOKIE,
            create_token(user),
            max_age=60,
            path=request.path,
            secure=settings.SESSION_COOKIE_SECURE,
            httponly=True,
            samesite="Strict",
        )
        return response
    token = request.COOKIES.get(_NEW_TOKEN_COOKIE)
    context = {
        "new_token": token if token and authenticate_token(token) == user else None,
        "tokens": user.tokens.order_by("-id"),
        "sends_mail": settings.SENDS_MAIL,
    }
    response = render(request, "account/account.html", context)
    if token:
        response.delete_cookie(_NEW_TOKEN_COOKIE, path=request.path)
    return response


@require_POST
def revoke_token(request: HttpRequest, token_id: int) -> HttpResponse:
    get_request_user(request).tokens.filter(pk=token_id).delete()
    messages.success(request, "The token no longer works.")
    return redirect("account")


def change_email(request: HttpRequest) -> HttpResponse:
    user = get_request_user(request)
    form = EmailChangeForm(user, **get_post_data(request)) if settings.SENDS_MAIL else None
    if form and form.is_valid():
        with add_errors_to_form(form):
            if "password" in form.fields:
                count_login_attempt(request, user.username)
                if not user.check_password(form.cleaned_data["password"]):
                    raise InputError("That is not your password.")
                reset_login_failures(user.username)
            count_link_request(request, user.username)
            send_email_confirmation(user=user, address=form.cleaned_data["address"])
            messages.success(request, "To finish, open the link that is on its way to you.")
            return redirect("account")
    return render(request, "account/change_address.html", {"form": form})


def confirm_email_change(request: HttpRequest, signed: str) -> HttpResponse:
    confirm_email(user=get_request_user(request), signed_email=signed)
    messages.success(request, "Your email address has been changed.")
    return redirect("account")
