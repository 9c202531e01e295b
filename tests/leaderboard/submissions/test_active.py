"""The queries for the active submission and report agree with the same rules in plain Python."""

import random
from datetime import timedelta

import pytest

from leaderboard.assignments.models import Assignment, Role
from leaderboard.assignments.services.members import add_members
from leaderboard.submissions.queries.active import (
    get_active_submission,
    get_contest_submissions,
    get_graded_or_contest_submissions,
    get_graded_submissions,
)
from leaderboard.submissions.queries.reports import get_active_report, get_active_reports


@pytest.fixture
def students(db):
    """Forty random histories, with equal times, extensions and pinned submissions."""
    rng = random.Random(7)
    assignment = Assignment.objects.create(slug="course", title="Course", due_date="2030-01-01")
    assignment.refresh_from_db()
    people = {f"z{number}": "" for number in range(40)}
    students = add_members(assignment=assignment, people=people, role=Role.STUDENT)

    def pick_time():
        return assignment.deadline + timedelta(minutes=rng.randint(-3, 3))

    for student in students:
        student.extended_deadline = rng.choice([None, pick_time()])
        student.save()
        pinned_number = rng.randrange(12)
        for number in range(rng.randrange(6)):
            time, verdict = pick_time(), rng.choice(["ok", "crashed", ""])
            submission = student.submissions.create(
                number=number, received_at=time, verdict=verdict, is_pinned=number == pinned_number
            )
            if rng.random() < 0.7:
                student.reports.create(submission=submission, received_at=time)
            if rng.random() < 0.2:
                student.reports.create(received_at=pick_time())
    return students


def find_latest(rows, *preferences):
    for is_preferred in preferences:
        rows = list(filter(is_preferred, rows)) or rows
    return max(rows, key=lambda row: (row.received_at, row.pk), default=None)


def find_active(student, is_allowed=None):
    rows = list(filter(is_allowed, student.submissions.all()))
    return find_latest(rows, lambda row: row.is_pinned, lambda row: row.passed)


def test_the_active_submission_is_the_same_for_a_class_and_for_one_student(students):
    assignment, ids = students[0].assignment, [student.pk for student in students[:10]]
    graded = [find_active(student) for student in students]
    contest_entries = [find_active(student, lambda row: not row.is_late) for student in students]
    assert graded != contest_entries
    assert [get_active_submission(student) for student in students] == graded
    assert set(get_graded_submissions(assignment)) == set(graded) - {None}
    assert set(get_contest_submissions(assignment)) == set(contest_entries) - {None}
    expected = {*graded[:10], *contest_entries[:10]} - {None}
    assert set(get_graded_or_contest_submissions(assignment, ids)) == expected


def test_the_active_report_is_the_same_for_a_class_and_for_one_student(students):
    def was_active_at_receipt(report):
        active = find_active(report.owner, lambda row: row.received_at <= report.received_at)
        return report.submission in (None, active)

    expected = [find_latest(student.reports.all(), was_active_at_receipt) for student in students]
    assert expected != [find_latest(student.reports.all()) for student in students]
    assert [get_active_report(student) for student in students] == expected
    assert set(get_active_reports(students[0].assignment.students)) == set(expected) - {None}
