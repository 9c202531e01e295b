"""URLs under /accounts/. They include only some of allauth's, since there is no sign-up."""

from allauth.account import views as allauth
from allauth.socialaccount.providers.openid_connect.views import callback
from django.urls import path

from leaderboard.accounts.services.links import PasswordTokenGenerator, ResetTokenGenerator
from leaderboard.accounts.views import account, passwords, single_sign_on
from leaderboard.accounts.views.decorators import track_successful_login
from leaderboard.accounts.views.passwords import LoginView, SetPasswordView

set_password = track_successful_login(
    SetPasswordView.as_view(token_generator=PasswordTokenGenerator())
)
reset_password = track_successful_login(
    SetPasswordView.as_view(token_generator=ResetTokenGenerator())
)
provider = {"provider_id": "sso"}

urlpatterns = [
    path("", account.account, name="account"),
    path("tokens/<int:token_id>/revoke/", account.revoke_token, name="revoke-token"),
    path("address/", account.change_email, name="change-address"),
    path("address/<str:signed>/", account.confirm_email_change, name="confirm-address"),
    path("login/", track_successful_login(LoginView.as_view()), name="account_login"),
    path("logout/", allauth.logout, name="account_logout"),
    path("password/", passwords.change_password, name="account_change_password"),
    path("forgotten/", passwords.request_password_reset, name="forgotten-password"),
    path(
        "first/<str:secret>/",
        track_successful_login(passwords.create_first_staff),
        name="first-staff",
    ),
    path("welcome/<uidb64>/<token>/", set_password, name="set-password"),
    path("reset/<uidb64>/<token>/", reset_password, name="reset-password"),
    path("sso/", single_sign_on.start_login, provider, name="openid_connect_login"),
    path(
        "sso/callback/", track_successful_login(callback), provider, name="openid_connect_callback"
    ),
]
