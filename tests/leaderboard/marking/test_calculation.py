"""Marks from real runs, compared with values derived directly from the rules."""

from datetime import UTC, date, datetime, timedelta

import pytest

from leaderboard.assignments.models import DataSplit, ReferenceHiddenScore, Role
from leaderboard.assignments.services.members import add_members
from leaderboard.submissions.services.reports import submit_report
from ner_core.errors import InputError
from tests.support import factories
from tests.support.marking import (
    AVERAGE_ARCHIVE,
    NO_REPORT_ARCHIVE,
    ON_TIME,
    PDF,
    PERFECT_ARCHIVE,
    parse_sydney_time,
)

pytestmark = pytest.mark.usefixtures("fixed_reference_and_deadline")


def get_values(row, *names):
    return tuple(row[name] for name in names or ("days_late", "mark", "bonus", "total"))


def assert_late_marks(table, enrol_member, lecturer, get_marks, run_pending_jobs):
    """Check `table`, which maps a time of receipt to days late and mark (66 2/3 if on time)."""
    students = {}
    for number, received in enumerate(table):
        students[received] = student = enrol_member(f"z30000{number:02}")
        student.submit_archive(AVERAGE_ARCHIVE, at=received)
        lecturer.mark_report(student, 15)
    run_pending_jobs()
    rows = get_marks()
    names = "days_late", "mark"
    actual = {
        at: get_values(rows[student.user.username], *names) for at, student in students.items()
    }
    assert actual == table


def test_penalty_at_the_deadline_and_on_each_late_day(
    enrol_member, lecturer, get_marks, run_pending_jobs
):
    table = {
        parse_sydney_time("2026-05-10 23:59:59.999999"): (0, 66.67),
        parse_sydney_time("2026-05-11 00:00:00"): (1, 60.00),
        parse_sydney_time("2026-05-12 00:00:00"): (2, 53.33),
        parse_sydney_time("2026-05-13 23:59:59"): (3, 40.00),
        parse_sydney_time("2026-05-14 08:00:00"): (4, 26.67),
        parse_sydney_time("2026-05-15 23:59:59"): (5, 13.33),
    }
    assert_late_marks(table, enrol_member, lecturer, get_marks, run_pending_jobs)
    assert [row["bonus"] for row in get_marks().values()] == [20, 0, 0, 0, 0, 0]
    with pytest.raises(InputError, match="closed"):
        enrol_member("z3999999").submit_archive(
            AVERAGE_ARCHIVE, at=parse_sydney_time("2026-05-16 00:00:00")
        )


@pytest.mark.parametrize(
    ("due", "second_day_begins"),
    [
        # Sunday 5 April has 25 hours, and its midnight is at UTC+10.
        (date(2026, 4, 4), datetime(2026, 4, 5, 14, tzinfo=UTC)),
        # Sunday 4 October has 23 hours, and its midnight is at UTC+11.
        (date(2026, 10, 3), datetime(2026, 10, 4, 13, tzinfo=UTC)),
    ],
)
def test_days_late_follow_the_clocks_in_sydney(
    due, second_day_begins, enrol_member, lecturer, update_assignment, get_marks, run_pending_jobs
):
    update_assignment(due_date=due)
    table = {second_day_begins - timedelta(seconds=1): (1, 60), second_day_begins: (2, 53.33)}
    assert_late_marks(table, enrol_member, lecturer, get_marks, run_pending_jobs)


def test_a_mark_is_explained_line_by_line(student, lecturer, run_pending_jobs):
    student.submit_archive(AVERAGE_ARCHIVE, at=parse_sydney_time("2026-05-12 09:00"))
    lecturer.mark_report(student, "15.5", "Good <b>tables</b>.")
    run_pending_jobs()
    lecturer.release_marks()
    lines = student.api.get("/api/v1/assignments/titles/mark").json()["lines"]
    assert [tuple(line.values()) for line in lines] == [
        (
            "In-domain test",
            "Submission 1 scored token F1 0.6667, the reference 1.0000: 40 × 0.6667 ÷ 1.0000",
            "26.67",
        ),
        (
            "Out-of-domain test",
            "Submission 1 scored token F1 0.5000, the reference 0.8000: 40 × 0.5000 ÷ 0.8000",
            "25.00",
        ),
        ("Late submission", "2 days late: 20% of 51.67", "−10.33"),
        ("Report", "15.5 out of 20", "15.50"),
        ("Late report", "2 days late: 20% of 15.50", "−3.10"),
        ("Mark", "Out of 100", "53.73"),
        ("Bonus", "No submission was on time", "0.00"),
    ]
    page = student.get_page("mark/")
    assert "53.73" in page
    assert "Good &lt;b&gt;tables" in page


def test_a_late_report_alone_costs_only_its_own_share(
    student, lecturer, get_marks, run_pending_jobs
):
    student.submit_archive(PERFECT_ARCHIVE, at=ON_TIME)
    late = {
        "member": student.get_member(),
        "content": PDF,
        "received_at": parse_sydney_time("2026-05-13 10:00"),
    }
    with pytest.raises(InputError, match="40% of the report's marks"):
        submit_report(**late)
    submit_report(**late, accept_penalty=True)
    lecturer.mark_report(student, 15)
    run_pending_jobs()
    row = get_marks()["z1111111"]
    assert get_values(row) == (0, 80 + 9, 20, 109)
    assert get_values(row, "report", "report_days_late") == (15, 3)


def test_a_report_that_was_on_time_keeps_its_marks_when_the_code_is_late(
    student, lecturer, get_marks, run_pending_jobs
):
    submit_report(member=student.get_member(), content=PDF, received_at=ON_TIME)
    student.submit_archive(
        NO_REPORT_ARCHIVE, at=parse_sydney_time("2026-05-11 10:00"), accept_penalty=True
    )
    lecturer.mark_report(student, 20)
    run_pending_jobs()
    assert get_values(get_marks()["z1111111"]) == (1, 46.5 + 20, 0, 66.5)


def test_a_broken_last_upload_costs_nothing_even_when_late(
    student, lecturer, get_marks, run_pending_jobs
):
    student.submit_archive(PERFECT_ARCHIVE, at=ON_TIME)
    student.submit_archive(
        factories.BROKEN_ARCHIVE, at=parse_sydney_time("2026-05-12 10:00"), accept_penalty=True
    )
    run_pending_jobs()
    lecturer.mark_report(student, 10)
    assert get_values(get_marks()["z1111111"]) == (0, 90, 20, 110)


def test_a_late_replacement_keeps_its_on_time_contest_entry(
    student, classmate, get_marks, run_pending_jobs
):
    student.submit_archive(AVERAGE_ARCHIVE, at=ON_TIME)
    student.submit_archive(
        PERFECT_ARCHIVE, at=parse_sydney_time("2026-05-11 10:00"), accept_penalty=True
    )
    classmate.submit_archive(factories.make_word_archive("Judge", "clerk"), at=ON_TIME)
    run_pending_jobs()
    row = get_marks()["z1111111"]
    assert get_values(row) == (1, 72, 19, 91)
    assert get_values(row, "out_of_domain_f1", "rank") == (1, 2)


def test_an_extension_applies_until_a_new_deadline_supersedes_it(
    student, lecturer, get_marks, run_pending_jobs
):
    student.submit_archive(PERFECT_ARCHIVE, at=parse_sydney_time("2026-05-14 10:00"))
    run_pending_jobs()
    assert get_values(get_marks()["z1111111"]) == (4, 32, 0, 32)
    lecturer.post_action("extend", student, until="2026-05-12T17:00")
    assert get_values(get_marks()["z1111111"]) == (2, 64, 0, 64)
    lecturer.save_settings(due_date="2026-05-11")
    assert get_values(get_marks()["z1111111"]) == (2, 64, 0, 64)
    lecturer.save_settings(due_date="2026-05-13")
    assert get_values(get_marks()["z1111111"]) == (1, 72, 0, 72)
    assert "superseded" in lecturer.get_page("staff/marks/extensions/")


def test_an_extension_includes_its_last_minute_and_admits_to_the_contest(
    student, classmate, lecturer, get_marks, run_pending_jobs
):
    for person, received in ((student, "17:00:59.9"), (classmate, "17:01:00")):
        lecturer.post_action("extend", person, until="2026-05-20T17:00")
        person.submit_archive(PERFECT_ARCHIVE, at=parse_sydney_time(f"2026-05-20 {received}"))
    run_pending_jobs()
    assert [get_values(row) for row in get_marks().values()] == [(0, 80, 20, 100), (1, 72, 0, 72)]


def test_ties_at_ranks_one_and_twenty(assignment, get_marks):
    true_positives = [30, 30, *range(29, 12, -1), 12, 12, 11]
    people = {f"z30000{number:02}": "" for number in range(len(true_positives))}
    members = add_members(assignment=assignment, people=people, role=Role.STUDENT)
    test = assignment.get_data(DataSplit.OUT_OF_DOMAIN)
    for member, count in zip(members, true_positives, strict=True):
        submission = member.submissions.create(number=1, received_at=ON_TIME, verdict="ok")
        submission.evaluation = submission.evaluations.create(environment={})
        submission.save()
        counts = {"token_tp": count, "token_fn": 30 - count, "warnings": [], "programs": []}
        submission.evaluation.runs.create(test=test, round=3, verdict="ok", **counts)
    rows = get_marks().values()
    assert [row["rank"] for row in rows] == [1, 1, *range(3, 20), 20, 20, 22]
    assert [row["bonus"] for row in rows] == [20, 20, *range(18, 1, -1), 1, 1, 0]


def test_a_failed_run_and_no_submission(
    student, classmate, enrol_member, lecturer, get_marks, run_pending_jobs
):
    student.submit_archive(factories.BROKEN_ARCHIVE, at=ON_TIME)
    prelude = "assert 'Hiddenindomain' not in words"
    classmate.submit_archive(factories.make_word_archive("Judge", prelude=prelude), at=ON_TIME)
    enrol_member("z3333333")
    lecturer.mark_report(student, 12)
    run_pending_jobs()
    names = "in_domain_f1", "out_of_domain_f1", "report", "mark", "bonus"
    assert [get_values(row, *names) for row in get_marks().values()] == [
        (0, 0, 12, 12, 0),
        (0, 0.5, None, 25, 20),
        (None, None, None, 0, 0),
    ]
    entries = lecturer.browser.get("/a/titles/staff/marks/?only=not-working").context["page"]
    assert [entry.student.user.username for entry in entries] == ["z1111111", "z3333333"]


def test_a_reference_f1_of_zero_is_reached_by_any_run_but_a_failed_one(
    student, classmate, lecturer, get_marks, run_pending_jobs
):
    ReferenceHiddenScore.objects.update(token_tp=0, token_fn=2)
    student.submit_archive(factories.make_word_archive("Judge"), at=ON_TIME)
    classmate.submit_archive(factories.BROKEN_ARCHIVE, at=ON_TIME)
    run_pending_jobs()
    assert [row["mark"] for row in get_marks().values()] == [80, 0]
    assert "The reference scores 0" in lecturer.get_page("staff/marks/")


def test_a_floor_a_cap_and_other_weights(student, classmate, lecturer, get_marks, run_pending_jobs):
    student.submit_archive(AVERAGE_ARCHIVE, at=ON_TIME)
    classmate.submit_archive(PERFECT_ARCHIVE, at=ON_TIME)
    lecturer.mark_report(classmate, 15)
    run_pending_jobs()
    lecturer.save_settings(floor_f1="0.5", test_marks=45, report_marks=10, total_cap=105)
    # 45 × (2/3 − 1/2) ÷ (1 − 1/2) and nothing; then 45 + 45 + 7.5, and a bonus cut to 7.5.
    assert [get_values(row) for row in get_marks().values()] == [
        (0, 15, 19, 34),
        (0, 97.5, 7.5, 105),
    ]
    lecturer.post_action("override", classmate, part="bonus", value="30")
    assert get_values(get_marks()[classmate.user.username]) == (0, 97.5, 7.5, 105)
    assert "30 earned, but the total stops at 105" in lecturer.get_page(
        f"staff/marks/students/{classmate.member.pk}/"
    )


def test_span_f1_can_be_the_metric(student, lecturer, get_marks, run_pending_jobs):
    ReferenceHiddenScore.objects.update(span_tp=1, span_fp=0, span_fn=0)
    student.submit_archive(factories.make_word_archive("Mayor", "Hiddenindomain"), at=ON_TIME)
    run_pending_jobs()
    lecturer.save_settings(metric_name="span")
    row = get_marks()["z1111111"]
    assert get_values(row, "in_domain_f1", "out_of_domain_f1", "mark") == (0, 0.5, 20)


def test_staff_see_what_the_starter_kit_would_earn(lecturer, student, get_marks, run_pending_jobs):
    assert "Computing what" in lecturer.get_page("staff/settings/")
    student.submit_archive(student.browser.get("/a/titles/starter-kit/").content, at=ON_TIME)
    run_pending_jobs()
    results = lecturer.browser.get("/a/titles/staff/settings/").context["starter_kit_results"]
    row = get_marks()["z1111111"]
    assert [result.f1 for result in results] == [row["in_domain_f1"], row["out_of_domain_f1"]]
    assert float(sum(result.marks for result in results)) == pytest.approx(row["mark"], abs=0.011)
