"""Run a training job's learner under the site's memory limit, with progress and preemption."""

import time
from datetime import timedelta

from django.conf import settings
from django.utils import timezone

from leaderboard.jobs.claims import Claim, ClaimEnded
from leaderboard.jobs.models import QueueName
from leaderboard.jobs.queries import get_claimable_jobs
from leaderboard.jobs.registry import find_job_names
from ner_core.classifiers.catalogue import get_catalogue_entry
from ner_core.classifiers.training_process import (
    TrainingMemoryError,
    TrainingRequest,
    TrainingResult,
    train_in_subprocess,
)
from ner_core.errors import InputError, format_count

# Long enough for an idle worker to claim the waiting job, or for a small training to finish.
_PREEMPTION_DELAY = timedelta(seconds=10)
_POLL_INTERVAL_SECONDS = 1


class TrainingRefusedError(InputError):
    """The training needs more memory than it may have. The message gives the remedies."""


def run_training(claim: Claim, request: TrainingRequest) -> TrainingResult:
    """Run `request`. Raise `ClaimEnded` to requeue the job behind a more urgent one."""
    next_poll_time, reported_stage = 0.0, ""

    def report_progress(fraction: float) -> None:
        nonlocal next_poll_time, reported_stage
        claim.checkpoint()
        if time.monotonic() < next_poll_time:
            return
        next_poll_time = time.monotonic() + _POLL_INTERVAL_SECONDS
        if _is_preempted(claim):
            raise ClaimEnded
        if reported_stage != (stage := f"{fraction:.0%}"):
            claim.report_stage(reported_stage := stage)

    try:
        return train_in_subprocess(
            request, memory_limit_mb=settings.TRAINING_MEMORY_MB, progress=report_progress
        )
    except TrainingMemoryError as error:
        raise TrainingRefusedError(_describe_memory_error(request, error)) from None


def _is_preempted(claim: Claim) -> bool:
    """Return whether a training job of a higher priority has waited for `_PREEMPTION_DELAY`."""
    priority = claim.job.job_type.priority
    urgent_jobs = get_claimable_jobs(QueueName.TRAINING).filter(
        name__in=find_job_names(lambda job_type: job_type.priority < priority),
        not_before__lte=timezone.now() - _PREEMPTION_DELAY,
    )
    return urgent_jobs.exists()


def _describe_memory_error(request: TrainingRequest, error: TrainingMemoryError) -> str:
    if error.exceeded_limit:
        cause = f"more than the limit of {settings.TRAINING_MEMORY_MB:,} MB of memory"
        remedy = "raise NERBOARD_TRAINING_MEMORY_MB and restart the site"
    else:
        cause, remedy = "more memory than the machine had available", "add memory"
    return (
        f'Training "{get_catalogue_entry(request.classifier).title}" on '
        f"{format_count(request.training.token_count, 'token')} needs {cause}. Upload a smaller "
        f'training set, or have the administrator {remedy}, then press "Train again".'
    )
