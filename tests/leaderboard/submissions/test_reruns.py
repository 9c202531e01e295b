"""Reruns and trials, and the retirement of evaluations."""

from datetime import timedelta

import pytest
from django.core.files.storage import default_storage
from django.utils import timezone

from leaderboard.jobs.models import Job, QueueName
from leaderboard.standings.models import ResultBatch
from leaderboard.submissions.models import Run, Submission
from ner_core.runner.environment_specs import CURRENT_SPEC, EnvironmentSpec
from tests.support import factories

HIGH_MEMORY_ARCHIVE = factories.make_word_archive(
    "Judge", "Mayor", prelude="import time; data = b'x' * 50_000_000; time.sleep(0.2)"
)
PASSING_ARCHIVE = factories.make_word_archive("Judge")


def get_own_f1(person, ranking):
    return next(row["f1"] for row in person.get_ranking(ranking) if row["mine"])


def test_a_rerun_supersedes_every_round_and_keeps_them_on_record(
    student, lecturer, update_assignment, run_pending_jobs
):
    update_assignment(memory_mb=32, live_scores=True)
    submission = student.submit_archive(HIGH_MEMORY_ARCHIVE)
    run_pending_jobs()
    first_runs = list(Run.objects.values())
    assert {run["verdict"] for run in first_runs} == {"memory_limit"}

    update_assignment(memory_mb=512)
    lecturer.request_rerun(submission)
    run_pending_jobs()
    assert Submission.objects.get().verdict == "ok"
    assert get_own_f1(student, "contest") == 0.8
    assert list(Run.objects.values())[:7] == first_runs
    assert lecturer.get_page(f"submissions/{submission.pk}/").count("superseded") == 7


def test_a_worse_rerun_ignores_the_old_rounds(
    student, lecturer, update_assignment, run_pending_jobs
):
    update_assignment(live_scores=True)
    student.submit_archive(HIGH_MEMORY_ARCHIVE)
    run_pending_jobs()
    update_assignment(memory_mb=32)
    lecturer.request_rerun()
    run_pending_jobs()
    assert get_own_f1(student, "contest") is None


def test_a_student_keeps_their_leaderboard_row_during_a_rerun(
    student, classmate, lecturer, run_pending_jobs
):
    classmate.share_dataset("Judge* Ito")
    student.submit_archive(PASSING_ARCHIVE)
    run_pending_jobs()
    lecturer.request_rerun()
    for queue in [QueueName.SANDBOX, QueueName.STANDINGS] * 2:
        run_pending_jobs(queue)
        assert get_own_f1(student, "leaderboard") == 1


def test_rerunning_all_selects_the_potentially_active_submissions(
    student, classmate, lecturer, run_pending_jobs
):
    student.submit_archive(PASSING_ARCHIVE)
    expected = [
        student.submit_archive(PASSING_ARCHIVE),
        student.submit_archive(factories.BROKEN_ARCHIVE),
    ]
    expected += [classmate.submit_archive(factories.BROKEN_ARCHIVE) for _ in range(2)]
    run_pending_jobs()
    lecturer.request_rerun()
    assert set(Job.objects.values_list("submission", flat=True)) == {row.pk for row in expected}


def test_a_submission_that_becomes_active_again_is_rerun(
    student, lecturer, update_assignment, run_pending_jobs
):
    update_assignment(live_scores=True)
    for _ in range(2):
        student.submit_archive(HIGH_MEMORY_ARCHIVE)
        run_pending_jobs()
    update_assignment(memory_mb=32)
    lecturer.request_rerun()
    run_pending_jobs()
    assert set(Submission.objects.values_list("verdict", flat=True)) == {"memory_limit"}
    assert get_own_f1(student, "contest") is None


def test_only_active_submissions_keep_their_trained_directory(
    student, run_pending_jobs, django_capture_on_commit_callbacks
):
    submissions = [
        student.submit_archive(archive)
        for archive in (PASSING_ARCHIVE, PASSING_ARCHIVE, factories.BROKEN_ARCHIVE)
    ]
    with django_capture_on_commit_callbacks(execute=True) as callbacks:
        run_pending_jobs()
    assert [bool(row.evaluations.get().trained_file) for row in submissions] == [0, 1, 0]
    deleted = [call.args[0] for call in callbacks if str(call.args[0]).startswith("trained/")]
    assert [default_storage.exists(name) for name in deleted] == [False, False]


def test_only_the_last_two_rows_keep_their_predictions(student, classmate, run_pending_jobs):
    classmate.share_dataset()
    for _ in range(4):
        student.submit_archive(PASSING_ARCHIVE)
        run_pending_jobs()
    assert set(ResultBatch.objects.values_list("evaluation__submission__number", flat=True)) == {
        3,
        4,
    }


def test_a_moved_deadline_reactivates_an_earlier_contest_entry(
    assignment, student, lecturer, update_assignment, run_pending_jobs
):
    update_assignment(live_scores=True)
    student.submit_archive(PASSING_ARCHIVE, at=timezone.now() - timedelta(days=3))
    student.submit_archive(factories.make_word_archive("Judge", "clerk"))
    run_pending_jobs()
    lecturer.save_settings(due_date=timezone.now().date() - timedelta(days=2))
    run_pending_jobs()
    assert get_own_f1(student, "contest") == 0.5


def test_a_trial_shows_what_a_rerun_would_alter_and_alters_nothing(
    student, classmate, lecturer, update_assignment, run_pending_jobs
):
    update_assignment(memory_mb=32, live_scores=True)
    student.submit_archive(HIGH_MEMORY_ARCHIVE)
    classmate.submit_archive(PASSING_ARCHIVE)
    run_pending_jobs()
    update_assignment(memory_mb=512)
    assert "2 submissions still to finish" in lecturer.request_rerun(action="try").text
    assert "not finished" in lecturer.request_rerun(action="apply").text
    run_pending_jobs()
    changes = lecturer.browser.get("/a/titles/staff/marks/rerun/").context["changes"]
    assert [(change.student, change.before.rank, change.after.rank) for change in changes] == [
        (classmate.member, 1, 2),
        (student.member, None, 1),
    ]
    assert get_own_f1(student, "contest") is None
    assert not student.member.assignment.log.exists()

    run_count = Run.objects.count()
    lecturer.request_rerun(action="apply")
    run_pending_jobs()
    assert get_own_f1(student, "contest") == 0.8
    assert Run.objects.count() == run_count


def test_a_discarded_trial_leaves_no_trace(student, lecturer, run_pending_jobs):
    student.submit_archive(PASSING_ARCHIVE)
    run_pending_jobs()
    before = list(Run.objects.values()), list(Submission.objects.values())
    lecturer.request_rerun(action="try")
    run_pending_jobs()
    lecturer.request_rerun(action="discard")
    assert (list(Run.objects.values()), list(Submission.objects.values())) == before


@pytest.fixture
def previous_spec():
    """A possible `current` environment from before an upgrade."""
    return EnvironmentSpec("current", ("six==1.17.0",))


def test_an_assignment_keeps_its_environment_until_staff_change_it(
    assignment, student, lecturer, update_assignment, run_pending_jobs, previous_spec
):
    update_assignment(environment=previous_spec.as_dict())
    submission = student.submit_archive(factories.make_word_archive(prelude="import numpy"))
    lecturer.save_settings()
    run_pending_jobs(QueueName.SANDBOX)
    assert "The packages on offer are six 1.17.0." in student.get_page(
        f"submissions/{submission.pk}/"
    )

    lecturer.save_settings(environment="current")
    run_pending_jobs(QueueName.SANDBOX)
    assignment.refresh_from_db()
    assert (assignment.environment_spec, Submission.objects.get().verdict) == (CURRENT_SPEC, "ok")
    assert len(set(Run.objects.values_list("fingerprint", flat=True))) == 2
