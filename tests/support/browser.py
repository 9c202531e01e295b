"""The Chromium fixtures, for a conftest to import."""

import shutil
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect, sync_playwright

# Workers may be building the students' environment, or running the demo's initial jobs.
expect.set_options(timeout=480_000)


@pytest.fixture(scope="module")
def chromium():
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        yield browser
        browser.close()


@pytest.fixture
def page(chromium):
    """A tab. A script error, or a blocked or external request, in any tab fails the test."""
    errors = []
    # Drawing a spinner takes CPU from the workers that the page is waiting for.
    context = chromium.new_context(reduced_motion="reduce")
    context.on("weberror", lambda error: errors.append(error.error))
    context.on(
        "console",
        lambda message: "Content Security Policy" in message.text and errors.append(message.text),
    )
    context.on("request", lambda request: _is_local(request.url) or errors.append(request.url))
    yield context.new_page()
    context.close()
    assert not errors, errors


def _is_local(url):
    """Accept loopback, and the non-network schemes that Chromium's PDF viewer uses."""
    scheme, host = urlsplit(url).scheme, urlsplit(url).hostname
    return scheme not in ("http", "https", "ws", "wss") or host in ("127.0.0.1", "localhost")


def make_file_payload(name, content):
    return {"name": name, "mimeType": "application/octet-stream", "buffer": content}
