from collections import Counter
from itertools import product
from statistics import fmean

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ner_core.classifiers.ensembles import Bagging
from ner_core.classifiers.genetic import SpanFitness, VoteFitness, select_members
from ner_core.classifiers.learners import learner
from ner_core.classifiers.models import load
from ner_core.classifiers.validation import Folds, cross_validate, learning_curve
from ner_core.classifiers.voting import ABSTAIN, vote
from ner_core.corpus import Column
from ner_core.scoring import score_lists

LABELS = ("O", "A", "B")


def vote_naively(labels, weights):
    """Vote naively on one token. Counter keeps insertion order, which breaks ties."""
    totals = Counter()
    for label, weight in zip(labels, weights, strict=True):
        totals[label] += weight * (label != ABSTAIN)
    return max(totals, key=totals.get) if totals.total() else "O"


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.data(), st.lists(st.integers(1, 3), min_size=1, max_size=6))
def test_the_highest_weight_wins_and_a_tie_goes_to_the_earliest_member(data, tenths):
    labels = st.lists(st.sampled_from([*LABELS, ABSTAIN]), min_size=8, max_size=8)
    members = [data.draw(labels) for _ in tenths]
    voted = vote(list(map(Column.from_strings, members)), [tenth / 10 for tenth in tenths])
    assert voted.to_list() == [vote_naively(votes, tenths) for votes in zip(*members, strict=True)]


def test_members_must_label_the_same_tokens():
    with pytest.raises(ValueError, match="same tokens"):
        vote([Column.from_strings("AB"), Column.from_strings("A")])


def make_noisy_members(count, token_count=600):
    """Return gold labels, and the predictions of `count` members with correlated errors."""
    rng = np.random.default_rng(3)
    gold = rng.integers(3, size=token_count, dtype=np.int32)
    shared_errors = rng.integers(3, size=(4, token_count), dtype=np.int32)
    is_error = rng.random((count, token_count)) < rng.uniform(0.3, 0.8, (count, 1))
    members = [np.where(is_error[n], shared_errors[n % 4], gold) for n in range(count)]
    return Column(LABELS, gold), [Column(LABELS, codes) for codes in members]


def compute_mean_f1(gold, predicted, folds):
    y_true, y_pred = np.array(gold.to_list()), np.array(predicted.to_list())
    parts = [([y_true[folds == n].tolist()], [y_pred[folds == n].tolist()]) for n in set(folds)]
    return fmean(score_lists(*part).micro.token.f1 for part in parts)


def test_search_matches_exhaustive_enumeration():
    gold, members = make_noisy_members(12)
    folds = np.arange(len(gold)) % 3
    fitnesses = VoteFitness(members, gold, folds)(np.array(list(product([False, True], repeat=12))))
    selection = select_members(members, gold, folds)
    assert selection.best_by_generation[0] < selection.fitness == pytest.approx(fitnesses.max())

    selected = [members[index] for index in selection.members]
    assert selection.weights == pytest.approx(
        [compute_mean_f1(gold, member, folds) for member in selected]
    )
    assert selection.fitness == pytest.approx(
        compute_mean_f1(gold, vote(selected, selection.weights), folds)
    )
    assert (len(selection.best_by_generation), len(selection.last_population)) == (51, 100)
    assert sorted(selection.best_by_generation) == list(selection.best_by_generation)
    assert (
        select_members(members, gold, folds)
        == selection
        != select_members(members, gold, folds, seed=1)
    )


def test_search_uses_span_f1_with_span_offsets():
    gold, members = make_noisy_members(6)
    offsets, folds = np.arange(0, len(gold) + 1, 5), np.arange(len(gold)) // 200

    def compute_span_f1(predicted):
        by_fold = (np.reshape(c.to_list(), (3, -1, 5)).tolist() for c in (gold, predicted))
        return fmean(score_lists(*part).micro.span.f1 for part in zip(*by_fold, strict=True))

    selection = select_members(
        members, gold, folds, span_offsets=offsets, population=20, generations=5
    )
    selected = [members[index] for index in selection.members]
    assert selection.weights == pytest.approx(list(map(compute_span_f1, selected)))
    assert selection.fitness == pytest.approx(compute_span_f1(vote(selected, selection.weights)))


def test_search_over_300_members_is_no_worse_than_the_best_member():
    gold, members = make_noisy_members(300, token_count=200)
    assert select_members([*members, gold], gold, generations=2).fitness == 1


def test_a_members_weight_ignores_its_abstentions():
    gold = Column.from_strings("AAOO")
    abstaining = Column.from_strings([ABSTAIN, "A", "O", ABSTAIN])
    assert VoteFitness([abstaining, Column.from_strings("OAOA")], gold).weights.tolist() == [1, 0.5]
    by_span = SpanFitness([abstaining, Column.from_strings("OAOA")], gold, None, np.array([0, 4]))
    assert by_span.weights.tolist() == [1, 0]


def test_a_genetic_ensemble_stores_its_selection(small_corpus):
    ensemble = learner("genetic")
    model = type(ensemble)(ensemble.members[:3]).fit(small_corpus)
    assert load(model.to_bytes()).selection == model.selection
    assert len(model.members) == len(model.selection.members)


class RecordingLearner:
    """A learner that records its training sets, and labels their sentences SEEN."""

    def __init__(self):
        self.samples = []

    def fit(self, training, progress):
        self.samples.append(list(training.iter_sentences()))
        return self

    def predict(self, corpus):
        seen = [rows in self.samples[-1] for rows in corpus.iter_sentences() for _ in rows]
        pairs = zip(seen, corpus.labels.to_list(), strict=True)
        return corpus.with_labels(
            Column.from_strings("SEEN" if is_seen else label for is_seen, label in pairs)
        )


def test_each_bag_is_a_sample_with_replacement_of_the_original_size(small_corpus):
    recorder = RecordingLearner()
    Bagging(recorder, bags=3).fit(small_corpus)
    assert [len(sample) for sample in recorder.samples] == [small_corpus.sentence_count] * 3
    assert all(len(set(map(tuple, sample))) < len(sample) for sample in recorder.samples)
    assert recorder.samples[0] != recorder.samples[1]


def test_cross_validation_predicts_out_of_fold_and_in_order(small_corpus):
    assert Folds(small_corpus, 3).predict(RecordingLearner()) == small_corpus
    scores = cross_validate(RecordingLearner(), small_corpus, folds=4)
    assert sum(fold.token.tp for fold in scores) == small_corpus.labels.count_values()["TITLE"]


def test_a_learning_curve_improves_up_to_the_full_training_set(training, in_domain):
    curve = learning_curve(learner("plain"), training, in_domain)
    assert max(curve) == training.token_count
    assert curve[min(curve)].token.f1 < curve[max(curve)].token.f1
