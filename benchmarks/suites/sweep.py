"""Every page, call, command and function at three sizes, against its allowed growth."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from importlib import import_module
from statistics import median

import click

from benchmarks.harness import Result, suite
from benchmarks.site import temporary_site
from benchmarks.sweep.cases import (
    Case,
    CaseFailedError,
    Growth,
    Size,
    Usage,
    compare_sizes,
    measure_best,
)
from ner_core.errors import InputError
lazy from benchmarks.sweep import commands, core, site
lazy from benchmarks.sweep.classroom import Classroom

_PARTS = ("site", "commands", "core")
_OUTLIER_RATIO = 5
_DOWNLOAD = re.compile(r"download|export|archive|sheet|links|/training/$|/data/<")


class Sweep:
    def __init__(self, match: str, repeats: int) -> None:
        self._match, self._repeats = match, repeats
        self._growths: dict[str, Growth] = {}
        self._usages: dict[str, dict[Size, Usage]] = defaultdict(dict)
        self.failures: dict[str, str] = {}

    def run(self, size: Size, cases: Iterable[Case]) -> None:
        for case in cases:
            if self._match not in case.name:
                continue
            try:
                if usage := measure_best(case, self._repeats):
                    self._growths[case.name], self._usages[case.name][size] = case.growth, usage
            except (CaseFailedError, InputError) as error:
                self.failures[case.name] = str(error)

    def iter_results(self, untimed: Mapping[str, str]) -> Iterator[Result]:
        """Yield the results. `untimed` maps each excluded name to its reason, or to a blank."""
        for name, usages in self._usages.items():
            yield from compare_sizes(name, self._growths[name], usages)
        pages = {
            name: 1000 * usages[Size.USUAL].seconds
            for name, usages in self._usages.items()
            if name.startswith("GET") and Size.USUAL in usages and not _DOWNLOAD.search(name)
        }
        for name, milliseconds in pages.items():
            yield Result(
                f"{name}: against the median, ms",
                milliseconds,
                median(pages.values()),
                _OUTLIER_RATIO,
            )
        for name, reason in {**untimed, **self.failures}.items():
            click.echo(f"Not timed: {name}: {reason or 'the sweep has no case for it'}", err=True)
        problem_count = len(self.failures) + list(untimed.values()).count("")
        yield Result(
            "failed or overlooked, against timed", problem_count, len(self._usages) or 1, 0
        )


@suite
@click.option("--part", "parts", type=click.Choice(_PARTS), multiple=True, default=_PARTS)
@click.option("--match", default="", metavar="TEXT", help="Only cases whose names contain this.")
@click.option("--no-large", is_flag=True, help="Leave out the input of ten times the usual size.")
def main(quick: bool, parts: tuple[str, ...], match: str, no_large: bool) -> Iterator[Result]:
    """Every page, API call, command and ner_core function, at three sizes."""
    # Idle BLAS threads spin, which would count as CPU time.
    os.environ |= {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    sweep = Sweep(match, repeats=2 if quick else 5)
    untimed: dict[str, str] = {}
    sizes = list(Size)[: 2 if no_large else None]
    if "commands" in parts:
        yield commands.measure_startup(repeats=5 if quick else 15)
        untimed |= commands.get_untimed()
    if "core" in parts:
        for size in sizes:
            sweep.run(size, core.iter_cases(size))
        untimed |= {} if match else core.get_untimed()
    if {"site", "commands"}.intersection(parts):
        with temporary_site() as run_jobs:
            classroom = Classroom(run_jobs)
            # Sets the garbage collector as it is in the web process.
            import_module("leaderboard.wsgi")
            for size in sizes:
                classroom.grow_to(size)
                sweep.run(size, site.iter_cases(classroom) if "site" in parts else ())
                sweep.run(size, commands.iter_cases(classroom) if "commands" in parts else ())
            untimed |= site.get_untimed() if "site" in parts else {}
    yield from sweep.iter_results(untimed)
