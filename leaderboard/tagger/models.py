"""Drafts of datasets."""

from django.db import models
from django.urls import reverse
from django.utils import timezone

from leaderboard.assignments.models import Member
from leaderboard.datasets.models import MAX_NAME_LENGTH, Dataset


class DraftQuerySet(models.QuerySet["Draft"]):
    def filter_unpublished(self) -> DraftQuerySet:
        """Return unpublished drafts, most recently saved first, with `sentences` deferred."""
        return self.filter(published_as=None).defer("sentences").order_by("-saved_at", "-id")


class Draft(models.Model):
    """An unpublished dataset, which only its owner can see."""

    owner = models.ForeignKey(Member, models.CASCADE, related_name="drafts")
    name = models.CharField(max_length=MAX_NAME_LENGTH)
    # A list of `document.Sentence`.
    sentences = models.JSONField()
    token_count = models.PositiveIntegerField()
    entity_count = models.PositiveIntegerField()
    # Optimistic locking: a save names the revision that it is based on, so no update is lost.
    revision = models.PositiveIntegerField(default=1)
    created_at = models.DateTimeField(auto_now_add=True)
    saved_at = models.DateTimeField(default=timezone.now)
    opened_from = models.ForeignKey(Dataset, models.SET_NULL, null=True, related_name="+")
    # Publishing empties the row but keeps it, so that its URL redirects to the dataset.
    published_as = models.ForeignKey(Dataset, models.CASCADE, null=True, related_name="+")

    objects = DraftQuerySet.as_manager()

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("draft", args=[self.owner.assignment.slug, self.pk])

    @property
    def replaceable_dataset(self) -> Dataset | None:
        """The dataset that this draft was opened from, unless it has been withdrawn."""
        source = self.opened_from
        return source if source and not source.withdrawn_at else None
