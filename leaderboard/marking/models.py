"""Contest rows, report marks, overrides, releases and released marks."""

from decimal import Decimal
from typing import Any

from django.db import models

from leaderboard.assignments.models import Assignment, Member, StaffData
from leaderboard.common.scores import Metric, ScoreCounts
from leaderboard.standings.models import RankedRow


class ContestRow(RankedRow):
    """Its `f1` is on the out-of-domain hidden test, and null while no round has succeeded."""

    in_domain_f1 = models.FloatField(null=True)
    bonus = models.PositiveIntegerField(default=0)
    # The best and the worst rank that a paired test cannot tell from this one.
    tied_from = models.PositiveIntegerField(null=True)
    tied_to = models.PositiveIntegerField(null=True)
    is_running = models.BooleanField(default=False)

    def __str__(self) -> str:
        return self.name


def _make_mark_field(null: bool = False) -> models.DecimalField[Any, Any]:
    return models.DecimalField(max_digits=7, decimal_places=2, null=null)


class ReportMark(models.Model):
    student = models.OneToOneField(Member, models.CASCADE, related_name="report_mark")
    # Of the marked PDF, so that a new version must be marked again. Blank if there was no PDF.
    report_sha256 = models.CharField(max_length=64, blank=True)
    value = _make_mark_field()
    out_of = models.PositiveIntegerField()
    comment = models.TextField(blank=True)
    marker = models.ForeignKey(Member, models.CASCADE, related_name="+")
    updated_at = models.DateTimeField(auto_now=True)

    def __str__(self) -> str:
        return f"{self.value} of {self.out_of}"


class MarkComponent(models.TextChoices):
    IN_DOMAIN = "in_domain", "In-domain test"
    OUT_OF_DOMAIN = "out_of_domain", "Out-of-domain test"
    PENALTY = "penalty", "Late penalty, in per cent"
    MARK = "mark", "Whole mark, without the bonus"
    BONUS = "bonus", "Bonus"


class Override(models.Model):
    student = models.ForeignKey(Member, models.CASCADE, related_name="overrides")
    part = models.CharField(max_length=15, choices=MarkComponent)
    value = _make_mark_field()
    reason = models.TextField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["student", "part"], name="one_override")]

    def __str__(self) -> str:
        return f"{self.get_part_display()}: {self.value}"


class Release(models.Model):
    assignment = models.ForeignKey(Assignment, models.CASCADE, related_name="releases")
    number = models.PositiveIntegerField()
    created_at = models.DateTimeField()
    # The reason for a correction, which students see.
    note = models.TextField(blank=True)
    # The assignment's rules at the time of the release, which later settings do not change.
    metric_name = models.CharField(max_length=5, choices=Metric, default=Metric.TOKEN)
    bonus_ranks = models.PositiveIntegerField(default=0)
    full_marks = models.PositiveIntegerField(default=0)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["assignment", "number"], name="releases_numbered")
        ]

    def __str__(self) -> str:
        return f"Release {self.number}"


class Mark(models.Model):
    """One student's mark and its breakdown. The gradebook computes it, and a release saves it."""

    release = models.ForeignKey(Release, models.CASCADE, related_name="marks")
    student = models.ForeignKey(Member, models.CASCADE, related_name="marks")
    in_domain_f1 = models.FloatField(null=True)
    out_of_domain_f1 = models.FloatField(null=True)
    reference_in_domain_f1 = models.FloatField(null=True)
    reference_out_of_domain_f1 = models.FloatField(null=True)
    # Before any penalty, and null while the report has no mark.
    report = _make_mark_field(null=True)
    days_late = models.PositiveIntegerField(default=0)
    report_days_late = models.PositiveIntegerField(default=0)
    rank = models.PositiveIntegerField(null=True)
    mark = _make_mark_field()
    bonus = _make_mark_field()
    # The bonus before the cap on the total, and null unless the cap lowered it.
    uncapped_bonus = _make_mark_field(null=True)
    # The breakdown: dictionaries of `title`, `why`, `value` and `is_sum`.
    lines = models.JSONField(default=list)
    comment = models.TextField(blank=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["release", "student"], name="one_mark")]

    def __str__(self) -> str:
        return str(self.total)

    @property
    def total(self) -> Decimal:
        total: Decimal = self.mark + self.bonus
        return total


class StarterKitScore(ScoreCounts):
    """The score of the unmodified starter kit, which helps staff to set the F1 floor."""

    training = models.ForeignKey(StaffData, models.CASCADE, related_name="+")
    test = models.ForeignKey(StaffData, models.CASCADE, related_name="+")

    def __str__(self) -> str:
        return f"Starter kit on {self.test}"
