"""The site in a thread of this process, which is far quicker to start than a demo."""

import pytest
from django.conf import settings

from tests.support.browser import (
    chromium,  # noqa: F401
    page,  # noqa: F401
)
from tests.support.tagging import TaggerPage


@pytest.fixture(scope="module", autouse=True)
def allow_database_in_event_loop():
    """Playwright runs an event loop in this thread, which Django mistakes for async code."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("DJANGO_ALLOW_ASYNC_UNSAFE", "yes")
        yield


@pytest.fixture
def log_in(live_server):
    def add_session_cookie(page, person):  # noqa: F811
        cookie = person.browser.cookies[settings.SESSION_COOKIE_NAME]
        page.context.add_cookies(
            [{"name": cookie.key, "value": cookie.value, "url": live_server.url}]
        )

    return add_session_cookie


@pytest.fixture
def tagger(live_server, page, student, log_in):  # noqa: F811
    log_in(page, student)
    return TaggerPage(page, f"{live_server.url}/a/titles/")
