"""The leaderboard of a large class: computing it, reading it, and uploading meanwhile."""

import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import count
from pathlib import Path

import httpx
import numpy as np
from django.conf import settings
from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from benchmarks.bare_runner import BareRunner, get_window_submission
from benchmarks.harness import Result, suite, time_call
from benchmarks.site import temporary_site
from ner_core import formats
from ner_core.formats.limits import MEGABYTE
from ner_core.runner.archive import write_archive
from ner_core.scoring import score
lazy from benchmarks.large_class import (
    DATASET_COUNT,
    STUDENT_COUNT,
    add_label_noise,
    create_class,
    generate_dataset,
    get_lecturer,
)
lazy from leaderboard.accounts.services.tokens import create_token
lazy from leaderboard.assignments.models import Assignment, DataSplit, Member, Role
lazy from leaderboard.common.scores import to_count_fields
lazy from leaderboard.datasets.services.datasets import withdraw_dataset
lazy from leaderboard.jobs.models import Job, JobName, JobState
lazy from leaderboard.jobs.services import enqueue_at
lazy from leaderboard.marking.services.release import release_marks
lazy from leaderboard.staff.services.data_changes.workflow import confirm_change, propose_data
lazy from leaderboard.standings.queries.results import load_cells
lazy from leaderboard.submissions.services.flag_reviews import review_all_flags
lazy from leaderboard.submissions.services.submissions import create_submission

_PATHS = [
    *(f"/a/large/{page}" for page in ("leaderboard/", "leaderboard/?sort=-7&page=6", "contest/")),
    *(f"/a/large/datasets/{page}" for page in ("", "?sort=-f1&page=60", "77/")),
    *(f"/api/v1/assignments/large/{call}" for call in ("leaderboard", "contest", "datasets")),
]
_RELEASED_PATHS = ["/a/large/contest/", "/api/v1/assignments/large/contest"]
# Submissions that each student leaves active long enough to be run on every dataset.
_ROWS_PER_TERM = 3


@suite
def main(quick: bool) -> Iterator[Result]:
    """600 students and 6,000 datasets in 50 domains. It takes about a quarter of an hour."""
    with temporary_site() as run_jobs, tempfile.TemporaryDirectory() as temp_dir:
        assignment = create_class(run_jobs)
        students = list(assignment.members.filter(role=Role.STUDENT).order_by("id"))
        yield from _measure_rare_jobs(assignment, run_jobs)
        runner = BareRunner(
            Path(temp_dir), get_window_submission(), assignment.get_data(DataSplit.TRAINING).corpus
        )
        results, bare_seconds = _measure_one_student(
            students[0], runner, run_jobs, sample=5 if quick else 20
        )
        yield from results
        yield from _measure_over_http(
            students[1:], bare_seconds, run_jobs, repeats=20 if quick else 60
        )


def _measure_rare_jobs(assignment: Assignment, run_jobs: Callable[..., None]) -> Iterator[Result]:
    """Time each job, with the rankings that follow it, against a minute."""
    enqueue_at(timezone.now(), JobName.SELECT_ENSEMBLE, assignment.pk)
    yield Result("seconds to pick the class ensemble", time_call(run_jobs), 60, target=1)

    lecturer, test = get_lecturer(assignment), DataSplit.OUT_OF_DOMAIN
    corrected = add_label_noise(assignment.get_data(test).corpus, 0.95, np.random.default_rng(0))
    propose_data(actor=lecturer, uploads={test: formats.write(corrected, "tsv")})
    yield Result("seconds to preview corrected hidden labels", time_call(run_jobs), 60, target=1)
    confirm_change(actor=lecturer, change_id=assignment.data_changes.get().pk)
    yield Result("seconds to activate them", time_call(run_jobs), 60, target=1)


def _get_stored_megabytes() -> float:
    with connection.cursor() as cursor:
        cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)")
    files = (path for path in settings.DATA_DIRECTORY.rglob("*") if path.is_file())
    return sum(path.stat().st_blocks for path in files) * 512 / MEGABYTE


def _measure_one_student(
    student: Member, runner: BareRunner, run_jobs: Callable[..., None], sample: int
) -> tuple[list[Result], float]:
    """Time a real submission's evaluation and row, and extrapolate to a term.

    The baseline is a bare process for each cell. Also return its median time on `sample` cells.
    """
    archive = write_archive(get_window_submission())
    stored_before = _get_stored_megabytes()
    submission = create_submission(member=student, content=archive, received_at=timezone.now())
    evaluation = time_call(partial(run_jobs, excluded_kinds=[JobName.LEADERBOARD_RUN]))
    cell_seconds = time_call(run_jobs) / DATASET_COUNT
    # The class already has a row each; a term leaves a second, with its archive and trained files.
    stored = stored_before + STUDENT_COUNT * (_get_stored_megabytes() - stored_before)
    cells = load_cells(submission.evaluations.get().pk)

    runner.train()
    times = []
    for cell in cells[:: len(cells) // sample]:
        gold = student.assignment.datasets.get(pk=cell["dataset"]).corpus
        runner.add_test("test.dat", gold)
        times.append(time_call(partial(runner.test, "test.dat")))
        expected = to_count_fields(score(gold, gold.with_labels(runner.read_labels())))
        counts = cell["counts"].ravel().tolist()
        if len(cells) != DATASET_COUNT or counts != list(expected.values()):
            raise SystemExit(f"the counts on dataset {cell['dataset']} differ from a run alone")
    bare_seconds = statistics.median(times)

    def get_term_hours(seconds_per_cell: float) -> float:
        row_seconds = evaluation + DATASET_COUNT * seconds_per_cell
        return STUDENT_COUNT * _ROWS_PER_TERM * row_seconds / 3600

    pickle_bytes = len(formats.write(generate_dataset(0), "pickle"))
    pickles = 2 * STUDENT_COUNT * DATASET_COUNT * pickle_bytes / MEGABYTE
    hours, bare_hours = get_term_hours(cell_seconds), get_term_hours(bare_seconds)
    return [
        Result("seconds to fill a cell", cell_seconds, bare_seconds, target=25, is_speedup=True),
        Result("CPU hours for a term", hours, bare_hours, 1, is_speedup=True),
        Result("MB on disk for a term, against a pickle a cell", stored, pickles, target=1),
    ], bare_seconds


def _measure_over_http(
    students: list[Member], bare_seconds: float, run_jobs: Callable[..., None], repeats: int
) -> Iterator[Result]:
    visitor, *others = students
    client = Client(
        headers={"Authorization": f"Bearer {create_token(visitor.user)}", "Host": "localhost"}
    )
    client.force_login(visitor.user)
    numbers = count(DATASET_COUNT)

    def upload_until_scored() -> float:
        content = formats.write(generate_dataset(next(numbers)), "pickle")
        start_time = time.perf_counter()
        fields = {"name": "new", "domain": "domain 1"}
        response = http.post(
            "/api/v1/assignments/large/datasets", data=fields, files={"file": content}
        )
        while not http.get(f"/api/v1/datasets/{response.json()['id']}").json()["reference"]:
            time.sleep(0.02)
        return time.perf_counter() - start_time

    def rerank() -> None:
        withdraw_dataset(dataset=visitor.assignment.datasets.filter_active().earliest("id"))
        _wait_until(lambda: not Job.objects.filter(name=JobName.RANK_LEADERBOARD).exists())

    with _serve_site(client) as http:
        yield from _measure_pages(_PATHS, client, http, repeats)
        limit_ms = max(20, 10 * _time_median(http, "/healthz", repeats))
        for event, trigger in (("a new score", upload_until_scored), ("all rows change", rerank)):
            worst = max(_time_first_request(trigger, http, path) for path in _PATHS)
            yield Result(f"ms of the slowest page, just after {event}", worst, limit_ms, target=1)

        archive = write_archive(get_window_submission())
        for student in others[:4]:
            create_submission(member=student, content=archive, received_at=timezone.now())
        running_jobs = Job.objects.filter(name=JobName.LEADERBOARD_RUN, state=JobState.RUNNING)
        _wait_until(lambda: running_jobs.count() == 2)
        latencies = []
        for _ in range(repeats):
            time.sleep(0.5)
            latencies.append(upload_until_scored())
        if not Job.objects.filter(name=JobName.LEADERBOARD_RUN).exists():
            raise SystemExit("the batch evaluation ended before the uploads did")
        name = "seconds from upload to F1 while filling, 95th percentile"
        yield Result(name, float(np.percentile(latencies, 95)), bare_seconds, target=0.4)

    Job.objects.filter(name=JobName.LEADERBOARD_RUN).delete()
    run_jobs(excluded_kinds=[JobName.LEADERBOARD_RUN])
    review_all_flags(actor=get_lecturer(visitor.assignment))
    release_marks(actor=get_lecturer(visitor.assignment), close_early=True)
    Job.objects.exclude(name=JobName.RANK_CONTEST).delete()
    run_jobs()
    with _serve_site(client) as http:
        yield from _measure_pages(_RELEASED_PATHS, client, http, repeats, note=", released")


def _measure_pages(
    paths: list[str], client: Client, http: httpx.Client, repeats: int, note: str = ""
) -> Iterator[Result]:
    for path in paths:
        with CaptureQueriesContext(connection) as queries:
            client.get(path)
        yield Result(f"queries of {path}{note}", len(queries), 12, target=1)
        limit_ms = max(20, 10 * _time_median(http, "/healthz", repeats))
        yield Result(f"ms of {path}{note}", _time_median(http, path, repeats), limit_ms, target=1)


def _wait_until(condition: Callable[[], bool]) -> None:
    deadline = time.monotonic() + 600
    while not condition():
        if time.monotonic() > deadline:
            raise SystemExit("the workers did not meet the condition in ten minutes")
        time.sleep(0.05)


def _time_first_request(trigger: Callable[[], object], http: httpx.Client, path: str) -> float:
    """Return the median milliseconds of the first request after each call of `trigger`."""
    times = []
    for _ in range(3):
        trigger()
        times.append(_time_request(http, path))
    return statistics.median(times)


def _time_median(http: httpx.Client, path: str, repeats: int) -> float:
    return statistics.median(_time_request(http, path) for _ in range(repeats))


def _time_request(http: httpx.Client, path: str) -> float:
    return 1000 * time_call(lambda: http.get(path).raise_for_status())


@contextmanager
def _serve_site(client: Client) -> Iterator[httpx.Client]:
    """Run the site under `nerboard serve`, and yield a client with the login of `client`."""
    executable = str(Path(sys.executable).with_name("nerboard"))
    command = [executable, "serve", "--port", "0", "--slots", "2"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            [url] = re.findall(r"http\S+", server.stdout.readline() if server.stdout else "")
            headers = {"Authorization": client.defaults["HTTP_AUTHORIZATION"]}
            cookies = {name: morsel.value for name, morsel in client.cookies.items()}
            with httpx.Client(base_url=url, headers=headers, cookies=cookies, timeout=60) as http:
                # Workers take a few seconds of both cores to start.
                time.sleep(10)
                yield http
        finally:
            server.terminate()
