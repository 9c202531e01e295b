import pytest
from django.conf import settings

pytestmark = [pytest.mark.browser, pytest.mark.xdist_group("tagger")]


def test_a_new_assignment_is_offered_the_browsers_zone_and_never_one_that_nobody_chose(
    live_server, chromium, lecturer
):
    lecturer.user.is_staff = True
    lecturer.user.save()
    login = lecturer.browser.cookies[settings.SESSION_COOKIE_NAME]

    def zone_on(path, **browser):
        with chromium.new_context(timezone_id="Asia/Dhaka", **browser) as context:
            context.add_cookies([{"name": login.key, "value": login.value, "url": live_server.url}])
            page = context.new_page()
            page.goto(f"{live_server.url}{path}")
            return page.get_by_label("Time zone").input_value()

    assert zone_on("/new/") == "Asia/Dhaka"
    assert zone_on("/new/", java_script_enabled=False) == ""
    assert (
        zone_on("/new/?from=titles") == zone_on("/a/titles/staff/settings/") == "Australia/Sydney"
    )
