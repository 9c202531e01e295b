"""A staff action on a student has the effect that it reports, or is refused with a remedy."""

import io
from datetime import date

import pytest
from django.contrib.messages import get_messages
from django.utils import timezone

from leaderboard.assignments.models import Member
from leaderboard.submissions.queries.active import get_active_submission
from leaderboard.submissions.queries.reports import get_active_report, load_report_pdf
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

LATE = parse_sydney_time("2026-05-12 12:00")
NEXT_YEAR = timezone.now().year + 1
FUTURE = f"{NEXT_YEAR}-06-01T12:00"
EXTENSIONS_PAGE = "/a/titles/staff/marks/extensions/"


def get_confirmation(response):
    assert response.status_code == 302
    return str(list(get_messages(response.wsgi_request))[-1])


def assert_refused(response, message):
    assert response.status_code == 400
    assert message in response.text


def submit_on_behalf(lecturer, student, content, received_at="2026-05-09T10:00"):
    return lecturer.post_action(
        "hand-in", student, file=io.BytesIO(content), received_at=received_at
    )


def upload_report(student, content, received_at):
    return submit_report(
        member=student.get_member(), content=content, received_at=received_at, accept_penalty=True
    )


def get_bonuses(viewer):
    return [row["bonus"] for row in viewer.get_ranking("contest") if row["rank"]]


def test_a_penalty_override_needs_late_work_and_applies_only_to_it(
    student, lecturer, run_pending_jobs
):
    student.submit_archive(PERFECT_ARCHIVE, at=ON_TIME)
    run_pending_jobs()
    assert_refused(
        lecturer.post_action("override", student, part="penalty", value="50"),
        "no penalty to replace",
    )
    assert not student.member.overrides.exists()
    upload_report(student, PDF, LATE)
    lecturer.mark_report(student, 20)
    assert ">0, report 2</td>" in lecturer.get_page("staff/marks/")
    response = lecturer.post_action("override", student, part="penalty", value="50")
    assert "Their total goes from 116 to 110." in get_confirmation(response)


def test_an_override_of_the_whole_mark_is_named_when_it_masks_an_action(student, lecturer):
    lecturer.post_action("override", student, part="mark", value="60")
    assert_refused(
        lecturer.post_action("override", student, part="in_domain", value="5"),
        "whole mark is overridden",
    )
    confirmation = get_confirmation(lecturer.post_action("extend", student, until=FUTURE))
    assert "Their total stays at 60. An override sets their whole mark." in confirmation


def test_an_action_that_changes_nothing_is_refused(assignment, student, lecturer):
    for action, message in {
        "extend": "no extension to withdraw",
        "choose": "default rule already applies",
        "hold-back": "is not withheld",
        "disqualify": "is not disqualified",
    }.items():
        assert_refused(lecturer.post_action(action, student), message)
    assert not assignment.log.exists()
    for action, fields in {
        "extend": {"until": FUTURE},
        "choose": {"submission": student.submit_archive(PERFECT_ARCHIVE, at=ON_TIME).pk},
        "hold-back": {"is_withheld": "on"},
        "disqualify": {"is_disqualified": "on"},
    }.items():
        get_confirmation(lecturer.post_action(action, student, **fields))
        assert_refused(lecturer.post_action(action, student, **fields), "already")
    assert assignment.log.count() == 4


def test_actions_on_a_student_who_has_left_are_refused(assignment, student, lecturer):
    submission = student.submit_archive(PERFECT_ARCHIVE, at=ON_TIME)
    Member.objects.filter(pk=student.member.pk).update(is_active=False)
    for response in (
        lecturer.post_action("extend", student, until=FUTURE),
        lecturer.post_action("choose", student, submission=submission.pk),
        lecturer.post_action("override", student, part="mark", value="5"),
        lecturer.post_action("hold-back", student, is_withheld="on"),
        submit_on_behalf(lecturer, student, PERFECT_ARCHIVE),
    ):
        assert_refused(response, "Restore them under People")
    assert (assignment.log.count(), student.member.submissions.count()) == (0, 1)


def test_extending_a_list_keeps_a_longer_extension(student, classmate, lecturer):
    lecturer.post_action("extend", student, until="2026-05-20T12:00")
    fields = {"numbers": "z1111111 z2222222", "until": "2026-05-15T12:00"}
    confirmation = get_confirmation(lecturer.browser.post(EXTENSIONS_PAGE, fields))
    assert (
        confirmation == "Set the extension of 1 student. 1 student already had at least that long."
    )
    assert student.get_member().extended_deadline == parse_sydney_time("2026-05-20 12:00")
    assert classmate.get_member().extended_deadline == parse_sydney_time("2026-05-15 12:00")
    assert_refused(lecturer.browser.post(EXTENSIONS_PAGE, fields), "To shorten an extension")
    lecturer.post_action("extend", student, until="2026-05-15T12:00")
    assert student.get_member().extended_deadline == parse_sydney_time("2026-05-15 12:00")


def test_after_the_release_only_a_withheld_student_gets_time_to_submit(
    assignment, student, classmate, lecturer
):
    lecturer.post_action("hold-back", classmate, is_withheld="on")
    lecturer.release_marks()
    for response in (
        lecturer.post_action("extend", student, until=FUTURE),
        lecturer.browser.post(EXTENSIONS_PAGE, {"everyone": "on", "until": FUTURE}),
        lecturer.save_settings(confirmed=False, due_date=f"{NEXT_YEAR}-06-01"),
        lecturer.save_settings(due_date=f"{NEXT_YEAR}-06-01"),
    ):
        assert_refused(response, "The release has closed submissions")
    assignment.refresh_from_db()
    assert assignment.due_date == date(2026, 5, 10)
    assert not assignment.members.exclude(extended_deadline=None).exists()
    lecturer.post_action("extend", classmate, until=FUTURE)
    assert not classmate.submit_archive(PERFECT_ARCHIVE).is_late
    with pytest.raises(InputError, match="released"):
        student.submit_archive(PERFECT_ARCHIVE)


def test_after_the_release_a_past_due_time_cancels_lateness(
    student, lecturer, update_assignment, run_pending_jobs
):
    update_assignment(report_marks=0, bonus_ranks=0)
    student.submit_archive(PERFECT_ARCHIVE, at=LATE)
    run_pending_jobs()
    lecturer.release_marks()
    assert lecturer.save_settings(due_date="2026-05-11").status_code == 302
    confirmation = get_confirmation(
        lecturer.post_action("extend", student, until="2026-05-12T12:00")
    )
    assert "from 72 to 80. They keep their released mark until you release again." in confirmation


def test_a_backdated_report_is_active_until_the_next_upload(student, lecturer):
    upload_report(student, PDF + b" late", LATE)
    confirmation = get_confirmation(submit_on_behalf(lecturer, student, PDF + b" emailed"))
    assert "It is on time. Another report is now active. It has yet to be marked." in confirmation
    report = get_active_report(student.get_member())
    assert (load_report_pdf(report), report.is_late) == (PDF + b" emailed", False)
    assert upload_report(student, PDF, parse_sydney_time("2026-05-13 12:00")) == get_active_report(
        student.get_member()
    )


def test_a_backdated_submission_is_active_if_it_passes(
    student, lecturer, get_marks, run_pending_jobs
):
    late = student.submit_archive(AVERAGE_ARCHIVE, at=LATE)
    lecturer.post_action("choose", student, submission=late.pk)
    submit_on_behalf(lecturer, student, factories.BROKEN_ARCHIVE)
    run_pending_jobs()
    assert (
        get_active_submission(student.get_member()),
        get_active_report(student.get_member()).submission,
    ) == (late, late)
    submit_on_behalf(lecturer, student, PERFECT_ARCHIVE)
    assert "still running" in lecturer.get_page("staff/marks/release/")
    run_pending_jobs()
    row = get_marks()["z1111111"]
    assert (row["mark"], row["days_late"], row["report_days_late"], row["rank"]) == (80, 0, 0, 1)
    assert get_active_report(student.get_member()).submission.number == 3


def test_an_archive_submitted_without_a_report_leaves_the_report(
    student, lecturer, run_pending_jobs
):
    upload_report(student, PDF, parse_sydney_time("2026-05-01 12:00"))
    final = student.submit_archive(AVERAGE_ARCHIVE, at=ON_TIME)
    submit_on_behalf(lecturer, student, NO_REPORT_ARCHIVE)
    run_pending_jobs()
    assert get_active_submission(student.get_member()).number == 2
    assert get_active_report(student.get_member()).submission == final


def test_a_report_is_refused_where_it_earns_no_marks(student, lecturer, update_assignment):
    update_assignment(report_marks=0)
    assert_refused(submit_on_behalf(lecturer, student, PDF), "gives no marks for a report")


def test_a_lecturer_sets_the_active_report(assignment, student, classmate, lecturer, get_marks):
    on_time = student.submit_archive(factories.BROKEN_ARCHIVE, at=ON_TIME).report
    late = upload_report(student, PDF, LATE)
    assert_refused(lecturer.post_action("choose-report", student, report=late.pk), "already active")
    foreign = upload_report(classmate, PDF, ON_TIME)
    assert_refused(
        lecturer.post_action("choose-report", student, report=foreign.pk), "valid choice"
    )
    for report, days_late in ((on_time, 0), (late, 2), (on_time, 0)):
        get_confirmation(lecturer.post_action("choose-report", student, report=report.pk))
        assert get_active_report(student.get_member()) == report
        assert get_marks()["z1111111"]["report_days_late"] == days_late
    assert assignment.log.count() == 3


def test_disqualifying_removes_an_overridden_bonus(student, lecturer, get_marks):
    lecturer.post_action("override", student, part="bonus", value="7")
    lecturer.post_action("disqualify", student, is_disqualified="on")
    assert get_marks()["z1111111"]["bonus"] == 0


def test_the_contest_shows_the_released_bonus_without_revealing_a_capped_mark(
    student, classmate, lecturer, update_assignment, run_pending_jobs
):
    update_assignment(report_marks=0, total_cap=85)
    student.submit_archive(PERFECT_ARCHIVE, at=ON_TIME)
    classmate.submit_archive(AVERAGE_ARCHIVE, at=ON_TIME)
    run_pending_jobs()
    lecturer.post_action("override", classmate, part="bonus", value="2.5")
    lecturer.release_marks()
    run_pending_jobs()
    assert get_bonuses(student) == get_bonuses(lecturer) == [5, 2.5]
    assert get_bonuses(classmate) == [20, 2.5]
    page = student.get_page("contest/")
    assert [f">+{bonus}<" in page for bonus in (5, 2.5, 20, 19)] == [True, True, False, False]
    assert "and earn <strong>5</strong> bonus points" in page

    lecturer.post_action("override", classmate, part="bonus", value="")
    assert get_bonuses(student) == [5, 2.5]
    lecturer.release_marks("An override was removed.")
    assert get_bonuses(student) == [5, 19]
