"""The site's health checks, for /healthz, `nerboard doctor` and the queue page."""

import re
import shutil
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime, timedelta
from enum import StrEnum
from pathlib import Path
from tempfile import gettempdir
from typing import Any, cast

from django.conf import settings
from django.core.files.storage import default_storage
from django.db import connection
from django.db.models import Min
from django.template.defaultfilters import filesizeformat
from django.utils import timezone
from django.utils.timesince import timesince

from leaderboard.common.logging import redact_secrets
from leaderboard.jobs.broker import ping_broker
from leaderboard.jobs.models import Job, JobState, QueueName
from leaderboard.jobs.queries import get_due_interactive_jobs, get_live_workers, get_worker_health
from leaderboard.jobs.registry import get_job_types
from leaderboard.mail.queries import get_mail_status
from ner_core.errors import format_count

_WARNING_FREE_BYTES = 1024**3
_MIN_FREE_BYTES = 50 * 1024**2


class HealthLevel(StrEnum):
    OK = "ok"
    WARNING = "warning"
    FAILING = "failing"


@dataclass(frozen=True)
class HealthCheck:
    name: str
    level: HealthLevel
    detail: str


type _CheckResult = tuple[HealthLevel, str]


def run_health_checks() -> list[HealthCheck]:
    database = run_health_check("database")
    names = _CHECKS if database.level == HealthLevel.OK else ("disk", "broker")
    return [*(run_health_check(name) for name in names if name != "database"), database]


def run_health_check(name: str) -> HealthCheck:
    try:
        level, detail = _CHECKS[name]()
    except Exception as error:
        level, detail = HealthLevel.FAILING, "Check failed: " + str(error).partition("\n")[0]
    return HealthCheck(name, level, redact_secrets(detail))


def get_stalled_queues() -> list[QueueName]:
    """Return the queues that have overdue jobs and no active worker. A slow one is not stalled."""
    cutoff = timezone.now() - timedelta(seconds=settings.STALL_SECONDS)
    overdue_jobs = Job.objects.filter_pending().filter(not_before__lt=cutoff)
    names = set(overdue_jobs.values_list("name", flat=True).distinct())
    active = set(get_live_workers().filter(active_at__gte=cutoff).values_list("queue", flat=True))
    return sorted({get_job_types()[name].queue for name in names} - active)


def get_practice_wait_start() -> datetime | None:
    """Return when the oldest practice run began to wait for a slot, or None if none is waiting.

    A run that is queued behind its owner's running job is not waiting for a slot.
    """
    busy_keys = Job.objects.filter(state=JobState.RUNNING).values("concurrency_key")
    waiting = get_due_interactive_jobs().exclude(concurrency_key__in=busy_keys)
    return waiting.order_by("not_before").values_list("not_before", flat=True).first()


def is_practice_overdue(wait_start: datetime) -> bool:
    """Return whether a wait since `wait_start` is too long, even with every worker busy."""
    return timezone.now() - wait_start > timedelta(seconds=2 * settings.STALL_SECONDS)


def describe_practice_wait(wait_start: datetime) -> str:
    return f"The oldest practice run has waited {_format_wait(wait_start)}"


def _format_wait(wait_start: datetime) -> str:
    is_new = timezone.now() - wait_start < timedelta(minutes=1)
    return "under a minute" if is_new else timesince(wait_start)


def _check_database() -> _CheckResult:
    with connection.cursor() as cursor:
        cursor.execute("SELECT 1")
    return HealthLevel.OK, connection.display_name


def _check_broker() -> _CheckResult:
    ping_broker()
    return HealthLevel.OK, "Redis" if settings.REDIS_URL else "SQLite"


def _check_workers() -> _CheckResult:
    live_counts = get_worker_health().live_counts
    if missing := [queue for queue in QueueName if not live_counts[queue]]:
        problem = f"These workers are not answering: {', '.join(missing)}."
        return HealthLevel.FAILING, f"{problem} After a start, allow them half a minute."
    return HealthLevel.OK, ", ".join(f"{live_counts[queue]} {queue}" for queue in QueueName)


def _check_sandbox() -> _CheckResult:
    workers = get_worker_health()
    if workers.sandbox_problems:
        level = HealthLevel.WARNING if workers.sandbox_slots else HealthLevel.FAILING
        return level, " ".join(workers.sandbox_problems)
    if workers.sandbox_slots:
        return HealthLevel.OK, format_count(workers.sandbox_slots, "slot")
    if workers.preparing:
        return HealthLevel.WARNING, "Installing the students' packages."
    return HealthLevel.FAILING, "No worker can run submissions."


def _check_disk() -> _CheckResult:
    if settings.S3_URL:
        # This raises unless the bucket exists and the site's credentials can access it.
        bucket = cast(Any, default_storage).bucket
        bucket.meta.client.head_bucket(Bucket=bucket.name)
    paths = {"data directory": settings.DATA_DIRECTORY, "temporary directory": Path(gettempdir())}
    if settings.MEDIA_ROOT.exists():
        paths["data directory's files"] = settings.MEDIA_ROOT
    free_bytes, location = min((shutil.disk_usage(path).free, name) for name, path in paths.items())
    size = filesizeformat(free_bytes)
    if free_bytes >= _WARNING_FREE_BYTES:
        return HealthLevel.OK, f"{size} free, and S3 answers" if settings.S3_URL else f"{size} free"
    level = HealthLevel.FAILING if free_bytes < _MIN_FREE_BYTES else HealthLevel.WARNING
    return level, f"Only {size} is free in the {location}."


def _check_mail() -> _CheckResult:
    mail = get_mail_status()
    if not mail.is_configured:
        return HealthLevel.WARNING, "There is no mail server, so no alert is mailed. Set EMAIL_URL."
    if count := mail.stuck:
        # The email address may belong to a student of another assignment.
        error = re.sub(r"\S+@\S+", "[an email address]", mail.last_error)
        return HealthLevel.WARNING, f"{format_count(count, 'message')} could not be sent. {error}"
    return HealthLevel.OK, f"{mail.waiting} waiting" if mail.waiting else "Nothing is waiting"


def _check_queue() -> _CheckResult:
    due_jobs = Job.objects.filter(state=JobState.WAITING, not_before__lte=timezone.now())
    start = due_jobs.aggregate(start=Min("not_before"))["start"]
    detail = f"The oldest job has waited {_format_wait(start)}" if start else "Nothing is waiting"
    if practice_start := get_practice_wait_start():
        detail += f". {describe_practice_wait(practice_start)}"
    if stalled_queues := get_stalled_queues():
        return HealthLevel.FAILING, f"Stalled: {', '.join(stalled_queues)}. {detail}."
    if practice_start and is_practice_overdue(practice_start):
        return HealthLevel.WARNING, f"{detail}."
    return HealthLevel.OK, detail


_CHECKS: dict[str, Callable[[], _CheckResult]] = {
    "queue": _check_queue,
    "workers": _check_workers,
    "sandbox": _check_sandbox,
    "disk": _check_disk,
    "mail": _check_mail,
    "broker": _check_broker,
    "database": _check_database,
}
