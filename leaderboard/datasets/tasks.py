"""Background jobs that score datasets and train the POS tagger."""

from leaderboard.jobs.claims import Claim
from leaderboard.jobs.models import JobName, QueueName
from leaderboard.jobs.registry import JobType
lazy from leaderboard.datasets.services.pos_training import train_pos_tagger
lazy from leaderboard.datasets.services.reference_scoring import score_datasets


@JobType(
    JobName.SCORE_DATASETS, "Score datasets with the reference", QueueName.REFERENCE, priority=100
)
@JobType(
    JobName.RESCORE_DATASETS,
    "Score datasets with the new reference",
    QueueName.REFERENCE,
    priority=110,
)
def update_reference_scores(claim: Claim) -> None:
    score_datasets(claim)


@JobType(JobName.TRAIN_POS_TAGGER, "Train the POS tagger", QueueName.TRAINING, priority=510)
def update_pos_tagger(claim: Claim) -> None:
    train_pos_tagger(claim)
