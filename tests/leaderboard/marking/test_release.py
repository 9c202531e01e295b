import io
from datetime import timedelta
from decimal import Decimal

import pytest
from django.utils import timezone

from leaderboard.accounts.models import User
from leaderboard.assignments.models import Member
from leaderboard.marking.models import Mark
from leaderboard.submissions.services.flag_reviews import review_all_flags
from leaderboard.submissions.services.reports import submit_report
from ner_core.errors import InputError
from tests.support import factories
from tests.support.marking import AVERAGE_ARCHIVE, ON_TIME, PDF, PERFECT_ARCHIVE, parse_sydney_time

pytestmark = pytest.mark.usefixtures("fixed_reference_and_deadline")

RELEASE_URL = "/a/titles/staff/marks/release/"


@pytest.fixture
def marked_class(student, classmate, lecturer, run_pending_jobs):
    """The student has 66.67 + 19, and the classmate 80 + 10 + 20."""
    student.submit_archive(AVERAGE_ARCHIVE, at=ON_TIME)
    classmate.submit_archive(factories.make_word_archive("Mayor", "Senator", "Judge"), at=ON_TIME)
    lecturer.mark_report(student, 15, "Fine.")
    lecturer.mark_report(classmate, 10)
    run_pending_jobs()
    review_all_flags(actor=lecturer.get_member())


def get_total(person):
    response = person.api.get("/api/v1/assignments/titles/mark")
    return response.json()["total"] if response.status_code == 200 else None


def get_ranks_and_bonuses(person):
    return [(row["rank"], row["bonus"]) for row in person.get_ranking("contest") if row["rank"]]


def test_release_is_blocked_while_a_report_is_unmarked(marked_class, student, lecturer):
    submit_report(
        member=student.get_member(), content=PDF, received_at=ON_TIME + timedelta(hours=1)
    )
    assert "to be marked for 1 student" in lecturer.get_page("staff/marks/release/")
    with pytest.raises(InputError, match="to be marked"):
        lecturer.release_marks()
    lecturer.mark_report(student, 16)
    assert get_total(student) is None
    lecturer.release_marks()
    assert get_total(student) == 86.67


def test_only_the_marks_that_the_lecturer_saw_are_released(marked_class, student, tutor, lecturer):
    digest = lecturer.browser.get(RELEASE_URL).context["preview"].digest
    tutor.mark_report(student, 1)
    response = lecturer.browser.post(RELEASE_URL, {"preview_digest": digest})
    assert "have changed since" in response.text
    assert get_total(student) is None
    lecturer.browser.post(RELEASE_URL, {"preview_digest": response.context["preview"].digest})
    assert get_total(student) == 71.67


def test_closing_an_extension_early_needs_a_confirmation(marked_class, student, lecturer):
    lecturer.post_action("extend", student, until=f"{timezone.now().year + 1}-06-01T12:00")
    fields = {"preview_digest": lecturer.browser.get(RELEASE_URL).context["preview"].digest}
    assert "1 student can still submit" in lecturer.browser.post(RELEASE_URL, fields).text
    lecturer.browser.post(RELEASE_URL, fields | {"close_early": "on"})
    with pytest.raises(InputError, match="released"):
        student.submit_archive(PERFECT_ARCHIVE)


def test_a_release_is_frozen_until_the_next(
    marked_class, student, classmate, lecturer, get_marks, run_pending_jobs
):
    lecturer.release_marks()
    run_pending_jobs()
    before = (
        get_marks(),
        student.get_ranking("contest"),
        student.get_page("mark/").split("<main")[1],
    )
    lecturer.save_settings(test_marks=30, metric_name="span", bonus_ranks=3)
    lecturer.post_action("disqualify", classmate, is_disqualified="on")
    lecturer.mark_report(student, 2, "Changed.")
    lecturer.request_rerun()
    run_pending_jobs()
    assert (
        get_marks(),
        student.get_ranking("contest"),
        student.get_page("mark/").split("<main")[1],
    ) == before
    assert "with token F1" in student.get_page("contest/")
    assert "Rank 1 earns 20" in student.get_page("contest/")
    assert student.api.get("/api/v1/assignments/titles/contest").json()["metric"] == "token"
    with pytest.raises(InputError, match="Say what this release corrects"):
        lecturer.release_marks()


def test_a_correction_lowers_no_other_bonus_and_is_logged_and_mailed(
    marked_class, student, classmate, lecturer, smtp, run_pending_jobs
):
    for person in (student, classmate):
        User.objects.filter(pk=person.user.pk).update(email=f"{person.user.username}@example.edu")
    lecturer.release_marks()
    upload = {"file": io.BytesIO(PERFECT_ARCHIVE), "received_at": "2026-05-10T20:00"}
    lecturer.post_action("hand-in", student, **upload)
    run_pending_jobs()
    lecturer.release_marks("A lost upload was found.")
    run_pending_jobs()
    assert get_ranks_and_bonuses(student) == [(1, 20), (2, 20)]
    assert (get_total(student), get_total(classmate)) == (115, 110)
    assert "keeps the bonus of an earlier release" in classmate.get_page("mark/")
    assert "A lost upload was found." in smtp.get_messages("z1111111@example.edu")[1].text
    assert "Made release 2" in lecturer.get_page("staff/marks/log/")
    assert Mark.objects.get(release__number=1, student=student.member).total == Decimal("85.67")

    lecturer.post_action("disqualify", student, is_disqualified="on")
    lecturer.release_marks("An entry was disqualified.")
    assert get_ranks_and_bonuses(student) == [(1, 20)]
    assert (get_total(student), get_total(classmate)) == (95, 110)


def test_a_withheld_student_can_still_submit_and_sees_no_hidden_score(
    marked_class, enrol_member, student, classmate, lecturer, get_marks, run_pending_jobs
):
    late = enrol_member("z3333333")
    late.submit_archive(AVERAGE_ARCHIVE, at=ON_TIME)
    lecturer.post_action("extend", late, until=f"{timezone.now().year + 1}-06-01T12:00")
    lecturer.post_action("hold-back", late, is_withheld="on")
    lecturer.release_marks()
    late.submit_archive(PERFECT_ARCHIVE)
    run_pending_jobs()
    assert "z3333333" not in get_marks()
    assert late.api.get("/api/v1/assignments/titles/contest").json()["provisional"]
    assert get_total(late) is None
    assert get_ranks_and_bonuses(student) == [(1, 20), (2, 19)]

    lecturer.mark_report(late, 20)
    lecturer.post_action("hold-back", late)
    lecturer.release_marks("One more student.")
    assert get_ranks_and_bonuses(late) == [(1, 20), (2, 20), (3, 19)]
    assert [get_total(person) for person in (late, classmate, student)] == [120, 110, 85.67]


def test_a_released_student_cannot_be_withheld(marked_class, student, lecturer):
    lecturer.release_marks()
    assert "has been released" in lecturer.post_action("hold-back", student, is_withheld="on").text


def test_an_override_needs_a_reason_which_the_student_sees(
    marked_class, student, lecturer, get_marks
):
    part = {"part": "out_of_domain"}
    assert (
        lecturer.post_action("override", student, **part, value="40", reason="").status_code == 400
    )
    assert "from 0 to 40" in lecturer.post_action("override", student, **part, value="41").text
    lecturer.post_action("override", student, **part, value="40", reason="Our test had a typo")
    lecturer.release_marks()
    assert get_total(student) == 100.67
    assert "Staff changed 25.00 to 40.00: Our test had a typo" in student.get_page("mark/")
    lecturer.post_action("override", student, **part, value="")
    lecturer.release_marks("Undone.")
    assert get_total(student) == 85.67


def test_a_penalty_can_be_waived(student, lecturer, get_marks, run_pending_jobs):
    student.submit_archive(PERFECT_ARCHIVE, at=parse_sydney_time("2026-05-13 10:00"))
    lecturer.mark_report(student, 20)
    run_pending_jobs()
    lecturer.post_action("override", student, part="penalty", value="5")
    assert get_marks()["z1111111"]["mark"] == 95


def test_a_student_who_has_left_gets_no_mark_and_no_rank(marked_class, classmate, get_marks):
    Member.objects.filter(pk=classmate.member.pk).update(is_active=False)
    assert {number: row["bonus"] for number, row in get_marks().items()} == {"z1111111": 20}
