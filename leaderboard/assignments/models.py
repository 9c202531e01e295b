"""Assignments, their members and audit log, and the staff's data and classifiers."""

import secrets
from collections.abc import Collection
from datetime import date, datetime, time
from decimal import Decimal
from functools import cached_property
from typing import Any
from zoneinfo import ZoneInfo

import numpy as np
from django.core.exceptions import ValidationError
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.urls import reverse
from django.utils import timezone
from numpy.typing import NDArray

from leaderboard.accounts.models import User
from leaderboard.common import storage
from leaderboard.common.scores import Metric, ScoreCounts
from ner_core.classifiers.catalogue import get_catalogue_entry
from ner_core.corpus import Corpus
from ner_core.overlap import HASH_DTYPE
from ner_core.packing import unpack_corpus
from ner_core.runner import protocol
from ner_core.runner.environment_specs import CURRENT_SPEC, EnvironmentSpec

# Names that the site shows in place of a pseudonym.
REFERENCE_NAME = "Reference"
ENSEMBLE_NAME = "Class ensemble"
ERASED_NAME = "Erased student"


def get_default_late_penalties() -> list[int]:
    return [10, 20, 40, 60, 80]


def get_default_environment() -> dict[str, Any]:
    return CURRENT_SPEC.as_dict()


def generate_reference_secret() -> str:
    return secrets.token_hex(16)


def _make_field(label: str, default: int, low: int, high: int) -> models.PositiveIntegerField[int]:
    validators = [MinValueValidator(low), MaxValueValidator(high)]
    return models.PositiveIntegerField(label, default=default, validators=validators)


class Assignment(models.Model):
    slug = models.SlugField("short name", unique=True)
    title = models.CharField(max_length=120)
    task = models.TextField(blank=True, max_length=20_000)
    guideline = models.TextField("labelling guideline", blank=True, max_length=20_000)
    # Empty until a worker has read the training set and both hidden tests.
    labels = models.JSONField(default=list)
    metric_name = models.CharField("metric", max_length=5, choices=Metric, default=Metric.TOKEN)

    # Local values, not a UTC instant, since late days are counted in the assignment's time zone.
    due_date = models.DateField(
        validators=[MinValueValidator(date(2000, 1, 1)), MaxValueValidator(date(2999, 1, 1))]
    )
    due_time = models.TimeField(default=time(23, 59))
    time_zone = models.CharField(max_length=64, default="UTC")
    late_penalties = models.JSONField(default=get_default_late_penalties)
    live_scores = models.BooleanField("show contest scores before the release", default=False)
    released_at = models.DateTimeField(null=True)

    # A copy of the spec, so that no upgrade or redefinition changes it during a term.
    environment = models.JSONField(default=get_default_environment)
    expects_logistic_regression = models.BooleanField(
        "flag classifiers other than LogisticRegression", default=True
    )

    # Seeds the noise in a built-in reference. Not editable, so no form or export includes it.
    reference_secret = models.CharField(
        max_length=32, default=generate_reference_secret, editable=False
    )

    dataset_limit = _make_field("maximum active datasets per member", 10, 1, 100)
    upload_limit = _make_field("maximum dataset uploads per member", 30, 1, 1000)
    daily_submission_limit = _make_field("maximum submissions in 24 hours", 20, 1, 1000)
    train_seconds = _make_field("CPU seconds to train", protocol.DEFAULT_TRAIN_SECONDS, 1, 86_400)
    test_seconds = _make_field("CPU seconds to test", protocol.DEFAULT_TEST_SECONDS, 1, 86_400)
    memory_mb = _make_field("memory in MB", protocol.DEFAULT_MEMORY_MB, 128, 1_000_000)
    bonus_ranks = _make_field("ranks that earn a bonus", 20, 0, 1000)
    test_marks = _make_field("marks for each hidden test", 40, 0, 1000)
    report_marks = _make_field("marks for the report", 20, 0, 1000)
    floor_f1 = models.DecimalField(
        "F1 floor",
        max_digits=4,
        decimal_places=3,
        default=Decimal(0),
        validators=[MinValueValidator(Decimal(0)), MaxValueValidator(Decimal(1))],
    )
    total_cap = models.PositiveIntegerField(
        "maximum mark with bonus", null=True, blank=True, validators=[MaxValueValidator(10_000)]
    )
    # At least 2, so that a domain still has data when a student's own datasets are excluded.
    min_domain_contributors = _make_field("minimum contributors per domain", 3, 2, 1000)
    min_domain_entities = _make_field("minimum entities per domain", 50, 1, 1_000_000)
    update_min_datasets = _make_field("new datasets that trigger an update", 50, 1, 100_000)
    update_max_hours = _make_field("maximum hours between updates", 6, 1, 1000)
    daily_cpu_seconds = _make_field("daily CPU seconds per leaderboard row", 1800, 1, 1_000_000)

    def __str__(self) -> str:
        return self.title

    def get_absolute_url(self) -> str:
        return reverse("overview", args=[self.slug])

    def clean(self) -> None:
        if self.total_cap is not None and self.total_cap < self.full_marks:
            problem = f"The cap cannot be below full marks, which are {self.full_marks}."
            raise ValidationError({"total_cap": problem})

    @property
    def metric(self) -> Metric:
        return Metric(self.metric_name)

    @property
    def zone(self) -> ZoneInfo:
        return ZoneInfo(self.time_zone)

    @property
    def today(self) -> date:
        return timezone.localdate(timezone=self.zone)

    @property
    def deadline(self) -> datetime:
        return datetime.combine(self.due_date, self.due_time, self.zone)

    @property
    def full_marks(self) -> int:
        """The maximum mark without the bonus."""
        return len(HIDDEN_TESTS) * self.test_marks + self.report_marks

    @property
    def students(self) -> models.QuerySet[Member]:
        """The students who are still enrolled, each of whom needs a mark."""
        return self.members.filter(role=Role.STUDENT, is_active=True)

    @property
    def environment_spec(self) -> EnvironmentSpec:
        return EnvironmentSpec.from_dict(self.environment)

    def filter_members(self, ids: Collection[int] | None) -> models.QuerySet[Member]:
        return self.members.all() if ids is None else self.members.filter(pk__in=ids)

    def get_references(self, role: ReferenceRole) -> models.QuerySet[Reference]:
        return self.references.filter(role=role).order_by("id")

    def get_active_reference(self) -> Reference | None:
        trained = self.get_references(ReferenceRole.REFERENCE).exclude(model_file="")
        return trained.filter(is_proposed=False).last()

    def get_data(self, data_split: DataSplit) -> StaffData:
        """Return the active version of `data_split`."""
        return self.staff_data.filter_applied().filter(data_split=data_split).latest("id")


class Role(models.TextChoices):
    STUDENT = "student"
    TUTOR = "tutor"
    LECTURER = "lecturer"


class Member(models.Model):
    assignment = models.ForeignKey(Assignment, models.CASCADE, related_name="members")
    user = models.ForeignKey(User, models.PROTECT, related_name="memberships")
    role = models.CharField(max_length=10, choices=Role, default=Role.STUDENT)
    pseudonym = models.CharField(max_length=30)
    folded_pseudonym = models.TextField()
    # False after leaving the course: the member has no access and no rank, but their work is kept.
    is_active = models.BooleanField(default=True)
    # False while an account from another lecturer's assignment has yet to open its invitation.
    has_joined = models.BooleanField(default=True)
    # As the roster gave them, since Canvas and Moodle match imported marks on these.
    roster_ids = models.JSONField(default=dict)
    # The last minute of an extension.
    extended_deadline = models.DateTimeField(null=True)
    is_withheld = models.BooleanField(default=False)
    is_disqualified = models.BooleanField(default=False)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["assignment", "user"], name="one_membership"),
            models.UniqueConstraint(
                fields=["assignment", "folded_pseudonym"], name="pseudonyms_differ"
            ),
        ]

    def __str__(self) -> str:
        return self.pseudonym

    @property
    def is_staff(self) -> bool:
        return self.role != Role.STUDENT

    @property
    def is_lecturer(self) -> bool:
        return self.role == Role.LECTURER


class AuditLogEntry(models.Model):
    """A staff action that affected a mark or a deadline. People are foreign keys, never text."""

    assignment = models.ForeignKey(Assignment, models.CASCADE, related_name="log")
    created_at = models.DateTimeField(auto_now_add=True)
    actor = models.ForeignKey(Member, models.CASCADE, related_name="+")
    target = models.ForeignKey(Member, models.CASCADE, null=True, related_name="+")
    action = models.TextField()
    reason = models.TextField(blank=True)

    def __str__(self) -> str:
        return self.action


class StoredCorpus(models.Model):
    corpus_file = models.CharField(max_length=100)
    sentence_count = models.PositiveIntegerField(default=0)
    token_count = models.PositiveIntegerField(default=0)
    has_pos = models.BooleanField(default=True)
    # The parser's fixes and warnings.
    notes = models.JSONField(default=list)

    class Meta:
        abstract = True

    @cached_property
    def corpus(self) -> Corpus:
        return unpack_corpus(storage.load_file(self.corpus_file))

    def set_corpus_statistics(self, corpus: Corpus) -> None:
        self.sentence_count, self.token_count = corpus.sentence_count, corpus.token_count
        self.has_pos = corpus.pos is not None


class DataSplit(models.TextChoices):
    TRAINING = "training", "Training set"
    IN_DOMAIN = "in_domain", "In-domain hidden test"
    OUT_OF_DOMAIN = "out_of_domain", "Out-of-domain hidden test"


HIDDEN_TESTS = (DataSplit.IN_DOMAIN, DataSplit.OUT_OF_DOMAIN)


class DataChangeStage(models.TextChoices):
    PREPARING = "preparing"
    REFUSED = "refused"
    PREVIEWED = "previewed"
    CONFIRMED = "confirmed"
    APPLIED = "applied"
    DISCARDED = "discarded"


class DataChange(models.Model):
    """New versions of an open assignment's data, which are applied atomically."""

    assignment = models.ForeignKey(Assignment, models.CASCADE, related_name="data_changes")
    stage = models.CharField(
        max_length=10, choices=DataChangeStage, default=DataChangeStage.PREPARING
    )
    # The assignment's labels after the change.
    labels = models.JSONField(default=list)
    preview = models.JSONField(default=dict)
    previewed_at = models.DateTimeField(null=True)
    confirmed_by = models.ForeignKey(Member, models.SET_NULL, null=True, related_name="+")
    reason = models.TextField(blank=True)

    def __str__(self) -> str:
        return f"Change to the data of {self.assignment}"


class StaffDataQuerySet(models.QuerySet["StaffData"]):
    def filter_applied(self) -> StaffDataQuerySet:
        """Return the versions that are active or have been."""
        return self.filter(models.Q(change=None) | models.Q(change__stage=DataChangeStage.APPLIED))


class StaffData(StoredCorpus):
    """One version of the training set or a hidden test. The latest applied one is active.

    Its files are never deleted: a later version, or a clone's, may refer to the same upload.
    """

    assignment = models.ForeignKey(Assignment, models.CASCADE, related_name="staff_data")
    # Null for what was uploaded before the assignment opened.
    change = models.ForeignKey(DataChange, models.CASCADE, null=True, related_name="versions")
    data_split = models.CharField(max_length=15, choices=DataSplit)
    uploaded_at = models.DateTimeField(default=timezone.now)
    upload_name = models.TextField(blank=True)
    upload_file = models.CharField(max_length=100)
    hashes_file = models.CharField(max_length=100)
    problems = models.JSONField(default=list)
    # True if only malformed rows caused its rejection, so that a lecturer can skip them.
    can_skip_broken = models.BooleanField(default=False)
    skips_broken = models.BooleanField(default=False)
    # For a training set: why the training of its POS tagger was refused.
    pos_tagger_problem = models.TextField(blank=True, default="")

    objects = StaffDataQuerySet.as_manager()

    def __str__(self) -> str:
        return self.get_data_split_display()

    def load_sentence_hashes(self) -> NDArray[np.uint64]:
        return np.frombuffer(storage.load_file(self.hashes_file), HASH_DTYPE)

    @property
    def number(self) -> int:
        """The version number, counting from 1 among the applied versions of its split."""
        applied = self.assignment.staff_data.filter_applied().exclude(corpus_file="")
        return applied.filter(data_split=self.data_split, pk__lt=self.pk).count() + 1


class ReferenceRole(models.TextChoices):
    REFERENCE = "reference"
    BASELINE = "baseline"
    # Trained only so that submissions which copy it can be flagged.
    COPY_CHECK = "watched"


class Reference(models.Model):
    """A staff classifier. The latest trained, unproposed one in the role REFERENCE is active.

    Only `model_file` belongs to one row: other rows may share its input files.
    """

    assignment = models.ForeignKey(Assignment, models.CASCADE, related_name="references")
    role = models.CharField(max_length=10, choices=ReferenceRole, default=ReferenceRole.REFERENCE)
    # Either a name in the catalogue, with what staff have added to it, or an archive.
    classifier = models.CharField(max_length=60, blank=True)
    word_lists_file = models.CharField(max_length=100, blank=True)
    private_data_file = models.CharField(max_length=100, blank=True)
    archive_file = models.CharField(max_length=100, blank=True)
    environment = models.JSONField()
    model_file = models.CharField(max_length=100, blank=True)
    # Set when its training set is replaced.
    is_outdated = models.BooleanField(default=False)
    # It would change marks, so a lecturer must preview the changes and activate it.
    is_proposed = models.BooleanField(default=False)
    # Why it was rejected, and an archive's output.
    problem = models.TextField(blank=True)
    log = models.TextField(blank=True)

    def __str__(self) -> str:
        return self.title

    @property
    def title(self) -> str:
        """The display name, which only staff may see unless this is a baseline."""
        return get_catalogue_entry(self.classifier).title if self.classifier else "Your own archive"

    @property
    def description(self) -> str:
        files = {"word lists": self.word_lists_file, "private data": self.private_data_file}
        added = " and ".join(name for name, file in files.items() if file)
        return f"{self.title}, with your {added}" if added else self.title

    @property
    def has_only_public_inputs(self) -> bool:
        """Whether a student could train the same model, up to the assignment's secret noise."""
        return not (self.archive_file or self.word_lists_file or self.private_data_file)

    def is_public_model(self, classifier: str) -> bool:
        """Return whether this is the built-in `classifier` with only public inputs."""
        return self.has_only_public_inputs and self.classifier == classifier

    def make_untrained_copy(self) -> Reference:
        fields = "role", "classifier", "archive_file", "word_lists_file", "private_data_file"
        return Reference(**{field: getattr(self, field) for field in fields})


class ReferenceHiddenScore(ScoreCounts):
    reference = models.ForeignKey(Reference, models.CASCADE, related_name="hidden_scores")
    test = models.ForeignKey(StaffData, models.CASCADE)
    predictions = models.BinaryField()

    def __str__(self) -> str:
        return f"Reference on {self.test}"
