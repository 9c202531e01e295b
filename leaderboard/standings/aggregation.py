"""Aggregate a classifier's cells into its F1 by domain and overall.

A domain's F1 is the weighted mean of the F1 on each contributor's datasets, and no weight exceeds
1. So one of n contributors moves it by at most 1/n, if the others have full weight. No formula can
guarantee that for all sizes: if one contribution has no weight, the other n - 1 share its part.
"""

import hashlib
import math
from functools import cached_property
from itertools import compress
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from leaderboard.assignments.models import Assignment
from leaderboard.standings.cells import Cells
from ner_core.significance import Bootstrap, FloatArray

# A dataset's metadata, and the reference's counts on it in the layout of CELL_DTYPE.
DATASET_INFO_DTYPE = np.dtype(
    [
        *((name, "<i4") for name in ("id", "owner", "domain", "tokens", "entities", "first_id")),
        ("uploaded", "<f8"),
        ("first_uploaded", "<f8"),
        ("reference", "<i4", (2, 3)),
    ]
)
# A contribution has full weight if it has this many entities, or 1 / SIZE_RATIO of the typical
# contribution to its domain. A smaller one has weight in proportion to its entities.
FULL_WEIGHT_ENTITIES = 15
SIZE_RATIO = 3
# Otherwise a single entity would have full weight where the typical contribution is tiny.
MIN_FULL_WEIGHT_ENTITIES = 5

DatasetInfo = NDArray[np.void]


class AlignedResults(NamedTuple):
    """One classifier's cells, in the order of a pool's datasets and metrics."""

    counts: NDArray[np.int32]
    has_run: NDArray[np.bool_]
    failed: NDArray[np.bool_]


class AggregateScores(NamedTuple):
    """Scores in the assignment's metric, except `other_f1`. NaN means that there is no data."""

    f1: float
    other_f1: float
    by_domain: FloatArray
    later_f1: float
    gap: float
    low: float
    high: float
    p_value: float


class DatasetPool:
    """The datasets that everyone is ranked on."""

    def __init__(self, assignment: Assignment, datasets: DatasetInfo) -> None:
        self.datasets = datasets
        self._bootstrap = Bootstrap()
        self._metrics = [assignment.metric.axis, assignment.metric.other.axis]
        self.reference_counts = datasets["reference"][:, self._metrics]
        self.domain_ids, domains = np.unique(datasets["domain"], return_inverse=True)
        self._by_domain = _Grouping(domains, datasets)
        self.is_domain_ranked = (self._by_domain.sizes >= assignment.min_domain_contributors) & (
            np.bincount(domains, datasets["entities"]) >= assignment.min_domain_entities
        )
        # Until some domain qualifies, all the datasets are ranked as one group.
        self._grouping, self._is_group_ranked = self._by_domain, self.is_domain_ranked
        if not self.is_domain_ranked.any():
            self._grouping = _Grouping(np.zeros_like(domains), datasets)
            self._is_group_ranked = np.ones(len(self._grouping.sizes), np.bool_)

    @cached_property
    def key(self) -> str:
        """A hash of the datasets, the metric and the ranked domains."""
        content = self.datasets.tobytes() + bytes(self._metrics) + self.is_domain_ranked.tobytes()
        return hashlib.sha256(content).hexdigest()[:32]

    def align_cells(self, cells: Cells) -> AlignedResults:
        counts = np.zeros_like(self.reference_counts)
        has_run, failed = np.zeros((2, len(counts)), np.bool_)
        _, targets, sources = np.intersect1d(self.datasets["id"], cells["dataset"], True, True)
        counts[targets] = cells["counts"][sources][:, self._metrics]
        has_run[targets], failed[targets] = True, cells["failed"][sources]
        return AlignedResults(counts, has_run, failed)

    def compute_f1(self, counts: NDArray[np.int32], mask: NDArray[np.bool_]) -> float:
        return self._compute_mean_f1(self._grouping.weight_counts(counts * mask[:, None, None]))[0]

    def compute_scores(
        self, counts: NDArray[np.int32], mask: NDArray[np.bool_], *, since: float = np.inf
    ) -> AggregateScores:
        """Score `counts`, and compare them with the reference's, on the datasets in `mask`."""
        counts = counts * mask[:, None, None]
        weighted = self._grouping.weight_counts(counts)
        reference = self._grouping.weight_counts(self.reference_counts * mask[:, None, None])
        f1, other_f1 = self._compute_mean_f1(weighted)
        reference_f1, _ = self._compute_mean_f1(reference)
        later_f1 = self._compute_pooled_f1(counts, mask & (self.datasets["first_uploaded"] > since))
        by_domain = self._by_domain.compute_f1(self._by_domain.weight_counts(counts))[:, 0]

        paired = np.stack([weighted[:, 0], reference[:, 0]], axis=1)
        groups = np.split(paired, np.cumsum(self._grouping.sizes)[:-1])
        strata = (
            units[units[:, 1].any(axis=1)] for units in compress(groups, self._is_group_ranked)
        )
        low = high = p_value = np.nan
        if samples := self._bootstrap.sample_f1([units for units in strata if len(units)]):
            low, high = samples.compute_interval(0, f1)
            p_value = float(samples.compute_p_values(0, np.array([f1, reference_f1]))[1])
        gap = f1 - reference_f1
        return AggregateScores(f1, other_f1, by_domain, later_f1, gap, low, high, p_value)

    def _compute_mean_f1(self, weighted_counts: FloatArray) -> list[float]:
        """Return the mean F1 of the ranked groups that have data, in each metric."""
        by_group = self._grouping.compute_f1(weighted_counts)[self._is_group_ranked]
        scored = by_group[~np.isnan(by_group[:, 0])]
        # Rounded, so that the order of summation cannot break a tie.
        return scored.mean(axis=0).round(12).tolist() if len(scored) else [np.nan, np.nan]

    def _compute_pooled_f1(self, counts: NDArray[np.int32], mask: NDArray[np.bool_]) -> float:
        if not mask.any():
            return np.nan
        grouping = _Grouping(np.zeros(mask.sum(), int), self.datasets[mask])
        return float(grouping.compute_f1(grouping.weight_counts(counts[mask]))[0, 0])


class _Grouping:
    """Datasets partitioned into groups, and each group into contributions, one for each owner."""

    def __init__(self, groups: NDArray[Any], datasets: DatasetInfo) -> None:
        keys = groups.astype(np.int64) << 32 | datasets["owner"]
        self._order = np.argsort(keys, kind="stable")
        contribution_keys, self._starts = np.unique(keys[self._order], return_index=True)
        self.sizes = np.bincount(contribution_keys >> 32)
        self._entities = datasets["entities"]
        entity_counts = self._sum_by_contribution(self._entities)
        self._full_weight_sizes = _compute_full_weight_sizes(entity_counts, self.sizes)

    def weight_counts(self, counts: NDArray[np.int32]) -> FloatArray:
        """Sum `counts` by contribution, scaled so that its F1's denominator equals its weight.

        The F1 of any sum of these is then the weighted mean of the contributions' F1, in a
        bootstrap sample too. A dataset whose `counts` are all zero is omitted.
        """
        entities = self._sum_by_contribution(self._entities * counts.any(axis=(1, 2)))
        weights = np.minimum(1, entities / self._full_weight_sizes)
        sums = self._sum_by_contribution(counts)
        denominators = np.maximum(1, sums @ np.array([2, 1, 1]))
        scaled: FloatArray = sums * (weights[:, None] / denominators)[..., None]
        return scaled

    def compute_f1(self, weighted_counts: FloatArray) -> FloatArray:
        starts = np.cumsum(self.sizes) - self.sizes
        return compute_f1_array(np.add.reduceat(weighted_counts, starts))

    def _sum_by_contribution(self, values: NDArray[Any]) -> NDArray[Any]:
        sums: NDArray[Any] = np.add.reduceat(values[self._order], self._starts)
        return sums


def _compute_full_weight_sizes(entities: NDArray[Any], group_sizes: NDArray[Any]) -> FloatArray:
    """Return for each contribution the number of entities that has full weight in its group.

    `entities` has a count for each contribution, in order of group. The typical count is a mean
    without the largest and the smallest, so that one large upload does not devalue the others.
    A median would let one contributor change the weights of half the group.
    """
    capped = np.minimum(entities, SIZE_RATIO * FULL_WEIGHT_ENTITIES)
    starts = np.cumsum(group_sizes) - group_sizes
    smallest, largest = np.minimum.reduceat(capped, starts), np.maximum.reduceat(capped, starts)
    trimmed_sums = np.add.reduceat(capped, starts) - smallest - largest
    typical = np.where(group_sizes > 2, trimmed_sums / np.maximum(1, group_sizes - 2), smallest)
    return np.repeat(np.maximum(MIN_FULL_WEIGHT_ENTITIES, typical / SIZE_RATIO), group_sizes)


def compute_f1_array(counts: NDArray[Any]) -> FloatArray:
    tp, fp, fn = np.moveaxis(counts, -1, 0)
    with np.errstate(invalid="ignore"):
        f1: FloatArray = 2 * tp / (2 * tp + fp + fn)
    return f1


def nan_to_none(value: float) -> float | None:
    return None if math.isnan(value) else value
