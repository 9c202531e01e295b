"""Keep a set of child processes running until told to stop."""

import logging
import os
import shutil
import signal
import subprocess
import threading
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

_STOP_TIMEOUT_SECONDS = 10
_STABLE_UPTIME_SECONDS = 30
_MAX_DELAY_SECONDS = 15

logger = logging.getLogger(__name__)


@dataclass
class ChildProcess:
    name: str
    command: Sequence[str]
    environment: Mapping[str, str] = field(default_factory=dict)
    pass_fds: Sequence[int] = ()

    _process: subprocess.Popen[bytes] | None = field(default=None, init=False)
    _starts_at: float = field(default=0.0, init=False)
    _delay: float = field(default=0.0, init=False)

    def ensure_running(self) -> None:
        """Start the process if it is due, with exponential backoff if it keeps exiting."""
        now = time.monotonic()
        if self._process is None:
            if now >= self._starts_at:
                self._start(now)
        elif (status := self._process.poll()) is not None:
            self.kill()
            is_stable = now - self._starts_at > _STABLE_UPTIME_SECONDS
            self._delay = 0 if is_stable else min(_MAX_DELAY_SECONDS, 2 * self._delay + 0.5)
            self._starts_at = now + self._delay
            logger.error("The %s ended with status %s; starting it again.", self.name, status)

    def request_stop(self) -> None:
        if self._process:
            self._process.terminate()

    def wait(self, deadline: float) -> None:
        if self._process:
            with suppress(subprocess.TimeoutExpired):
                self._process.wait(max(0, deadline - time.monotonic()))

    def kill(self) -> None:
        """Kill the process and the rest of its process group."""
        if self._process:
            with suppress(ProcessLookupError):
                os.killpg(self._process.pid, signal.SIGKILL)
            self._process.wait()
            self._process = None

    def _start(self, now: float) -> None:
        # On Linux, this stops the child even if the supervisor gets SIGKILL.
        prefix = ["setpriv", "--pdeathsig", "TERM"] if shutil.which("setpriv") else []
        self._starts_at = now
        self._process = subprocess.Popen(
            [*prefix, *self.command],
            env={**os.environ, **self.environment},
            pass_fds=self.pass_fds,
            # gunicorn and Celery import from the working directory, which may hold students' code.
            cwd="/",
            stdin=subprocess.DEVNULL,
            # Logs go to standard error; this has only Celery's status messages.
            stdout=subprocess.DEVNULL,
            # Ctrl-C then reaches only the supervisor, which stops the children in order.
            # In a new session, Linux would give it a full CPU share whatever its nice value.
            process_group=0,
        )


def create_stop_event() -> threading.Event:
    """Return an event that Ctrl-C, SIGTERM or a closed terminal sets."""
    stop = threading.Event()
    for signal_number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        # Under nohup, SIGHUP must stay ignored.
        if signal_number != signal.SIGHUP or signal.getsignal(signal_number) != signal.SIG_IGN:
            signal.signal(signal_number, lambda *_: stop.set())
    return stop


def supervise(children: Sequence[ChildProcess], stop: threading.Event) -> None:
    try:
        while not stop.is_set():
            for child in children:
                child.ensure_running()
            time.sleep(0.1)
    finally:
        for child in children:
            child.request_stop()
        deadline = time.monotonic() + _STOP_TIMEOUT_SECONDS
        for child in children:
            child.wait(deadline)
            child.kill()
