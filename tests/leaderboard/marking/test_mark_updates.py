"""Interactions between the features that change a mark."""

import io

import pytest

from leaderboard.assignments.services.reranking import enqueue_reranking
from leaderboard.jobs.models import Job, JobName
from leaderboard.operations.services.job_control import cancel_job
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
from tests.support.staff_data import replace_staff_data

pytestmark = pytest.mark.usefixtures("fixed_reference_and_deadline")

REFERENCE_URL = "/a/titles/staff/reference/"
LATE, LATER = parse_sydney_time("2026-05-11 12:00"), parse_sydney_time("2026-05-11 13:00")
RELEASE_URL = "/a/titles/staff/marks/release/"


@pytest.fixture(autouse=True)
def disable_report_marks(update_assignment):
    update_assignment(report_marks=0)


@pytest.fixture
def get_leaderboard_f1(student, classmate, assignment, run_pending_jobs):
    """A function that ranks the leaderboard again, and returns the student's F1."""
    classmate.share_dataset("Mayor* Ito", "Judge* Ito")

    def rank_and_get_f1():
        enqueue_reranking(assignment.pk)
        run_pending_jobs()
        return next(row["f1"] for row in student.get_ranking("leaderboard") if row["mine"])

    return rank_and_get_f1


def cancel_practice_run(lecturer):
    cancel_job(actor=lecturer.get_member(), job_id=Job.objects.get(name=JobName.PRACTICE_RUN).pk)


def test_a_late_archive_does_not_replace_an_on_time_report_without_confirmation(
    student, update_assignment
):
    update_assignment(report_marks=20)
    submit_report(member=student.get_member(), content=PDF, received_at=ON_TIME)
    with pytest.raises(InputError, match="accept the penalty"):
        student.submit_archive(PERFECT_ARCHIVE, at=parse_sydney_time("2026-05-13 10:00"))


def test_leaving_the_report_out_does_not_bring_back_an_older_draft(student, run_pending_jobs):
    submit_report(
        member=student.get_member(), content=PDF, received_at=parse_sydney_time("2026-05-01 12:00")
    )
    final = PDF + b" in its final form"
    student.submit_archive(
        factories.make_archive(factories.make_word_tester("Mayor"), **{"report.pdf": final}),
        at=ON_TIME,
    )
    student.submit_archive(NO_REPORT_ARCHIVE, at=LATE, accept_penalty=True)
    run_pending_jobs()
    assert load_report_pdf(get_active_report(student.get_member())) == final


def test_a_late_archive_that_crashed_never_makes_the_report_late(student, run_pending_jobs):
    on_time = student.submit_archive(AVERAGE_ARCHIVE, at=ON_TIME)
    student.submit_archive(factories.BROKEN_ARCHIVE, at=LATE, accept_penalty=True)
    student.submit_archive(NO_REPORT_ARCHIVE, at=LATER, accept_penalty=True)
    run_pending_jobs()
    assert get_active_report(student.get_member()).submission == on_time


@pytest.mark.parametrize("late_times", [[LATE], [LATE, LATER]])
def test_a_reactivated_submission_regains_its_leaderboard_row(
    student, lecturer, get_leaderboard_f1, run_pending_jobs, late_times
):
    first = student.submit_archive(AVERAGE_ARCHIVE, at=ON_TIME)
    run_pending_jobs()
    before = get_leaderboard_f1()
    for time in late_times:
        student.submit_archive(PERFECT_ARCHIVE, at=time, accept_penalty=True)
        run_pending_jobs()
    assert get_leaderboard_f1() > before
    lecturer.post_action("choose", student, submission=first.pk)
    run_pending_jobs()
    assert get_leaderboard_f1() == before


def test_a_trial_that_is_applied_after_a_rerun_keeps_the_leaderboard_row(
    student, lecturer, get_leaderboard_f1, run_pending_jobs
):
    student.submit_archive(PERFECT_ARCHIVE, at=ON_TIME)
    run_pending_jobs()
    for action in ("try", "rerun", "apply"):
        lecturer.request_rerun(action=action)
        run_pending_jobs()
    assert get_leaderboard_f1() == 1


def test_a_system_error_is_resolved_only_by_overriding_both_tests(student, lecturer, get_marks):
    student.submit_archive(PERFECT_ARCHIVE, at=ON_TIME)
    cancel_practice_run(lecturer)
    for part in ("penalty", "bonus", "in_domain"):
        lecturer.post_action("override", student, part=part, value="0")
        with pytest.raises(InputError, match="a system error"):
            lecturer.release_marks()
    lecturer.post_action("override", student, part="out_of_domain", value="30")
    lecturer.release_marks()
    assert get_marks()["z1111111"]["mark"] == 30


def test_an_applied_trial_resolves_a_system_error(student, lecturer, get_marks, run_pending_jobs):
    student.submit_archive(PERFECT_ARCHIVE, at=ON_TIME)
    cancel_practice_run(lecturer)
    Job.objects.update(error="")
    lecturer.request_rerun(action="try")
    run_pending_jobs()
    lecturer.request_rerun(action="apply")
    lecturer.release_marks()
    assert get_marks()["z1111111"]["mark"] == 80


def test_a_release_waits_for_a_second_file_submitted_for_the_same_minute(
    student, lecturer, run_pending_jobs
):
    lecturer.post_action(
        "hand-in", student, file=io.BytesIO(AVERAGE_ARCHIVE), received_at="2026-05-10T23:59"
    )
    run_pending_jobs()
    lecturer.post_action(
        "hand-in", student, file=io.BytesIO(PERFECT_ARCHIVE), received_at="2026-05-10T23:59"
    )
    with pytest.raises(InputError, match="still running"):
        lecturer.release_marks()


def test_erasing_a_student_moves_nobody_up_in_later_releases(
    student, classmate, lecturer, get_marks, run_pending_jobs
):
    classmate.submit_archive(PERFECT_ARCHIVE, at=ON_TIME)
    student.submit_archive(AVERAGE_ARCHIVE, at=ON_TIME)
    run_pending_jobs()
    lecturer.release_marks()
    lecturer.post_action("erase", classmate, number="z2222222")
    for _ in range(2):
        lecturer.release_marks("A comment was fixed.")
        run_pending_jobs()
        assert (get_marks()["z1111111"]["rank"], get_marks()["z1111111"]["bonus"]) == (2, 19)
    assert [row["rank"] for row in student.get_ranking("contest") if row["rank"]] == [1, 2]


def test_live_scores_are_hidden_from_a_withheld_student(student, lecturer, update_assignment):
    update_assignment(live_scores=True)
    lecturer.post_action("hold-back", student, is_withheld="on")
    lecturer.release_marks()
    assert student.api.get("/api/v1/assignments/titles/contest").json()["provisional"]


def test_a_correction_names_those_whom_it_drops(student, classmate, lecturer):
    lecturer.release_marks()
    lecturer.browser.post(f"/a/titles/staff/people/{classmate.member.pk}/", {"action": "remove"})
    assert "z2222222" in lecturer.get_page("staff/marks/release/").split("and its exports:")[1]


def test_a_correction_that_is_sent_twice_is_made_once(assignment, student, lecturer):
    lecturer.release_marks()
    lecturer.post_action("override", student, part="mark", value="5")
    fields = {
        "preview_digest": lecturer.browser.get(RELEASE_URL).context["preview"].digest,
        "note": "Why",
    }
    for _ in range(2):
        lecturer.browser.post(RELEASE_URL, fields)
    assert assignment.releases.count() == 2


def test_new_weights_warn_of_the_overrides_that_were_given_under_the_old(student, lecturer):
    lecturer.post_action("override", student, part="mark", value="80")
    preview = lecturer.save_settings(confirmed=False, test_marks=20)
    assert "1 override of marks will not be scaled" in preview.text


def test_a_reference_that_would_move_marks_is_previewed(
    assignment, student, lecturer, get_marks, run_pending_jobs
):
    def propose_reference():
        lecturer.browser.post(
            REFERENCE_URL, {"form": "own", "archive": io.BytesIO(AVERAGE_ARCHIVE)}
        )
        run_pending_jobs()
        return lecturer.browser.get(REFERENCE_URL).context

    student.submit_archive(AVERAGE_ARCHIVE, at=ON_TIME)
    run_pending_jobs()
    discarded = propose_reference()["proposed"].pk
    lecturer.browser.post(REFERENCE_URL, {"reference_id": discarded})
    page = propose_reference()
    assert [(float(change.before.mark), change.after.mark) for change in page["changes"]] == [
        (51.67, 80)
    ]
    assert "waiting to be applied" in lecturer.get_page("staff/")
    stale = lecturer.browser.post(REFERENCE_URL, {"reference_id": discarded, "adopt": "yes"})
    assert stale.status_code == 400
    assert (get_marks()["z1111111"]["mark"], assignment.log.count()) == (51.67, 0)

    lecturer.browser.post(REFERENCE_URL, {"reference_id": page["proposed"].pk, "adopt": "yes"})
    assert (get_marks()["z1111111"]["mark"], assignment.log.count()) == (80, 1)


def test_new_data_retrains_the_active_reference_and_not_a_proposed_one(
    assignment, student, lecturer, run_pending_jobs
):
    student.submit_archive(AVERAGE_ARCHIVE, at=ON_TIME)
    run_pending_jobs()
    lecturer.browser.post(REFERENCE_URL, {"form": "own", "archive": io.BytesIO(AVERAGE_ARCHIVE)})
    replace_staff_data(lecturer, run_pending_jobs, training=factories.make_pickle(*factories.SPORT))
    assert assignment.get_active_reference().classifier == "reference"
    assert "Preview of your choice" not in lecturer.get_page("staff/reference/")
