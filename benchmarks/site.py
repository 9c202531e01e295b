"""A temporary site in this process, with the real database, sandbox and job handlers."""

import os
import tempfile
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager

import django
from django.core.management import call_command
from django.db.models import Q

from benchmarks.services import clear_site_environment
lazy from leaderboard.assignments.services.sandboxes import SandboxCapabilities
lazy from leaderboard.jobs.models import Job, JobName, QueueName
lazy from leaderboard.jobs.queries import get_claimable_jobs
lazy from leaderboard.jobs.registry import preload_handlers
lazy from leaderboard.jobs.worker import JobWorker


@contextmanager
def temporary_site() -> Iterator[Callable[..., None]]:
    """Yield a function that runs the pending jobs. Import models only inside the block."""
    clear_site_environment()
    with tempfile.TemporaryDirectory() as directory:
        os.environ |= {"NERBOARD_DATA": directory, "DJANGO_SETTINGS_MODULE": "leaderboard.settings"}
        django.setup()
        call_command("migrate", verbosity=0)

        preload_handlers()
        workers = [JobWorker(queue, SandboxCapabilities(queue)) for queue in QueueName]
        for worker in workers:
            worker.capabilities.refresh()
            if worker.capabilities.problem:
                raise SystemExit(worker.capabilities.problem)

        def run_jobs(excluded_kinds: Collection[JobName] = ()) -> None:
            excluded = Q(name__in=excluded_kinds)
            while busy := [
                worker for worker in workers if get_claimable_jobs(worker.queue, excluded).exists()
            ]:
                busy[0].capabilities.excluded_jobs = excluded
                busy[0].drain()
                if failed := Job.objects.exclude(error="").first():
                    raise SystemExit(failed.error)

        yield run_jobs
