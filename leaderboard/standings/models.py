"""The leaderboard, its rows, and the per-dataset results that they are computed from."""

from operator import itemgetter
from typing import Any

import numpy as np
from django.db import models
from numpy.typing import NDArray

from leaderboard.assignments.models import (
    ENSEMBLE_NAME,
    REFERENCE_NAME,
    Assignment,
    Member,
    Reference,
)
from leaderboard.submissions.models import Evaluation, Submission

Ids = NDArray[np.int32]


def unpack_ids(packed: bytes | memoryview) -> Ids:
    return np.frombuffer(packed, "<i4")


def pack_ids(ids: Ids) -> bytes:
    return np.sort(ids).astype("<i4").tobytes()


class ResultBatch(models.Model):
    """One evaluation's results on several datasets. A row for each pair would make millions."""

    evaluation = models.ForeignKey(Evaluation, models.CASCADE, related_name="batches")
    cells = models.BinaryField()
    predictions = models.BinaryField()

    def __str__(self) -> str:
        return f"Batch of {self.evaluation}"


class EvaluationProgress(models.Model):
    """The datasets that an evaluation has run on, and whether its tester can be batched."""

    evaluation = models.OneToOneField(Evaluation, models.CASCADE, related_name="progress")
    can_batch = models.BooleanField(default=True)
    checked_tokens = models.PositiveIntegerField(default=0)
    # The halves of a batch that failed, as lists of dataset ids, still to be tried.
    pending_groups = models.JSONField(default=list)
    evaluated_ids = models.BinaryField(default=b"")

    def __str__(self) -> str:
        return f"Progress of {self.evaluation}"


class BaselineCells(models.Model):
    """One baseline's cells on every dataset that it has run on. Its predictions are not needed."""

    baseline = models.OneToOneField(Reference, models.CASCADE, related_name="results")
    cells = models.BinaryField(default=b"")

    def __str__(self) -> str:
        return f"Cells of {self.baseline}"


class Ensemble(models.Model):
    assignment = models.OneToOneField(Assignment, models.CASCADE, related_name="+")
    # On the datasets that were held out from the search.
    cells = models.BinaryField()
    # A list of (member id, weight, that member's own F1 on the held-out datasets).
    members = models.JSONField()
    candidate_count = models.PositiveIntegerField()
    selection_dataset_count = models.PositiveIntegerField()
    scoring_dataset_count = models.PositiveIntegerField()
    best_by_generation = models.JSONField(default=list)
    # The last population's fitness, as `plots.BoxStatistics`.
    population_statistics = models.JSONField(default=dict)

    def __str__(self) -> str:
        return ENSEMBLE_NAME

    @property
    def member_ids(self) -> set[int]:
        return {member_id for member_id, _, _ in self.members}


class CpuUsage(models.Model):
    """The CPU time that a member's testers have used for the leaderboard in one day."""

    member = models.ForeignKey(Member, models.CASCADE, related_name="+")
    day = models.DateField(db_index=True)
    seconds = models.FloatField(default=0)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["member", "day"], name="one_sum_a_day")]

    def __str__(self) -> str:
        return f"{self.member} on {self.day}"


class Leaderboard(models.Model):
    """The state of an assignment's leaderboard. Workers update it, so that a page only reads."""

    assignment = models.OneToOneField(Assignment, models.CASCADE, related_name="leaderboard")
    # The start times of the last finished update and of the update in progress.
    as_of = models.DateTimeField(null=True)
    round_started_at = models.DateTimeField(null=True)
    dataset_count = models.PositiveIntegerField(default=0)
    pending_dataset_count = models.PositiveIntegerField(default=0)
    # The columns: {"id", "name", "counts"}, where "counts" is true if the domain affects the rank.
    domains = models.JSONField(default=list)
    # The datasets that everyone is ranked on, and those plus the ones that are being added.
    ranked_ids = models.BinaryField(default=b"")
    target_ids = models.BinaryField(default=b"")

    def __str__(self) -> str:
        return f"Leaderboard of {self.assignment}"

    @property
    def is_pooled(self) -> bool:
        return not any(domain["counts"] for domain in self.domains)


class RankedRow(models.Model):
    """A row of a ranking. The reference, a baseline and the ensemble have no owner."""

    assignment = models.ForeignKey(Assignment, models.CASCADE, related_name="+")
    owner = models.ForeignKey(Member, models.CASCADE, null=True, related_name="+")
    submission = models.ForeignKey(Submission, models.CASCADE, null=True, related_name="+")
    # Set only for a baseline or the ensemble.
    title = models.CharField(max_length=80, blank=True)
    position = models.PositiveIntegerField()
    rank = models.PositiveIntegerField(null=True)
    # F1 in the assignment's metric, its 95% interval, and F1 in the other metric.
    f1 = models.FloatField(null=True)
    low = models.FloatField(null=True)
    high = models.FloatField(null=True)
    other_f1 = models.FloatField(null=True)

    class Meta:
        abstract = True
        indexes = [models.Index(fields=["assignment", "position"])]

    @property
    def name(self) -> str:
        return self.owner.pseudonym if self.owner else self.title or REFERENCE_NAME


class LeaderboardRow(RankedRow):
    # The source of the scores. Null for the reference, and until a first evaluation is complete.
    evaluation = models.ForeignKey(Evaluation, models.CASCADE, null=True, related_name="+")
    key = models.CharField(max_length=70, blank=True)
    # F1 minus the reference's on the same datasets, and the p-value of the paired test.
    gap = models.FloatField(null=True)
    p_value = models.FloatField(null=True)
    later_f1 = models.FloatField(null=True)
    worst_f1 = models.FloatField(null=True)
    worst_domain = models.CharField(max_length=30, blank=True)
    # Omitted from the scores, while a newer submission is evaluated or the CPU quota is used up.
    unevaluated_dataset_count = models.PositiveIntegerField(default=0)
    failed_datasets = models.PositiveIntegerField(default=0)
    # Set while the owner's active submission has yet to run on every ranked dataset.
    evaluated_dataset_count = models.PositiveIntegerField(null=True)
    is_paused = models.BooleanField(default=False)
    domain_f1 = models.JSONField(default=list)

    def __str__(self) -> str:
        return self.name

    def get_domains_worst_first(self, board: Leaderboard) -> list[dict[str, Any]]:
        """Return the domains of `board` in which the row has an F1, lowest F1 first."""
        pairs = zip(self.domain_f1, board.domains, strict=False)
        scored = [(f1, domain) for f1, domain in pairs if f1 is not None]
        return [domain for _, domain in sorted(scored, key=itemgetter(0))]


class ScoreSnapshot(models.Model):
    """The last scores that a submission had on the leaderboard."""

    submission = models.OneToOneField(Submission, models.CASCADE, related_name="score_snapshot")
    metric = models.CharField(max_length=5)
    f1 = models.FloatField()
    gap = models.FloatField()

    def __str__(self) -> str:
        return f"Score snapshot of {self.submission}"


class ErrorAnalysis(models.Model):
    """A member's errors, computed on request, and again once their row's `key` has changed."""

    member = models.OneToOneField(Member, models.CASCADE, related_name="error_analysis")
    key = models.CharField(max_length=70)
    content = models.JSONField()

    def __str__(self) -> str:
        return f"Errors of {self.member}"
