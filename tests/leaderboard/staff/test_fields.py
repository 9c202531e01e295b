"""Times that staff type, on the two days when Sydney's clocks change."""

from datetime import date, time

import pytest

from leaderboard.assignments.models import Assignment

ZONE = "Australia/Sydney"
parametrize_invalid_days = pytest.mark.parametrize(
    ("day", "cause"),
    [
        ("2030-10-06", f"02:30 on 6 Oct 2030 does not exist in {ZONE}"),
        ("2030-04-07", f"02:30 on 7 Apr 2030 occurs twice in {ZONE}"),
    ],
)


@parametrize_invalid_days
@pytest.mark.parametrize("path", ["/new/", "/new/?from=titles"])
def test_a_new_deadline_is_refused(lecturer, path, day, cause):
    fields = {"title": "New", "slug": "new", "due_date": day, "due_time": "02:30"}
    assert cause in lecturer.browser.post(path, fields | {"time_zone": ZONE}).text
    assert Assignment.objects.count() == 1


@parametrize_invalid_days
def test_a_change_of_time_or_of_zone_is_refused(lecturer, day, cause):
    assert cause in lecturer.save_settings(due_date=day, due_time="02:30").text
    for valid_time in ("01:59", "03:00"):
        assert lecturer.save_settings(due_date=day, due_time=valid_time).status_code == 302
    assert lecturer.save_settings(due_time="02:30", time_zone="UTC").status_code == 302
    assert cause in lecturer.save_settings(time_zone=ZONE).text
    assert Assignment.objects.get().time_zone == "UTC"


@parametrize_invalid_days
def test_an_extension_or_a_time_of_receipt_is_refused(lecturer, student, day, cause):
    local_time = f"{day}T02:30"
    assert cause in lecturer.post_action("extend", student, until=local_time).text
    assert cause in lecturer.post_action("hand-in", student, received_at=local_time).text
    fields = {"everyone": "on", "until": local_time}
    assert cause in lecturer.browser.post("/a/titles/staff/marks/extensions/", fields).text
    assert student.get_member().extended_deadline is None


def test_a_deadline_that_is_already_stored_does_not_block_other_settings(
    lecturer, update_assignment
):
    update_assignment(due_date=date(2030, 10, 6), due_time=time(2, 30))
    lecturer.save_settings(title="Renamed")
    assert Assignment.objects.get().title == "Renamed"
