"""Background jobs that evaluate and flag submissions."""

from leaderboard.jobs.claims import Claim
from leaderboard.jobs.models import Job, JobName, QueueName
from leaderboard.jobs.registry import JobType
lazy from leaderboard.submissions.services import evaluation, flags, trials


def handle_practice_failure(job: Job) -> None:
    evaluation.mark_system_error(job)


@JobType(
    JobName.PRACTICE_RUN,
    "Practice run",
    QueueName.SANDBOX,
    priority=310,
    subject="submission",
    on_failure=handle_practice_failure,
    is_interactive=True,
)
@JobType(JobName.RERUN, "Rerun", QueueName.SANDBOX, priority=320, subject="submission")
def evaluate_practice(claim: Claim) -> None:
    evaluation.run_practice(claim)


@JobType(
    JobName.HIDDEN_ROUND,
    "Hidden tests",
    QueueName.SANDBOX,
    priority=330,
    subject="submission",
    is_preemptible=True,
)
def evaluate_hidden_round(claim: Claim) -> None:
    evaluation.run_hidden_round(claim)


@JobType(
    JobName.TRIAL_RERUN,
    "Trial rerun",
    QueueName.SANDBOX,
    priority=350,
    subject="submission",
    is_preemptible=True,
)
def evaluate_trial(claim: Claim) -> None:
    trials.run_trial(claim)


@JobType(
    JobName.FLAG_COPIES, "Look for copies of built-in classifiers", QueueName.LEARNING, priority=430
)
def update_copy_flags(claim: Claim) -> None:
    flags.flag_copies(claim)
