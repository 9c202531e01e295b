"""Sends queued mail at least once, or abandons it and records the reason."""

import re
import smtplib
import time
from contextlib import closing, suppress
from datetime import timedelta
from email.header import Header
from typing import Any

from django.conf import settings
from django.core.mail import EmailMessage, mailers
from django.core.mail.backends.base import BaseEmailBackend
from django.db.models import F, Min, QuerySet
from django.utils import timezone

from leaderboard.jobs.claims import Claim
from leaderboard.jobs.models import JobName
from leaderboard.jobs.services import enqueue_at
from leaderboard.mail.models import Mail
from ner_core.errors import escape_unprintable

MAX_RETRY_PERIOD = timedelta(days=3)
_RETENTION_PERIOD = timedelta(days=14)
# This worker also ranks the leaderboards, whose jobs run between batches.
_BATCH_SIZE = 50
_BATCH_SECONDS = 3
_RETRY_DELAY_SECONDS = (5, 30, 120, 300)
# Quota and rate limit errors are transient, though many servers report them with a permanent code.
_QUOTA_REPLY = re.compile(
    r"""
    \b 5\d\d \s 5\. (
          4\.5          # Gmail's daily limit; "congestion" in RFC 3463
        | 2\.2          # a full mailbox, which RFC 3463 calls transient
        | 7\.23[23]     # Exchange Online's daily limit for a tenant
    ) \b
    | quota | throttl | \b rate (\b | limit) | too \s (fast | quickly) | mailbox \s (is \s)? full
    | too \s many \s (messages | e?mails | recipients) | per \s (minute | hour | day)
    | (daily | hourly | sending | relay) \s (\w+ \s){0,3} limit
    """,
    re.VERBOSE | re.IGNORECASE,
)


def send_mail(claim: Claim) -> None:
    now = timezone.now()
    Mail.objects.filter(next_attempt_at=None, queued_at__lt=now - _RETENTION_PERIOD).delete()
    due = Mail.objects.filter(next_attempt_at__lte=now)
    batch = list(due.order_by("next_attempt_at", "pk")[:_BATCH_SIZE])
    if batch and not settings.SENDS_MAIL:
        _schedule_retry(due, "This worker has no mail server; give it EMAIL_URL.")
    elif batch:
        # An error on QUIT is ignored, since the server has already accepted the mail.
        with suppress(OSError), closing(mailers.default) as backend:
            try:
                _send_batch(backend, batch, claim)
            except OSError as error:
                host = settings.MAILERS["default"]["OPTIONS"]["host"]
                _schedule_retry(due, f"The mail server {host} failed: {_format_error(error)}")
    with claim.finish_atomically():
        if next_attempt_at := Mail.objects.aggregate(first=Min("next_attempt_at"))["first"]:
            enqueue_at(next_attempt_at, JobName.SEND_MAIL, None)


def build_message(*, subject: str, body: str, to: str) -> EmailMessage:
    return _Message(subject, body, to=[to], headers={"Auto-Submitted": "auto-generated"})


class _Message(EmailMessage):
    def message(self, **options: Any) -> Any:
        mime = super().message(**options)
        if "=?" in (subject := str(self.subject)):
            # Python would decode it into other text, even if the subject were already encoded.
            del mime["Subject"]
            mime.set_raw("Subject", Header(subject, "utf-8", header_name="Subject").encode())
        return mime


def _send_batch(backend: BaseEmailBackend, batch: list[Mail], claim: Claim) -> None:
    backend.open()
    deadline = time.monotonic() + _BATCH_SECONDS
    for mail in batch:
        claim.checkpoint()
        _send_message(backend, mail)
        if time.monotonic() > deadline:
            break


def _send_message(backend: BaseEmailBackend, mail: Mail) -> None:
    """Send `mail`. Record an error that is specific to it, and raise one that is the server's."""
    row = Mail.objects.filter(pk=mail.pk)
    try:
        backend.send_messages(
            [build_message(subject=mail.subject, body=mail.body, to=mail.address)]
        )
    except smtplib.SMTPRecipientsRefused as error:
        [reply] = error.recipients.values()
        _handle_rejection(row, "address", smtplib.SMTPResponseException(*reply))
    except smtplib.SMTPDataError as error:
        _handle_rejection(row, "message", error)
    except ValueError as error:
        if isinstance(error, OSError):
            raise
        row.update(
            next_attempt_at=None, error=f"The message has a bad address: {_format_error(error)}"
        )
    else:
        row.delete()


def _handle_rejection(row: QuerySet[Mail], part: str, reply: smtplib.SMTPResponseException) -> None:
    error_text = f"The {part} was refused: {_format_error(reply)}"
    # RFC 5321, 4.2.1: after a 5yz reply, only a person should request a retry.
    if reply.smtp_code >= 500 and not _QUOTA_REPLY.search(error_text):
        row.update(next_attempt_at=None, error=error_text)
    else:
        _schedule_retry(row, error_text)


def _schedule_retry(mails: QuerySet[Mail], error_text: str) -> None:
    now = timezone.now()
    mails.filter(queued_at__lt=now - MAX_RETRY_PERIOD).update(
        next_attempt_at=None, error=error_text
    )
    attempts = mails.aggregate(Min("attempts"))["attempts__min"] or 0
    delay = timedelta(seconds=_RETRY_DELAY_SECONDS[min(attempts, len(_RETRY_DELAY_SECONDS) - 1)])
    mails.exclude(next_attempt_at=None).update(
        next_attempt_at=now + delay, attempts=F("attempts") + 1, error=error_text
    )


def _format_error(error: Exception) -> str:
    reason = str(error)
    if isinstance(error, smtplib.SMTPResponseException):
        reply = error.smtp_error
        text = reply.decode(errors="replace") if isinstance(reply, bytes) else reply
        reason = f"{error.smtp_code} {text}"
    return escape_unprintable(" ".join(reason.split())[:300])
