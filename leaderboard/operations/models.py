"""Alerts to staff."""

from django.db import models

from leaderboard.assignments.models import Assignment


class Alert(models.Model):
    """A problem that staff should investigate. The row exists for as long as the problem does."""

    key = models.CharField(max_length=60, unique=True)
    # Null for a site-wide problem.
    assignment = models.ForeignKey(Assignment, models.CASCADE, null=True, related_name="alerts")
    title = models.CharField(max_length=100)
    detail = models.TextField()
    is_mailed = models.BooleanField(default=False)

    def __str__(self) -> str:
        return self.title
