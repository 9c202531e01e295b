"""Background jobs that rank the contest and evaluate the starter kit."""

from leaderboard.jobs.claims import Claim
from leaderboard.jobs.models import JobName, QueueName
from leaderboard.jobs.registry import JobType
lazy from leaderboard.marking.services.contest import rank_contest
lazy from leaderboard.marking.services.starter_kit import evaluate_starter_kit


@JobType(JobName.RANK_CONTEST, "Rank the contest", QueueName.STANDINGS, priority=210)
def update_contest(claim: Claim) -> None:
    rank_contest(claim)


@JobType(JobName.EVALUATE_STARTER_KIT, "Evaluate the starter kit", QueueName.SANDBOX, priority=340)
def run_starter_kit(claim: Claim) -> None:
    evaluate_starter_kit(claim)
