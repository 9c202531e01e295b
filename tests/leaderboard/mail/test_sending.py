"""Queueing, sending and retrying mail, against a real SMTP server."""

from datetime import timedelta

import pytest
from django.db import transaction
from django.utils import timezone

from benchmarks.services import find_free_port
from leaderboard.accounts.models import User
from leaderboard.jobs.models import Job, QueueName
from leaderboard.mail.models import Mail
from leaderboard.mail.queries import get_mail_status
from leaderboard.mail.services.outbox import delete_pending_mail, enqueue_mail
from leaderboard.mail.services.sending import MAX_RETRY_PERIOD
from tests.support.smtp import configure_mail

pytestmark = pytest.mark.usefixtures("db")


@pytest.fixture(autouse=True)
def note_template(settings, tmp_path):
    (tmp_path / "note.txt").write_text("Dear {{ user.name }},\n{{ text }} {{ site }}/")
    [engine] = settings.TEMPLATES
    settings.TEMPLATES = [engine | {"DIRS": [*engine["DIRS"], tmp_path]}]


def create_users(count, name=""):
    return User.objects.bulk_create(
        User(username=f"z{number}", email=f"z{number}@uni.example", name=name)
        for number in range(count)
    )


def queue_note(users, subject="News", **options):
    return enqueue_mail(users=users, subject=subject, template="note.txt", **options)


def make_retries_due():
    Mail.objects.exclude(next_attempt_at=None).update(next_attempt_at=timezone.now())
    Job.objects.update(not_before=timezone.now())


def test_each_user_gets_a_message_which_is_deleted_once_sent(smtp, run_pending_jobs):
    queue_note(create_users(60), get_user_context=lambda user: {"text": f"<{user.username}>"})
    assert not smtp.messages
    run_pending_jobs(QueueName.STANDINGS)
    assert [message.recipients for message in smtp.messages] == [
        [f"z{number}@uni.example"] for number in range(60)
    ]
    assert smtp.messages[59].text == "Dear ,\n<z59> http://127.0.0.1:8000/\n"
    assert not Mail.objects.exists()
    assert not Job.objects.exists()


@pytest.mark.parametrize(
    "text", ["=1+1 <b>&", "Hi\r\nBcc: spy@else.example", "=?utf-8?q?x=0Ay?= " * 9, "Zoë 李 " * 20]
)
def test_subject_and_body_are_neither_escaped_nor_interpreted(smtp, run_pending_jobs, text):
    queue_note(create_users(1, name="<b>O'Neil</b>"), subject=text)
    run_pending_jobs(QueueName.STANDINGS)
    [message] = smtp.messages
    assert message["Subject"].strip() == " ".join(text.split())
    assert (message["Bcc"], message.recipients) == (None, ["z0@uni.example"])
    assert message.get_content_type() == "text/plain"
    assert "Dear <b>O'Neil</b>," in message.text


def test_nothing_is_queued_without_a_server_or_an_address(settings):
    assert queue_note(create_users(1)) == []
    assert not get_mail_status().is_configured
    settings.SENDS_MAIL = True
    assert queue_note([User.objects.create_user("nobody")]) == []
    assert not Mail.objects.exists()
    assert not Job.objects.exists()


def test_queued_mail_is_rolled_back_with_its_transaction_and_can_be_deleted(smtp, run_pending_jobs):
    first, second, third = create_users(3)
    with transaction.atomic():
        queue_note([first])
        transaction.set_rollback(True)
    queue_note([second, third])
    delete_pending_mail(users=[second])
    run_pending_jobs(QueueName.STANDINGS)
    assert [message["To"] for message in smtp.messages] == [third.email]


def test_mail_is_retried_after_a_server_outage(smtp, run_pending_jobs, settings):
    configure_mail(find_free_port(), settings)
    queue_note(create_users(3))
    run_pending_jobs(QueueName.STANDINGS)
    state = get_mail_status()
    assert (state.waiting, state.failing, state.abandoned) == (3, 3, 0)
    assert "Connection refused" in state.last_error
    assert Job.objects.get().not_before > timezone.now()
    configure_mail(smtp.port, settings)
    make_retries_due()
    run_pending_jobs(QueueName.STANDINGS)
    assert (len(smtp.messages), get_mail_status().last_error) == (3, "")


def test_a_rejected_address_does_not_block_other_messages(smtp, run_pending_jobs):
    unknown, busy, valid = create_users(3)
    smtp.recipient_errors = {unknown.email: "550 No such user", busy.email: "451 Try later"}
    queue_note([unknown, busy, valid])
    run_pending_jobs(QueueName.STANDINGS)
    assert [message["To"] for message in smtp.messages] == [valid.email]
    smtp.recipient_errors = {}
    make_retries_due()
    run_pending_jobs(QueueName.STANDINGS)
    assert [message["To"] for message in smtp.messages] == [valid.email, busy.email]
    state = get_mail_status()
    assert (state.abandoned, state.last_error) == (1, "The address was refused: 550 No such user")


@pytest.mark.parametrize(("reply", "abandoned"), [("451 Try later", 0), ("554 Spam", 1)])
def test_a_rejected_message_is_retried_unless_the_error_is_permanent(
    smtp, run_pending_jobs, reply, abandoned
):
    smtp.data_reply = reply
    queue_note(create_users(1))
    run_pending_jobs(QueueName.STANDINGS)
    state = get_mail_status()
    assert (state.abandoned, state.last_error) == (abandoned, f"The message was refused: {reply}")


@pytest.mark.parametrize("is_reply_to_data", [True, False])
@pytest.mark.parametrize(
    ("reply", "is_retried"),
    [
        ("550 5.4.5 Daily user sending limit exceeded. - gsmtp", True),
        ("550 5.4.5 Limite atteinte", True),
        ("550 5.7.0 Daily SMTP relay limit exceeded for customer.", True),
        ("550 5.2.1 The user you are trying to contact is receiving mail at a rate that", True),
        ("554 5.2.0 STOREDRV.Submission.Exception:SubmissionQuotaExceededException", True),
        ("550 5.7.233 Your message can't be sent", True),
        ("552 5.2.2 The inbox is out of storage space", True),
        ("550 Domain has exceeded the max emails per hour", True),
        ("550 5.1.1 No such user at this corporate address", False),
        ("550 5.2.1 The account is disabled", False),
        ("552 5.3.4 Message size exceeds fixed limit", False),
        ("554 5.7.1 Client host [10.5.4.5] is blocked", False),
    ],
)
def test_a_quota_reply_is_retried_despite_its_permanent_code(
    smtp, run_pending_jobs, reply, is_retried, is_reply_to_data
):
    [user] = create_users(1)
    if is_reply_to_data:
        smtp.data_reply = reply
    else:
        smtp.recipient_errors = {user.email: reply}
    queue_note([user])
    run_pending_jobs(QueueName.STANDINGS)
    smtp.data_reply, smtp.recipient_errors, smtp.messages = "250 OK", {}, []
    make_retries_due()
    run_pending_jobs(QueueName.STANDINGS)
    assert (len(smtp.messages), get_mail_status().abandoned) == ((1, 0) if is_retried else (0, 1))


def test_mail_is_abandoned_after_three_days_and_can_be_requeued(
    smtp, run_pending_jobs, settings, tutor
):
    configure_mail(find_free_port(), settings)
    queue_note(create_users(1))
    Mail.objects.update(queued_at=timezone.now() - MAX_RETRY_PERIOD - timedelta(seconds=1))
    run_pending_jobs(QueueName.STANDINGS)
    assert (get_mail_status().abandoned, Job.objects.count()) == (1, 0)
    configure_mail(smtp.port, settings)
    assert "Try the mail again" in tutor.get_page("staff/queue/")
    tutor.browser.post("/a/titles/staff/queue/retry/", {"mail": ""})
    run_pending_jobs(QueueName.STANDINGS)
    assert len(smtp.messages) == 1
