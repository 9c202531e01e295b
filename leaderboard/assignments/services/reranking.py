"""Queue the ranking of the leaderboard and the contest."""

from leaderboard.jobs.models import JobName
from leaderboard.jobs.services import enqueue


def enqueue_reranking(assignment_id: int) -> None:
    """Call this when the rows, the active submissions or the rankable members change."""
    enqueue(JobName.RANK_LEADERBOARD, assignment_id)
    enqueue(JobName.RANK_CONTEST, assignment_id)
