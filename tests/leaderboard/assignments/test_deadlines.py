from datetime import UTC, date, datetime, time, timedelta
from zoneinfo import ZoneInfo

import pytest

from leaderboard.assignments.deadlines import Deadline, get_submissions_closed_reason
from leaderboard.assignments.models import Assignment, Member


def make_deadline(day, due_time="23:59"):
    fields = {"due_date": date.fromisoformat(day), "due_time": time.fromisoformat(due_time)}
    return Deadline(Assignment(**fields, time_zone="Australia/Sydney", labels=["O"]))


def make_member(deadline):
    return Member(assignment=deadline.assignment)


def parse_sydney_time(text):
    return datetime.fromisoformat(text).replace(tzinfo=ZoneInfo("Australia/Sydney")).astimezone(UTC)


@pytest.mark.parametrize(
    ("received_at", "days", "penalty"),
    [
        ("2027-05-10 23:59:59.999", 0, 0),
        ("2027-05-11 00:00:00", 1, 10),
        ("2027-05-11 23:59:59", 1, 10),
        ("2027-05-12 00:00:00", 2, 20),
        ("2027-05-13 12:00:00", 3, 40),
        ("2027-05-14 12:00:00", 4, 60),
        ("2027-05-15 23:59:59", 5, 80),
    ],
)
def test_each_started_day_has_its_penalty(received_at, days, penalty):
    deadline, received_at = make_deadline("2027-05-10"), parse_sydney_time(received_at)
    assert deadline.get_days_late(received_at) == days
    assert deadline.get_penalty_percent(received_at) == penalty
    assert get_submissions_closed_reason(make_member(deadline), received_at) is None


def test_submissions_close_after_the_fifth_day():
    member = make_member(make_deadline("2027-05-10"))
    assert "closed" in get_submissions_closed_reason(
        member, parse_sydney_time("2027-05-16 00:00:00")
    )


@pytest.mark.parametrize("due_time", ["01:59", "02:00", "02:30", "02:59"])
@pytest.mark.parametrize("day", ["2027-04-03", "2027-04-04", "2027-10-02", "2027-10-03"])
def test_days_late_never_decrease_across_a_daylight_saving_change(day, due_time):
    deadline = make_deadline(day, due_time)
    days = [deadline.get_days_late(deadline.due_at + timedelta(minutes=n)) for n in range(27 * 60)]
    assert days == sorted(days)
    assert (days[0], days[1], days[-1]) == (0, 1, 2)
