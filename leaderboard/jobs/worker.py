"""The worker of one queue: it runs jobs one at a time, and renews their leases."""

import logging
import os
import socket
import threading
import time
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta
from functools import lru_cache
from typing import Protocol

from django.db import connection, transaction
from django.db.models import Q
from django.db.models.functions import Now
from django.utils import timezone

from leaderboard.common.logging import redact_secrets
from leaderboard.common.outages import is_outage
from leaderboard.jobs.claims import Claim, ClaimEnded, claim_next_job, requeue_expired_jobs
from leaderboard.jobs.models import LEASE, Job, QueueName, Worker
from ner_core.runner.verdicts import SandboxUnavailable

MAX_ATTEMPTS = 3
_POLL_SECONDS = min(2, LEASE.total_seconds() / 5)
# More than the default limits allow any job. A worker that takes longer counts as stalled.
_MAX_JOB_DURATION = timedelta(hours=1)

logger = logging.getLogger(__name__)


class WorkerCapabilities(Protocol):
    """Which jobs the worker's machine can currently run."""

    ready: bool
    problem: str
    excluded_jobs: Q

    def refresh(self, *, force: bool = False) -> None:
        """Update the attributes. With `force`, also repeat the checks that have passed."""


class JobWorker:
    def __init__(self, queue: QueueName, capabilities: WorkerCapabilities) -> None:
        self.queue = queue
        self.capabilities = capabilities
        self._name = f"{socket.gethostname()}:{os.getpid()}:{queue}"
        self._drain_lock = threading.Lock()
        self._claim: Claim | None = None
        self._active_at: datetime | None = None
        self._in_outage = False
        self._stopping = False

    def start(self) -> None:
        # Separate threads, because a job or a refresh can take minutes, and the lease would expire.
        for action in (self.send_heartbeat, self.capabilities.refresh, self.drain):
            threading.Thread(target=self._repeat_until_stopped, args=[action], daemon=True).start()

    def stop(self) -> None:
        """Request a stop. It only sets flags, because a signal handler calls it."""
        self._stopping = True
        if claim := self._claim:
            claim.is_revoked = True

    def deregister(self) -> None:
        with self._drain_lock, log_and_suppress_errors():
            Worker.objects.filter(name=self._name).delete()

    def drain(self) -> None:
        """Run jobs until none is claimable. Called on a notification, and polled for lost ones."""
        with self._drain_lock:
            while not self._stopping and (
                claim := claim_next_job(self.queue, self.capabilities.excluded_jobs)
            ):
                self._claim = claim
                claim.is_revoked = self._stopping
                try:
                    self._run_job(claim)
                finally:
                    self._claim = None

    def send_heartbeat(self) -> None:
        """Renew the lease, record this worker's status, and clean up after dead workers."""
        if claim := self._claim:
            claim.renew()
            if not self._in_outage and timezone.now() - claim.claimed_at < _MAX_JOB_DURATION:
                self._active_at = timezone.now()
        requeue_expired_jobs()
        Worker(
            name=self._name,
            queue=self.queue,
            seen_at=Now(),
            active_at=self._active_at,
            ready=self.capabilities.ready,
            problem=redact_secrets(self.capabilities.problem),
        ).save()
        if (dead_workers := Worker.objects.filter(seen_at__lt=Now() - LEASE)).exists():
            dead_workers.delete()

    def _run_job(self, claim: Claim) -> None:
        if claim.job.attempts > MAX_ATTEMPTS:
            self._fail_job(claim)
            return
        try:
            claim.job.job_type.handler(claim)
            claim.finish()
        except ClaimEnded:
            if not self._stopping:
                logger.info("The job %s lost its claim, so its run was discarded.", claim.job)
            claim.requeue()
        except Exception as error:
            if is_outage(error):
                self._requeue_after_outage(claim, error)
            else:
                self._record_error(claim, error)
        else:
            self._active_at, self._in_outage = timezone.now(), False
            seconds = (self._active_at - claim.claimed_at).total_seconds()
            logger.info("Finished the job %s in %.2f s.", claim.job, seconds)

    def _requeue_after_outage(self, claim: Claim, error: Exception) -> None:
        """Requeue the job as soon as possible, so that an outage does not use up its attempts."""
        self._in_outage = True
        logger.error("The job %s will be tried again: %s", claim.job, _get_first_line(error))
        connection.close()
        while True:
            time.sleep(_POLL_SECONDS)
            with log_and_suppress_errors():
                claim.requeue()
                return
            if self._stopping:
                return

    def _record_error(self, claim: Claim, error: Exception) -> None:
        details = redact_secrets("".join(traceback.format_exception(error)))
        self.capabilities.refresh(force=isinstance(error, SandboxUnavailable | OSError))
        if Job.objects.filter(self.capabilities.excluded_jobs, pk=claim.job.pk).exists():
            claim.requeue()
        else:
            logger.error("The job %s failed.\n%s", claim.job, details)
            claim.retry_later(details)

    def _fail_job(self, claim: Claim) -> None:
        with transaction.atomic():
            if claim.fail() and (on_failure := claim.job.job_type.on_failure):
                on_failure(claim.job)
        logger.error("The job %s has no attempts left. Staff can retry it.", claim.job)

    def _repeat_until_stopped(self, action: Callable[[], None]) -> None:
        while not self._stopping:
            with log_and_suppress_errors():
                action()
            time.sleep(_POLL_SECONDS)


@contextmanager
def log_and_suppress_errors() -> Iterator[None]:
    """Log an exception, and close the database connection so that the next attempt reconnects."""
    try:
        yield
    except Exception as error:
        if is_outage(error):
            _log_outage(_get_first_line(error), minute=int(time.monotonic() // 60))
        else:
            logger.exception("Background work failed, and will be tried again.")
        connection.close()


@lru_cache(maxsize=8)
def _log_outage(summary: str, minute: int) -> None:
    """Log `summary` at most once for each `minute`, because the log may be on the full disk."""
    logger.error("Waiting for the database or the disk: %s", summary)


def _get_first_line(error: Exception) -> str:
    return str(error).partition("\n")[0]
