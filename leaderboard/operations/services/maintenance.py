"""Periodic tasks of the process that supervises the web server."""

import threading
from collections.abc import Callable

from django.conf import settings

from leaderboard.jobs.worker import log_and_suppress_errors
from leaderboard.operations.services.alerts import AlertMonitor
from leaderboard.operations.services.cleanup import run_cleanup

_CLEANUP_SECONDS = 60 * 60


def start_maintenance_threads(stop: threading.Event) -> None:
    def repeat_task(task: Callable[[], None], interval_seconds: float) -> None:
        while not stop.is_set():
            with log_and_suppress_errors():
                task()
            stop.wait(interval_seconds)

    schedule = {AlertMonitor().check: settings.STALL_SECONDS / 20, run_cleanup: _CLEANUP_SECONDS}
    for task, interval_seconds in schedule.items():
        threading.Thread(target=repeat_task, args=(task, interval_seconds), daemon=True).start()
