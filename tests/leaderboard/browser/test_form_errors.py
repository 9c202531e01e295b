"""A rejected form shows its error in the viewport, however far down the page the form is."""

import pytest
from playwright.sync_api import expect

from tests.support.browser import make_file_payload

pytestmark = [pytest.mark.browser, pytest.mark.xdist_group("tagger")]


@pytest.fixture(params=[True, False], ids=["with_javascript", "without_javascript"])
def phone(request, chromium):
    viewport = {"width": 390, "height": 500}
    with chromium.new_context(java_script_enabled=request.param, viewport=viewport) as context:
        yield context.new_page()


def assert_error_in_viewport(page, text):
    error = page.get_by_text(text)
    error.wait_for()
    expect(error).to_be_in_viewport(ratio=1, timeout=20_000)


def test_errors_are_scrolled_into_view(phone, live_server, log_in, student):
    log_in(phone, student)
    phone.goto(f"{live_server.url}/a/titles/")
    for pseudonym, error in (("Reference", "is taken"), (" ", "This field is required")):
        phone.get_by_label("Classmates see you as").fill(pseudonym)
        phone.get_by_role("button", name="Change pseudonym").click()
        assert_error_in_viewport(phone, error)

    phone.goto(f"{live_server.url}/a/titles/submissions/")
    phone.get_by_label("PDF").set_input_files(make_file_payload("report.pdf", b"plain text"))
    phone.get_by_role("button", name="Upload the report alone").click()
    assert_error_in_viewport(phone, "This file is not a PDF")
