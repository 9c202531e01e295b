"""Matches an OpenID Connect identity to an enrolled user."""

from typing import Any

from django.conf import settings
from django.db import transaction
from django.db.models import Q, QuerySet

from leaderboard.accounts.models import User
from leaderboard.accounts.services.entra import (
    get_trusted_names,
    is_entra_token,
    require_tenant_member,
)
from ner_core.errors import InputError, quote


@transaction.atomic
def get_user_for_claims(id_token: dict[str, Any], claims: dict[str, Any]) -> User:
    """Return the enrolled user whom `claims` identify, and store their provider identity."""
    if is_entra_token(id_token):
        require_tenant_member(id_token)
    identity = f"{settings.OIDC_URL} {claims['sub']}"
    user = User.objects.filter(provider_identity=identity).first()
    user = user or _find_user_by_names(_get_trusted_names(id_token, claims))
    if not _get_enrolled_users().filter(pk=user.pk).exists():
        raise InputError(f"{user.username} is no longer on any roster here. Ask your lecturer.")
    user.provider_identity = identity
    user.save(update_fields=["provider_identity"])
    return user


def _get_trusted_names(id_token: dict[str, Any], claims: dict[str, Any]) -> list[str]:
    """Return the student numbers and addresses to look for on the rosters, in order."""
    if is_entra_token(id_token):
        if names := get_trusted_names(id_token):
            return names
        if settings.OIDC_CLAIM == "email":
            raise InputError(
                "Microsoft has not verified your address. Tell your lecturer that the site needs "
                "NERBOARD_OIDC_DOMAINS, or the optional claims email and xms_edov."
            )
    name = str(claims.get(settings.OIDC_CLAIM) or "")
    if not name:
        raise InputError(
            f"The login service did not give your {quote(settings.OIDC_CLAIM)}. Tell your lecturer."
        )
    if settings.OIDC_CLAIM == "email" and claims.get("email_verified") not in (True, "true"):
        raise InputError(f"The login service has not verified {quote(name)}. Tell your lecturer.")
    return [name]


def _find_user_by_names(names: list[str]) -> User:
    """Return the one enrolled user who matches the earliest of `names`, for a first login."""
    enrolled = _get_enrolled_users()
    for name in names:
        by_number = enrolled.filter(username=User.normalize_username(name))
        if users := list(by_number or enrolled.filter(email__iexact=name)):
            break
    else:
        raise InputError(f"{quote(names[0])} is on no roster here. Ask your lecturer to add you.")
    # A provider may reassign a former user's name or address.
    if len(users) > 1 or users[0].provider_identity.startswith(f"{settings.OIDC_URL} "):
        raise InputError(f"{quote(name)} could be more than one person. Log in with a password.")
    return users[0]


def _get_enrolled_users() -> QuerySet[User]:
    is_enrolled = Q(memberships__is_active=True) | Q(is_staff=True)
    return User.objects.filter(is_enrolled, is_active=True).distinct()
