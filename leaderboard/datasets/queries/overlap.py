"""Find sentences that are also in the training set or a dataset. Hidden tests are never read."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import batched

import numpy as np
from django.db.models import Exists, OuterRef, QuerySet
from numpy.typing import NDArray

from leaderboard.assignments.models import StaffData
from leaderboard.datasets.models import Dataset, SentenceHash

_MAX_HASHES_PER_QUERY = 10_000


def get_overlap_notes(
    hashes: NDArray[np.uint64], training: StaffData, *, exclude: Dataset | None
) -> Iterator[str]:
    """Yield notes that tell an uploader how many of the sentences with `hashes` are not new."""

    def format_share(count: int | np.integer) -> str:
        return f"{count:,} of the {len(hashes):,} sentences {'is' if count == 1 else 'are'}"

    if repeat_count := len(hashes) - len(np.unique(hashes)):
        yield f"{format_share(repeat_count)} the same as an earlier one in this file."
    if copy_count := np.isin(hashes, training.load_sentence_hashes()).sum():
        yield f"{format_share(copy_count)} in the training set, which inflates scores."

    others = Dataset.objects.filter_active().filter(assignment=training.assignment_id)
    if exclude:
        others = others.exclude(pk=exclude.pk)
    [counts] = count_shared_sentences(others, [hashes])
    if counts:
        closest = others.get(pk=max(sorted(counts), key=counts.__getitem__))
        stored = np.array(closest.sentence_hashes.values_list("value", flat=True), np.int64)
        shared_count = np.isin(hashes.view(np.int64), stored).sum()
        yield f'{format_share(shared_count)} also in the dataset "{closest}".'


def count_shared_sentences(
    datasets: QuerySet[Dataset], groups: Sequence[NDArray[np.uint64]]
) -> list[Counter[int]]:
    """Return, for each group of hashes, how many of them each of `datasets` has, by dataset id."""
    # With a join, SQLite would scan the datasets instead of looking up the hashes.
    rows = SentenceHash.objects.filter(Exists(datasets.filter(pk=OuterRef("dataset"))))
    counters: list[Counter[int]] = [Counter() for _ in groups]
    for hashes, counter in zip(groups, counters, strict=True):
        for batch in batched(to_signed_hashes(hashes), _MAX_HASHES_PER_QUERY, strict=False):
            counter.update(rows.filter(value__in=batch).values_list("dataset", flat=True))
    return counters


def to_signed_hashes(hashes: NDArray[np.uint64]) -> list[int]:
    """Return the distinct `hashes` as signed integers, which is what the databases store."""
    return list(np.unique(hashes).view(np.int64).tolist())
