"""Alerts to staff about the queue."""

from datetime import timedelta

from django.db.models import Q
from django.utils import timezone

from leaderboard.accounts.models import User
from leaderboard.jobs.models import Job, JobName, QueueName
from leaderboard.jobs.worker import JobWorker
from leaderboard.operations.queries.health import get_stalled_queues, run_health_check
from leaderboard.operations.services.alerts import AlertMonitor
from tests.leaderboard.operations.test_job_control import QUEUE_URL
from tests.support.factories import WORKING_ARCHIVE


def test_a_long_queue_that_advances_is_not_stalled(student, set_handler):
    student.submit_archive(WORKING_ARCHIVE)
    student.submit_archive(WORKING_ARCHIVE)
    Job.objects.update(not_before=timezone.now() - timedelta(hours=2))
    assert get_stalled_queues() == [QueueName.SANDBOX]
    assert "waited 2\N{NO-BREAK SPACE}hours" in run_health_check("queue").detail
    worker = JobWorker(QueueName.SANDBOX, ReadyCapabilities())
    set_handler(JobName.PRACTICE_RUN, lambda _: worker.stop())
    worker.drain()
    worker.send_heartbeat()
    Job.objects.update(not_before=timezone.now() - timedelta(hours=2))
    assert (Job.objects.count(), get_stalled_queues()) == (1, [])


class ReadyCapabilities:
    ready, problem, excluded_jobs = True, "", Q(pk__in=[])


def test_an_alert_is_mailed_once_and_shown_to_staff_alone(student, tutor, lecturer, smtp, settings):
    settings.STALL_SECONDS = 0
    User.objects.update(email="student@example.edu")
    User.objects.filter(pk=lecturer.user.pk).update(email="lecturer@example.edu")
    student.submit_archive(WORKING_ARCHIVE)
    for _ in range(2):
        AlertMonitor().check()
    stalls = [mail for mail in smtp.messages if "stalled" in mail["Subject"]]
    assert [(mail.recipients, QUEUE_URL in mail.text) for mail in stalls] == [
        (["lecturer@example.edu"], True)
    ]
    assert "The queue has stalled" in tutor.get_page("")
    assert "stalled" not in student.get_page("")
    Job.objects.all().delete()
    AlertMonitor().check()
    assert "stalled" not in tutor.get_page("")
