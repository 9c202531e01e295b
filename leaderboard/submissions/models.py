"""Submissions and reports, and the evaluations, runs and flags of a submission."""

from datetime import datetime

from django.db import models
from django.urls import reverse

from leaderboard.assignments.deadlines import Deadline
from leaderboard.assignments.models import HIDDEN_TESTS, Member, StaffData
from leaderboard.common import storage
from leaderboard.common.scores import COUNT_NAMES, ScoreCounts
from ner_core.runner.verdicts import Verdict

ROUND_COUNT = 3

VERDICT_LABELS = {
    Verdict.OK.value: "Passed",
    Verdict.BAD_ARCHIVE.value: "Bad archive",
    Verdict.CRASHED.value: "Crashed",
    Verdict.TIME_LIMIT.value: "Out of time",
    Verdict.MEMORY_LIMIT.value: "Out of memory",
    Verdict.OUTPUT_LIMIT.value: "Too much output",
    Verdict.BAD_RESULT.value: "Bad result",
    Verdict.SYSTEM_ERROR.value: "System error",
}


class BaseSubmission(models.Model):
    owner: models.ForeignKey[Member, Member]
    received_at = models.DateTimeField()
    sha256 = models.CharField(max_length=64)
    is_from_staff = models.BooleanField(default=False)
    # Replaces `received_at` as the sort key, but never for lateness. Set when staff put this
    # ahead of work that was received after it.
    ordered_at = models.DateTimeField(null=True)

    class Meta:
        abstract = True

    @property
    def is_late(self) -> bool:
        return self.received_at >= Deadline.for_member(self.owner).late_from

    @property
    def penalty_percent(self) -> int:
        return Deadline.for_member(self.owner).get_penalty_percent(self.received_at)


class Submission(BaseSubmission):
    owner = models.ForeignKey(Member, models.CASCADE, related_name="submissions")
    number = models.PositiveIntegerField()
    archive_file = models.CharField(max_length=100)
    warnings = models.JSONField(default=list)
    # The practice run's verdict, or blank until it has run. Hidden tests never affect it.
    verdict = models.CharField(max_length=15, choices=VERDICT_LABELS, blank=True)
    evaluation = models.OneToOneField(
        "Evaluation", models.SET_NULL, null=True, related_name="active_for"
    )
    # A rerun that changes nothing until staff have seen its results and applied them.
    trial = models.OneToOneField("Evaluation", models.SET_NULL, null=True, related_name="trial_for")
    # Set by staff, to keep it active whatever else its owner submits.
    is_pinned = models.BooleanField(default=False)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["owner", "number"], name="submissions_numbered"),
            models.UniqueConstraint(
                fields=["owner"], condition=models.Q(is_pinned=True), name="one_chosen"
            ),
        ]

    def __str__(self) -> str:
        return f"Submission {self.number}"

    def get_absolute_url(self) -> str:
        return reverse("submission", args=[self.owner.assignment.slug, self.pk])

    @property
    def passed(self) -> bool:
        return self.verdict == Verdict.OK

    @property
    def sort_key(self) -> tuple[datetime, int]:
        return self.ordered_at or self.received_at, self.pk

    @property
    def runs(self) -> models.QuerySet[Run]:
        """Return the runs of the active evaluation."""
        return Run.objects.filter(evaluation__active_for=self)

    @property
    def dataset_failures(self) -> models.QuerySet[DatasetFailure]:
        """Return the active evaluation's failures, except on withdrawn (so private) datasets."""
        failures = DatasetFailure.objects.select_related("dataset__assignment").order_by("dataset")
        return failures.filter(evaluation__active_for=self, dataset__withdrawn_at=None)


class Report(BaseSubmission):
    """A report.pdf, from a submission's archive or uploaded alone."""

    owner = models.ForeignKey(Member, models.CASCADE, related_name="reports")
    submission = models.OneToOneField(Submission, models.CASCADE, null=True, related_name="report")
    pdf_file = models.CharField(max_length=100, blank=True)

    def __str__(self) -> str:
        return f"Report in {str(self.submission).lower()}" if self.submission_id else "Report"

    def get_absolute_url(self) -> str:
        return reverse("report", args=[self.owner.assignment.slug, self.pk])


class CodeSketch(models.Model):
    """The hashes of a submission's code: a separate table, since submissions are read in bulk."""

    submission = models.OneToOneField(Submission, models.CASCADE, related_name="sketch")
    hashes = models.BinaryField()

    def __str__(self) -> str:
        return f"Sketch of {self.submission}"


class EvaluationQuerySet(models.QuerySet["Evaluation"]):
    def retire(self) -> None:
        """Mark these evaluations as retired, and delete their large trained directories."""
        for name in self.exclude(trained_file="").values_list("trained_file", flat=True):
            storage.delete_on_commit(name)
        self.filter(is_retired=False).update(is_retired=True, trained_file="")


class Evaluation(models.Model):
    """A practice run and three rounds. A rerun adds another, which supersedes all of it."""

    submission = models.ForeignKey(Submission, models.CASCADE, related_name="evaluations")
    environment = models.JSONField()
    # The working directory after the first round's training, or blank if the training failed.
    trained_file = models.CharField(max_length=100, blank=True)
    # Set when that directory is deleted, because the submission is no longer active.
    is_retired = models.BooleanField(default=False)

    objects = EvaluationQuerySet.as_manager()

    def __str__(self) -> str:
        return f"Evaluation of {self.submission}"

    @property
    def next_round(self) -> int:
        hidden_runs = self.runs.filter(test__data_split__in=HIDDEN_TESTS)
        return max(hidden_runs.values_list("round", flat=True), default=0) + 1


class FlagKind(models.TextChoices):
    NO_LOGISTIC_REGRESSION = "no_logistic_regression", "No LogisticRegression"
    SHARED_CODE = "shared_code", "Shared code"
    BUILT_IN_COPY = "built_in_copy", "Copy of a built-in classifier"


# The release waits until a lecturer has reviewed each flag of these kinds.
COPY_FLAG_KINDS = (FlagKind.SHARED_CODE, FlagKind.BUILT_IN_COPY)


class Flag(models.Model):
    """A reason for staff to inspect a submission. It affects no score. Students never see it."""

    evaluation = models.ForeignKey(Evaluation, models.CASCADE, related_name="flags")
    kind = models.CharField(max_length=30, choices=FlagKind)
    # What the submission matched: another submission's id, or a built-in classifier's title.
    match_key = models.CharField(max_length=200, blank=True)
    reason = models.CharField(max_length=200)
    # Null for the other kinds, and once that submission's owner has been erased.
    resembles = models.ForeignKey(Submission, models.SET_NULL, null=True, related_name="+")

    def __str__(self) -> str:
        return self.reason


class FlagReview(models.Model):
    """A lecturer's review of a copy flag. It has no key to the flag, which a rerun replaces."""

    submission = models.ForeignKey(Submission, models.CASCADE, related_name="flag_reviews")
    kind = models.CharField(max_length=30, choices=FlagKind)
    match_key = models.CharField(max_length=200)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["submission", "kind", "match_key"], name="one_flag_review"
            )
        ]

    def __str__(self) -> str:
        return f"Review of {self.submission}"


class Run(ScoreCounts):
    """One round's outcome on one test. The run on the training set is the practice run.

    Runs are only ever appended. The counts are valid only if the verdict is ok.
    """

    evaluation = models.ForeignKey(Evaluation, models.CASCADE, related_name="runs")
    test = models.ForeignKey(StaffData, models.CASCADE)
    round = models.PositiveSmallIntegerField()
    fingerprint = models.CharField(max_length=70)
    verdict = models.CharField(max_length=15, choices=VERDICT_LABELS)
    message = models.TextField()
    warnings = models.JSONField()
    # The log, CPU seconds and memory of the trainer, and of the tester if it ran.
    programs = models.JSONField()
    predictions = models.BinaryField()
    finished_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        # A covering index, so that computing a class's marks reads no logs or predictions.
        indexes = [
            models.Index(
                fields=["evaluation", "test", "round", "verdict", *COUNT_NAMES], name="run_outcomes"
            )
        ]

    def __str__(self) -> str:
        return f"Round {self.round} on {self.test}"

    @property
    def passed(self) -> bool:
        return self.verdict == Verdict.OK


class DatasetFailure(models.Model):
    """The verdict and the log of a tester that failed on one of the class's public datasets."""

    evaluation = models.ForeignKey(Evaluation, models.CASCADE, related_name="dataset_failures")
    dataset = models.ForeignKey("datasets.Dataset", models.CASCADE, related_name="+")
    verdict = models.CharField(max_length=15, choices=VERDICT_LABELS)
    message = models.TextField()
    log = models.TextField()

    def __str__(self) -> str:
        return f"Failure of {self.evaluation} on {self.dataset}"
