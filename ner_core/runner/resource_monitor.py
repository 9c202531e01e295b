"""Measure the CPU time and memory of a sandbox's processes, from the sandbox's own /proc."""

import os
import time
from collections.abc import Iterator
from contextlib import suppress
from itertools import starmap
from pathlib import Path

# Running or on the run queue, and waiting for the disk: proc(5). None is the program's choice.
_RUNNABLE_STATES = (b"R", b"D")


class ResourceMonitor:
    """Processes start and exit during a sample, so one that cannot be read is skipped."""

    def __init__(self, proc: Path, memory_limit: int) -> None:
        self._proc = proc
        self._memory_limit = memory_limit
        self._own_ticks: dict[str, int] = {}
        self.cpu_seconds = 0.0
        self.peak_memory = 0
        # Wall-clock time with some thread runnable, and with none, estimated from the samples.
        self.runnable_seconds = 0.0
        self.blocked_seconds = 0.0
        self._sampled_at = time.monotonic()

    @property
    def starved_seconds(self) -> float:
        """Return the time for which the program was runnable but had no CPU."""
        return max(0.0, self.runnable_seconds - self.cpu_seconds)

    def sample(self) -> None:
        processes = [path for path in self._proc.iterdir() if path.name.isdigit()]
        previous, self._sampled_at = self._sampled_at, time.monotonic()
        if any(map(_has_runnable_thread, processes)):
            self.runnable_seconds += self._sampled_at - previous
        else:
            self.blocked_seconds += self._sampled_at - previous
        times = [entry for process in processes for entry in _read_cpu_ticks(process)]
        self._own_ticks |= {pid: own for pid, own, _ in times}
        # The first sum misses unreaped children; the second, those that exit between samples.
        ticks = max(sum(own + reaped for _, own, reaped in times), sum(self._own_ticks.values()))
        self.cpu_seconds = max(self.cpu_seconds, ticks / os.sysconf("SC_CLK_TCK"))
        resident = dict(pair for process in processes for pair in _read_rss(process))
        memory = sum(resident.values())
        # Resident sizes are cheap to read, but count a page again for each fork that shares it.
        if memory > self._memory_limit:
            # Twice, since a fork that exits during a read adds its share to those read after it.
            memory = min(sum(starmap(_read_pss, resident.items())) for _ in range(2))
        self.peak_memory = max(self.peak_memory, memory)


def _read_stat_fields(task: Path) -> list[bytes]:
    """Return the fields of a process's or thread's `stat` file from the third, its state."""
    return (task / "stat").read_bytes().rpartition(b")")[2].split()


def _has_runnable_thread(process: Path) -> bool:
    with suppress(OSError):
        for thread in (process / "task").iterdir():
            with suppress(OSError, IndexError):
                if _read_stat_fields(thread)[0] in _RUNNABLE_STATES:
                    return True
    return False


def _read_cpu_ticks(process: Path) -> Iterator[tuple[str, int, int]]:
    """Yield the pid, its CPU ticks and those of its reaped children: proc(5), fields 14-17."""
    with suppress(OSError, ValueError):
        user, system, reaped_user, reaped_system = map(int, _read_stat_fields(process)[11:15])
        yield process.name, user + system, reaped_user + reaped_system


def _read_rss(process: Path) -> Iterator[tuple[Path, int]]:
    """Yield one live thread and the resident size, since an exited main thread reports zero."""
    with suppress(OSError):
        for thread in (process / "task").iterdir():
            if pages := int((thread / "statm").read_bytes().split()[1]):
                yield thread, pages * os.sysconf("SC_PAGE_SIZE")
                return


def _read_pss(thread: Path, resident_bytes: int) -> int:
    """Return the proportional set size of `thread`, or `resident_bytes` if access is denied."""
    try:
        lines = (thread / "smaps_rollup").read_bytes().splitlines()
    except PermissionError:
        return resident_bytes
    except OSError:
        return 0
    return sum(int(line.split()[1]) * 1024 for line in lines if line.startswith(b"Pss:"))
