"""The outbox table."""

from django.conf import settings
from django.db import models
from django.utils import timezone


class Mail(models.Model):
    """An unsent message. It is deleted once sent, since it may contain a one-time link."""

    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="mail")
    address = models.EmailField(default="")
    template = models.CharField(max_length=100)
    subject = models.TextField()
    body = models.TextField()
    queued_at = models.DateTimeField(default=timezone.now)
    # Null once the message is abandoned.
    next_attempt_at = models.DateTimeField(null=True, default=timezone.now, db_index=True)
    attempts = models.PositiveSmallIntegerField(default=0)
    error = models.TextField(blank=True)

    def __str__(self) -> str:
        return self.subject
