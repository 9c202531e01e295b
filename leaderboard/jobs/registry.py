"""Job declarations. Each app makes its own in its `tasks` module, with `@JobType(...)`."""

import sys
import threading
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING, Literal

from django.apps import apps
from django.core.exceptions import ImproperlyConfigured

lazy from leaderboard.celery import app

if TYPE_CHECKING:
    from leaderboard.jobs.claims import Claim
    from leaderboard.jobs.models import Job, JobName, QueueName


type Handler = Callable[[Claim], None]

_job_types: dict[str, JobType] = {}
# Celery's autodiscovery returns at once, having found nothing, while another thread runs it.
_discovery_lock = threading.Lock()


@dataclass
class JobType:
    """The declaration of a job. As a decorator, it registers itself with the decorated handler."""

    name: JobName
    label: str
    queue: QueueName
    # The lowest runs first. It is unique across queues, because the queue page sorts by it.
    priority: int
    # The foreign key of `Job` that holds what the job works on, if not the whole assignment.
    subject: Literal["submission", "member", "reference", "data_change"] | None = None
    # Called in the transaction that marks the job as failed, or in which staff cancel it.
    on_failure: Callable[[Job], None] | None = None
    # Never run at the same time as this other job of the same assignment.
    exclusive_with: JobName | None = None
    # A member is waiting for it: members take turns, and it preempts their preemptible jobs.
    is_interactive: bool = False
    is_preemptible: bool = False
    # It replaces the data or the reference, so marks are not final while it exists.
    is_setup: bool = False
    # Otherwise a template would call the instance, because it defines `__call__`.
    do_not_call_in_templates = True

    def __call__(self, handler: Handler) -> Handler:
        if self.name in _job_types:
            raise ImproperlyConfigured(f"The job {self.name} is declared twice.")
        self.handler = handler
        _job_types[self.name] = self
        return handler


@cache
def get_job_types() -> dict[str, JobType]:
    """Return every app's declarations by job name, in order of priority."""
    with _discovery_lock:
        app.autodiscover_tasks([config.name for config in apps.get_app_configs()], force=True)
    return dict(sorted(_job_types.items(), key=lambda item: item[1].priority))


def find_job_names(predicate: Callable[[JobType], bool]) -> list[JobName]:
    """Return the names of the job types that satisfy `predicate`, in order of priority."""
    return [job_type.name for job_type in get_job_types().values() if predicate(job_type)]


def get_setup_job_names() -> list[JobName]:
    return find_job_names(lambda job_type: job_type.is_setup)


def preload_handlers() -> None:
    """Resolve the `tasks` modules' lazy imports, so that no job has to wait for them."""
    for job_type in get_job_types().values():
        module = sys.modules[job_type.handler.__module__]
        for name in dir(module):
            getattr(module, name)
