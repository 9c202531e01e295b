"""Load per-dataset results, and the datasets that they are scored on."""

import random
from collections import defaultdict
from collections.abc import Iterator, Sequence, Set
from itertools import chain, zip_longest

import numpy as np
from django.db.models import IntegerField
from django.db.models.functions import Coalesce

from leaderboard.assignments.models import Assignment
from leaderboard.common.scores import COUNT_NAMES
from leaderboard.datasets.models import Dataset
from leaderboard.standings.aggregation import DATASET_INFO_DTYPE, DatasetInfo, DatasetPool
from leaderboard.standings.cells import Cells, unpack_cells
from leaderboard.standings.models import ResultBatch, unpack_ids
from ner_core.corpus import Column
from ner_core.packing import unpack_predictions


def load_cells(evaluation_id: int) -> Cells:
    """Return the newest cell by dataset id, so a rerun supersedes an unsound batched result."""
    batches = ResultBatch.objects.filter(evaluation=evaluation_id).order_by("id")
    newest_first = unpack_cells(b"".join(batches.values_list("cells", flat=True)))[::-1]
    return newest_first[np.unique(newest_first["dataset"], return_index=True)[1]]


def load_predictions(evaluation_id: int, dataset_ids: Set[int]) -> Iterator[tuple[int, Column]]:
    """Yield (dataset id, predicted labels) for those `dataset_ids` that have a prediction."""
    batches = ResultBatch.objects.filter(evaluation=evaluation_id)
    remaining_ids = set(dataset_ids)
    for batch_id, cells in batches.order_by("-id").values_list("id", "cells"):
        stored_ids = unpack_cells(cells)["dataset"].tolist()
        if remaining_ids.isdisjoint(stored_ids):
            continue
        packed = batches.values_list("predictions", flat=True).get(pk=batch_id)
        for dataset_id, labels in zip(stored_ids, unpack_predictions(bytes(packed)), strict=True):
            if labels and dataset_id in remaining_ids:
                yield dataset_id, labels
        remaining_ids.difference_update(stored_ids)


def load_rankable_datasets(assignment: Assignment) -> DatasetInfo:
    """Return the metadata of the rankable datasets of `assignment`, ordered by id."""
    datasets = Dataset.objects.filter_rankable().filter(assignment=assignment).order_by("id")
    first_id = Coalesce("first_version", "id", output_field=IntegerField())
    times = "created_at", Coalesce("first_version__created_at", "created_at")
    counts = (f"reference_score__{name}" for name in COUNT_NAMES)
    rows = datasets.values_list(
        "id", "owner", "domain", "token_count", "entity_count", first_id, *times, *counts
    )
    return np.array(
        [(*r[:6], r[6].timestamp(), r[7].timestamp(), (r[8:11], r[11:])) for r in rows],
        DATASET_INFO_DTYPE,
    )


def load_ranked_pool(assignment: Assignment) -> DatasetPool:
    datasets = load_rankable_datasets(assignment)
    is_ranked = np.isin(datasets["id"], unpack_ids(assignment.leaderboard.ranked_ids))
    return DatasetPool(assignment, datasets[is_ranked])


def sample_datasets(
    datasets: list[Dataset], *, max_tokens: int, domain_order: Sequence[int] = ()
) -> Iterator[Dataset]:
    """Yield `datasets` round-robin by domain, up to `max_tokens`, starting with `domain_order`."""
    by_domain = defaultdict[int, list[Dataset]](list, {pk: [] for pk in domain_order})
    for dataset in random.Random(0).sample(datasets, len(datasets)):
        by_domain[dataset.domain_id].append(dataset)
    for dataset in filter(None, chain.from_iterable(zip_longest(*by_domain.values()))):
        if dataset.token_count <= max_tokens:
            max_tokens -= dataset.token_count
            yield dataset
