"""The tagger's labelling latency, on a long draft in a real browser."""

import shutil
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import date
from http.cookies import Morsel

from playwright.sync_api import Page, sync_playwright
lazy from django.conf import settings
lazy from django.core.servers.basehttp import ThreadedWSGIServer
lazy from django.core.wsgi import get_wsgi_application
lazy from django.test import Client
lazy from django.test.testcases import QuietWSGIRequestHandler

from benchmarks.corpora import generate_corpus
from benchmarks.harness import Result, suite
from benchmarks.site import temporary_site
from ner_core import formats
lazy from leaderboard.accounts.models import User
lazy from leaderboard.assignments.models import Assignment, DataSplit
lazy from leaderboard.assignments.services.staff_data import create_assignment
lazy from leaderboard.tagger.document import from_corpus
lazy from leaderboard.tagger.services.drafts import create_draft

_TOKENS = 20_000
_TARGET_MS = 50
# From the moment of the input to the task after the next frame, by when that has been drawn.
_TIMER_SCRIPT = """
for (const type of ["pointerup", "keydown"]) addEventListener(type, ({timeStamp}) => {
  window.latency = new Promise((done) => requestAnimationFrame(
    () => setTimeout(() => done(performance.now() - timeStamp))));
}, true);
"""


@suite
def main(quick: bool) -> Iterator[Result]:
    """From a click or key to the frame that shows it, with the draft's backup, against 50 ms."""
    repeats = 10 if quick else 40
    with _serve_site_with_draft() as (url, path, cookie), sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.context.add_cookies([{"name": cookie.key, "value": cookie.value, "url": url}])
        page.add_init_script(_TIMER_SCRIPT)
        page.goto(url + path)
        page.locator("#text:focus").wait_for()
        yield from _measure_labelling(page, "plain", repeats)
        for switch in ("#suggest", "#show-pos"):
            page.check(switch)
        # The hints for the last sentence are the last to come.
        page.locator("#text").press("Control+End")
        page.locator("#text li:last-child [data-pos]").first.wait_for()
        yield from _measure_labelling(page, "with POS tags and suggestions", repeats)


def _measure_labelling(page: Page, mode: str, repeats: int) -> Iterator[Result]:
    lines = page.locator("#text p")
    # The commonest word is a sixth of the text, and is in nearly every sentence.
    frequent_token = lines.first.get_by_text("w1", exact=True).first

    def measure_latency(action: Callable[[], None]) -> float:
        # Let scrolling settle. A save may still come in between, as it would for a student.
        page.wait_for_timeout(150)
        action()
        return float(page.evaluate("latency"))

    times: dict[str, list[float]] = {"click": [], "key": [], "undo": [], "every occurrence": []}
    for step in range(repeats):
        token = lines.nth(step * lines.count() // repeats).locator(".token").nth(5)
        token.hover()
        page.mouse.down()
        times["click"].append(measure_latency(page.mouse.up))
        page.keyboard.press("ArrowRight")
        times["key"].append(measure_latency(lambda: page.keyboard.press("2")))
        times["undo"].append(measure_latency(lambda: page.keyboard.press("Control+z")))
    for _ in range(repeats // 2):
        frequent_token.click(modifiers=["Control"])
        times["every occurrence"].append(measure_latency(lambda: page.keyboard.press("a")))
        page.keyboard.press("Control+z")
    for name, latencies in times.items():
        p95 = sorted(latencies)[round(0.95 * (len(latencies) - 1))]
        yield Result(f"{name}, {mode}: 95th percentile in ms", p95, _TARGET_MS, target=1)


def _create_long_draft(run_jobs: Callable[[], None]) -> tuple[str, Morsel[str]]:
    """Return the draft's path and its owner's session cookie."""
    assignment = Assignment(slug="benchmark", due_date=date(2999, 1, 1))
    user = User.objects.create_user("a")
    uploads = {
        p: formats.write(generate_corpus(4_000, seed), "tsv") for seed, p in enumerate(DataSplit)
    }
    create_assignment(assignment=assignment, lecturer=user, uploads=uploads)
    run_jobs()
    assignment.refresh_from_db()
    sentences = from_corpus(generate_corpus(_TOKENS, seed=3))
    draft = create_draft(member=assignment.members.get(), sentences=sentences)
    (client := Client()).force_login(user)
    return draft.get_absolute_url(), client.cookies[settings.SESSION_COOKIE_NAME]


@contextmanager
def _serve_site_with_draft() -> Iterator[tuple[str, str, Morsel[str]]]:
    with temporary_site() as run_jobs, _serve_site() as url:
        yield url, *_create_long_draft(run_jobs)


@contextmanager
def _serve_site() -> Iterator[str]:
    with ThreadedWSGIServer(("127.0.0.1", 0), QuietWSGIRequestHandler) as server:
        server.set_app(get_wsgi_application())
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()
