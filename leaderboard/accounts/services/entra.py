"""The claims of Microsoft Entra ID, which sends no `email_verified`.

Any tenant's administrator can give a user any address, so the claims are trusted only in an ID
token that the configured tenant issued for one of its own members.
"""

import re
from collections.abc import Mapping
from typing import Any

from django.conf import settings

from ner_core.errors import InputError, quote

# Claims that hold an address, instead of which a login of the form NUMBER@DOMAIN can be used.
_ADDRESS_CLAIMS = ("email", "upn", "preferred_username")
_ISSUER = re.compile(r"https?://[^/]+/([^/]+)/v2\.0(?:/\.well-known/openid-configuration)?/?")
# The last is the tenant of all personal Microsoft accounts.
_SHARED_TENANTS = ("common", "organizations", "consumers", "9188040d-6c67-4c5b-b112-36a304b66dad")
TENANT_ISSUER = "https://login.microsoftonline.com/TENANT_ID/v2.0"


def parse_tenant(issuer: str) -> str | None:
    """Return the tenant's id or domain in `issuer`, or None if it is not in Entra ID's form."""
    match = _ISSUER.fullmatch(issuer.lower())
    return match[1] if match else None


def is_multi_tenant(issuer: str) -> bool:
    return parse_tenant(issuer) in _SHARED_TENANTS


def is_entra_token(id_token: Mapping[str, Any]) -> bool:
    """Return whether `id_token` is from Entra ID. allauth has checked `iss` against discovery."""
    return "tid" in id_token and parse_tenant(settings.OIDC_URL) is not None


def require_tenant_member(id_token: Mapping[str, Any]) -> None:
    """Raise InputError unless `id_token` is for a member of the one configured tenant."""
    tenant_id, issuer = str(id_token["tid"]).lower(), id_token["iss"]
    if (
        is_multi_tenant(settings.OIDC_URL)
        or is_multi_tenant(issuer)
        or parse_tenant(issuer) != tenant_id
    ):
        raise InputError("That account is not from this site's Microsoft tenant.")
    # `acct` is optional. `idp` is sent for every account whose home is elsewhere.
    home_provider = str(id_token.get("idp", issuer)).lower()
    if (
        str(id_token.get("acct", 0)) != "0"
        or home_provider not in (issuer.lower(), f"https://sts.windows.net/{tenant_id}/")
        or "#ext#" in _get_login(id_token)
    ):
        raise InputError("Guest accounts cannot use single sign-on. Log in with a password.")


def get_trusted_names(id_token: Mapping[str, Any]) -> list[str]:
    """Return the student numbers and addresses that `id_token` proves, in order of preference.

    Raises InputError if NERBOARD_OIDC_DOMAINS is set and lacks the domain of the user's login.
    """
    names = []
    if settings.OIDC_DOMAINS and settings.OIDC_CLAIM in _ADDRESS_CLAIMS:
        login = _get_login(id_token)
        number, _, domain = login.partition("@")
        if not number or domain not in settings.OIDC_DOMAINS:
            raise InputError(
                f"The login {quote(login)} is not in a domain that this site accepts. "
                f"Use your account at {' or '.join(settings.OIDC_DOMAINS)}."
            )
        names += [number, login]
    is_domain_verified = str(id_token.get("xms_edov")).lower() in ("true", "1")
    if settings.OIDC_CLAIM == "email" and is_domain_verified and id_token.get("email"):
        names.append(str(id_token["email"]))
    return names


def _get_login(id_token: Mapping[str, Any]) -> str:
    """`preferred_username` can be an alternate login, so the optional `upn` comes first."""
    return str(id_token.get("upn") or id_token.get("preferred_username") or "").lower()
