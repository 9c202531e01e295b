"""The release waits for the copy check, and for a lecturer's review of each copy flag."""

import pytest
from django.core.exceptions import PermissionDenied

from leaderboard.assignments.services.baselines import add_baseline
from leaderboard.jobs.models import Job, JobName, JobState
from leaderboard.jobs.services import enqueue
from leaderboard.marking.services.release import release_marks
from leaderboard.submissions.models import Flag, FlagKind
from leaderboard.submissions.queries.flags import get_unreviewed_flags
from leaderboard.submissions.services.flag_reviews import review_flags
from leaderboard.submissions.services.rescoring import archive_hidden_runs
from ner_core.errors import InputError
from tests.support.marking import AVERAGE_ARCHIVE, ON_TIME

pytestmark = pytest.mark.usefixtures("fixed_reference_and_deadline")

FLAGS_PAGE = "/a/titles/staff/flags/"


@pytest.fixture(autouse=True)
def _disable_reports(update_assignment):
    update_assignment(report_marks=0)


@pytest.fixture
def copy_flag(student, classmate, run_pending_jobs):
    """The flag on the classmate's copy of the student's code."""
    for person in (student, classmate):
        person.submit_archive(AVERAGE_ARCHIVE, at=ON_TIME)
        run_pending_jobs()
    return Flag.objects.get(kind=FlagKind.SHARED_CODE)


def assert_release_is_rejected(lecturer, message):
    assert message in lecturer.get_page("staff/marks/release/")
    with pytest.raises(InputError, match=message):
        release_marks(actor=lecturer.get_member())


def test_the_release_waits_for_a_logged_review_of_both_kinds_of_copy(
    assignment, copy_flag, classmate, lecturer
):
    built_in_flag = copy_flag.evaluation.flags.create(
        kind=FlagKind.BUILT_IN_COPY, match_key="Plain"
    )
    assert Flag.objects.filter(kind=FlagKind.NO_LOGISTIC_REGRESSION).count() == 2
    assert_release_is_rejected(lecturer, "review 2 copy flags")
    assert "Select at least one flag" in lecturer.browser.post(FLAGS_PAGE, {"flag": "²x"}).text
    lecturer.browser.post(FLAGS_PAGE, {"flag": copy_flag.pk, "reason": "Allowed pair"})
    (entry,) = assignment.log.all()
    assert (entry.actor, entry.target) == (lecturer.member, classmate.member)
    assert entry.action == "Reviewed the flag “Shared code” on submission 1"
    assert entry.reason == "Allowed pair"
    assert_release_is_rejected(lecturer, "review 1 copy flag")
    lecturer.browser.post(FLAGS_PAGE, {"flag": built_in_flag.pk})
    assert release_marks(actor=lecturer.get_member()).number == 1


def test_a_review_of_the_whole_page_covers_only_the_flags_that_it_showed(
    assignment, copy_flag, lecturer
):
    copy_flag.evaluation.flags.create(kind=FlagKind.BUILT_IN_COPY, match_key="Plain")
    page_ids = lecturer.browser.get(FLAGS_PAGE).context["reviewable_ids"]
    newer_flag = copy_flag.evaluation.flags.create(kind=FlagKind.BUILT_IN_COPY, match_key="Window")
    response = lecturer.browser.post(FLAGS_PAGE, {"all": " ".join(map(str, page_ids))}, follow=True)
    assert "Marked 2 flags as reviewed" in response.text
    assert list(get_unreviewed_flags(assignment)) == [newer_flag]


def test_a_tutor_cannot_review_a_flag(assignment, copy_flag, tutor):
    assert 'name="flag"' not in tutor.get_page("staff/flags/")
    assert tutor.browser.post(FLAGS_PAGE, {"flag": copy_flag.pk}).status_code == 403
    with pytest.raises(PermissionDenied):
        review_flags(actor=tutor.member, flag_ids=[copy_flag.pk])
    assert list(get_unreviewed_flags(assignment)) == [copy_flag]


def test_a_review_survives_a_rerun_but_does_not_cover_a_new_submission(
    assignment, copy_flag, classmate, lecturer, run_pending_jobs
):
    submission = copy_flag.evaluation.submission
    review_flags(actor=lecturer.get_member(), flag_ids=[copy_flag.pk])
    lecturer.request_rerun(submission)
    run_pending_jobs()
    submission.refresh_from_db()
    assert submission.evaluation.flags.get(kind=FlagKind.SHARED_CODE) != copy_flag
    assert not get_unreviewed_flags(assignment).exists()
    classmate.submit_archive(AVERAGE_ARCHIVE, at=ON_TIME)
    run_pending_jobs()
    assert_release_is_rejected(lecturer, "review 1 copy flag")


def test_the_flag_of_a_withheld_student_delays_only_their_own_mark(copy_flag, classmate, lecturer):
    lecturer.post_action("hold-back", classmate, is_withheld="on")
    assert release_marks(actor=lecturer.get_member()).marks.count() == 1
    lecturer.post_action("hold-back", classmate)
    assert_release_is_rejected(lecturer, "review 1 copy flag")


def test_a_flag_survives_the_erasure_of_the_other_student(copy_flag, student, lecturer):
    lecturer.browser.post(f"/a/titles/staff/people/{student.member.pk}/", {"action": "remove"})
    lecturer.post_action("erase", student, number="z1111111")
    assert "with the submission of an erased student" in lecturer.get_page("staff/flags/")
    assert_release_is_rejected(lecturer, "review 1 copy flag")


def test_the_release_waits_for_the_copy_check(student, lecturer, run_pending_jobs):
    add_baseline(actor=lecturer.get_member(), classifier="window")
    assert_release_is_rejected(lecturer, "built-in classifiers has not finished")
    Job.objects.update(state=JobState.FAILED)
    assert_release_is_rejected(lecturer, "built-in classifiers has failed")
    lecturer.browser.post("/a/titles/staff/queue/retry/")
    run_pending_jobs()
    assert release_marks(actor=lecturer.get_member()).number == 1


def test_new_hidden_text_drops_only_the_flags_based_on_predictions(assignment, student):
    submission = student.submit_archive(AVERAGE_ARCHIVE, at=ON_TIME)
    submission.evaluation = evaluation = submission.evaluations.create(environment={})
    submission.save()
    for match_key in ("Plain", "source code"):
        evaluation.flags.create(kind=FlagKind.BUILT_IN_COPY, match_key=match_key)
    archive_hidden_runs(assignment)
    assert [flag.match_key for flag in evaluation.flags.all()] == ["source code"]


def test_the_demo_reviews_its_flags_and_releases(assignment, copy_flag, run_pending_jobs):
    enqueue(JobName.RELEASE_DEMO, assignment.pk)
    run_pending_jobs()
    assert assignment.releases.count() == 1
