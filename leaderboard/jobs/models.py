"""Jobs, and the heartbeats of the workers that run them."""

from datetime import timedelta
from enum import StrEnum
from typing import TYPE_CHECKING

from django.conf import settings
from django.db import models
from django.utils import timezone

from leaderboard.jobs.registry import JobType, get_job_types

if TYPE_CHECKING:
    from leaderboard.assignments.models import DataChange, Member, Reference
    from leaderboard.submissions.models import Submission


# Measured on the database's clock, because the workers' clocks may differ.
LEASE = timedelta(seconds=settings.LEASE_SECONDS)


class QueueName(models.TextChoices):
    """A worker serves one queue, so that a slow job cannot delay a reference score."""

    REFERENCE = "reference"
    STANDINGS = "standings"
    SANDBOX = "sandbox"
    LEARNING = "learning"
    TRAINING = "training"


class JobName(StrEnum):
    """The stored names, by which any app can enqueue a job that a higher app declares."""

    ANALYSE_ERRORS = "list_errors"
    APPLY_DATA_CHANGE = "apply_data_change"
    COMPUTE_STATISTICS = "judge_datasets"
    EVALUATE_BASELINE = "fill_baseline"
    EVALUATE_STARTER_KIT = "try_starter_kit"
    FLAG_COPIES = "flag_copies"
    HIDDEN_ROUND = "hidden_round"
    LEADERBOARD_RUN = "fill_leaderboard"
    PRACTICE_RUN = "practice_run"
    PREVIEW_DATA_CHANGE = "preview_data_change"
    RANK_CONTEST = "rank_contest"
    RANK_LEADERBOARD = "rank_leaderboard"
    READ_DATA_CHANGE = "read_data_change"
    READ_STAFF_DATA = "read_staff_data"
    RELEASE_DEMO = "release_demo"
    RERUN = "rerun"
    RESCORE_DATASETS = "rescore_datasets"
    SCHEDULED_RANKING = "rank_later"
    SCORE_DATASETS = "score_datasets"
    SELECT_ENSEMBLE = "pick_ensemble"
    SEND_MAIL = "send_mail"
    TRAIN_BUILT_IN = "train_built_in"
    TRAIN_NEW_REFERENCE = "train_new_reference"
    TRAIN_POS_TAGGER = "train_pos_tagger"
    TRAIN_REFERENCE = "train_reference"
    TRAIN_STAFF_ARCHIVE = "train_staff_archive"
    TRIAL_RERUN = "trial_rerun"


class JobState(models.TextChoices):
    WAITING = "waiting"
    RUNNING = "running"
    FAILED = "failed"


class JobQuerySet(models.QuerySet["Job"]):
    def filter_pending(self) -> JobQuerySet:
        """Return the waiting and running jobs. A failed job is kept until staff act on it."""
        return self.exclude(state=JobState.FAILED)


class Job(models.Model):
    """Outstanding work. The transaction that stores a job's results also deletes its row."""

    name = models.CharField(max_length=20)
    # Null for a site-wide job, such as sending mail.
    assignment = models.ForeignKey(
        "assignments.Assignment", models.CASCADE, null=True, related_name="jobs"
    )
    # The subject: only the one that the job's declaration names is set.
    submission = models.ForeignKey("submissions.Submission", models.CASCADE, null=True)
    member = models.ForeignKey("assignments.Member", models.CASCADE, null=True)
    reference = models.ForeignKey("assignments.Reference", models.CASCADE, null=True)
    data_change = models.ForeignKey("assignments.DataChange", models.CASCADE, null=True)
    # Jobs with the same key run one at a time.
    concurrency_key = models.CharField(max_length=60)
    state = models.CharField(max_length=10, choices=JobState, default=JobState.WAITING)
    not_before = models.DateTimeField(default=timezone.now)
    attempts = models.PositiveSmallIntegerField(default=0)
    claim = models.UUIDField(null=True)
    lease_until = models.DateTimeField(null=True)
    stage = models.CharField(max_length=40, blank=True)
    error = models.TextField(blank=True)

    objects = JobQuerySet.as_manager()

    class Meta:
        indexes = [models.Index(fields=["state", "name", "not_before"], name="job_claim_order")]
        constraints = [
            models.UniqueConstraint(
                fields=["concurrency_key"],
                condition=models.Q(state="running"),
                name="one_running_job_per_key",
            )
        ]

    def __str__(self) -> str:
        return f"{self.name} of {self.subject_id or self.assignment_id}"

    @property
    def job_type(self) -> JobType:
        return get_job_types()[self.name]

    @property
    def subject_id(self) -> int | None:
        return self.submission_id or self.member_id or self.reference_id or self.data_change_id

    def get_submission(self) -> Submission:
        return self._require_subject(self.submission)

    def get_member(self) -> Member:
        return self._require_subject(self.member)

    def get_reference(self) -> Reference:
        return self._require_subject(self.reference)

    def get_data_change(self) -> DataChange:
        return self._require_subject(self.data_change)

    def _require_subject[T](self, subject: T | None) -> T:
        if subject is None:
            raise LookupError(f"The job {self.name} has subject={self.job_type.subject!r}.")
        return subject


class Worker(models.Model):
    """A worker's latest heartbeat, for the health checks."""

    name = models.CharField(max_length=300, primary_key=True)
    queue = models.CharField(max_length=10, choices=QueueName)
    seen_at = models.DateTimeField()
    # When it last made progress. A queue with overdue jobs and no recent progress has stalled.
    active_at = models.DateTimeField(null=True)
    ready = models.BooleanField()
    problem = models.TextField(blank=True)

    def __str__(self) -> str:
        return self.name
