"""The entry point of a Celery worker process: its one task, and its start and stop signals."""

import gc
import os
import warnings
from functools import cache

from celery import signals

from leaderboard.assignments.services.sandboxes import SandboxCapabilities
from leaderboard.celery import DRAIN_TASK, app
from leaderboard.jobs.models import QueueName
from leaderboard.jobs.registry import preload_handlers
from leaderboard.jobs.worker import JobWorker, log_and_suppress_errors

# `nerboard serve` warns once, whereas Celery would warn for each worker.
warnings.filterwarnings("ignore", "You're running the worker with superuser privileges")
# Not in a signal handler, where Celery would only log an import error.
preload_handlers()


@cache
def get_workers() -> list[JobWorker]:
    """Return this process's workers, starting with the one that Celery's messages notify.

    The training worker only waits for a child process, so it needs no process of its own.
    """
    queues = [QueueName(os.environ["NERBOARD_QUEUE"])]
    if QueueName.LEARNING in queues:
        queues.append(QueueName.TRAINING)
    return [JobWorker(queue, SandboxCapabilities(queue)) for queue in queues]


@app.task(name=DRAIN_TASK)
def drain_queue() -> None:
    with log_and_suppress_errors():
        get_workers()[0].drain()


# Not `worker_ready`, which waits for the broker.
@signals.celeryd_after_setup.connect
def start_workers(**_: object) -> None:
    if get_workers()[0].queue != QueueName.REFERENCE:
        # Pages and reference scores are latency-sensitive; other jobs are not.
        os.nice(5)
    gc.freeze()
    for worker in get_workers():
        worker.start()


@signals.worker_shutting_down.connect
def stop_workers(**_: object) -> None:
    for worker in get_workers():
        worker.stop()


@signals.worker_shutdown.connect
def deregister_workers(**_: object) -> None:
    for worker in get_workers():
        worker.deregister()
