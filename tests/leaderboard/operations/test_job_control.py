"""Cancelling, retrying and accepting failed jobs."""

import errno

import pytest
from django.db import OperationalError, connection
from django.test.utils import CaptureQueriesContext
from s3transfer.exceptions import RetriesExceededError

from leaderboard.assignments.models import Assignment
from leaderboard.assignments.services.sandboxes import SandboxCapabilities
from leaderboard.jobs import worker as worker_module
from leaderboard.jobs.claims import ClaimEnded, claim_next_job
from leaderboard.jobs.models import LEASE, Job, JobName, JobState, QueueName
from leaderboard.jobs.services import enqueue
from leaderboard.jobs.worker import MAX_ATTEMPTS, JobWorker
from leaderboard.submissions.models import Submission
from leaderboard.submissions.services.evaluation import run_practice
from tests.support.factories import WORKING_ARCHIVE

QUEUE_URL = "/a/titles/staff/queue/"


def get_job_id(name):
    return Job.objects.get(name=name).pk


def get_log(assignment):
    return list(assignment.log.order_by("id").values_list("target", "action"))


def test_a_cancelled_run_stores_nothing_and_can_be_tried_again(
    student, lecturer, assignment, run_pending_jobs
):
    submission = student.submit_archive(WORKING_ARCHIVE)
    running_claim = claim_next_job(QueueName.SANDBOX)
    assert f'Practice run: <a href="{submission.get_absolute_url()}"' in lecturer.get_page(
        "staff/queue/"
    )
    lecturer.browser.post(QUEUE_URL + "cancel/", {"job": running_claim.job.pk})
    with pytest.raises(ClaimEnded):
        run_practice(running_claim)
    assert Submission.objects.get().verdict == "system_error"
    assert "1 job did not finish" in lecturer.get_page("staff/queue/")

    lecturer.browser.post(QUEUE_URL + "retry/", {"job": running_claim.job.pk})
    run_pending_jobs()
    assert Submission.objects.get().verdict == "ok"
    assert get_log(assignment)[-2:] == [
        (student.member.pk, "Cancelled: practice run (submission 1)"),
        (student.member.pk, "Retried: practice run (submission 1)"),
    ]


def test_only_a_lecturer_cancels_and_only_this_assignments_runs(
    student, tutor, lecturer, assignment
):
    submission = student.submit_archive(WORKING_ARCHIVE)
    other = Assignment.objects.create(slug="other", due_date=assignment.due_date)
    enqueue(JobName.HIDDEN_ROUND, other.pk, submission.pk)
    enqueue(JobName.RANK_CONTEST, assignment.pk)
    assert "Hidden tests" not in tutor.get_page("staff/queue/")
    url = QUEUE_URL + "cancel/"
    assert tutor.browser.post(url, {"job": get_job_id(JobName.PRACTICE_RUN)}).status_code == 403
    for job in (
        get_job_id(JobName.HIDDEN_ROUND),
        get_job_id(JobName.RANK_CONTEST),
        "x",
        "",
        10**30,
    ):
        assert lecturer.browser.post(url, {"job": job}).status_code == 400
    assert not Job.objects.filter(state=JobState.FAILED).exists()


def test_leaving_runs_as_failed_tries_the_sites_own_jobs_again(student, lecturer, assignment):
    student.submit_archive(WORKING_ARCHIVE)
    enqueue(JobName.SCORE_DATASETS, assignment.pk)
    Job.objects.update(state=JobState.FAILED)
    lecturer.browser.post(QUEUE_URL + "retry/", {"dismiss": ""})
    assert Job.objects.get(name=JobName.SCORE_DATASETS).state == JobState.WAITING
    assert not Job.objects.filter(name=JobName.PRACTICE_RUN).exists()
    assert get_log(assignment)[-1][0] == student.member.pk


def test_a_failed_job_is_deleted_once_its_duplicate_succeeds(assignment, workers):
    enqueue(JobName.RANK_CONTEST, assignment.pk)
    Job.objects.update(state=JobState.FAILED)
    enqueue(JobName.RANK_CONTEST, assignment.pk)
    workers[QueueName.STANDINGS].drain()
    assert not Job.objects.filter(name=JobName.RANK_CONTEST).exists()


def test_the_queue_page_makes_no_more_queries_for_a_long_queue(
    enrol_member, lecturer, django_assert_num_queries
):
    enrol_member("z1").submit_archive(WORKING_ARCHIVE)
    with CaptureQueriesContext(connection) as queries:
        lecturer.get_page("staff/queue/")
    count = len(queries)
    for number in range(2, 6):
        enrol_member(f"z{number}").submit_archive(WORKING_ARCHIVE)
    with django_assert_num_queries(count):
        lecturer.get_page("staff/queue/")


@pytest.mark.django_db(transaction=True)
@pytest.mark.parametrize(
    "outage",
    [OSError(errno.ENOSPC, "full"), OperationalError("gone"), RetriesExceededError(TimeoutError())],
)
def test_an_outage_costs_a_job_no_attempt(outage, monkeypatch, set_handler):
    monkeypatch.setattr(worker_module, "_POLL_SECONDS", 0)
    attempts = []

    def run_job(claim):
        attempts.append(claim.job.attempts)
        if len(attempts) <= 2 * MAX_ATTEMPTS:
            raise outage

    enqueue(JobName.SEND_MAIL, None)
    set_handler(JobName.SEND_MAIL, run_job)
    JobWorker(QueueName.STANDINGS, SandboxCapabilities(QueueName.STANDINGS)).drain()
    assert (set(attempts), Job.objects.count()) == ({1}, 0)


def test_the_default_lease_requeues_a_lost_job_within_a_minute():
    assert LEASE.total_seconds() + 2 * worker_module._POLL_SECONDS < 60
