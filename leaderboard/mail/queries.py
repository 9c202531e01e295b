"""The status of the outbox."""

from dataclasses import dataclass

from django.conf import settings
from django.db.models import Count, Q

from leaderboard.mail.models import Mail


@dataclass(frozen=True)
class MailStatus:
    is_configured: bool
    waiting: int
    """The count of messages to send, including those with failed attempts."""
    failing: int
    """The count of waiting messages that have failed at least once."""
    abandoned: int
    last_error: str
    """The latest error. It may contain an address, so show it only to staff."""

    @property
    def stuck(self) -> int:
        return self.failing + self.abandoned


def get_mail_status() -> MailStatus:
    waiting = Q(next_attempt_at__isnull=False)
    counts = Mail.objects.aggregate(
        waiting=Count("pk", filter=waiting),
        failing=Count("pk", filter=waiting & ~Q(error="")),
        abandoned=Count("pk", filter=~waiting),
    )
    errors = Mail.objects.exclude(error="").order_by("pk").values_list("error", flat=True)
    return MailStatus(is_configured=settings.SENDS_MAIL, last_error=errors.last() or "", **counts)
