"""Background jobs that read the staff data and train the references."""

from leaderboard.jobs.claims import Claim
from leaderboard.jobs.models import JobName, QueueName
from leaderboard.jobs.registry import JobType
lazy from leaderboard.assignments.services.reference_training import (
    train_built_in,
    train_staff_archive,
)
lazy from leaderboard.assignments.services.staff_data import open_assignment


@JobType(JobName.READ_STAFF_DATA, "Read the staff data", QueueName.LEARNING, priority=400)
def read_staff_data(claim: Claim) -> None:
    open_assignment(claim.assignment, atomic=claim.finish_atomically)


@JobType(
    JobName.TRAIN_STAFF_ARCHIVE,
    "Train your archive as the reference",
    QueueName.SANDBOX,
    priority=300,
    subject="reference",
    is_setup=True,
)
def train_archive_reference(claim: Claim) -> None:
    train_staff_archive(claim)


@JobType(
    JobName.TRAIN_REFERENCE,
    "Train the reference",
    QueueName.TRAINING,
    priority=500,
    subject="reference",
    is_setup=True,
)
@JobType(
    JobName.TRAIN_NEW_REFERENCE,
    "Train the chosen reference",
    QueueName.TRAINING,
    priority=520,
    subject="reference",
    is_setup=True,
)
@JobType(
    JobName.TRAIN_BUILT_IN,
    "Train a built-in classifier for comparison",
    QueueName.TRAINING,
    priority=530,
    subject="reference",
)
def train_classifier(claim: Claim) -> None:
    train_built_in(claim)
