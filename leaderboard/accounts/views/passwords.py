"""Views that log in with a password, or set one."""

from typing import Any

from allauth.account import views as allauth
from django.conf import settings
from django.contrib.auth import login
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.views import PasswordResetConfirmView
from django.db import transaction
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse_lazy

from leaderboard.accounts.forms import FirstStaffForm, PasswordResetRequestForm
from leaderboard.accounts.middleware import is_after_unsent_form
from leaderboard.accounts.models import User
from leaderboard.accounts.services.links import is_first_staff_path
from leaderboard.accounts.services.recovery import send_reset_link
from leaderboard.accounts.services.throttling import count_link_request
from leaderboard.accounts.views.decorators import get_request_user
from leaderboard.common.http import add_errors_to_form, get_post_data


class LoginView(allauth.LoginView):  # type: ignore[misc]
    def get_context_data(self, **context: Any) -> Any:
        provider = settings.OIDC_URL and settings.OIDC_NAME
        context["is_after_unsent_form"] = is_after_unsent_form(self.request.GET.get("next", ""))
        return super().get_context_data(provider=provider, **context)


class SetPasswordView(PasswordResetConfirmView):
    template_name = "account/set_password.html"
    post_reset_login = True
    success_url = reverse_lazy("home")

    def form_valid(self, form: Any) -> HttpResponse:
        # Anyone who knew the old password could have created an API token.
        form.user.tokens.all().delete()
        return super().form_valid(form)


@login_not_required
def create_first_staff(request: HttpRequest, secret: str) -> HttpResponse:
    if not is_first_staff_path(request.path):
        raise Http404
    form = FirstStaffForm(**get_post_data(request))
    if not form.is_valid():
        return render(request, "account/first_staff.html", {"form": form})
    user = form.save(commit=False)
    with transaction.atomic():
        # Check again under the write lock, so that concurrent requests create only one account.
        if not is_first_staff_path(request.path):
            raise Http404
        user.is_staff = True
        user.save()
    login(request, user)
    return redirect("home")


@login_not_required
def request_password_reset(request: HttpRequest) -> HttpResponse:
    if not settings.SENDS_MAIL or "sent" in request.GET:
        return render(request, "account/forgotten.html", {"sent": settings.SENDS_MAIL})
    form = PasswordResetRequestForm(**get_post_data(request))
    if form.is_valid():
        with add_errors_to_form(form):
            identifier = User.normalize_username(form.cleaned_data["who"])
            count_link_request(request, identifier)
            send_reset_link(identifier=identifier)
            return redirect(f"{request.path}?sent")
    return render(request, "account/forgotten.html", {"form": form})


def change_password(request: HttpRequest) -> Any:
    if not get_request_user(request).has_usable_password():
        return redirect("forgotten-password")
    return allauth.password_change(request)
