"""Raise and mail alerts to staff. No worker is involved, since the workers may be the problem."""

import logging
import time
from collections.abc import Iterator

from django.conf import settings
from django.db.models import Q
from django.urls import reverse

from leaderboard.assignments.models import Member, Role
from leaderboard.jobs.models import Job, JobState, QueueName
from leaderboard.mail.services.outbox import can_receive_mail
from leaderboard.mail.services.sending import build_message
from leaderboard.operations.models import Alert
from leaderboard.operations.queries import health
from leaderboard.operations.services.job_control import CANCELLED_ERROR

logger = logging.getLogger(__name__)


class AlertMonitor:
    def __init__(self) -> None:
        self._first_seen: dict[str, float] = {}

    def check(self) -> None:
        """Store an alert for each lasting problem, delete the resolved ones, and mail the new."""
        problems, now = {alert.key: alert for alert in _find_problems()}, time.monotonic()
        self._first_seen = {key: self._first_seen.get(key, now) for key in problems}
        stored_keys = set(Alert.objects.values_list("key", flat=True))
        if resolved_keys := stored_keys - set(problems):
            Alert.objects.filter(key__in=resolved_keys).delete()
        for key in set(problems) - stored_keys:
            # While workers restart, a backlog looks like a stall.
            if now - self._first_seen[key] >= settings.STALL_SECONDS / 5:
                logger.error("%s. %s", problems[key].title, problems[key].detail)
                Alert.objects.bulk_create([problems[key]], ignore_conflicts=True)
        for alert in Alert.objects.filter(is_mailed=False) if settings.SENDS_MAIL else ():
            _send_alert(alert)


def _find_problems() -> Iterator[Alert]:
    if stalled_queues := health.get_stalled_queues():
        yield Alert(
            key="stall",
            title="The queue has stalled",
            detail="Jobs are waiting, and no worker is running them. Every upload is safe and "
            "keeps its time.",
        )
    wait_start = None if QueueName.SANDBOX in stalled_queues else health.get_practice_wait_start()
    if wait_start and health.is_practice_overdue(wait_start):
        yield Alert(
            key="practice-wait",
            title="Students are waiting for their verdicts",
            detail=f"{health.describe_practice_wait(wait_start)}. Cancel a run that holds a slot "
            "for too long, or add slots. Every upload is safe and keeps its time.",
        )
    if (disk := health.run_health_check("disk")).level != health.HealthLevel.OK:
        yield Alert(key="disk", title="Uploads may soon be rejected", detail=disk.detail)
    failed_jobs = Job.objects.filter(state=JobState.FAILED).exclude(error=CANCELLED_ERROR)
    for assignment_id in failed_jobs.values_list("assignment", flat=True).distinct():
        yield Alert(
            key=f"failed:{assignment_id}",
            assignment_id=assignment_id,
            title="A job ended in a system error",
            detail="It was tried three times. No student is at fault; staff can try it again.",
        )


def _send_alert(alert: Alert) -> None:
    """Mail `alert` once to each affected lecturer. If none is reached, the next check retries."""
    is_affected = Q(assignment=alert.assignment_id)
    if alert.assignment_id is None:
        is_affected = Q(assignment__released_at=None) | Q(assignment__jobs__isnull=False)
    lecturers = Member.objects.filter(
        is_affected, role=Role.LECTURER, is_active=True, has_joined=True
    ).distinct()
    slugs_by_email = {
        member.user.email: member.assignment.slug
        for member in lecturers.select_related("user", "assignment").order_by("assignment")
        if can_receive_mail(member.user)
    }
    sent_count = 0
    for email, slug in slugs_by_email.items():
        url = settings.SITE_ADDRESS + reverse("staff-queue", args=[slug])
        subject, body = f"nerboard: {alert.title}", f"{alert.title}. {alert.detail}\n\nSee {url}\n"
        try:
            sent_count += build_message(subject=subject, body=body, to=email).send()
        except (OSError, ValueError) as error:
            logger.error("An alert could not be mailed: %s", type(error).__name__)
    if sent_count:
        Alert.objects.filter(pk=alert.pk).update(is_mailed=True)
