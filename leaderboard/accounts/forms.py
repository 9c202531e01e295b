"""Forms for logging in and managing an account."""

from typing import Any

from allauth.account import forms as allauth
from django import forms
from django.contrib.auth.forms import BaseUserCreationForm

from leaderboard.accounts.models import User


class LoginForm(allauth.LoginForm):  # type: ignore[misc]
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["login"].label = "Student number"
        self.fields["login"].widget.attrs |= {
            "placeholder": "z1234567",
            "autocapitalize": "none",
            "autofocus": True,
        }
        self.fields["password"].widget.attrs.pop("placeholder")
        self.fields["password"].help_text = ""

    def clean_login(self) -> str:
        # Every spelling of a username must count against the same limit of failed logins.
        return User.normalize_username(self.cleaned_data["login"])


class FirstStaffForm(BaseUserCreationForm[User]):
    class Meta:
        model = User
        fields = ["username", "name", "email"]
        labels = {
            "username": "Staff number or login name",
            "name": "Your name",
            "email": "Email address",
        }
        help_texts = {"email": "For alerts, and in case you forget your password."}


class PasswordResetRequestForm(forms.Form):
    who = forms.CharField(
        label="Student number or email address",
        max_length=254,
        widget=forms.TextInput({"autocapitalize": "none", "autofocus": True}),
    )


class EmailChangeForm(forms.Form):
    address = forms.EmailField(label="New email address", max_length=254)
    password = forms.CharField(
        label="Your password",
        strip=False,
        widget=forms.PasswordInput({"autocomplete": "current-password"}),
    )

    def __init__(self, user: User, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        if not user.has_usable_password():
            del self.fields["password"]
