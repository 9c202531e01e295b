import numpy as np
import pytest

from benchmarks.corpora import add_mistakes, generate_corpus
from ner_core.corpus import Column, Corpus, join_corpora
from ner_core.scoring import count_by_sentence, score
from ner_core.significance import Bootstrap


def simulate_counts(rng, unit_count, system_count=1):
    """Return counts for equal systems with a true F1 of 0.7, on units of varying difficulty."""
    unit_f1 = rng.beta(14, 6, (unit_count, 1))
    tp = rng.binomial(30, unit_f1, (unit_count, system_count))
    return np.stack([tp, 30 - tp, 30 - tp], axis=-1)


def compute_mean_f1(strata):
    return np.mean([units[..., 0].sum(axis=0) / (30 * len(units)) for units in strata], axis=0)


@pytest.mark.parametrize("sizes", [[3], [5], [3] * 3, [4] * 12, [60]], ids=str)
def test_intervals_and_tests_have_an_error_rate_near_5_percent(sizes):
    rng, bootstrap = np.random.default_rng(1), Bootstrap()
    interval_misses, false_positives = [], []
    for _ in range(600):
        strata = [simulate_counts(rng, size, system_count=2) for size in sizes]
        distribution, f1 = bootstrap.sample_f1(strata), compute_mean_f1(strata)
        low, high = distribution.compute_interval(0, f1[0])
        interval_misses.append(not low <= 0.7 <= high)
        false_positives.append(distribution.compute_p_values(0, f1)[1] < 0.05)
    assert 0.025 <= np.mean(interval_misses) <= 0.08
    assert 0.025 <= np.mean(false_positives) <= 0.08


def test_a_small_consistent_difference_is_significant_although_the_intervals_overlap():
    baseline = simulate_counts(np.random.default_rng(3), 30)
    strata = [np.concatenate([baseline, baseline + np.array([1, -1, -1])], axis=1)]
    distribution, f1 = Bootstrap().sample_f1(strata), compute_mean_f1(strata)
    assert distribution.compute_interval(1, f1[1])[0] < distribution.compute_interval(0, f1[0])[1]
    assert distribution.compute_p_values(0, f1).tolist() == pytest.approx([1, 0])


def test_two_units_are_too_few_for_a_distribution():
    assert Bootstrap().sample_f1([simulate_counts(np.random.default_rng(4), 2)]) is None


def test_counts_by_sentence_are_those_of_each_sentence_scored_alone():
    gold = generate_corpus(2000)
    labels = [[row[2] for row in sentence] for sentence in gold.iter_sentences()]
    predicted = gold.with_labels(
        Column.from_strings(x for row in add_mistakes(labels, 0.2) for x in row)
    )
    pairs = [
        (Corpus.from_sentences([a]), Corpus.from_sentences([b]))
        for a, b in zip(gold.iter_sentences(), predicted.iter_sentences(), strict=True)
    ]
    expected = [
        [[s.tp, s.fp, s.fn] for s in (scores.token, scores.span)]
        for scores in (score(*pair) for pair in pairs)
    ]
    assert count_by_sentence(gold, predicted).tolist() == expected
    assert join_corpora([sentence for sentence, _ in pairs]) == gold
