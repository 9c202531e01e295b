"""Submitting an archive: receipts, verdicts, lateness and limits."""

import hashlib
import io
from datetime import timedelta

import pytest
from django.utils import timezone

from leaderboard.jobs.models import QueueName
from leaderboard.submissions.models import Submission
from leaderboard.submissions.queries.active import get_contest_submissions, get_graded_submissions
from ner_core.errors import InputError
from tests.support import factories

PASSING_ARCHIVE = factories.make_word_archive("Mayor")


def post_archive(person, content, **fields):
    return person.browser.post(
        "/a/titles/submissions/", {"file": io.BytesIO(content), **fields}, follow=True
    )


def test_a_submission_gets_a_receipt_and_then_a_verdict(student, run_pending_jobs):
    page = post_archive(student, PASSING_ARCHIVE).text
    assert hashlib.sha256(PASSING_ARCHIVE).hexdigest() in page
    assert "hx-trigger" in page
    run_pending_jobs()
    submission = Submission.objects.get()
    page = student.get_page(f"submissions/{submission.pk}/")
    assert "Passed" in page
    assert "hx-trigger" not in page
    assert (
        student.browser.get(f"/a/titles/submissions/{submission.pk}/download/").content
        == PASSING_ARCHIVE
    )


def test_a_failure_shows_its_cause_and_log(student, run_pending_jobs):
    submission = student.submit_archive(
        factories.make_archive("print('<b>so far'); raise KeyError('oops')")
    )
    run_pending_jobs()
    page = student.get_page(f"submissions/{submission.pk}/")
    assert "Crashed" in page
    assert "KeyError" in page
    assert "&lt;b&gt;so far" in page


def test_a_bad_archive_is_rejected_at_once_and_not_stored(student):
    response = post_archive(student, b"not an archive")
    assert response.status_code == 400
    assert "tar -czf proj1.tar.gz" in response.text
    assert not Submission.objects.exists()


def test_the_starter_kit_from_the_site_passes(student, run_pending_jobs):
    submission = student.submit_archive(student.browser.get("/a/titles/starter-kit/").content)
    run_pending_jobs(QueueName.SANDBOX)
    assert student.api.get(f"/api/v1/submissions/{submission.pk}").json()["verdict"] == "ok"


def test_a_broken_upload_does_not_replace_a_working_one(
    assignment, student, classmate, run_pending_jobs
):
    student.submit_archive(PASSING_ARCHIVE)
    latest_working = student.submit_archive(PASSING_ARCHIVE)
    student.submit_archive(factories.BROKEN_ARCHIVE)
    classmate.submit_archive(factories.BROKEN_ARCHIVE)
    latest_broken = classmate.submit_archive(factories.BROKEN_ARCHIVE)
    run_pending_jobs(QueueName.SANDBOX)
    student.submit_archive(PASSING_ARCHIVE)
    assert set(get_graded_submissions(assignment)) == {latest_working, latest_broken}


def test_only_active_submissions_run_on_the_hidden_tests(student, run_pending_jobs):
    replaced, active = (
        student.submit_archive(PASSING_ARCHIVE),
        student.submit_archive(PASSING_ARCHIVE),
    )
    run_pending_jobs()
    assert (replaced.runs.count(), active.runs.count()) == (1, 1 + 3 * 2)


def test_a_late_replacement_needs_consent_and_leaves_the_contest_entry(
    assignment, student, update_assignment, run_pending_jobs
):
    update_assignment(due_date=timezone.localdate(timezone=assignment.zone) - timedelta(days=2))
    on_time = student.submit_archive(
        PASSING_ARCHIVE, at=assignment.deadline + timedelta(seconds=59)
    )
    assert "costs 20% of the marks" in student.get_page("submissions/")
    assert post_archive(student, PASSING_ARCHIVE).status_code == 400
    late = post_archive(student, PASSING_ARCHIVE, accept_penalty="on").context["submission"]
    run_pending_jobs()
    assert list(get_graded_submissions(assignment)) == [late]
    assert list(get_contest_submissions(assignment)) == [on_time]
    assert late.runs.count() == on_time.runs.count() == 7


def test_a_first_submission_that_is_late_is_told_its_penalty(
    assignment, student, update_assignment
):
    update_assignment(due_date=timezone.localdate(timezone=assignment.zone) - timedelta(days=1))
    assert "it costs 10%" in post_archive(student, PASSING_ARCHIVE).text


def test_nothing_is_accepted_once_submissions_close(assignment, student):
    with pytest.raises(InputError, match="closed"):
        student.submit_archive(PASSING_ARCHIVE, at=assignment.deadline + timedelta(days=6))


def test_the_daily_limit_ignores_system_errors(student, update_assignment):
    update_assignment(daily_submission_limit=1)
    student.submit_archive(PASSING_ARCHIVE, at=timezone.now() - timedelta(hours=25))
    today = student.submit_archive(PASSING_ARCHIVE)
    with pytest.raises(InputError, match="last 24 hours"):
        student.submit_archive(PASSING_ARCHIVE)
    Submission.objects.filter(pk=today.pk).update(verdict="system_error")
    assert student.submit_archive(PASSING_ARCHIVE).number == 3


def test_a_waiting_submission_shows_its_position_in_the_queue(student, classmate, workers):
    classmate.submit_archive(PASSING_ARCHIVE)
    submission = student.submit_archive(PASSING_ARCHIVE)
    assert "Waiting for a sandbox" in student.get_page(f"submissions/{submission.pk}/")
    workers[QueueName.SANDBOX].send_heartbeat()
    assert "1 ahead in the queue" in student.get_page(f"submissions/{submission.pk}/")
