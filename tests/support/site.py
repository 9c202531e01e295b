"""A real site with a course, and a record of the uploads that it acknowledged and must keep."""

import hashlib
import os
import re
import sqlite3
import subprocess
import sys
import threading
from collections import Counter
from contextlib import closing, contextmanager, suppress
from datetime import UTC, datetime, timedelta

import httpx
import psycopg

from benchmarks.services import find_free_port
from tests.support import course, factories
from tests.support.paths import CHECKOUT_ROOT, NERBOARD
from tests.support.server import Server
from tests.support.waiting import wait_until

QUICK_ARCHIVE = factories.make_word_archive("Mayor")
# Only its practice run is slow, since that alone is on the training set.
SLOW_ARCHIVE = factories.make_word_archive(
    "Mayor", prelude="import time; time.sleep(2 * ('bridge' in words))"
)


class Site:
    def __init__(self, directory, **environ):
        self.directory, self.port = directory, find_free_port()
        defaults = {
            "NERBOARD_DATA": str(directory),
            "DJANGO_SETTINGS_MODULE": "leaderboard.settings",
        }
        self.environ = os.environ | defaults | environ
        self.log = directory.with_suffix(".log")
        self.processes = []
        self.submissions, self.datasets = [], []
        self.unused_students = iter(course.STUDENTS)

    def add_course(self, students=150):
        command = [sys.executable, "-m", "tests.support.course", str(students)]
        subprocess.run(command, env=self.environ, cwd=CHECKOUT_ROOT, check=True)

    def run(self, *arguments, **environ):
        return subprocess.run(
            [NERBOARD, *arguments], env=self.environ | environ, capture_output=True, text=True
        )

    def launch(self, *command, **environ):
        with self.log.open("a") as log:
            process = subprocess.Popen(command, stdout=log, stderr=log, env=self.environ | environ)
        self.processes.append(process)
        return process

    def serve(self, *options, command=(NERBOARD, "serve")):
        process = self.launch(*command, "--port", str(self.port), *options)
        self.server = Server(self.directory, process, self.log)
        self.server.url = f"http://127.0.0.1:{self.port}"

    def wait_until_healthy(self):
        def is_healthy():
            with suppress(httpx.TransportError):
                checks = self.server.get("/healthz").json()["checks"]
                return checks.get("workers") == checks.get("sandbox") == "ok"

        wait_until(is_healthy)
        self.wait_until_idle()

    def stop(self):
        for process in self.processes:
            process.terminate()
        while self.processes:
            self.processes.pop().wait(60)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.stop()
        print(self.log.read_text() if self.log.exists() else "")

    def connect(self):
        if url := self.environ.get("DATABASE_URL"):
            return psycopg.connect(url, autocommit=True)
        return sqlite3.connect(
            self.directory / "nerboard.sqlite3", timeout=60, isolation_level=None
        )

    def fetch_rows(self, query):
        with closing(self.connect()) as connection:
            return connection.execute(query).fetchall()

    def read_file(self, name):
        return (self.directory / "files" / name).read_bytes()

    def create_staff_client(self, url=None, **options):
        """Return an HTTP client that is logged in as the lecturer."""
        client = httpx.Client(base_url=url or self.server.url, trust_env=False, **options)
        login_page = client.get("/accounts/login/", timeout=60)
        token = re.search(r'csrfmiddlewaretoken" value="(\w+)', login_page.text)[1]
        fields = {"login": course.LECTURER, "password": course.PASSWORD}
        fields["csrfmiddlewaretoken"] = token
        headers = {"Origin": str(client.base_url).rstrip("/")}
        response = client.post("/accounts/login/", data=fields, headers=headers, timeout=60)
        assert response.status_code == 302
        return client

    def submit(self, archive=QUICK_ARCHIVE):
        return self._upload("submissions", self.submissions, archive)

    def share_dataset(self):
        content = factories.make_pickle(*factories.SPORT)
        return self._upload("datasets", self.datasets, content, name="A set", domain="sport")

    @contextmanager
    def upload_concurrently(self):
        """Upload in a thread from before the block until its end. Some uploads may be rejected."""
        stop, initial_count = threading.Event(), len(self.datasets)

        def upload_repeatedly():
            for send in [self.submit, self.share_dataset] * 5:
                with suppress(httpx.TransportError):
                    send()
                if stop.wait(0.1):
                    break

        (thread := threading.Thread(target=upload_repeatedly)).start()
        wait_until(lambda: len(self.datasets) > initial_count)
        try:
            yield
        finally:
            stop.set()
            thread.join()

    def wait_until_idle(self):
        """Wait for all jobs except deliberately delayed ones, such as a leaderboard update."""
        cutoff = f"{datetime.now(UTC) + timedelta(minutes=3):%Y-%m-%d %H:%M:%S}+00"
        query = f"SELECT 1 FROM jobs_job WHERE state != 'failed' AND not_before < '{cutoff}'"
        wait_until(lambda: not self.fetch_rows(query))

    def assert_all_scored_once(self):
        self.wait_until_idle()
        assert self.fetch_rows("SELECT name, error FROM jobs_job WHERE state = 'failed'") == []
        submissions = self.fetch_rows(
            "SELECT id, verdict, sha256, archive_file FROM submissions_submission"
        )
        assert set(self.submissions) <= {row[0] for row in submissions}
        runs = Counter(
            self.fetch_rows(
                "SELECT submission_id, round, test_id FROM submissions_run "
                "JOIN submissions_evaluation e ON e.id = evaluation_id WHERE verdict = 'ok'"
            )
        )
        assert set(runs.values()) <= {1}
        # A practice run, and three rounds on two hidden tests.
        assert Counter(run[0] for run in runs) == {row[0]: 7 for row in submissions}
        for _, verdict, sha256, name in submissions:
            assert (verdict, hashlib.sha256(self.read_file(name)).hexdigest()) == ("ok", sha256)
        dataset_rows = sorted(self.fetch_rows("SELECT id FROM datasets_dataset"))
        assert set(self.datasets) <= {row[0] for row in dataset_rows}
        assert (
            sorted(self.fetch_rows("SELECT dataset_id FROM datasets_referencescore"))
            == dataset_rows
        )

    def _upload(self, endpoint, acknowledged_ids, content, **fields):
        """Upload as a new student each time, so that every submission stays active."""
        with self.server.create_api_client(next(self.unused_students)) as api:
            response = api.post(
                f"/assignments/titles/{endpoint}", files={"file": content}, data=fields
            )
        if response.status_code == 201:
            acknowledged_ids.append(response.json()["id"])
        return response
