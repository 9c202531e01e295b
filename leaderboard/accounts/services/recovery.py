"""Password reset by mail, and confirmation of a new email address."""

from copy import copy
from datetime import timedelta

from django.core import signing
from django.db import transaction
from django.db.models import Q
from django.urls import reverse

from leaderboard.accounts.models import User
from leaderboard.accounts.services.links import get_reset_password_path
from leaderboard.mail.services.outbox import delete_pending_mail, enqueue_mail
from ner_core.errors import InputError


def send_reset_link(*, identifier: str) -> None:
    """Mail the users whose username or address is `identifier`, without revealing if any exist."""
    enqueue_mail(
        users=User.objects.filter(Q(username=identifier) | Q(email__iexact=identifier)),
        subject="Choose a new password for nerboard",
        template="account/mail/reset.txt",
        get_user_context=lambda user: {"path": get_reset_password_path(user)},
    )


def send_email_confirmation(*, user: User, address: str) -> None:
    """Mail a confirmation link to `address`, so that nobody can claim another person's."""
    recipient = copy(user)
    recipient.email = address
    enqueue_mail(
        users=[recipient],
        subject="Confirm your email address for nerboard",
        template="account/mail/confirm_address.txt",
        context={"path": reverse("confirm-address", args=[_get_signer(user).sign_object(address)])},
    )


@transaction.atomic
def confirm_email(*, user: User, signed_email: str) -> None:
    try:
        user.email = _get_signer(user).unsign_object(signed_email, max_age=timedelta(days=1))
    except signing.BadSignature:
        raise InputError(
            "This link has been used, is over a day old, or is for another account. Ask for a new "
            "one on your account page."
        ) from None
    user.save(update_fields=["email"])
    delete_pending_mail(users=[user])


def _get_signer(user: User) -> signing.TimestampSigner:
    return signing.TimestampSigner(salt=f"address:{user.pk}:{user.email}")
