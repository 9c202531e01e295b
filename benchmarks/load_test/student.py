"""One student's visit, through the same pages and forms as a browser's."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import httpx

from benchmarks.load_test import course
from ner_core.runner.archive import write_archive

LOGIN, DATASET_UPLOAD, SUBMISSION = "login", "dataset upload", "submission"
_HOME = f"/a/{course.SLUG}/"
_POLL_COUNT = 3

# Plain Python, since 600 evaluations with scikit-learn would take two cores most of an hour.
WORD_LIST_ARCHIVE = write_archive(
    {
        "trainer.py": b"""
import collections, pickle, sys
votes = collections.Counter()
for sentence in pickle.load(open(sys.argv[1], "rb")):
    for token, _, label in sentence:
        votes[token] += -1 if label == "O" else 3
pickle.dump({token for token in votes if votes[token] > 0}, open(sys.argv[2], "wb"))
""",
        "tester.py": b"""
import pickle, sys
test, titles = (pickle.load(open(name, "rb")) for name in sys.argv[1:3])
result = [[(token, "TITLE" if token in titles else "O") for token, _ in s] for s in test]
pickle.dump(result, open(sys.argv[3], "wb"))
""",
        "report.pdf": b"%PDF-1.4",
    }
)


class Sample(NamedTuple):
    page: str
    seconds: float
    status: int


class RequestFailedError(Exception):
    """A request failed or had an unexpected status, which ends the student's visit."""


@dataclass
class RequestLog:
    samples: list[Sample] = field(default_factory=list)
    datasets: list[int] = field(default_factory=list)
    submissions: list[int] = field(default_factory=list)


class Student:
    def __init__(self, number: str, url: str, log: RequestLog) -> None:
        self._number, self._log = number, log
        self._dataset = course.make_dataset_file(number)
        # There is no TLS here, and loading the certificates would take longer than a page.
        self._client = httpx.Client(base_url=url, timeout=60, trust_env=False, verify=False)

    def visit(self, pause: Callable[[], float]) -> None:
        """Browse, upload and submit. `pause` returns the think time before a click, in seconds."""
        with self._client:
            self.log_in(pause)
            for page in ("", "datasets/"):
                self._get(page.strip("/") or "overview", _HOME + page, pause())
            domain = course.DOMAINS[int(self._number[1:]) % len(course.DOMAINS)]
            fields = {"name": f"Set by {self._number[-3:]}", "domain": domain}
            time.sleep(pause())
            dataset_path = self._post(DATASET_UPLOAD, _HOME + "datasets/", fields, self._dataset)
            self._log.datasets.append(_parse_id(dataset_path))
            self._get("dataset", dataset_path)
            self._get("submissions", _HOME + "submissions/", pause())
            time.sleep(pause())
            submission_path = self.submit(WORD_LIST_ARCHIVE)
            for poll in range(_POLL_COUNT):
                self._get("submission page", submission_path, min(poll, 1, pause()))
            for page in ("leaderboard", "contest"):
                self._get(page, f"{_HOME}{page}/", pause())

    def log_in(self, pause: Callable[[], float] = float) -> None:
        self._get("login form", "/accounts/login/")
        time.sleep(pause())
        self._post(LOGIN, "/accounts/login/", {"login": self._number, "password": course.PASSWORD})

    def submit(self, archive: bytes) -> str:
        submission_path = self._post(SUBMISSION, _HOME + "submissions/", {}, archive)
        self._log.submissions.append(_parse_id(submission_path))
        return submission_path

    def _get(self, page: str, path: str, delay: float = 0) -> None:
        time.sleep(delay)
        self._request(page, "GET", path, expected=200)

    def _post(self, page: str, path: str, fields: dict[str, str], file: bytes = b"") -> str:
        """Post a form, and return the path that it redirects to."""
        data = fields | {"csrfmiddlewaretoken": self._client.cookies["csrftoken"]}
        files = {"file": file} if file else None
        response = self._request(page, "POST", path, expected=302, data=data, files=files)
        return response.headers["Location"]

    def _request(
        self, page: str, method: str, path: str, *, expected: int, **body: Any
    ) -> httpx.Response:
        start_time = time.perf_counter()
        try:
            response = self._client.request(method, path, **body)
        except httpx.TransportError as error:
            raise RequestFailedError(f"{page}: {error!r}") from None
        self._log.samples.append(
            Sample(page, time.perf_counter() - start_time, response.status_code)
        )
        if response.status_code != expected:
            raise RequestFailedError(f"{page}: status {response.status_code}")
        return response


def _parse_id(path: str) -> int:
    return int(path.strip("/").rpartition("/")[2])
