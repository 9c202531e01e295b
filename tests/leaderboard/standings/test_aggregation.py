"""How far one contributor can move a leaderboard score."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import ttest_1samp

from leaderboard.assignments.models import Assignment
from leaderboard.standings.aggregation import (
    DATASET_INFO_DTYPE,
    FULL_WEIGHT_ENTITIES,
    MIN_FULL_WEIGHT_ENTITIES,
    SIZE_RATIO,
    DatasetPool,
)

TOLERANCE = 1e-9
seeded = settings(max_examples=100, derandomize=True, deadline=None)


@st.composite
def draw_dataset(draw, entity_counts):
    """Counts of tp, fp and fn. The extremes of F1 move a mean furthest, so they are frequent."""
    entity_count = draw(entity_counts)
    tp = draw(st.sampled_from([0, entity_count]) | st.integers(0, entity_count))
    return tp, draw(st.just(0) | st.integers(0, 50_000)), entity_count - tp


def draw_classmates(entity_counts, min_size=1):
    contributions = draw_dataset(entity_counts).map(lambda dataset: [dataset])
    return st.lists(contributions, min_size=min_size, max_size=min_size + 11)


ANY_SIZE = st.integers(1, 60) | st.sampled_from([1, 5_000])
# The datasets of one contributor. With none, they have yet to join, or have withdrawn them all.
UPLOADS = st.lists(draw_dataset(ANY_SIZE), max_size=3)
FULL_CLASSMATES = draw_classmates(st.integers(FULL_WEIGHT_ENTITIES, 2_000))
SMALL_CLASSMATES = st.integers(MIN_FULL_WEIGHT_ENTITIES, FULL_WEIGHT_ENTITIES).flatmap(
    lambda smallest: draw_classmates(st.integers(smallest, SIZE_RATIO * smallest))
)


def make_pool(contributions):
    """A pool of one domain, with a classifier's counts on it. The reference is perfect."""
    owners = [owner for owner, datasets in enumerate(contributions) for _ in datasets]
    counts = np.array([[cell, cell] for datasets in contributions for cell in datasets], np.int32)
    info = np.zeros(len(owners), DATASET_INFO_DTYPE)
    info["id"], info["owner"], info["first_uploaded"] = range(len(owners)), owners, 1
    info["entities"] = info["tokens"] = counts[:, 0, 0] + counts[:, 0, 2]
    info["reference"][..., 0] = info["entities"][:, None]
    return DatasetPool(Assignment(), info), counts


def compute_f1(contributions):
    pool, counts = make_pool(contributions)
    return pool.compute_f1(counts, np.ones(len(counts), bool))


@seeded
@given(FULL_CLASSMATES | SMALL_CLASSMATES, UPLOADS, UPLOADS)
def test_one_of_n_contributors_moves_a_domain_by_at_most_1_over_n(classmates, before, after):
    change = compute_f1([*classmates, after]) - compute_f1([*classmates, before])
    assert abs(change) <= 1 / (len(classmates) + 1) + TOLERANCE


@seeded
@given(draw_classmates(ANY_SIZE, min_size=10), UPLOADS, UPLOADS)
def test_the_bound_is_5_over_n_if_tiny_and_large_contributions_mix(classmates, before, after):
    change = compute_f1([*classmates, after]) - compute_f1([*classmates, before])
    assert abs(change) <= 5 / (len(classmates) + 1) + TOLERANCE


@pytest.mark.parametrize("contributor_count", [3, 7, 40])
def test_one_large_contribution_has_a_bounded_effect_among_tiny_ones(contributor_count):
    scores = [
        compute_f1([[(45, 0, 0)]] * large + [[(0, 0, 1)]] * (contributor_count - large))
        for large in range(contributor_count + 1)
    ]
    # The first large contribution outweighs a tiny one five times, which is the largest step.
    assert np.diff(scores).max() <= 5 / (contributor_count + 4) + TOLERANCE


@pytest.mark.parametrize("sizes", [[200], [3, 200], [2, 3, 200]])
def test_a_single_entity_never_has_full_weight(sizes):
    f1 = compute_f1([[(0, 0, 1)], *([(size, 0, 0)] for size in sizes)])
    total_weight = sum(min(1, size / 5) for size in sizes)
    assert f1 == pytest.approx(total_weight / (total_weight + 1 / 5))


@seeded
@given(st.lists(st.integers(45, 2_000), min_size=3, max_size=12), st.integers(1, 14))
def test_a_contribution_with_fewer_entities_weighs_less(sizes, entity_count):
    def compute_weight(missed_count):
        return 1 - compute_f1([*([(size, 0, 0)] for size in sizes), [(0, 0, missed_count)]])

    assert 0 < compute_weight(entity_count) < compute_weight(entity_count + 1)
    assert compute_weight(FULL_WEIGHT_ENTITIES) == pytest.approx(1 / (len(sizes) + 1))
    assert compute_weight(1) == pytest.approx(1 / (FULL_WEIGHT_ENTITIES * len(sizes) + 1))


@pytest.mark.parametrize("scale", [1, 10], ids=["pooled", "by domain"])
def test_every_score_is_the_mean_over_contributors(scale):
    contributions = [[(2 * scale, fp * scale, 0)] for fp in (0, 1, 4, 396)]
    pool, counts = make_pool(contributions)
    scores = pool.compute_scores(counts, np.ones(4, bool), since=0)
    expected = np.array([1, 0.8, 0.5, 0.01])
    assert pool.is_domain_ranked.tolist() == [scale > 1]
    assert [scores.f1, scores.other_f1, scores.later_f1, *scores.by_domain] == pytest.approx(
        [expected.mean()] * 4
    )
    assert scores.gap == pytest.approx(expected.mean() - 1)
    assert scores.p_value == pytest.approx(ttest_1samp(expected, 1).pvalue, abs=0.02)


def test_the_interval_is_that_of_a_mean():
    false_positives = np.arange(40) ** 2 // 4
    pool, counts = make_pool([[(50, fp, 0)] for fp in false_positives])
    scores = pool.compute_scores(counts, np.ones(40, bool))
    standard_error = np.std(100 / (100 + false_positives), ddof=1) / 40**0.5
    assert (scores.high - scores.low) / 2 == pytest.approx(2.023 * standard_error, rel=0.08)
