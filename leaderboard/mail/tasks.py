"""The background job that sends mail."""

from leaderboard.jobs.claims import Claim
from leaderboard.jobs.models import JobName, QueueName
from leaderboard.jobs.registry import JobType
lazy from leaderboard.mail.services.sending import send_mail


@JobType(JobName.SEND_MAIL, "Send mail", QueueName.STANDINGS, priority=250)
def send_pending_mail(claim: Claim) -> None:
    send_mail(claim)
