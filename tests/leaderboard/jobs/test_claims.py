"""One member's programs cannot hold up the class."""

from dataclasses import replace
from datetime import timedelta
from itertools import product

import pytest
from django.utils import timezone

from leaderboard.assignments.services import runner
from leaderboard.jobs.claims import ClaimEnded, claim_next_job
from leaderboard.jobs.models import Job, JobName, QueueName, Worker
from leaderboard.jobs.registry import find_job_names
from leaderboard.jobs.services import enqueue, sync_jobs
from leaderboard.operations.queries.health import run_health_check
from leaderboard.operations.services.alerts import AlertMonitor
from leaderboard.submissions.services import evaluation
from ner_core.runner.protocol import Runner
from tests.support import factories

WORKING = factories.make_word_archive("Mayor")
HANGING = factories.make_archive(
    factories.make_word_tester(), trainer="import queue; queue.Queue().get()"
)


@pytest.fixture
def training_reports(monkeypatch):
    """Record the report of each training, which runs with a short idle timeout."""
    reports, real_train = [], Runner.train

    def train(runner, archive):
        limits = replace(runner.train_limits, idle_seconds=0.5)
        report, trained = real_train(replace(runner, train_limits=limits), archive)
        reports.append(report)
        return report, trained

    monkeypatch.setattr(Runner, "train", train)
    return reports


def test_a_member_holds_one_slot_whatever_the_kinds_of_job(assignment, student, classmate):
    first, second, theirs = (each.submit_archive(WORKING) for each in (student, student, classmate))
    names = find_job_names(lambda job_type: job_type.subject == "submission")
    for first_name, second_name in product(names, repeat=2):
        Job.objects.all().delete()
        enqueue(first_name, assignment.pk, first.pk)
        claim_next_job(QueueName.SANDBOX)
        sync_jobs(second_name, assignment.pk, [first.pk, second.pk])
        assert claim_next_job(QueueName.SANDBOX) is None
        enqueue(JobName.LEADERBOARD_RUN, assignment.pk, theirs.pk)
        assert claim_next_job(QueueName.SANDBOX).job.submission_id == theirs.pk


@pytest.mark.parametrize(
    "name", [JobName.HIDDEN_ROUND, JobName.TRIAL_RERUN, JobName.LEADERBOARD_RUN]
)
def test_a_background_job_is_preempted_only_by_its_owners_practice_run(
    assignment, student, classmate, name
):
    earlier = student.submit_archive(WORKING)
    Job.objects.all().delete()
    enqueue(name, assignment.pk, earlier.pk)
    claim = claim_next_job(QueueName.SANDBOX)
    classmate.submit_archive(WORKING)
    claim_next_job(QueueName.SANDBOX)
    classmate.submit_archive(WORKING)
    claim.renew()
    claim.checkpoint()

    latest = student.submit_archive(WORKING)
    claim.renew()
    with pytest.raises(ClaimEnded):
        claim.checkpoint()
    claim.requeue()
    practice = claim_next_job(QueueName.SANDBOX)
    assert practice.job.submission_id == latest.pk
    student.submit_archive(WORKING)
    practice.renew()
    assert not practice.is_revoked


def test_a_hanging_trainer_runs_once_and_its_mark_can_be_released(
    student, lecturer, run_pending_jobs, training_reports
):
    submission = student.submit_archive(HANGING)
    run_pending_jobs()
    assert len(training_reports) == 1
    assert [run.verdict for run in submission.runs.all()] == ["time_limit"] * 7
    assert "had been idle" in student.get_page(f"submissions/{submission.pk}/")
    lecturer.mark_report(student, 0)
    lecturer.release_marks()
    assert student.member.marks.get().mark == 0


@pytest.mark.parametrize(
    "failure",
    [{"verdict": "crashed"}, {"verdict": "time_limit", "is_starved": True}],
    ids=["crash", "starved"],
)
def test_a_training_failure_that_may_not_recur_keeps_its_later_rounds(
    student, run_pending_jobs, monkeypatch, failure
):
    real_train = Runner.train

    def fail_once(runner, archive):
        monkeypatch.setattr(Runner, "train", real_train)
        return replace(real_train(runner, archive)[0], **failure), None

    monkeypatch.setattr(Runner, "train", fail_once)
    submission = student.submit_archive(WORKING)
    run_pending_jobs()
    verdicts = [run.verdict for run in submission.runs.order_by("id")]
    assert verdicts == [failure["verdict"]] * 3 + ["ok"] * 4


def test_a_tester_that_times_out_in_practice_still_runs_on_the_hidden_tests(
    student, run_pending_jobs, monkeypatch
):
    real_runner_for = runner.create_runner

    def create_runner(*arguments):
        runner = real_runner_for(*arguments)
        return replace(runner, test_limits=replace(runner.test_limits, idle_seconds=0.5))

    monkeypatch.setattr(evaluation, "create_runner", create_runner)
    prelude = "import time; time.sleep(60 * ('bridge' in words))"
    submission = student.submit_archive(factories.make_word_archive("Mayor", prelude=prelude))
    run_pending_jobs()
    assert [run.verdict for run in submission.runs.order_by("id")] == ["time_limit"] + ["ok"] * 6


def test_a_long_wait_for_a_practice_run_is_reported_while_workers_are_busy(
    student, classmate, tutor, settings
):
    def set_wait(minutes):
        Job.objects.update(not_before=timezone.now() - timedelta(minutes=minutes))

    future = timezone.now() + timedelta(hours=1)
    Worker.objects.create(
        name="w", queue=QueueName.SANDBOX, seen_at=future, active_at=future, ready=True
    )
    student.submit_archive(WORKING), student.submit_archive(WORKING)
    claim_next_job(QueueName.SANDBOX)
    set_wait(25)
    assert run_health_check("queue").level == "ok"

    classmate.submit_archive(WORKING)
    set_wait(3)
    assert run_health_check("queue").level == "ok"
    set_wait(25)
    check = run_health_check("queue")
    assert check.level == "warning"
    assert "oldest practice run has waited 25\N{NO-BREAK SPACE}minutes" in check.detail

    settings.STALL_SECONDS = 0
    AlertMonitor().check()
    assert "oldest practice run has waited 25" in tutor.get_page("")
    assert "oldest practice run" not in student.get_page("")
    claim_next_job(QueueName.SANDBOX)
    AlertMonitor().check()
    assert "oldest practice run" not in tutor.get_page("")
