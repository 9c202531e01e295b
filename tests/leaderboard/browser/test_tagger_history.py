"""The editor after Back and Forward, with each cache that a browser can restore it from."""

import shutil
from contextlib import suppress

import pytest
from playwright.sync_api import Error, expect

from leaderboard.datasets.models import Dataset
from leaderboard.tagger.models import Draft
from tests.support.tagging import TaggerPage
from tests.support.waiting import wait_until

pytestmark = [pytest.mark.browser, pytest.mark.xdist_group("tagger")]

LABELLED = ["One* two three* four five"]


@pytest.fixture(params=["default", "stale HTTP cache"])
def cache_mode(request, monkeypatch):
    if request.param == "stale HTTP cache":
        remove_no_store(monkeypatch)


def remove_no_store(monkeypatch):
    """Let the browser cache the tagger's pages, as it does those from before an upgrade."""
    monkeypatch.setattr("django.views.decorators.cache.add_never_cache_headers", lambda _: None)


def label_draft(tagger):
    tagger.paste("One two three four five")
    tagger.click("One", "three")
    tagger.expect_status("Saved")


def assert_nothing_to_undo(tagger, expected):
    expect(tagger.page.locator("#counts")).to_contain_text("2 labelled")
    tagger.press("Control+z")
    assert tagger.lines == expected
    expect(tagger.page.get_by_role("button", name="Undo")).to_be_disabled()
    tagger.expect_status("Saved")
    assert Draft.objects.get().entity_count == 2


@pytest.mark.usefixtures("cache_mode")
@pytest.mark.parametrize("direction", ["back", "forward"])
def test_history_navigation_shows_the_saved_labels_and_undo_keeps_them(tagger, direction):
    label_draft(tagger)
    if direction == "back":
        tagger.page.goto(tagger.assignment_url)
        tagger.page.go_back()
    else:
        tagger.page.go_back()
        tagger.page.go_forward()
    tagger.wait_until_ready()
    assert_nothing_to_undo(tagger, LABELLED)


@pytest.mark.usefixtures("cache_mode")
def test_undo_keeps_the_labels_of_a_save_that_was_pending_at_navigation(tagger):
    tagger.paste("One two three four five")
    tagger.click("One")
    tagger.expect_status("Saved")
    tagger.click("three")
    tagger.page.goto(tagger.assignment_url)
    tagger.page.go_back()
    tagger.wait_until_ready()
    assert_nothing_to_undo(tagger, LABELLED)


@pytest.mark.usefixtures("cache_mode")
def test_back_from_a_published_draft_shows_the_dataset(tagger):
    label_draft(tagger)
    tagger.publish("Numbers")
    tagger.page.go_back(wait_until="commit")
    expect(tagger.page.get_by_text("This draft has been published as")).to_be_visible()
    assert tagger.page.url.endswith(Dataset.objects.get().get_absolute_url())
    expect(tagger.page.locator(".sentences")).to_contain_text("four five")


def test_undo_keeps_the_labels_from_another_tab_and_a_deletion_is_reported(tagger):
    tagger.paste("One two three four five")
    tagger.click("One")
    tagger.expect_status("Saved")
    other = tagger.open_in_new_tab()
    other.click("three")
    other.expect_status("Saved")
    tagger.page.evaluate("dispatchEvent(new Event('focus'))")
    assert_nothing_to_undo(tagger, LABELLED)

    Draft.objects.all().delete()
    tagger.page.evaluate("dispatchEvent(new Event('focus'))")
    expect(tagger.page.get_by_role("button", name="Save this as a new draft")).to_be_visible()
    tagger.expect_status("Not saved")


def test_a_page_from_the_back_forward_cache_loads_the_saved_state(tagger, chromium, monkeypatch):
    remove_no_store(monkeypatch)
    options = {
        "executable_path": shutil.which("chromium"),
        "ignore_default_args": ["--disable-back-forward-cache"],
    }
    with chromium.browser_type.launch(**options) as browser:
        context = browser.new_context(storage_state=tagger.page.context.storage_state())
        cached = TaggerPage(context.new_page(), tagger.assignment_url)
        cached.paste("One two three four five")
        cached.click("One")
        cached.expect_status("Saved")
        tagger.page.goto(cached.page.url)
        tagger.wait_until_ready()
        # Playwright loses track of a restored page, so the test reads it through the protocol.
        session = context.new_cdp_session(cached.page)

        def evaluate(expression):
            with suppress(Error):
                result = session.send("Runtime.evaluate", {"expression": expression})
                return result["result"].get("value")

        def wait_for_text(text):
            wait_until(lambda: text in (evaluate("document.body.innerText") or ""))

        def navigate_away():
            evaluate("window.isRestored = true; location.assign('/a/titles/datasets/')")
            wait_for_text("Upload dataset")

        navigate_away()
        tagger.click("three")
        tagger.expect_status("Saved")
        evaluate("history.back()")
        wait_for_text("2 labelled")
        assert evaluate("window.isRestored")
        assert evaluate("document.querySelector('[data-command=undo]').disabled")

        navigate_away()
        tagger.publish("Numbers")
        evaluate("history.back()")
        wait_for_text("This draft has been published as")
