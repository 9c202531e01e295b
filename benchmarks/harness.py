"""The options, timers and result format that all suites share."""

import json
import multiprocessing
import re
import time
from collections.abc import Callable, Iterable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import wraps
from pathlib import Path
from typing import Any, NamedTuple

import click


@dataclass(frozen=True)
class Result:
    """A measurement. The ratio `ours / baseline` must be at most `target`.

    If `is_speedup`, the ratio is `baseline / ours`, and must be at least `target`.
    """

    name: str
    ours: float
    baseline: float
    target: float
    is_speedup: bool = False

    @property
    def ratio(self) -> float:
        return self.baseline / self.ours if self.is_speedup else self.ours / self.baseline

    @property
    def met(self) -> bool:
        return self.ratio >= self.target if self.is_speedup else self.ratio <= self.target

    def as_dict(self) -> dict[str, object]:
        keys = ("name", "ours", "baseline", "ratio", "target", "met")
        return {key: getattr(self, key) for key in keys}

    def __str__(self) -> str:
        bound = f"{'>=' if self.is_speedup else '<='} {self.target:g}"
        values = f"{self.ours:10.4g}{self.baseline:10.4g}{self.ratio:8.2f}{bound:>8}"
        return f"{self.name:<76}{values}  {'met' if self.met else 'MISSED'}"


def suite(measure: Callable[..., Iterable[Result]]) -> click.Command:
    """Turn `measure`, which takes `quick` and its own click options, into a command."""

    @click.command()
    @click.option("--quick", is_flag=True, help="Fewer repetitions of the same work.")
    @click.option("--json", "as_json", is_flag=True, help="Print the results as a JSON list.")
    @wraps(measure)
    def command(as_json: bool, **options: Any) -> None:
        results = measure(**options)
        if as_json:
            click.echo(json.dumps([result.as_dict() for result in results], indent=1))
            return
        click.echo(f"{'':<76}{'ours':>10}{'baseline':>10}{'ratio':>8}{'target':>8}")
        for result in results:
            click.echo(result)

    return command


def time_call(action: Callable[[], object]) -> float:
    start = time.perf_counter()
    action()
    return time.perf_counter() - start


def time_best(*actions: Callable[[], object], repeats: int) -> list[float]:
    """Return each action's best time. Runs are interleaved, so that load affects all equally."""
    rounds = [[time_call(action) for action in actions] for _ in range(repeats)]
    return [min(times) for times in zip(*rounds, strict=True)]


class Cost(NamedTuple):
    seconds: float
    megabytes: float


def measure_cost(action: Callable[[], object], *, repeats: int) -> Cost:
    """Return the best time and extra peak memory of the picklable `action`, in a new process."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(_measure_here, action, repeats).result()


def _measure_here(action: Callable[[], object], repeats: int) -> Cost:
    first_time, megabytes = measure_peak_memory(lambda: time_call(action))
    return Cost(min([first_time, *(time_call(action) for _ in range(repeats - 1))]), megabytes)


def measure_peak_memory[T](action: Callable[[], T]) -> tuple[T, float]:
    """Return the result of `action`, and this process's peak memory growth in megabytes."""
    # Reset the peak, so that it excludes the memory used to build the input.
    Path("/proc/self/clear_refs").write_text("5")
    before = _read_peak_megabytes()
    return action(), max(0, _read_peak_megabytes() - before)


def _read_peak_megabytes() -> float:
    [kilobytes] = re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())
    return int(kilobytes) / 1024
