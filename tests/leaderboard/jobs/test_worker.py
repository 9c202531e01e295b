from datetime import timedelta

import pytest
from django.utils import timezone

from leaderboard.assignments.services.sandboxes import SandboxCapabilities
from leaderboard.jobs import claims
from leaderboard.jobs.claims import ClaimEnded, claim_next_job, requeue_expired_jobs
from leaderboard.jobs.models import Job, JobName, JobState, QueueName
from leaderboard.jobs.registry import get_job_types
from leaderboard.jobs.services import enqueue, sync_jobs
from leaderboard.jobs.worker import MAX_ATTEMPTS, JobWorker
from leaderboard.submissions.models import Submission
from leaderboard.submissions.services.evaluation import run_practice
from ner_core.errors import InputError
from tests.support import factories

VALID_ARCHIVE = factories.make_word_archive("Mayor")


@pytest.fixture
def submission_ids(student, classmate, tutor):
    """Return the ids of three members' submissions, which have no jobs."""
    ids = [person.submit_archive(VALID_ARCHIVE).pk for person in (student, classmate, tutor)]
    Job.objects.all().delete()
    return ids


def expire_leases():
    Job.objects.update(lease_until=timezone.now() - timedelta(seconds=1))
    requeue_expired_jobs()


def create_sandbox_worker():
    worker = JobWorker(QueueName.SANDBOX, SandboxCapabilities(QueueName.SANDBOX))
    worker.capabilities.refresh()
    return worker


def test_practice_runs_precede_hidden_runs_and_leaderboard_runs(assignment, submission_ids):
    order = [JobName.PRACTICE_RUN, JobName.HIDDEN_ROUND, JobName.LEADERBOARD_RUN]
    enqueue(JobName.SCORE_DATASETS, assignment.pk)
    for name, submission_id in zip(reversed(order), submission_ids, strict=True):
        enqueue(name, assignment.pk, submission_id)
    assert [claim_next_job(QueueName.SANDBOX).job.name for _ in order] == order
    assert claim_next_job(QueueName.SANDBOX) is None


def test_a_student_has_one_practice_run_at_a_time(student, classmate):
    first, second, other = (
        student.submit_archive(VALID_ARCHIVE),
        student.submit_archive(VALID_ARCHIVE),
        classmate.submit_archive(VALID_ARCHIVE),
    )
    running = claim_next_job(QueueName.SANDBOX)
    assert (running.job.submission_id, claim_next_job(QueueName.SANDBOX).job.submission_id) == (
        first.pk,
        other.pk,
    )
    assert claim_next_job(QueueName.SANDBOX) is None
    running.finish()
    assert claim_next_job(QueueName.SANDBOX).job.submission_id == second.pk


def test_a_students_backlog_delays_another_student_by_one_run(student, classmate):
    backlog = [student.submit_archive(VALID_ARCHIVE) for _ in range(3)]
    running = claim_next_job(QueueName.SANDBOX)
    other = classmate.submit_archive(VALID_ARCHIVE)
    order = []
    while running:
        running.finish()
        order.append(running.job.submission_id)
        running = claim_next_job(QueueName.SANDBOX)
    assert order == [backlog[0].pk, other.pk, backlog[1].pk, backlog[2].pk]


def test_enqueue_deduplicates_waiting_jobs_but_not_running_ones(assignment):
    for _ in range(3):
        enqueue(JobName.RANK_CONTEST, assignment.pk)
    assert Job.objects.count() == 1
    claim_next_job(QueueName.STANDINGS)
    enqueue(JobName.RANK_CONTEST, assignment.pk)
    assert sorted(Job.objects.values_list("state", flat=True)) == [
        JobState.RUNNING,
        JobState.WAITING,
    ]


def test_a_worker_whose_lease_has_expired_stores_nothing(student, run_pending_jobs):
    submission = student.submit_archive(VALID_ARCHIVE)
    expired = claim_next_job(QueueName.SANDBOX)
    expire_leases()
    successor = claim_next_job(QueueName.SANDBOX)
    with pytest.raises(ClaimEnded):
        run_practice(expired)
    assert not submission.evaluations.exists()
    run_practice(successor)
    assert submission.evaluations.count() == 1


def test_a_renewed_lease_is_kept(assignment):
    enqueue(JobName.RANK_CONTEST, assignment.pk)
    claim = claim_next_job(QueueName.STANDINGS)
    Job.objects.update(lease_until=timezone.now())
    claim.renew()
    requeue_expired_jobs()
    assert Job.objects.get().state == JobState.RUNNING


def test_sync_jobs_deletes_an_obsolete_job_even_while_it_runs(assignment, submission_ids):
    sync_jobs(JobName.HIDDEN_ROUND, assignment.pk, submission_ids[:2])
    running = claim_next_job(QueueName.SANDBOX)
    sync_jobs(JobName.HIDDEN_ROUND, assignment.pk, submission_ids[1:])
    assert sorted(Job.objects.values_list("submission", flat=True)) == submission_ids[1:]
    running.renew()
    with pytest.raises(ClaimEnded):
        running.checkpoint()


def test_a_deleted_subject_loses_its_job_and_gets_no_new_one(assignment, submission_ids):
    sync_jobs(JobName.HIDDEN_ROUND, assignment.pk, submission_ids)
    running = claim_next_job(QueueName.SANDBOX)
    Submission.objects.filter(pk=running.job.submission_id).delete()
    assert not running.finish()
    sync_jobs(JobName.HIDDEN_ROUND, assignment.pk, submission_ids)
    assert sorted(Job.objects.values_list("submission", flat=True)) == submission_ids[1:]


@pytest.mark.parametrize(("name", "subject_id"), [(JobName.RERUN, None), (JobName.SEND_MAIL, 1)])
def test_a_subject_must_match_the_declaration(name, subject_id):
    with pytest.raises(ValueError, match=f"{name} is declared with subject="):
        enqueue(name, None, subject_id)


def test_a_stopping_worker_requeues_its_job_without_counting_the_attempt(student, set_handler):
    def stop_and_run(claim):
        worker.stop()
        run_practice(claim)

    student.submit_archive(VALID_ARCHIVE)
    set_handler(JobName.PRACTICE_RUN, stop_and_run)
    worker = create_sandbox_worker()
    worker.drain()
    assert list(Job.objects.values_list("state", "attempts")) == [(JobState.WAITING, 0)]


def test_a_job_that_keeps_failing_is_a_system_error_and_staff_can_retry_it(
    student, lecturer, workers, monkeypatch
):
    monkeypatch.setattr(claims, "RETRY_DELAY", timedelta())
    attempts = []

    def fail(claim):
        attempts.append(claim)
        raise OSError("the disk is full")

    submission = student.submit_archive(VALID_ARCHIVE)
    with monkeypatch.context() as patch:
        patch.setattr(get_job_types()[JobName.PRACTICE_RUN], "handler", fail)
        create_sandbox_worker().drain()
    workers[QueueName.STANDINGS].drain()
    assert (len(attempts), Submission.objects.get().verdict) == (MAX_ATTEMPTS, "system_error")
    assert "through no fault of yours" in student.get_page(f"submissions/{submission.pk}/")
    assert "the disk is full" in lecturer.get_page("staff/queue/")
    with pytest.raises(InputError, match="a system error"):
        lecturer.release_marks()

    lecturer.browser.post("/a/titles/staff/queue/retry/")
    workers[QueueName.SANDBOX].drain()
    assert Submission.objects.get().verdict == "ok"


def test_a_job_that_keeps_killing_its_worker_is_marked_as_failed(student, lecturer, workers):
    student.submit_archive(VALID_ARCHIVE)
    for _ in range(MAX_ATTEMPTS):
        claim_next_job(QueueName.SANDBOX)
        expire_leases()
    workers[QueueName.SANDBOX].drain()
    assert Submission.objects.get().verdict == "system_error"
    workers[QueueName.STANDINGS].drain()
    lecturer.browser.post("/a/titles/staff/queue/retry/", {"dismiss": ""})
    assert not Job.objects.filter(state=JobState.FAILED).exists()
    with pytest.raises(InputError, match="a system error"):
        lecturer.release_marks()


def test_when_the_sandbox_breaks_submissions_wait_and_staff_are_notified(
    student, tutor, monkeypatch, tmp_path
):
    worker = create_sandbox_worker()
    student.submit_archive(VALID_ARCHIVE)
    with monkeypatch.context() as patch:
        patch.setenv("PATH", str(tmp_path))
        worker.drain()
    worker.send_heartbeat()
    assert list(Job.objects.values_list("state", "attempts")) == [(JobState.WAITING, 0)]
    assert "sudo apt-get install bubblewrap" in tutor.get_page("leaderboard/")
    assert "bubblewrap" not in student.get_page("leaderboard/")

    worker.capabilities.refresh(force=True)
    worker.drain()
    assert Submission.objects.get().verdict == "ok"
