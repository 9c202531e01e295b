"""Background jobs that read, preview and apply a change of the staff data."""

from leaderboard.jobs.claims import Claim
from leaderboard.jobs.models import JobName, QueueName
from leaderboard.jobs.registry import JobType
lazy from leaderboard.staff.services.data_changes import activation, preview, workflow


@JobType(
    JobName.READ_DATA_CHANGE,
    "Read the new staff data",
    QueueName.LEARNING,
    priority=410,
    subject="data_change",
)
def read_data_change(claim: Claim) -> None:
    workflow.read_change(claim)


@JobType(
    JobName.PREVIEW_DATA_CHANGE,
    "Preview the new staff data",
    QueueName.STANDINGS,
    priority=240,
    subject="data_change",
)
def preview_data_change(claim: Claim) -> None:
    preview.preview_change(claim)


@JobType(
    JobName.APPLY_DATA_CHANGE,
    "Apply the new staff data",
    QueueName.STANDINGS,
    priority=200,
    subject="data_change",
    is_setup=True,
)
def apply_data_change(claim: Claim) -> None:
    activation.apply_change(claim)
