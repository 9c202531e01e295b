"""The client for a site's API. Every failure becomes an InputError with a remedy."""

import io
import re
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any
from urllib.parse import quote

import httpx
from rich.progress import BarColumn, DownloadColumn, SpinnerColumn, TimeElapsedColumn

from leaderboard.cli.student import credentials
from leaderboard.cli.student.output import Json, create_progress, print_note
from ner_core.errors import InputError, escape_unprintable, format_list

_PAGE_SIZE = 1000
_MAX_POLL_SECONDS = 5
# The site may restart while a command is polling.
_OUTAGE_TIMEOUT_SECONDS = 120


class ApiError(InputError):
    def __init__(self, status: int, detail: str) -> None:
        super().__init__(*detail.splitlines())
        self.status = status


class SiteUnreachableError(InputError):
    pass


class Client:
    def __init__(self, login: credentials.Credentials | None = None) -> None:
        self.login = login or credentials.get_current()
        if not re.fullmatch(r"[\w-]+", self.login.token, re.ASCII):
            raise InputError("That is not a token. Copy all of it from your account page.")
        try:
            self._http = httpx.Client(
                base_url=f"{self.login.url}/api/v1/",
                headers={"Authorization": f"Bearer {self.login.token}"},
                timeout=httpx.Timeout(120, connect=15),
            )
        except httpx.InvalidURL:
            raise InputError(f"{self.login.url} is not a web address.") from None

    def request(self, method: str, path: str, **options: Any) -> httpx.Response:
        """Send a request, retrying after each Retry-After. Raise InputError unless it succeeds."""
        while (response := self._send(method, path, **options)).status_code == 429:
            seconds = response.headers.get("Retry-After", "")
            if not seconds.isdecimal():
                break
            print_note(f"Rate limit reached; retrying in {seconds} s.")
            time.sleep(int(seconds))
        if not response.is_success:
            raise self._make_error(response)
        return response

    def get(self, path: str, **query: object) -> Json:
        try:
            return dict(self.request("GET", path, params=query).json())
        except ValueError:
            raise InputError(f"{self.login.url} is not a nerboard site.") from None

    def get_items(self, path: str, **query: object) -> list[Json]:
        items: list[Json] = []
        while True:
            page = self.get(path, limit=_PAGE_SIZE, offset=len(items), **query)
            items += page["items"]
            if len(items) >= page["count"] or not page["items"]:
                return items

    def upload(self, path: str, content: bytes, **fields: object) -> Json:
        data = {key: value for key, value in fields.items() if value is not None}
        with create_progress(BarColumn(), DownloadColumn()) as bar:
            file = bar.wrap_file(io.BytesIO(content), len(content), description="Uploading")
            try:
                response = self.request("POST", path, data=data, files={"file": ("upload", file)})
            except SiteUnreachableError as error:
                advice = "Before you try again, see whether it arrived: nerboard status"
                raise InputError(str(error), advice) from None
        return dict(response.json())

    def poll(self, path: str, field: str, describe: Callable[[Json], str]) -> Json:
        """Poll `path` until its `field` is not null, and return the response body."""
        interval, last_response_at = 0.2, time.monotonic()
        with create_progress(SpinnerColumn(), TimeElapsedColumn()) as spinner:
            task = spinner.add_task("Waiting")
            while True:
                try:
                    if (result := self.get(path))[field] is not None:
                        return result
                    last_response_at = time.monotonic()
                    spinner.update(task, description=escape_unprintable(describe(result)))
                except SiteUnreachableError:
                    if time.monotonic() - last_response_at > _OUTAGE_TIMEOUT_SECONDS:
                        raise
                time.sleep(interval)
                interval = min(1.3 * interval, _MAX_POLL_SECONDS)

    def get_assignment(self, slug: str | None) -> Json:
        """Return the assignment `slug`, else the one saved at login, else the only open one."""
        if slug := slug or self.login.assignment:
            try:
                return self.get(f"assignments/{quote(slug, safe='')}")
            except ApiError as error:
                if error.status != 404:
                    raise
        assignments = self.get_items("assignments")
        if not assignments:
            raise InputError("You are in no assignment on this site. Ask your lecturer to add you.")
        candidates = [item for item in assignments if not item["released"]] or assignments
        if slug or len(candidates) > 1:
            problem = f"You are in no assignment called {slug}" if slug else "You are in several"
            slugs = format_list([item["slug"] for item in assignments], limit=20)
            raise InputError(f"{problem}. Choose with --assignment: {slugs}")
        return self.get(f"assignments/{candidates[0]['slug']}")

    def _send(self, method: str, path: str, **options: Any) -> httpx.Response:
        try:
            return self._http.request(method, path, **options)
        except httpx.RequestError as error:
            raise SiteUnreachableError(f"{self.login.url} is not answering: {error}") from None

    def _make_error(self, response: httpx.Response) -> InputError:
        url, status = self.login.url, response.status_code
        if status == 401:
            return ApiError(
                status,
                f"The token is wrong or has been revoked. Make one at {url}/accounts/ and run: "
                f"nerboard login {url}",
            )
        detail = f"{url} answered {status} {response.reason_phrase}."
        if response.is_redirect:
            # A redirect is not followed, since that would send the token to its target.
            detail += f" It points to {response.headers['Location']}; log in there."
        with suppress(ValueError, LookupError, TypeError):
            detail = str(response.json()["detail"])
        return (
            SiteUnreachableError(detail) if response.is_server_error else ApiError(status, detail)
        )
