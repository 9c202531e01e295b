"""The background job that releases the demo's marks."""

from leaderboard.jobs.claims import Claim
from leaderboard.jobs.models import JobName, QueueName
from leaderboard.jobs.registry import JobType
lazy from leaderboard.demo import release


@JobType(
    JobName.RELEASE_DEMO,
    "Release the demo's finished assignment",
    QueueName.STANDINGS,
    priority=280,
)
def release_demo_marks(claim: Claim) -> None:
    release.release_demo(claim)
