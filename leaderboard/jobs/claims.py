"""A worker's claim on a job: taken by a conditional update, leased, and checked at each write."""

import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta
from typing import TYPE_CHECKING

from django.db import IntegrityError, transaction
from django.db.models import F, Q, QuerySet
from django.db.models.functions import Now
from django.utils import timezone

from leaderboard.jobs.models import LEASE, Job, JobState, QueueName
from leaderboard.jobs.queries import NO_JOBS, get_claimable_jobs, get_due_interactive_jobs
from leaderboard.jobs.services import get_identical_jobs

if TYPE_CHECKING:
    from leaderboard.assignments.models import Assignment


RETRY_DELAY = timedelta(seconds=5)


class ClaimEnded(Exception):
    """The job was requeued, preempted or deleted, or its worker is stopping."""


class Claim:
    def __init__(self, job: Job) -> None:
        self.job = job
        self.claimed_at = timezone.now()
        self.is_revoked = False

    @property
    def assignment(self) -> Assignment:
        if self.job.assignment is None:
            raise LookupError(f"The job {self.job.name} has no assignment.")
        return self.job.assignment

    @property
    def _row(self) -> QuerySet[Job]:
        return Job.objects.filter(pk=self.job.pk, claim=self.job.claim, state=JobState.RUNNING)

    def checkpoint(self) -> None:
        """Raise `ClaimEnded` if the handler should stop."""
        if self.is_revoked:
            raise ClaimEnded

    def renew(self) -> None:
        if not self._row.update(lease_until=Now() + LEASE) or self._is_preempted():
            self.is_revoked = True

    def _is_preempted(self) -> bool:
        """Return whether this job is preemptible and blocks an interactive job of the same member.

        That job would otherwise wait beside free slots, for a time that depends on a hidden test.
        """
        blocked = get_due_interactive_jobs().filter(concurrency_key=self.job.concurrency_key)
        return self.job.job_type.is_preemptible and blocked.exists()

    def report_stage(self, stage: str) -> None:
        self._row.update(stage=stage)

    @contextmanager
    def finish_atomically(self) -> Iterator[None]:
        """Open the transaction that ends the job, so that its results are stored at most once."""
        with transaction.atomic():
            if not self.finish():
                raise ClaimEnded
            yield

    def finish(self) -> bool:
        """Delete the job, and any identical failed ones. Return False if the claim has ended."""
        if not self._row.exists():
            return False
        with transaction.atomic(savepoint=False):
            if not self._row.delete()[0]:
                return False
            job = self.job
            if job.job_type.is_interactive:
                # The member's other jobs go to the back, so each member delays others by one run.
                same_key = Job.objects.filter(concurrency_key=job.concurrency_key)
                same_key.filter(state=JobState.WAITING).update(not_before=timezone.now())
            identical = get_identical_jobs(job.name, job.assignment_id, job.subject_id)
            identical.filter(state=JobState.FAILED).delete()
        return True

    def requeue(self) -> None:
        """Requeue a job that was interrupted, without counting the attempt."""
        self._row.update(state=JobState.WAITING, stage="", attempts=F("attempts") - 1)

    def retry_later(self, error: str) -> None:
        retry_at = timezone.now() + RETRY_DELAY
        self._row.update(state=JobState.WAITING, stage="", error=error, not_before=retry_at)

    def fail(self) -> bool:
        return self._row.update(state=JobState.FAILED, stage="") > 0


def claim_next_job(queue: QueueName, excluded_jobs: Q = NO_JOBS) -> Claim | None:
    while job := get_claimable_jobs(queue, excluded_jobs).first():
        unchanged = Job.objects.filter(pk=job.pk, state=JobState.WAITING, attempts=job.attempts)
        job.claim, job.attempts = uuid.uuid4(), job.attempts + 1
        # Since the read, another worker may have claimed this job or one with the same key.
        with suppress(IntegrityError), transaction.atomic():
            if unchanged.update(
                state=JobState.RUNNING,
                claim=job.claim,
                attempts=job.attempts,
                lease_until=Now() + LEASE,
            ):
                return Claim(job)
    return None


def requeue_expired_jobs() -> None:
    expired = Job.objects.filter(state=JobState.RUNNING, lease_until__lt=Now())
    if expired.exists():
        with transaction.atomic():
            expired.update(state=JobState.WAITING, stage="", error="Its worker stopped responding.")
