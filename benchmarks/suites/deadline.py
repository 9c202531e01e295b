"""Deadline load test: a class logs in, browses, uploads and submits while workers are busy."""

import random
import statistics
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor

import click

from benchmarks.bare_runner import get_window_submission
from benchmarks.harness import Result, suite
from benchmarks.load_test import course
from benchmarks.load_test.site import MODES, Site, create_site, wait_until
from benchmarks.load_test.student import DATASET_UPLOAD, LOGIN, SUBMISSION, RequestLog, Student
from ner_core.runner.archive import write_archive

_PARTS = (*MODES, "drain")
_MEAN_PAUSE, _MAX_PAUSE = 2, 4
# Eight pauses and two seconds of polling.
_MAX_VISIT_SECONDS = 8 * _MAX_PAUSE + 2
_DRAIN_SECONDS = 300
_IDLE_VISIT_COUNT = 21
_VISIBLE_JOBS = ("practice_run", "score_datasets")
_MARKED_JOBS = (*_VISIBLE_JOBS, "rank_contest", "hidden_round")


@suite
@click.option("--only", type=click.Choice(_PARTS), multiple=True, help="Run just these parts.")
def main(quick: bool, only: Sequence[str]) -> Iterator[Result]:
    """600 students in ten minutes (five with --quick) in each mode, and two workers against one."""
    for part in only or _PARTS:
        if part == "drain":
            yield _measure_worker_speedup(submission_count=2 if quick else 4)
        else:
            yield from _run_load_test(part, seconds=300 if quick else 600)


def _run_load_test(mode: str, seconds: float) -> Iterator[Result]:
    loaded, idle = RequestLog(), RequestLog()
    with create_site(mode) as site:
        if mode == "sqlite":
            site.serve()
        else:
            site.serve("--no-workers")
            site.start("worker")
        site.wait_until_ready()
        visits, busy_share = _run_visits(site, loaded, seconds)
        drain_times = _measure_drain_times(site)
        lost_count = _count_not_scored_once(site, loaded)
        pending_rows = site.count_rows(site.get_jobs_clause("fill_leaderboard"))
        site.stop()
        # The same pages on the same data, with nothing else running.
        site.serve("--no-workers")
        for number in course.EXTRA_STUDENTS[:_IDLE_VISIT_COUNT]:
            Student(number, site.url, idle).visit(pause=float)
        lock_errors = site.log.read_text().count("database is locked")

    failures = Counter(str(error) for visit in visits if (error := visit.exception()))
    click.echo(
        f"{mode}: {len(loaded.samples):,} requests; sandboxes busy {busy_share:.0%} of the time; "
        f"{pending_rows} leaderboard rows were still pending at the end. {dict(failures) or ''}",
        err=True,
    )
    requests, uploads = len(loaded.samples), len(loaded.datasets) + len(loaded.submissions)
    errors = sum(sample.status >= 500 for sample in loaded.samples)
    yield Result(f"{mode}: visits cut short, of all", failures.total(), len(visits), target=0)
    yield Result(f"{mode}: 5xx answers, of all requests", errors, requests, target=0)
    yield Result(f'{mode}: "database is locked", of all requests', lock_errors, requests, target=0)
    yield Result(
        f"{mode}: uploads not scored exactly once, of all", lost_count, uploads or 1, target=0
    )
    yield from _compute_slowdowns(mode, loaded, idle)
    for name, elapsed in drain_times.items():
        yield Result(f"{mode}: seconds after the load until {name}", elapsed, _DRAIN_SECONDS, 1)


def _run_visits(site: Site, log: RequestLog, seconds: float) -> tuple[list[Future[None]], float]:
    """Run every visit. Return them, and the share of the time for which a sandbox was busy."""
    rng = random.Random(0)
    running_jobs = (
        site.get_jobs_clause("practice_run", "hidden_round", "fill_leaderboard")
        + " AND state = 'running'"
    )
    students = [Student(number, site.url, log) for number in course.STUDENTS]

    def visit(student: Student, arrival: float, visit_rng: random.Random) -> None:
        time.sleep(max(0, start_time + arrival - time.monotonic()))
        student.visit(pause=lambda: min(_MAX_PAUSE, visit_rng.expovariate(1 / _MEAN_PAUSE)))

    start_time = time.monotonic()
    with ThreadPoolExecutor(len(students)) as executor:
        visits = [
            executor.submit(
                visit, student, rng.uniform(0, seconds - _MAX_VISIT_SECONDS), random.Random(seed)
            )
            for seed, student in enumerate(students)
        ]
        busy = []
        while not all(future.done() for future in visits):
            busy.append(site.count_rows(running_jobs) > 0)
            time.sleep(2)
    return visits, statistics.fmean(busy)


def _measure_drain_times(site: Site) -> dict[str, float]:
    start_time, times = time.monotonic(), {}
    for name, kinds in (("every verdict", _VISIBLE_JOBS), ("every hidden round", _MARKED_JOBS)):
        _wait_for_jobs(site, kinds, deadline=start_time + _DRAIN_SECONDS)
        times[name] = time.monotonic() - start_time
    return times


def _wait_for_jobs(site: Site, kinds: Sequence[str], *, deadline: float) -> None:
    wait_until(lambda: not site.count_rows(site.get_jobs_clause(*kinds)), deadline)


def _count_not_scored_once(site: Site, log: RequestLog) -> int:
    scores = Counter(
        row for (row,) in site.fetch_rows("SELECT dataset_id FROM datasets_referencescore")
    )
    runs = Counter(
        row
        for (row,) in site.fetch_rows(
            "SELECT submission_id FROM submissions_run "
            "JOIN submissions_evaluation e ON e.id = evaluation_id WHERE verdict = 'ok'"
        )
    )
    # A practice run, and three rounds on two hidden tests.
    is_wrong = [runs[pk] != 7 for pk in log.submissions]
    return sum(is_wrong) + sum(scores[pk] != 1 for pk in log.datasets)


def _compute_slowdowns(mode: str, loaded: RequestLog, idle: RequestLog) -> Iterator[Result]:
    """Compare each page's 95th percentile under load with its median on the idle site."""
    idle_medians = {
        page: statistics.median(sample.seconds for sample in idle.samples if sample.page == page)
        for page in dict.fromkeys(sample.page for sample in idle.samples)
    }
    pages = [s for s in loaded.samples if s.page not in (LOGIN, DATASET_UPLOAD, SUBMISSION)]
    slowdown = _compute_p95([sample.seconds / idle_medians[sample.page] for sample in pages])
    yield Result(f"{mode}: all pages, p95 in units of each one's idle time", slowdown, 1, target=5)
    for page, seconds in idle_medians.items():
        busy = _compute_p95([sample.seconds for sample in loaded.samples if sample.page == page])
        yield Result(f"{mode}: p95 in ms, {page}", 1000 * busy, 1000 * seconds, target=5)


def _compute_p95(values: list[float]) -> float:
    return statistics.quantiles(values, n=20, method="inclusive")[-1]


def _measure_worker_speedup(submission_count: int) -> Result:
    """Time whole evaluations of a scikit-learn submission, on PostgreSQL and Redis."""
    archive, log, times = write_archive(get_window_submission()), RequestLog(), []
    with create_site("postgresql") as site:
        site.serve("--no-workers")
        numbers = iter(course.STUDENTS)
        for workers in (1, 2):
            students = [Student(next(numbers), site.url, log) for _ in range(submission_count)]
            for student in students:
                student.log_in()
            site.start("worker", "--slots", "1")
            site.wait_until_ready(slots=workers)
            start_time = time.monotonic()
            for student in students:
                student.submit(archive)
            kinds = (*_MARKED_JOBS, "rank_leaderboard", "fill_leaderboard")
            _wait_for_jobs(site, kinds, deadline=start_time + _DRAIN_SECONDS)
            times.append(time.monotonic() - start_time)
        if _count_not_scored_once(site, log):
            raise SystemExit(f"Not every submission was scored:\n{site.log.read_text()}")
    name = f"seconds to drain {submission_count} evaluations, two workers of one slot against one"
    return Result(name, ours=times[1], baseline=times[0], target=1.7, is_speedup=True)
