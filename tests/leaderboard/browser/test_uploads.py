"""static/uploads.js: the size check, and an upload after the session has expired."""

import pytest
from django.conf import settings
from django.contrib.sessions.models import Session
from playwright.sync_api import expect

from leaderboard.submissions.models import Submission
from ner_core.formats import STAFF_LIMITS, UPLOAD_LIMITS
from tests.support import factories
from tests.support.browser import make_file_payload

pytestmark = [pytest.mark.browser, pytest.mark.xdist_group("tagger")]


def open_page(page, live_server, person, path):
    cookie = person.browser.cookies[settings.SESSION_COOKIE_NAME]
    page.context.add_cookies([{"name": cookie.key, "value": cookie.value, "url": live_server.url}])
    page.goto(live_server.url + path)


def choose_file(field, directory, byte_count):
    path = directory / f"{byte_count}.txt"
    with path.open("wb") as file:
        file.truncate(byte_count)
    field.set_input_files(path)


def test_a_file_over_the_limit_is_never_sent(page, live_server, student, tmp_path):
    open_page(page, live_server, student, "/a/titles/submissions/")
    methods = []
    page.on("request", lambda request: methods.append(request.method))
    field = page.locator("input[name=file]")
    choose_file(field, tmp_path, UPLOAD_LIMITS.max_bytes + 1)
    field.evaluate("field => field.form.requestSubmit()")
    expect(page.locator(".upload")).to_contain_text("is 5.1 MB, and the limit is 5 MB")
    choose_file(field, tmp_path, UPLOAD_LIMITS.max_bytes)
    expect(page.locator(".upload")).to_have_count(0)
    assert "POST" not in methods


@pytest.mark.parametrize(
    ("path", "name", "max_bytes"),
    [
        ("/new/", "training", STAFF_LIMITS.max_bytes),
        ("/a/titles/staff/data/", "out_of_domain", STAFF_LIMITS.max_bytes),
        ("/a/titles/staff/reference/", "private_data", STAFF_LIMITS.max_bytes),
        ("/a/titles/staff/reference/", "word_lists", 5_000_000),
        ("/a/titles/staff/people/", "file", UPLOAD_LIMITS.max_bytes),
    ],
)
def test_each_staff_form_has_its_own_limit(
    page, live_server, lecturer, tmp_path, path, name, max_bytes
):
    open_page(page, live_server, lecturer, path)
    page.evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")
    field = page.locator(f"input[name={name}]")
    choose_file(field, tmp_path, max_bytes)
    assert page.locator(".upload").count() == 0
    choose_file(field, tmp_path, max_bytes + 1)
    assert "Choose a smaller file" in page.locator(".upload").inner_text()


def test_an_upload_after_expiry_returns_to_its_page_after_login(page, live_server, student):
    open_page(page, live_server, student, "/a/titles/submissions/")
    Session.objects.all().delete()
    field = page.locator("input[name=file]")
    field.set_input_files(make_file_payload("proj1.tar.gz", factories.make_word_archive("Mayor")))
    field.evaluate("field => field.form.requestSubmit()")
    page.get_by_label("Student number").fill(student.user.username)
    page.get_by_label("Password").fill("password")
    page.get_by_role("button", name="Log in").click()
    page.get_by_text("Nothing was sent or saved").wait_for()
    assert page.url == f"{live_server.url}/a/titles/submissions/"
    assert not Submission.objects.exists()
