"""Enqueue jobs. Call these functions in the transaction that makes the job necessary."""

from collections.abc import Collection, Iterable
from datetime import datetime
from functools import partial
from typing import Any

from django.apps import apps
from django.db import transaction
from django.db.models import QuerySet
from django.db.models.functions import Least
from django.utils import timezone

from leaderboard.jobs.broker import notify_workers
from leaderboard.jobs.models import Job, JobName, JobState, QueueName
from leaderboard.jobs.registry import get_job_types


def enqueue(name: JobName, assignment_id: int | None, subject_id: int | None = None) -> None:
    """Create a job, unless an identical one is already waiting."""
    waiting = get_identical_jobs(name, assignment_id, subject_id).filter(state=JobState.WAITING)
    # An update, not a read: its lock keeps the waiting job from starting before the commit.
    if not waiting.update(state=JobState.WAITING):
        _build_jobs(name, assignment_id, [subject_id])[0].save()
    _notify_on_commit(get_job_types()[name].queue)


def enqueue_at(due_at: datetime, name: JobName, assignment_id: int | None) -> None:
    """Ensure that a job is due no later than `due_at`. A worker finds it then by polling."""
    waiting = get_identical_jobs(name, assignment_id, None).filter(state=JobState.WAITING)
    if not waiting.update(not_before=Least("not_before", due_at)):
        (job,) = _build_jobs(name, assignment_id, [None])
        job.not_before = due_at
        job.save()
    if due_at <= timezone.now():
        _notify_on_commit(get_job_types()[name].queue)


def enqueue_many(name: JobName, assignment_id: int, subject_ids: Collection[int]) -> None:
    """Create a job for each of `subject_ids`, none of which may have one waiting.

    Skips a subject that has been deleted since the caller read it outside this transaction.
    """
    model: Any = Job._meta.get_field(str(get_job_types()[name].subject)).related_model
    existing_ids = set(model.objects.filter(pk__in=subject_ids).values_list("pk", flat=True))
    if subject_ids := [pk for pk in subject_ids if pk in existing_ids]:
        Job.objects.bulk_create(_build_jobs(name, assignment_id, subject_ids))
        _notify_on_commit(get_job_types()[name].queue)


def sync_jobs(name: JobName, assignment_id: int, subject_ids: Iterable[int]) -> None:
    """Ensure that each of `subject_ids` has a job called `name`, and delete the others' jobs."""
    field, requested_ids = f"{get_job_types()[name].subject}_id", set(subject_ids)
    jobs = Job.objects.filter(name=name, assignment_id=assignment_id)
    existing_ids = set(jobs.values_list(field, flat=True))
    jobs.filter(**{f"{field}__in": existing_ids - requested_ids}).delete()
    enqueue_many(name, assignment_id, sorted(requested_ids - existing_ids))


def retry_failed_jobs(jobs: QuerySet[Job]) -> int:
    failed = jobs.filter(state=JobState.FAILED)
    count = failed.update(state=JobState.WAITING, attempts=0, not_before=timezone.now())
    for queue in QueueName if count else ():
        _notify_on_commit(queue)
    return count


def get_identical_jobs(
    name: str, assignment_id: int | None, subject_id: int | None
) -> QuerySet[Job]:
    return Job.objects.filter(**_make_job_fields(name, assignment_id, subject_id))


def _make_job_fields(
    name: str, assignment_id: int | None, subject_id: int | None
) -> dict[str, object]:
    subject = get_job_types()[name].subject
    if (subject is None) != (subject_id is None):
        raise ValueError(f"The job {name} is declared with {subject=}, but got {subject_id=}.")
    subject_fields = {f"{subject}_id": subject_id} if subject else {}
    return {"name": name, "assignment_id": assignment_id, **subject_fields}


def _build_jobs(
    name: JobName, assignment_id: int | None, subject_ids: Collection[int | None]
) -> list[Job]:
    """Return an unsaved job for each of `subject_ids`, keyed so that identical jobs never overlap.

    All jobs on a member's submissions share a key, so a member occupies one sandbox slot at most.
    """
    job_type = get_job_types()[name]
    keys: dict[int | None, str] = {}
    if job_type.subject == "submission":
        model: Any = apps.get_model("submissions.Submission")
        owners = model.objects.filter(pk__in=subject_ids).values_list("pk", "owner")
        keys = {pk: f"member:{owner_id}" for pk, owner_id in owners}
    prefix = f"{job_type.exclusive_with or name}:{assignment_id}"
    return [
        Job(
            concurrency_key=keys.get(subject_id, f"{prefix}:{subject_id or 0}"),
            **_make_job_fields(name, assignment_id, subject_id),
        )
        for subject_id in subject_ids
    ]


def _notify_on_commit(queue: QueueName) -> None:
    transaction.on_commit(partial(notify_workers, queue))
