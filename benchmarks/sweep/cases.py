"""A case to measure, its resource usage at each size, and its allowed growth."""

import ctypes
import gc
import math
import time
import tracemalloc
from collections.abc import Callable, Iterator, Mapping
from enum import Enum, IntEnum
from itertools import pairwise
from typing import NamedTuple

from benchmarks.harness import Result, measure_peak_memory

_LIBC = ctypes.CDLL(None)
# Enough for a stable time of a quick case. A slow one is not repeated.
_SECONDS_PER_REPEAT = 0.05


class Size(IntEnum):
    """The input size, in tenths of the usual size."""

    SMALL = 1
    USUAL = 10
    LARGE = 100

    def of(self, usual: int) -> int:
        return usual * self // Size.USUAL


class Growth(Enum):
    """The maximum cost ratio for ten times the input. Quadratic work would give 100."""

    FLAT = 2
    LINEAR = 15


class Usage(NamedTuple):
    seconds: float
    megabytes: float
    queries: int | None = None


class Case(NamedTuple):
    name: str
    growth: Growth
    # None if there turns out to be nothing to time.
    measure: Callable[[], Usage | None]
    # A run for memory alone, where process growth is too coarse.
    trace: Callable[[], Usage | None] | None = None


class CaseFailedError(Exception):
    """The case failed, so its time is meaningless."""


def measure_usage(action: Callable[[], object]) -> Usage:
    """Measure CPU time, which other processes disturb less than wall-clock time."""

    def measure_cpu_time() -> float:
        start = time.process_time()
        action()
        return time.process_time() - start

    return Usage(*measure_peak_memory(measure_cpu_time))


def trace_usage(action: Callable[[], object]) -> Usage:
    """Measure Python and numpy allocations, since a small `action` reuses freed memory."""
    tracemalloc.start()
    try:
        action()
        return Usage(math.inf, tracemalloc.get_traced_memory()[1] / 2**20)
    finally:
        tracemalloc.stop()


def measure_best(case: Case, repeats: int) -> Usage | None:
    """Return the best time, and the first run's memory, which later runs reuse."""
    runs: list[Usage] = []
    while (
        len(runs) < repeats and sum(run.seconds for run in runs[1:]) < repeats * _SECONDS_PER_REPEAT
    ):
        if (run := case.measure()) is None:
            return None
        runs.append(run)
        if run.seconds > 4 * repeats * _SECONDS_PER_REPEAT:
            break
    if runs[0].seconds > _SECONDS_PER_REPEAT:
        # Otherwise later cases would reuse this memory without growing the process.
        gc.collect()
    _LIBC.malloc_trim(0)
    memory = (case.trace and case.trace()) or runs[0]
    # One API call in fifty also saves its caller's request count.
    queries = min((run.queries for run in runs if run.queries is not None), default=None)
    return Usage(min(run.seconds for run in runs), memory.megabytes, queries)


def compare_sizes(name: str, growth: Growth, usages: Mapping[Size, Usage]) -> Iterator[Result]:
    """Compare each size with the previous one. A baseline below the noise is raised to it."""
    for (smaller, before), (larger, after) in pairwise(usages.items()):
        step = f"{name}: {larger.name.lower()} against {smaller.name.lower()}"
        yield Result(
            f"{step}, ms", 1000 * after.seconds, max(1000 * before.seconds, 1), growth.value
        )
        yield Result(f"{step}, MB", after.megabytes, max(before.megabytes, 2), growth.value)
        if after.queries and before.queries:
            # Bulk work goes in batches, but never in a query for each of the 600 students.
            batches = larger.of(60) if growth is Growth.LINEAR else 0
            target = 1 + batches / before.queries
            yield Result(f"{step}, queries", after.queries, before.queries, target)
