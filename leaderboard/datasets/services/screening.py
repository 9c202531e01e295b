"""Check stored datasets again, after an upgrade or a change of the training set."""

from collections.abc import Collection
from itertools import batched

from django.db import transaction

from leaderboard.assignments.models import Assignment, DataSplit, StaffData
from leaderboard.datasets.models import Dataset, ReferenceScore, Screening
from leaderboard.jobs.claims import Claim
from ner_core.packing import unpack_predictions
from ner_core.screening import is_mostly_copied, is_partly_labelled

_BATCH_SIZE = 100


def is_compatible(dataset: Dataset, training: StaffData, labels: Collection[str]) -> bool:
    """Return whether a classifier trained on `training` and `labels` can run on `dataset`."""
    if training.has_pos and not dataset.has_pos:
        return False
    return set(dataset.corpus.require_labels().count_values()).issubset(labels)


def screen_datasets(claim: Claim) -> None:
    """Store the result of each check that is pending for the assignment of `claim`."""
    _screen_against_training_set(claim)
    _screen_for_missing_labels(claim)


def _screen_against_training_set(claim: Claim) -> None:
    pending = claim.assignment.datasets.filter(screening=Screening.PENDING)
    while dataset_ids := list(pending.values_list("pk", flat=True)[:_BATCH_SIZE]):
        claim.checkpoint()
        with transaction.atomic():
            assignment = Assignment.objects.get(pk=claim.assignment.pk)
            training = assignment.get_data(DataSplit.TRAINING)
        training_hashes = training.load_sentence_hashes()
        datasets = list(Dataset.objects.filter(pk__in=dataset_ids).only("corpus_file", "has_pos"))
        for dataset in datasets:
            if not is_compatible(dataset, training, assignment.labels):
                dataset.screening = Screening.INCOMPATIBLE
            elif is_mostly_copied(dataset.corpus, training_hashes):
                dataset.screening = Screening.COPIED
            else:
                dataset.screening = Screening.PASSED
        with transaction.atomic():
            # If the training set was replaced meanwhile, the batch stays pending and is repeated.
            if assignment.get_data(DataSplit.TRAINING) == training:
                Dataset.objects.bulk_update(datasets, ["screening"])


def _screen_for_missing_labels(claim: Claim) -> None:
    pending = ReferenceScore.objects.filter(
        reference__assignment=claim.assignment, is_partly_labelled=None
    )
    for score_ids in batched(pending.values_list("pk", flat=True), _BATCH_SIZE, strict=False):
        claim.checkpoint()
        scores = list(pending.filter(pk__in=score_ids).select_related("dataset"))
        for score in scores:
            gold, [labels] = score.dataset.corpus, unpack_predictions(bytes(score.predictions))
            score.is_partly_labelled = is_partly_labelled(gold, gold.with_labels(labels))
        ReferenceScore.objects.bulk_update(scores, ["is_partly_labelled"])
