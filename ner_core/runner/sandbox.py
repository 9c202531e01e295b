"""Start one confined program, enforce its limits, and kill its whole process tree."""

import json
import os
import select
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from enum import Enum, auto
from pathlib import Path
from typing import IO, cast

from ner_core.formats.limits import MEGABYTE
from ner_core.runner import confinement, pidfd
from ner_core.runner.archive import to_tar
from ner_core.runner.environment import Environment
from ner_core.runner.output_files import MAX_FILES
from ner_core.runner.resource_monitor import ResourceMonitor
from ner_core.runner.verdicts import SandboxUnavailable

_SAMPLE_INTERVAL_SECONDS = 0.05
_KEPT_LOG_BYTES = 32 * 1024
# Above zero, since a loop that polls between sleeps uses a little CPU time.
_MAX_IDLE_ACTIVITY_RATIO = 0.05


@dataclass(frozen=True)
class Limits:
    cpu_seconds: float
    memory_mb: int
    disk_mb: int = 256
    log_mb: int = 100
    idle_seconds: float = 60

    @property
    def wall_seconds(self) -> float:
        return 2 * self.cpu_seconds


class LimitType(Enum):
    CPU_TIME = auto()
    WALL_TIME = auto()
    IDLE_TIME = auto()
    MEMORY = auto()
    DISK = auto()
    LOG_SIZE = auto()


@dataclass(frozen=True)
class ProcessResult:
    """The outcome of a run. Its two directories are readable until the `with` block exits."""

    exit_code: int
    exceeded_limit: LimitType | None
    log: str
    cpu_seconds: float
    memory_mb: int
    work_directory: Path
    temp_directory: Path
    # Wall-clock time spent waiting for a CPU, and for anything else. Zero if not measured.
    starved_seconds: float = 0.0
    blocked_seconds: float = 0.0

    @property
    def is_starved(self) -> bool:
        """Return whether it exceeded the wall-clock limit mainly for lack of a free CPU."""
        is_timeout = self.exceeded_limit is LimitType.WALL_TIME
        return is_timeout and self.starved_seconds > self.blocked_seconds


@contextmanager
def run_confined(
    arguments: Sequence[str],
    *,
    environment: Environment,
    limits: Limits,
    work_tar: bytes,
    inputs: Mapping[str, bytes],
    checkpoint: Callable[[], None] = lambda: None,
) -> Iterator[ProcessResult]:
    """Run `python ARGUMENTS` in a directory unpacked from `work_tar`, with `inputs` read-only.

    `checkpoint` is called many times a second, and may raise to abort the run. The program is
    killed when the calling thread exits.
    """
    with ExitStack() as stack:
        process, root_pid = _start_sandbox(arguments, environment, limits, inputs, stack)
        stdin, stdout = cast(IO[bytes], process.stdin), cast(IO[bytes], process.stdout)
        root_pidfd = pidfd.open_process(root_pid)
        stack.callback(os.close, root_pidfd)
        # A descriptor keeps a mount readable after the sandbox has exited.
        proc, work_directory, temp_directory, shm_directory = (
            _open_directory(f"/proc/{root_pid}/root{path}", stack)
            for path in ("/proc", *confinement.WRITABLE_DIRECTORIES)
        )
        autogroup = _Autogroup(_open_directory(f"/proc/{root_pid}", stack))
        autogroup.lower_priority()
        log = _LogBuffer(stdout)
        monitor = ResourceMonitor(proc, limits.memory_mb * MEGABYTE)
        try:
            with suppress(BrokenPipeError), stdin:
                _write_all(stdin, work_tar)
            _require_line(confinement.STARTED_LINE, stdout)
            # The program could drain its own pipe between our select and read calls.
            os.set_blocking(stdout.fileno(), False)
            mounts = work_directory, temp_directory, shm_directory
            callbacks = checkpoint, autogroup.lower_priority
            exceeded_limit = _enforce_limits(process, log, monitor, limits, mounts, callbacks)
        finally:
            # The first process of a PID namespace kills the others when it dies, and exits last.
            with suppress(ProcessLookupError):
                pidfd.kill_process(root_pidfd)
            select.select([root_pidfd], [], [])
        exit_code = process.wait()
        while log.read_chunk():
            pass
        yield ProcessResult(
            exit_code=exit_code,
            exceeded_limit=exceeded_limit,
            log=log.get_text(),
            cpu_seconds=monitor.cpu_seconds,
            memory_mb=monitor.peak_memory // MEGABYTE,
            work_directory=work_directory,
            temp_directory=temp_directory,
            starved_seconds=monitor.starved_seconds,
            blocked_seconds=monitor.blocked_seconds,
        )


def run_self_test(environment: Environment) -> None:
    """Raise SandboxUnavailable unless a confined program runs and can read its packages."""
    with run_confined(
        ["-c", "import pip"],
        environment=environment,
        limits=Limits(cpu_seconds=30, memory_mb=512),
        work_tar=to_tar({}),
        inputs={},
    ) as result:
        if result.exit_code:
            raise SandboxUnavailable(
                "Python does not run in the sandbox. Check that every user may read what is in "
                f"{', '.join(map(str, environment.directories))}. Its output: {result.log[-300:]}"
            )


def _start_sandbox(
    arguments: Sequence[str],
    environment: Environment,
    limits: Limits,
    inputs: Mapping[str, bytes],
    stack: ExitStack,
) -> tuple[subprocess.Popen[bytes], int]:
    """Return the bubblewrap process and the sandbox's first pid, once it is waiting for its tar."""
    confinement.require_tools()
    info_file, filter_file, *input_files = files = [
        stack.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
        for _ in range(2 + len(inputs))
    ]
    confinement.write_syscall_filter(filter_file)
    for file, content in zip(input_files, inputs.values(), strict=True):
        file.write(content)
    for file in files:
        file.flush()
        os.lseek(file.fileno(), 0, os.SEEK_SET)
    command = confinement.build_confined_command(
        arguments,
        environment=environment,
        disk_bytes=limits.disk_mb * MEGABYTE,
        input_fds={path: file.fileno() for path, file in zip(inputs, input_files, strict=True)},
        filter_fd=filter_file.fileno(),
        info_fd=info_file.fileno(),
    )
    process = subprocess.Popen(
        command,
        bufsize=0,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        pass_fds=[file.fileno() for file in files],
        cwd="/",
        # The program can read the environment variables of the sandbox's first process.
        env={"PATH": os.environ.get("PATH", os.defpath)},
    )
    stack.enter_context(process)
    stack.callback(process.kill)
    _require_line(confinement.READY_LINE, cast(IO[bytes], process.stdout))
    return process, json.loads(os.pread(info_file.fileno(), 4096, 0))["child-pid"]


def _enforce_limits(
    process: subprocess.Popen[bytes],
    log: _LogBuffer,
    monitor: ResourceMonitor,
    limits: Limits,
    mounts: Sequence[Path],
    callbacks: Sequence[Callable[[], None]],
) -> LimitType | None:
    """Return the first limit that `process` exceeds, or None if it exits within them."""
    started_at = next_sample = time.monotonic()
    idle_timer = IdleTimer(limits.idle_seconds, started_at)
    while process.poll() is None:
        if select.select([log.stream], [], [], max(0, next_sample - time.monotonic()))[0]:
            log.read_chunk()
            if log.size > limits.log_mb * MEGABYTE:
                return LimitType.LOG_SIZE
        if (now := time.monotonic()) < next_sample:
            continue
        next_sample = now + _SAMPLE_INTERVAL_SECONDS
        for callback in callbacks:
            callback()
        monitor.sample()
        if monitor.peak_memory > limits.memory_mb * MEGABYTE:
            return LimitType.MEMORY
        if monitor.cpu_seconds > limits.cpu_seconds:
            return LimitType.CPU_TIME
        if idle_timer.has_expired(now, monitor.cpu_seconds + monitor.runnable_seconds):
            return LimitType.IDLE_TIME
        if now - started_at > limits.wall_seconds:
            return LimitType.WALL_TIME
        # Empty files use kernel memory, but do not count towards a tmpfs's size.
        if any(usage.f_files - usage.f_ffree > MAX_FILES for usage in map(os.statvfs, mounts)):
            return LimitType.DISK
    return None


class IdleTimer:
    """Expires when a program has neither used nor waited for a CPU during `timeout` seconds."""

    def __init__(self, timeout: float, now: float) -> None:
        self._timeout = timeout
        self._reset_at = now
        self._active_seconds_at_reset = 0.0

    def has_expired(self, now: float, active_seconds: float) -> bool:
        """Update the timer with `active_seconds`, the program's total so far, and test it."""
        progress = active_seconds - self._active_seconds_at_reset
        if progress > _MAX_IDLE_ACTIVITY_RATIO * self._timeout:
            self._reset_at, self._active_seconds_at_reset = now, active_seconds
        return now - self._reset_at > self._timeout


class _Autogroup:
    """The sandbox's own session, which Linux may schedule as one group whatever its niceness.

    So if the caller has a lowered priority, as a site's worker does, the group's is lowered too.
    """

    def __init__(self, leader: Path) -> None:
        self._path = leader / "autogroup"
        self._is_done = os.nice(0) <= 0

    def lower_priority(self) -> None:
        """Call repeatedly: Linux accepts only ten such writes a second from non-root users."""
        if not self._is_done:
            try:
                self._path.write_text(confinement.NICENESS)
            except BlockingIOError:
                return
            except OSError:
                pass  # This kernel has no autogroups, or the program has exited.
            self._is_done = True


class _LogBuffer:
    """Keeps the head and the tail of a program's output, since a traceback is at the end."""

    def __init__(self, stream: IO[bytes]) -> None:
        self.stream = stream
        self.size = 0
        self._buffer = bytearray()

    def read_chunk(self) -> bool:
        chunk = self.stream.read(65536) or b""
        self.size += len(chunk)
        self._buffer += chunk
        del self._buffer[_KEPT_LOG_BYTES:-_KEPT_LOG_BYTES]
        return bool(chunk)

    def get_text(self) -> str:
        omitted_bytes = self.size - len(self._buffer)
        gap = f"\n[… {omitted_bytes:,} bytes left out …]\n".encode() if omitted_bytes else b""
        content = self._buffer[:_KEPT_LOG_BYTES] + gap + self._buffer[_KEPT_LOG_BYTES:]
        return content.decode(errors="replace").replace("\0", "\N{REPLACEMENT CHARACTER}")


def _require_line(expected: bytes, stream: IO[bytes]) -> None:
    """Read the line `expected`. Only the launcher has run, so any other is a system error."""
    if (line := stream.readline()) != expected:
        raise SandboxUnavailable(confinement.explain_launch_failure(line.decode(errors="replace")))


def _write_all(pipe: IO[bytes], data: bytes) -> None:
    remaining = memoryview(data)
    while remaining:
        remaining = remaining[pipe.write(remaining) :]


def _open_directory(path: str, stack: ExitStack) -> Path:
    descriptor = os.open(path, os.O_RDONLY | os.O_DIRECTORY)
    stack.callback(os.close, descriptor)
    return Path(f"/proc/self/fd/{descriptor}")
