"""A site run as real processes, and observed through its database."""

import os
import sqlite3
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from typing import Any

import httpx
import psycopg

from benchmarks.services import clear_site_environment, find_free_port, postgresql, redis_server

MODES = ("sqlite", "postgresql")
_SETUP_TIMEOUT_SECONDS = 600


class Site:
    def __init__(self, directory: Path, environ: dict[str, str]) -> None:
        self._directory, self._port = directory, str(find_free_port())
        self.url, self.log = f"http://127.0.0.1:{self._port}", directory / "log"
        clear_site_environment()
        self._environ = os.environ | {
            "NERBOARD_DATA": str(directory / "data"),
            "DJANGO_SETTINGS_MODULE": "leaderboard.settings",
            **environ,
        }
        self._processes: list[subprocess.Popen[bytes]] = []

    def add_course(self) -> None:
        command = [sys.executable, "-m", "benchmarks.load_test.course"]
        subprocess.run(command, env=self._environ, check=True)

    def serve(self, *options: str) -> None:
        self.start("serve", "--port", self._port, *options)

        def is_responding() -> bool:
            with suppress(httpx.TransportError):
                return httpx.get(f"{self.url}/healthz", trust_env=False).is_success
            return False

        self._wait_or_exit(is_responding)

    def start(self, *arguments: str) -> None:
        command = [str(Path(sys.executable).with_name("nerboard")), *arguments]
        with self.log.open("a") as log:
            process = subprocess.Popen(command, stdout=log, stderr=log, env=self._environ)
        self._processes.append(process)

    def stop(self) -> None:
        for process in self._processes:
            process.terminate()
        while self._processes:
            self._processes.pop().wait()

    def wait_until_ready(self, *, slots: int = 1) -> None:
        """Wait for `slots` sandbox workers, and for the jobs that set the course up."""
        ready = "jobs_worker WHERE queue = 'sandbox' AND ready"
        self._wait_or_exit(
            lambda: self.count_rows(ready) >= slots and not self.count_rows(self.get_jobs_clause())
        )

    @staticmethod
    def get_jobs_clause(*kinds: str) -> str:
        """Return SQL for the jobs of `kinds`, or for all but the deliberately delayed ones."""
        if kinds:
            return f"jobs_job WHERE name IN ({', '.join(map(repr, kinds))})"
        return "jobs_job WHERE name NOT IN ('rank_later', 'judge_datasets', 'pick_ensemble')"

    def count_rows(self, clause: str) -> int:
        return int(self.fetch_rows(f"SELECT COUNT(*) FROM {clause}")[0][0])

    def fetch_rows(self, query: str) -> list[tuple[Any, ...]]:
        url, file = self._environ.get("DATABASE_URL"), self._directory / "data/nerboard.sqlite3"
        database: Any = psycopg.connect(url) if url else sqlite3.connect(file, timeout=30)
        with closing(database):
            return list(database.execute(query))

    def _wait_or_exit(self, condition: Callable[[], bool]) -> None:
        if not wait_until(condition, time.monotonic() + _SETUP_TIMEOUT_SECONDS):
            raise SystemExit(f"The site did not get ready:\n{self.log.read_text()}")


def wait_until(condition: Callable[[], bool], deadline: float) -> bool:
    while not (is_met := condition()) and time.monotonic() < deadline:
        time.sleep(0.5)
    return is_met


@contextmanager
def create_site(mode: str) -> Iterator[Site]:
    with ExitStack() as stack:
        directory, environ = Path(stack.enter_context(tempfile.TemporaryDirectory())), {}
        if mode == "postgresql":
            environ["DATABASE_URL"] = stack.enter_context(postgresql()).url
            environ["REDIS_URL"] = stack.enter_context(redis_server()).url
        site = Site(directory, environ)
        stack.callback(site.stop)
        site.add_course()
        yield site
