import pytest
from django.conf import settings
from playwright.sync_api import expect

from leaderboard.assignments.models import Assignment, DataSplit
from leaderboard.common import storage
from tests.support.browser import make_file_payload

pytestmark = [pytest.mark.browser, pytest.mark.xdist_group("tagger")]


@pytest.mark.parametrize("has_javascript", [True, False])
def test_the_three_files_survive_a_form_error(live_server, chromium, lecturer, has_javascript):
    login = lecturer.browser.cookies[settings.SESSION_COOKIE_NAME]
    with chromium.new_context(java_script_enabled=has_javascript) as context:
        context.add_cookies([{"name": login.key, "value": login.value, "url": live_server.url}])
        page = context.new_page()
        page.goto(f"{live_server.url}/new/")
        for name, value in {"title": "New", "slug": "titles", "due_date": "2030-05-01"}.items():
            page.fill(f"[name={name}]", value)
        page.get_by_label("Time zone").select_option("UTC")
        for data_split in DataSplit:
            page.set_input_files(
                f"[name={data_split}]", make_file_payload(f"{data_split}.tsv", data_split.encode())
            )
        page.get_by_role("button", name="Create assignment").click()
        expect(page.get_by_text("already exists")).to_be_visible()
        expect(page.get_by_text("in_domain.tsv")).to_be_visible()
        page.fill("[name=slug]", "new")
        page.get_by_role("button", name="Create assignment").click()
        page.wait_for_url("**/a/new/staff/")
    for data_split in DataSplit:
        version = Assignment.objects.get(slug="new").get_data(data_split)
        assert storage.load_file(version.upload_file) == data_split.encode()
