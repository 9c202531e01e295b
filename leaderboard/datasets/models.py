"""Datasets, their domains, and the scores, statistics and reports about them."""

from typing import Literal

from django.db import models
from django.db.models.expressions import Combinable
from django.db.models.functions import Cast
from django.urls import reverse

from leaderboard.assignments.models import Assignment, Member, Reference, StaffData, StoredCorpus
from leaderboard.common.scores import Metric, ScoreCounts
from ner_core.scoring import Scores

MAX_NAME_LENGTH = 80
MAX_DOMAIN_LENGTH = 30
MAX_DESCRIPTION_LENGTH = 500
# Case folding can lengthen a string, and a PostgreSQL index entry is limited to 2,700 bytes.
MAX_FOLDED_LENGTH = 600

PosSource = Literal["given", "automatic", "none"]


class Domain(models.Model):
    assignment = models.ForeignKey(Assignment, models.CASCADE, related_name="domains")
    name = models.CharField(max_length=MAX_DOMAIN_LENGTH)
    folded_name = models.TextField()
    is_excluded = models.BooleanField(default=False)
    # Kept after a merge, so that an upload under the old name is assigned to the new domain.
    merged_into = models.ForeignKey("self", models.CASCADE, null=True, related_name="aliases")

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["assignment", "folded_name"], name="domains_differ")
        ]

    def __str__(self) -> str:
        return self.name


class Screening(models.TextChoices):
    """The result of checking a dataset against the current training set."""

    PENDING = "pending"
    PASSED = "passed"
    COPIED = "copied"
    INCOMPATIBLE = "incompatible"


_SCREENING_MESSAGES: dict[str, str] = {
    Screening.COPIED: (
        "This dataset is not on the leaderboard: most of it is in the training set, which every "
        "classifier has learnt. A corrected version with new text will be ranked."
    ),
    Screening.INCOMPATIBLE: (
        "This dataset is not on the leaderboard: it has a label that the new training set lacks, "
        "or lacks POS tags that the new training set has. A corrected version will be ranked."
    ),
}
_PARTLY_LABELLED_WARNING = (
    "This dataset may be only partly labelled: many of the entities that the reference finds in it "
    "have no label. Check that every entity is labelled, since a missing label penalises the "
    "classifiers that are right."
)


class DatasetQuerySet(models.QuerySet["Dataset"]):
    def filter_active(self) -> DatasetQuerySet:
        return self.filter(withdrawn_at=None)

    def filter_rankable(self) -> DatasetQuerySet:
        """Include corrected versions too: they are ranked until the new version replaces them."""
        eligible = models.Q(is_excluded=False) & ~models.Q(screening__in=list(_SCREENING_MESSAGES))
        active = eligible & models.Q(withdrawn_at=None, domain__is_excluded=False)
        corrections = self.model.objects.filter(active).exclude(first_version=None)
        first_ids = corrections.values("first_version")
        corrected = models.Q(pk__in=first_ids) | models.Q(first_version__in=first_ids)
        return self.filter(active | (eligible & corrected), reference_score__isnull=False)

    def with_display_relations(self) -> DatasetQuerySet:
        return self.select_related("domain", "owner__user", "reference_score", "statistics").defer(
            "reference_score__predictions", "statistics__disputes"
        )


class Dataset(StoredCorpus):
    """A member's test set. Its corpus is immutable: a correction is a new row in the same slot."""

    assignment = models.ForeignKey(Assignment, models.CASCADE, related_name="datasets")
    owner = models.ForeignKey(Member, models.CASCADE, related_name="datasets")
    # Both are unique per owner and allocated only up to a limit, so no race can exceed the limit.
    slot = models.PositiveSmallIntegerField()
    upload_number = models.PositiveSmallIntegerField()
    version = models.PositiveSmallIntegerField(default=1)
    first_version = models.ForeignKey("self", models.CASCADE, null=True, related_name="+")

    name = models.CharField(max_length=MAX_NAME_LENGTH)
    description = models.CharField(max_length=MAX_DESCRIPTION_LENGTH, blank=True)
    folded_text = models.TextField()
    domain = models.ForeignKey(Domain, models.RESTRICT, related_name="datasets")
    entity_count = models.PositiveIntegerField()
    # Some or all of its POS tags came from the site's tagger.
    has_automatic_pos = models.BooleanField(default=False)
    # A digest of the upload request, to detect the same request sent twice.
    request_digest = models.CharField(max_length=64, blank=True)
    created_at = models.DateTimeField(auto_now_add=True)
    withdrawn_at = models.DateTimeField(null=True)
    # Excluded by staff from the leaderboard only: it keeps its slot and can still be downloaded.
    is_excluded = models.BooleanField(default=False)
    screening = models.CharField(max_length=12, choices=Screening, default=Screening.PASSED)

    objects = DatasetQuerySet.as_manager()

    class Meta:
        # Covering indexes, so that the list is counted and sorted without reading the rows.
        indexes = [
            *(
                models.Index(fields=["assignment", "withdrawn_at", *key])
                for key in ([], ["folded_text"], ["token_count"], ["entity_count"])
            ),
            models.Index(fields=["domain", "withdrawn_at", "owner"], name="datasets_by_domain"),
            models.Index(
                fields=["assignment"],
                condition=models.Q(is_excluded=True),
                name="excluded_datasets",
            ),
            models.Index(fields=["assignment", "screening"], name="datasets_by_screening"),
        ]
        constraints = [
            models.UniqueConstraint(
                fields=["owner", "slot"],
                condition=models.Q(withdrawn_at=None),
                name="one_dataset_a_slot",
            ),
            models.UniqueConstraint(fields=["owner", "upload_number"], name="uploads_numbered"),
        ]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("dataset", args=[self.assignment.slug, self.pk])

    @property
    def reference_scores(self) -> Scores | None:
        is_scored = hasattr(self, "reference_score") and not self.reference_score.is_stale
        return self.reference_score.scores if is_scored else None

    @property
    def exclusion_reason(self) -> str | None:
        """Why the dataset is excluded from the leaderboard, or None if it is not."""
        if self.is_excluded or self.domain.is_excluded:
            subject = "dataset" if self.is_excluded else "domain"
            return f"Staff have excluded this {subject} from the leaderboard."
        return _SCREENING_MESSAGES.get(self.screening)

    @property
    def labelling_warning(self) -> str | None:
        """A warning for the owner and staff if the dataset looks partly labelled, or None."""
        is_flagged = self.reference_scores and self.reference_score.is_partly_labelled
        return _PARTLY_LABELLED_WARNING if is_flagged else None

    @property
    def pos_source(self) -> PosSource:
        if not self.has_pos:
            return "none"
        return "automatic" if self.has_automatic_pos else "given"

    @property
    def download_name(self) -> str:
        return f"dataset {self.pk} {self.name}"


class SentenceHash(models.Model):
    """The hash of one distinct sentence of a dataset, indexed to find overlapping datasets."""

    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="sentence_hashes")
    value = models.BigIntegerField()

    class Meta:
        indexes = [models.Index(fields=["value", "dataset"], name="datasets_by_sentence")]

    def __str__(self) -> str:
        return f"Sentence of {self.dataset}"


class PosTagger(models.Model):
    """A POS tagger for one version of the training set, since staff can replace that."""

    training = models.OneToOneField(StaffData, models.CASCADE, related_name="pos_tagger")
    model_file = models.CharField(max_length=100)

    def __str__(self) -> str:
        return "POS tagger"


def make_score_expressions(metric: Metric) -> dict[str, models.Expression]:
    """Return precision, recall and F1 as SQL without parameters, so SQLite can use their index."""
    tp, fp, fn = (models.F(f"{metric.value}_{count}") for count in ("tp", "fp", "fn"))

    def divide(numerator: Combinable, denominator: Combinable) -> models.Expression:
        divisor = models.Func(denominator, template="COALESCE(NULLIF(%(expressions)s, 0), 1)")
        return Cast(numerator, models.FloatField()) / Cast(divisor, models.FloatField())

    return {
        "precision": divide(tp, tp + fp),
        "recall": divide(tp, tp + fn),
        "f1": divide(tp + tp, tp + tp + fp + fn),
    }


class ReferenceScore(ScoreCounts):
    dataset = models.OneToOneField(Dataset, models.CASCADE, related_name="reference_score")
    reference = models.ForeignKey(Reference, models.CASCADE)
    # Set while a new reference has yet to score the dataset.
    is_stale = models.BooleanField(default=False)
    # Null until `predictions` have been compared with the dataset's labels.
    is_partly_labelled = models.BooleanField(null=True)
    predictions = models.BinaryField()

    class Meta:
        indexes = [
            *(
                models.Index("reference", sql, "dataset", name=f"datasets_by_{metric.value}_{name}")
                for metric in Metric
                for name, sql in make_score_expressions(metric).items()
            ),
            models.Index(fields=["is_partly_labelled", "reference"], name="scores_by_labelling"),
        ]

    def __str__(self) -> str:
        return f"Reference on {self.dataset}"


class DatasetStatistics(models.Model):
    """Statistics of the class's classifiers on a dataset, excluding its owner's classifier."""

    dataset = models.OneToOneField(Dataset, models.CASCADE, related_name="statistics")
    # 1 minus their mean F1.
    difficulty = models.FloatField()
    # The gain in F1 on this dataset per standard deviation of a classifier's overall F1.
    separation = models.FloatField(null=True)
    disputes = models.JSONField(default=list)

    class Meta:
        indexes = [models.Index(fields=[key, "dataset"]) for key in ("difficulty", "separation")]

    def __str__(self) -> str:
        return f"Statistics of {self.dataset}"


class Complaint(models.Model):
    """A member's report of a dataset. Only staff see it, and their decision deletes it."""

    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="complaints")
    member = models.ForeignKey(Member, models.CASCADE, related_name="+")
    reason = models.CharField(max_length=MAX_DESCRIPTION_LENGTH)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["dataset", "member"], name="one_complaint")]

    def __str__(self) -> str:
        return self.reason
