"""Throttling of failed logins and of requests for mailed links.

A successful login deletes the account's failures, so typing mistakes in a lab do not accumulate
against its IP address. A browser that has logged in to an account before has a separate count, so
that other people's failures cannot lock the owner out.
"""

import ipaddress
from dataclasses import dataclass
from datetime import timedelta
from math import ceil

from django.db import transaction
from django.http import HttpRequest
from django.utils import timezone
from django.utils.crypto import salted_hmac

from leaderboard.accounts.models import ThrottledAttempt
from ner_core.errors import InputError, format_count

COOKIE_NAME = "known_browser"
COOKIE_MAX_AGE = timedelta(days=365)
_HOUR, _DAY = timedelta(hours=1), timedelta(days=1)


@dataclass(frozen=True)
class AttemptLimit:
    key_field: str
    max_attempts: int
    period: timedelta
    message: str


_ACCOUNT_LIMITS = (
    AttemptLimit("account", 100, _DAY, "Too many wrong passwords for this account today."),
    AttemptLimit("account", 10, timedelta(minutes=5), "Too many wrong passwords."),
)
_NETWORK_LIMIT = AttemptLimit(
    "source", 300, _HOUR, "Too many wrong passwords came from your network."
)
_LINK_LIMITS = (
    AttemptLimit(
        "account", 3, _HOUR, "Three links have been asked for already; look in your spam."
    ),
    AttemptLimit("source", 600, _HOUR, "Too many links have been asked for from your network."),
)


def count_login_attempt(request: HttpRequest, username: str) -> None:
    """Record a failure before the password is checked, so that concurrent attempts all count."""
    known_key = make_key("known", username)
    if request.get_signed_cookie(COOKIE_NAME, None, COOKIE_NAME, COOKIE_MAX_AGE) == known_key:
        _record_attempt(_ACCOUNT_LIMITS, account=known_key, source="")
    else:
        account, source = make_key("guess", username), make_key("guess", _get_network(request))
        _record_attempt((*_ACCOUNT_LIMITS, _NETWORK_LIMIT), account=account, source=source)


def count_link_request(request: HttpRequest, identifier: str) -> None:
    source = make_key("link", _get_network(request))
    _record_attempt(_LINK_LIMITS, account=make_key("link", identifier), source=source)


def reset_login_failures(username: str) -> None:
    keys = [make_key("guess", username), make_key("known", username)]
    ThrottledAttempt.objects.filter(account__in=keys).delete()


@transaction.atomic
def _record_attempt(limits: tuple[AttemptLimit, ...], **keys: str) -> None:
    """Record an attempt under `keys`, or raise InputError if it would exceed one of `limits`."""
    now = timezone.now()
    for limit in limits:
        key = {limit.key_field: keys[limit.key_field]}
        recent = ThrottledAttempt.objects.filter(created_at__gt=now - limit.period, **key)
        for oldest in recent.order_by("-created_at")[limit.max_attempts - 1 : limit.max_attempts]:
            minutes = ceil((oldest.created_at + limit.period - now).total_seconds() / 60)
            wait = (
                format_count(minutes, "minute") if minutes <= 60 else f"{ceil(minutes / 60)} hours"
            )
            raise InputError(f"{limit.message} Try again in {wait}.")
    ThrottledAttempt.objects.filter(created_at__lt=now - _DAY).delete()
    ThrottledAttempt.objects.create(**keys)


def _get_network(request: HttpRequest) -> str:
    """Return the client's IPv4 address or IPv6 /64, since one host often has a whole /64."""
    try:
        address = ipaddress.IPv6Address(request.META["REMOTE_ADDR"])
    except ValueError:
        return str(request.META["REMOTE_ADDR"])
    return str(address.ipv4_mapped or int(address) >> 64)


def make_key(kind: str, name: str) -> str:
    return salted_hmac(f"throttle-{kind}", name, algorithm="sha256").hexdigest()
