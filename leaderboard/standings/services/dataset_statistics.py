"""Compute each dataset's difficulty, separation and disputed labels from the class's results."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import batched
from typing import Any

import numpy as np

from leaderboard.datasets.models import Dataset, DatasetStatistics
from leaderboard.jobs.claims import Claim
from leaderboard.standings.aggregation import DatasetPool, compute_f1_array, nan_to_none
from leaderboard.standings.models import LeaderboardRow
from leaderboard.standings.queries.leaderboard import get_ranked_rows
from leaderboard.standings.queries.results import load_cells, load_predictions, load_ranked_pool
from ner_core.corpus import Column, Corpus
from ner_core.error_analysis import compute_disagreement, make_excerpt
from ner_core.significance import FloatArray

_MIN_CLASSIFIERS = 3
# Labels are checked against this many classifiers, spread evenly from the best row to the worst.
_VOTER_COUNT = 20
_MIN_DISAGREEMENT = 0.9
_MAX_DISPUTES = 30
_CHUNK_SIZE = 500


def compute_dataset_statistics(claim: Claim) -> None:
    assignment = claim.assignment
    pool = load_ranked_pool(assignment)
    dataset_ids = pool.datasets["id"].tolist()
    scored = get_ranked_rows(LeaderboardRow, assignment).exclude(evaluation=None).exclude(f1=None)
    rows = list(scored.values_list("evaluation", "owner", "f1"))
    statistics = []
    if rows and dataset_ids:
        scores = np.array([_load_f1_by_dataset(pool, pk, owner_id) for pk, owner_id, _ in rows])
        difficulty, separation = _compute_statistics(scores, np.array([f1 for _, _, f1 in rows]))
        voters = dict(rows[i][:2] for i in np.linspace(0, len(rows) - 1, _VOTER_COUNT, dtype=int))
        disputes = dict(_iter_disputes(claim, dataset_ids, voters))
        statistics = [
            DatasetStatistics(
                dataset_id=dataset_id,
                difficulty=difficulty[index],
                separation=nan_to_none(separation[index]),
                disputes=disputes.get(dataset_id, []),
            )
            for index, dataset_id in enumerate(dataset_ids)
            if not np.isnan(difficulty[index])
        ]
    with claim.finish_atomically():
        DatasetStatistics.objects.filter(dataset__assignment=assignment).delete()
        DatasetStatistics.objects.bulk_create(statistics)


def _load_f1_by_dataset(pool: DatasetPool, evaluation_id: int, owner_id: int) -> FloatArray:
    """Return NaN for the owner's datasets, and for failed runs, which say little about the text."""
    counts, _, failed = pool.align_cells(load_cells(evaluation_id))
    is_excluded = failed | (pool.datasets["owner"] == owner_id)
    return np.where(is_excluded, np.nan, compute_f1_array(counts[:, 0]))


def _compute_statistics(scores: FloatArray, overall: FloatArray) -> tuple[FloatArray, FloatArray]:
    """Return 1 - mean, and the covariance with standardised `overall`, of each column of `scores`.

    A plain standard deviation would rank the smallest datasets first, because they are noisy.
    """
    present = ~np.isnan(scores)
    count = present.sum(axis=0)
    with np.errstate(invalid="ignore", divide="ignore"):
        mean = np.nansum(scores, axis=0) / count
        centred = (overall[:, None] - overall @ present / count) * present
        std = np.sqrt((centred**2).sum(axis=0) / count)
        separation = np.nansum((scores - mean) * centred, axis=0) / count / std
    return 1 - mean, np.where((count >= _MIN_CLASSIFIERS) & (std > 1e-9), separation, np.nan)


def _iter_disputes(
    claim: Claim, dataset_ids: list[int], voters: dict[int, int]
) -> Iterator[tuple[int, list[dict[str, Any]]]]:
    """Yield (dataset id, disputed labels). `voters` maps an evaluation's id to its owner's."""
    for chunk in batched(dataset_ids, _CHUNK_SIZE, strict=False):
        claim.checkpoint()
        datasets = Dataset.objects.only("corpus_file", "owner").in_bulk(chunk)
        votes: dict[int, list[Column]] = defaultdict(list)
        for evaluation_id, owner_id in voters.items():
            other_ids = {pk for pk, dataset in datasets.items() if dataset.owner_id != owner_id}
            for dataset_id, labels in load_predictions(evaluation_id, other_ids):
                votes[dataset_id].append(labels)
        for dataset_id, predictions in votes.items():
            if len(predictions) >= _MIN_CLASSIFIERS:
                yield dataset_id, _find_disputes(datasets[dataset_id].corpus, predictions)


def _find_disputes(corpus: Corpus, predictions: list[Column]) -> list[dict[str, Any]]:
    labels = corpus.require_labels()
    is_disputed = compute_disagreement(labels, predictions) >= _MIN_DISAGREEMENT
    indexes = np.flatnonzero(is_disputed)[:_MAX_DISPUTES].tolist()
    return [make_excerpt(corpus, i, i + 1)._asdict() | {"label": labels[i]} for i in indexes]
