"""Train a built-in classifier in a child process, under a memory limit.

The caller can cancel the training at any moment, and keeps none of the memory that it took.
"""

import os
import signal
import subprocess
import sys
import threading
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from multiprocessing import Pipe
from pathlib import Path

from ner_core.classifiers.interface import Progress, ignore_progress
from ner_core.classifiers.word_lists import WordLists
from ner_core.corpus import Corpus

_MEGABYTE = 1024**2
_SAMPLE_INTERVAL_SECONDS = 0.05
# Importing scikit-learn takes longer than a small training, so consecutive ones share a process.
_IDLE_TIMEOUT_SECONDS = 10
_MAX_IDLE_MEMORY_MB = 256


@dataclass(frozen=True)
class TrainingRequest:
    """With a `secret`, the model is also perturbed, and its F1 checked on `test_corpora`."""

    classifier: str
    training: Corpus
    word_lists: WordLists | None = None
    secret: str = ""
    test_corpora: Sequence[Corpus] = ()


@dataclass(frozen=True)
class TrainingResult:
    """Serialised models. `perturbed_model` is None if the request had no secret."""

    model: bytes
    perturbed_model: bytes | None


# Completed fractions of the work, then the result or the exception.
type _Message = float | TrainingResult | Exception


class TrainingMemoryError(Exception):
    """The training exceeded its memory limit, or else the machine's available memory."""

    def __init__(self, *, exceeded_limit: bool) -> None:
        super().__init__(f"training ran out of memory (exceeded_limit={exceeded_limit})")
        self.exceeded_limit = exceeded_limit


def train_in_subprocess(
    request: TrainingRequest, *, memory_limit_mb: int, progress: Progress = ignore_progress
) -> TrainingResult:
    """Run `request`, calling `progress` every 50 ms. The callback may raise to cancel.

    Raises `InputError` if the learner rejects the training set, and `TrainingMemoryError`.
    """
    process = _TrainingProcess.acquire()
    try:
        outcome = process.run_request(request, memory_limit_mb, progress)
    except BaseException:
        process.kill()
        raise
    process.release()
    if isinstance(outcome, Exception):
        raise outcome
    return outcome


class _TrainingProcess:
    def __init__(self) -> None:
        self._connection, child_connection = Pipe()
        module = "ner_core.classifiers.training_server"
        with child_connection:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", module, str(child_connection.fileno())],
                env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
                pass_fds=[child_connection.fileno()],
                stdin=subprocess.DEVNULL,
            )
        self._idle_timer: threading.Timer | None = None

    @classmethod
    def acquire(cls) -> _TrainingProcess:
        """Return an idle process that is still alive, or else start one."""
        with suppress(IndexError):
            process = _idle_processes.pop()
            if process._idle_timer:
                process._idle_timer.cancel()
            if process._process.poll() is None:
                return process
            process.kill()
        return cls()

    def release(self) -> None:
        """Keep the process for `_IDLE_TIMEOUT_SECONDS`, unless it holds much memory."""
        if self._read_memory_mb() > _MAX_IDLE_MEMORY_MB:
            self.kill()
            return
        self._idle_timer = threading.Timer(_IDLE_TIMEOUT_SECONDS, self._kill_if_idle)
        self._idle_timer.daemon = True
        _idle_processes.append(self)
        self._idle_timer.start()

    def kill(self) -> None:
        self._process.kill()
        self._process.wait()
        self._connection.close()

    def run_request(
        self, request: TrainingRequest, memory_limit_mb: int, progress: Progress
    ) -> TrainingResult | Exception:
        message: _Message = 0.0
        # If the process has already exited, the first receive reports why.
        with suppress(ConnectionError):
            self._connection.send(request)
        while isinstance(message, float):
            progress(message)
            if self._connection.poll(_SAMPLE_INTERVAL_SECONDS):
                message = self._receive_message()
            if isinstance(message, MemoryError):
                raise TrainingMemoryError(exceeded_limit=False)
            if self._read_memory_mb() > memory_limit_mb:
                raise TrainingMemoryError(exceeded_limit=True)
        return message

    def _receive_message(self) -> _Message:
        try:
            message: _Message = self._connection.recv()
        except EOFError, OSError:
            # A SIGKILL that we did not send comes from the kernel's out-of-memory killer.
            if (status := self._process.wait()) == -signal.SIGKILL:
                return MemoryError()
            raise RuntimeError(f"the training process exited with status {status}") from None
        return message

    def _kill_if_idle(self) -> None:
        with suppress(ValueError):
            _idle_processes.remove(self)
            self.kill()

    def _read_memory_mb(self) -> float:
        """Return the resident set size, which is 0 once the process has exited."""
        pid = str(self._process.pid)
        if sys.platform == "linux":
            page_count = int(Path("/proc", pid, "statm").read_bytes().split()[1])
            return page_count * os.sysconf("SC_PAGE_SIZE") / _MEGABYTE
        kilobytes = subprocess.run(["ps", "-o", "rss=", "-p", pid], capture_output=True).stdout
        return int(kilobytes.strip() or 0) / 1024


_idle_processes: list[_TrainingProcess] = []
