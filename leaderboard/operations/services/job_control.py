"""Retry, cancel and discard jobs for staff. Each action on a student's run is logged."""

from django.db import transaction
from django.db.models import QuerySet

from leaderboard.assignments.models import Member
from leaderboard.assignments.services.audit import log_actions
from leaderboard.jobs.models import Job, JobState
from leaderboard.jobs.services import retry_failed_jobs
from leaderboard.submissions.services.reruns import discard_failed_jobs
from ner_core.errors import InputError

CANCELLED_ERROR = "Cancelled by staff."


@transaction.atomic
def retry_jobs(*, actor: Member, job_id: int | None = None) -> int:
    """Retry the failed job `job_id`, or every failed job if it is None. Return their count."""
    failed_jobs = actor.assignment.jobs.filter(state=JobState.FAILED)
    jobs = failed_jobs if job_id is None else failed_jobs.filter(pk=job_id)
    _log_runs(actor, jobs, "Retried")
    return retry_failed_jobs(jobs)


@transaction.atomic
def cancel_job(*, actor: Member, job_id: int) -> None:
    """Mark the job as failed, so that the release waits until a lecturer retries or accepts it."""
    jobs = actor.assignment.jobs.filter_pending().filter(pk=job_id)
    job = jobs.first()
    if job is None:
        raise InputError("That job has already ended, so nothing was cancelled.")
    if job.submission_id is None:
        raise InputError("Only a submission's run can be cancelled; the site needs its other jobs.")
    _log_runs(actor, jobs, "Cancelled")
    jobs.update(state=JobState.FAILED, stage="", error=CANCELLED_ERROR)
    if on_failure := job.job_type.on_failure:
        on_failure(job)


@transaction.atomic
def accept_failures(*, actor: Member) -> None:
    """Accept the failed runs as they are. Retry the other jobs, since later work needs them."""
    failed_jobs = actor.assignment.jobs.filter(state=JobState.FAILED)
    retry_failed_jobs(failed_jobs.filter(submission=None))
    discard_failed_jobs(actor=actor, jobs=list(failed_jobs))


def _log_runs(actor: Member, jobs: QuerySet[Job], verb: str) -> None:
    labels: dict[Member, list[str]] = {}
    for job in jobs.select_related("submission__owner__user").order_by("id"):
        if submission := job.submission:
            label = f"{job.job_type.label.lower()} (submission {submission.number})"
            labels.setdefault(submission.owner, []).append(label)
    log_actions(actor, {owner: f"{verb}: {', '.join(labels[owner])}" for owner in labels})
