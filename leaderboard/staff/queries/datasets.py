"""Find the datasets that the Datasets tab lists for staff to review."""

from typing import NamedTuple

import numpy as np
from django.db.models import QuerySet

from leaderboard.assignments.models import HIDDEN_TESTS, Assignment, DataSplit, StaffData
from leaderboard.common import storage
from leaderboard.datasets.models import Dataset, ReferenceScore
from leaderboard.datasets.queries.overlap import count_shared_sentences
from ner_core.packing import unpack_corpus, unpack_predictions
from ner_core.screening import find_unlabelled_entities

_MAX_CONTAMINATIONS = 100


class Contamination(NamedTuple):
    dataset: Dataset
    test: StaffData
    sentence_count: int


def find_contaminated_datasets(assignment: Assignment) -> list[Contamination]:
    """Return the datasets that overlap a hidden test, largest overlap first. For staff only.

    Withdrawn datasets are included, since classmates may have a copy.
    """
    if not assignment.datasets.exists():
        return []
    # A sentence that is also in the training set is not secret.
    public_hashes = assignment.get_data(DataSplit.TRAINING).load_sentence_hashes()
    tests = list(map(assignment.get_data, HIDDEN_TESTS))
    secret_hashes = [np.setdiff1d(test.load_sentence_hashes(), public_hashes) for test in tests]
    counts_by_test = count_shared_sentences(assignment.datasets.all(), secret_hashes)
    overlaps = [
        (count, pk, test)
        for test, counts in zip(tests, counts_by_test, strict=True)
        for pk, count in counts.items()
    ]
    largest = sorted(overlaps, key=lambda overlap: (-overlap[0], overlap[1]))[:_MAX_CONTAMINATIONS]
    datasets = assignment.datasets.select_related("owner__user").in_bulk([o[1] for o in largest])
    return [Contamination(datasets[pk], test, count) for count, pk, test in largest]


def find_partly_labelled_datasets(datasets: QuerySet[Dataset]) -> list[Dataset]:
    """Return those of `datasets` that look partly labelled, largest unlabelled share first."""
    scores = ReferenceScore.objects.filter(is_partly_labelled=True, is_stale=False)
    rows = scores.filter(dataset__in=datasets).values_list(
        "dataset", "dataset__corpus_file", "predictions"
    )
    shares = {pk: _compute_unlabelled_share(name, bytes(packed)) for pk, name, packed in rows}
    return sorted(datasets.in_bulk(shares).values(), key=lambda d: (-shares[d.pk], d.pk))


def _compute_unlabelled_share(corpus_file: str, predictions: bytes) -> float:
    """Return the share of the predicted entities on which the corpus labels no token."""
    gold, [labels] = unpack_corpus(storage.load_file(corpus_file)), unpack_predictions(predictions)
    return float(find_unlabelled_entities(gold, gold.with_labels(labels)).mean())
