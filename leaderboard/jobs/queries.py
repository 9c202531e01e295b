"""Queries for the jobs that are due and the workers that are alive."""

from collections import Counter
from dataclasses import dataclass

from django.db.models import Case, Q, QuerySet, When
from django.db.models.functions import Now
from django.utils import timezone

from leaderboard.jobs.models import LEASE, Job, JobName, JobState, QueueName, Worker
from leaderboard.jobs.registry import find_job_names, get_job_types

NO_JOBS = Q(pk__in=[])


@dataclass(frozen=True)
class WorkerHealth:
    live_counts: Counter[str]
    sandbox_slots: int
    preparing: bool
    sandbox_problems: list[str]


def get_live_workers() -> QuerySet[Worker]:
    return Worker.objects.filter(seen_at__gte=Now() - LEASE)


def get_worker_health() -> WorkerHealth:
    workers = list(get_live_workers())
    return WorkerHealth(
        live_counts=Counter(worker.queue for worker in workers),
        sandbox_slots=sum(worker.ready and worker.queue == QueueName.SANDBOX for worker in workers),
        preparing=any(not worker.ready and not worker.problem for worker in workers),
        sandbox_problems=sorted({worker.problem for worker in workers if worker.problem}),
    )


def get_due_interactive_jobs() -> QuerySet[Job]:
    return _get_due_jobs(find_job_names(lambda job_type: job_type.is_interactive))


def get_claimable_jobs(queue: QueueName, excluded_jobs: Q = NO_JOBS) -> QuerySet[Job]:
    """Return the jobs of `queue` that could start now, in order, except for `excluded_jobs`."""
    names = find_job_names(lambda job_type: job_type.queue == queue)
    busy_keys = Job.objects.filter(state=JobState.RUNNING).values("concurrency_key")
    jobs = _get_due_jobs(names).exclude(concurrency_key__in=busy_keys).exclude(excluded_jobs)
    return jobs.order_by(make_priority_expression(names), "not_before", "id")


def make_priority_expression(names: list[JobName]) -> Case:
    """Return an expression for the declared priority of a job with one of `names`."""
    return Case(*(When(name=name, then=get_job_types()[name].priority) for name in names))


def _get_due_jobs(names: list[JobName]) -> QuerySet[Job]:
    due = Job.objects.filter(state=JobState.WAITING, not_before__lte=timezone.now())
    return due.filter(name__in=names)
