"""Background jobs that evaluate, rank and analyse the leaderboard."""

from leaderboard.jobs.claims import Claim
from leaderboard.jobs.models import Job, JobName, QueueName
from leaderboard.jobs.registry import JobType
from leaderboard.jobs.services import enqueue
lazy from leaderboard.standings.services.baseline_evaluation import evaluate_baseline
lazy from leaderboard.standings.services.batch_evaluation import evaluate_on_datasets
lazy from leaderboard.standings.services.dataset_statistics import compute_dataset_statistics
lazy from leaderboard.standings.services.ensemble import select_ensemble
lazy from leaderboard.standings.services.error_analysis import analyse_errors
lazy from leaderboard.standings.services.leaderboard import rank_leaderboard


def handle_run_failure(job: Job) -> None:
    """Continue the leaderboard update without the submission of `job`."""
    enqueue(JobName.RANK_LEADERBOARD, job.assignment_id)


@JobType(JobName.RANK_LEADERBOARD, "Rank the leaderboard", QueueName.STANDINGS, priority=220)
@JobType(
    JobName.SCHEDULED_RANKING,
    "Start the next leaderboard update",
    QueueName.STANDINGS,
    priority=230,
    exclusive_with=JobName.RANK_LEADERBOARD,
)
def update_leaderboard(claim: Claim) -> None:
    rank_leaderboard(claim)


@JobType(
    JobName.ANALYSE_ERRORS,
    "Analyse a member's errors",
    QueueName.STANDINGS,
    priority=260,
    subject="member",
)
def update_error_analysis(claim: Claim) -> None:
    analyse_errors(claim)


@JobType(
    JobName.COMPUTE_STATISTICS, "Compute dataset statistics", QueueName.STANDINGS, priority=270
)
def update_dataset_statistics(claim: Claim) -> None:
    compute_dataset_statistics(claim)


@JobType(
    JobName.LEADERBOARD_RUN,
    "Run on the datasets",
    QueueName.SANDBOX,
    priority=360,
    subject="submission",
    on_failure=handle_run_failure,
    is_preemptible=True,
)
def run_submission(claim: Claim) -> None:
    evaluate_on_datasets(claim)


@JobType(
    JobName.EVALUATE_BASELINE,
    "Run a baseline on the datasets",
    QueueName.LEARNING,
    priority=420,
    subject="reference",
)
def run_baseline(claim: Claim) -> None:
    evaluate_baseline(claim)


@JobType(JobName.SELECT_ENSEMBLE, "Select the class ensemble", QueueName.LEARNING, priority=440)
def update_ensemble(claim: Claim) -> None:
    select_ensemble(claim)
