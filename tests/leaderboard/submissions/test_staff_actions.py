"""A lecturer's actions on the settings and on students' work."""

import io
from datetime import date, timedelta
from decimal import Decimal

import pytest

from leaderboard.assignments.models import Assignment, Role
from leaderboard.jobs.models import Job
from leaderboard.submissions.models import Submission
from ner_core.errors import InputError
from tests.support import factories
from tests.support.marking import AVERAGE_ARCHIVE, ON_TIME, PDF, PERFECT_ARCHIVE, parse_sydney_time

pytestmark = pytest.mark.usefixtures("fixed_reference_and_deadline")


def get_log(assignment):
    return [(entry.target, entry.action, entry.reason) for entry in assignment.log.order_by("pk")]


def test_saving_the_settings_unchanged_changes_nothing(
    assignment, student, lecturer, update_assignment, run_pending_jobs
):
    update_assignment(task="Two\nlines\n", floor_f1=Decimal("0.25"), late_penalties=[])
    student.submit_archive(AVERAGE_ARCHIVE, at=ON_TIME)
    lecturer.get_page("staff/settings/")
    run_pending_jobs()
    before = list(Assignment.objects.values())
    response = lecturer.save_settings(confirmed=False, task="Two\r\nlines\r\n")
    assert response.status_code == 302
    assert list(Assignment.objects.values()) == before
    assert not Job.objects.exists()
    assert not get_log(assignment)


def test_a_rule_change_that_alters_a_mark_is_previewed_first(
    assignment, student, classmate, lecturer, get_marks, run_pending_jobs
):
    student.submit_archive(PERFECT_ARCHIVE, at=ON_TIME)
    classmate.submit_archive(PERFECT_ARCHIVE, at=ON_TIME - timedelta(days=3))
    run_pending_jobs()
    before = get_marks()
    preview = lecturer.save_settings(confirmed=False, due_date="2026-05-09")
    (change,) = preview.context["changes"]
    assert (change.student, change.before.total, change.after.total) == (student.member, 100, 72)
    assert get_marks() == before
    assert not get_log(assignment)

    lecturer.save_settings(due_date="2026-05-09")
    assert get_marks()["z1111111"]["total"] == 72
    assert get_log(assignment) == [(None, "Changed “due date” from 2026-05-10 to 2026-05-09", "")]


def test_an_old_tab_does_not_undo_a_colleagues_change(assignment, lecturer):
    stale = lecturer.browser.get("/a/titles/staff/settings/").context["form"].expected_state
    lecturer.save_settings(due_date="2026-06-01")
    response = lecturer.save_settings(expected_state=stale, due_date="2026-05-10", title="New")
    assert "Someone has changed the settings" in response.text
    assignment.refresh_from_db()
    assert (assignment.title, assignment.due_date) == ("Titles", date(2026, 6, 1))


def test_extensions_for_many_and_for_all(assignment, student, classmate, enrol_member, lecturer):
    def post_extension(**fields):
        return lecturer.browser.post("/a/titles/staff/marks/extensions/", fields)

    def get_extensions():
        students = assignment.members.filter(role=Role.STUDENT).order_by("user__username")
        return list(students.values_list("extended_deadline", flat=True))

    enrol_member("z3333333")
    assert "z404" in post_extension(numbers="z1111111 z404", until="2026-05-20T12:00").text
    assert "after the deadline" in post_extension(numbers="z1111111", until="2026-05-01T12:00").text
    assert get_extensions() == [None] * 3
    post_extension(numbers="Z1111111,\r\n z2222222", until="2026-05-20T12:00", reason="Flood")
    post_extension(everyone="on", until="2026-05-12T09:00")
    assert get_extensions() == [parse_sydney_time("2026-05-20 12:00")] * 2 + [
        parse_sydney_time("2026-05-12 09:00")
    ]
    assert get_log(assignment)[0] == (
        student.member,
        "Extended to Wed 20 May 2026, 12:00 AEST",
        "Flood",
    )
    assert "Wed 20 May 2026, 12:00 AEST, with your extension" in student.get_page("submissions/")


def test_a_lecturer_submits_on_a_students_behalf_after_the_close(
    assignment, student, lecturer, get_marks, run_pending_jobs
):
    def submit_work(content, received_at):
        return lecturer.post_action(
            "hand-in", student, file=io.BytesIO(content), received_at=received_at
        )

    assert "still to come" in submit_work(PERFECT_ARCHIVE, "2999-01-01T10:00").text
    assert "tar -czf" in submit_work(b"no archive", "2026-05-10T23:59").text
    submit_work(PERFECT_ARCHIVE, "2026-05-10T23:59")
    submit_work(PDF, "2026-05-11T00:00")
    lecturer.mark_report(student, 20)
    run_pending_jobs()
    assert get_marks()["z1111111"]["total"] == 80 + 18 + 20
    assert "submitted by staff" in student.get_page(f"submissions/{Submission.objects.get().pk}/")
    assert [action for _, action, _ in get_log(assignment)][:2] == [
        "Submitted submission 1 on their behalf, as received Sun 10 May 2026, 23:59 AEST",
        "Submitted report on their behalf, as received Mon 11 May 2026, 00:00 AEST",
    ]


def test_a_lecturer_sets_the_active_submission(
    student, classmate, lecturer, get_marks, run_pending_jobs
):
    first = student.submit_archive(PERFECT_ARCHIVE, at=ON_TIME)
    student.submit_archive(AVERAGE_ARCHIVE, at=ON_TIME)
    run_pending_jobs()
    other_submission = classmate.submit_archive(PERFECT_ARCHIVE, at=ON_TIME)
    assert (
        lecturer.post_action("choose", student, submission=other_submission.pk).status_code == 400
    )
    lecturer.post_action("choose", student, submission=first.pk)
    with pytest.raises(InputError, match="still running"):
        lecturer.release_marks()
    run_pending_jobs()
    assert get_marks()["z1111111"]["mark"] == 80
    assert "Staff have set" in student.get_page("submissions/")
    lecturer.post_action("choose", student, submission="")
    run_pending_jobs()
    assert get_marks()["z1111111"]["mark"] == 51.67


def test_a_tutor_cannot_override_a_mark(student, tutor):
    assert tutor.post_action("override", student, part="mark", value="100").status_code == 403


def test_viewing_as_a_student_hides_what_students_may_not_see(student, lecturer, run_pending_jobs):
    submission = student.submit_archive(AVERAGE_ARCHIVE, at=ON_TIME)
    run_pending_jobs()
    lecturer.browser.post("/a/titles/student-view/")
    page = lecturer.get_page("contest/")
    assert "This ranking is provisional" in page
    assert "Back to the staff view" in page
    assert "z1111111" not in page
    assert lecturer.browser.get(f"/a/titles/submissions/{submission.pk}/").status_code == 404
    assert lecturer.browser.post("/a/titles/", {"pseudonym": "Changed"}).status_code == 403
    lecturer.browser.post("/a/titles/student-view/", {"leave": ""})
    assert "z1111111" in lecturer.get_page("contest/")
    assert lecturer.get_member().role == Role.LECTURER


def test_only_staff_learn_that_a_dataset_overlaps_a_hidden_test(student, tutor, run_pending_jobs):
    dataset = student.share_dataset(*factories.OUT_OF_DOMAIN, *factories.TRAINING, name="Lucky")
    run_pending_jobs()
    assert "1 sentence of the out-of-domain hidden test" in tutor.get_page("staff/datasets/")
    assert "hidden" not in student.get_page(f"datasets/{dataset.pk}/").replace('type="hidden"', "")


def test_an_extension_for_a_number_that_lost_its_zeros_names_the_cause(enrol_member, lecturer):
    enrol_member("0190502")
    fields = {"numbers": "190502", "until": "2026-05-20T12:00"}
    response = lecturer.browser.post("/a/titles/staff/marks/extensions/", fields)
    assert "has 0190502 lost its leading zeros?" in response.text
