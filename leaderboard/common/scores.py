"""How a score is stored: as counts, from which precision, recall and F1 are derived."""

from dataclasses import astuple

from django.db import models

from ner_core.scoring import Score, Scores

COUNT_NAMES = ("token_tp", "token_fp", "token_fn", "span_tp", "span_fp", "span_fn")


class Metric(models.TextChoices):
    TOKEN = "token", "token F1"
    SPAN = "span", "span F1"

    @property
    def other(self) -> Metric:
        return Metric.SPAN if self is Metric.TOKEN else Metric.TOKEN

    @property
    def axis(self) -> int:
        """The metric's index in an array of counts that is ordered like COUNT_NAMES."""
        return list(Metric).index(self)

    def get_score(self, scores: Scores) -> Score:
        return scores.token if self is Metric.TOKEN else scores.span


class ScoreCounts(models.Model):
    token_tp = models.PositiveIntegerField(default=0)
    token_fp = models.PositiveIntegerField(default=0)
    token_fn = models.PositiveIntegerField(default=0)
    span_tp = models.PositiveIntegerField(default=0)
    span_fp = models.PositiveIntegerField(default=0)
    span_fn = models.PositiveIntegerField(default=0)

    class Meta:
        abstract = True

    @property
    def scores(self) -> Scores:
        return Scores(
            token=Score(self.token_tp, self.token_fp, self.token_fn),
            span=Score(self.span_tp, self.span_fp, self.span_fn),
        )


def to_count_fields(scores: Scores) -> dict[str, int]:
    return dict(zip(COUNT_NAMES, astuple(scores.token) + astuple(scores.span), strict=True))
