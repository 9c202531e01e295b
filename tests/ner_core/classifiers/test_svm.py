from dataclasses import replace

import numpy as np
import pytest
from sklearn.preprocessing import OneHotEncoder
from sklearn.svm import SVC

from ner_core.classifiers import linear
from ner_core.classifiers.catalogue import Weighting
from ner_core.classifiers.features import parse_template
from ner_core.classifiers.models import load
from ner_core.classifiers.svm import Svm, SvmVote, compute_feature_map, create_svm_systems
from ner_core.classifiers.validation import select
from ner_core.schemes import Scheme


@pytest.fixture(scope="module")
def chunks(small_corpus):
    chunk_types = {"N": "NP", "D": "NP", "J": "NP", "V": "VP"}
    return small_corpus.with_labels(small_corpus.pos.map(lambda tag: chunk_types.get(tag[0], "O")))


def encode_unigrams(examples):
    is_unigram = [len(parse_template(block.template)) == 1 for block in examples.extractor.blocks]
    return OneHotEncoder().fit_transform(examples.features[:, is_unigram]).toarray()


def compute_pair_scores(model, features):
    width = len(model.intercepts)
    return model.intercepts + sum(
        model.weights.get_dense_rows(column, width) for column in features.T
    )


def test_the_feature_map_gives_the_polynomial_kernel(chunks):
    examples = Svm().extract_examples(chunks)
    x = encode_unigrams(examples)
    mapped, *_ = compute_feature_map(examples, np.arange(len(x)))
    assert np.allclose((mapped @ mapped.T).toarray() + 1, (x @ x.T + 1) ** 2)


def test_pairwise_scores_match_svc_on_unseen_tokens(chunks):
    examples = Svm().extract_examples(chunks)
    x, split = encode_unigrams(examples), chunks.offsets[30]
    svc = SVC(kernel="poly", degree=2, gamma=1, coef0=1, decision_function_shape="ovo")
    svc.fit(x[:split], examples.targets[:split])
    # SVC's score favours the first label of a pair, and LinearModel's the second.
    expected = -svc.decision_function(x[split:])
    mapped, *_ = compute_feature_map(examples, np.arange(len(x)))
    linear_svc = SVC(kernel="linear", decision_function_shape="ovo")
    linear_svc.fit(mapped[:split], examples.targets[:split])
    assert np.allclose(-linear_svc.decision_function(mapped[split:]), expected, atol=0.01)

    training_examples = examples._replace(
        features=examples.features[:split], targets=examples.targets[:split]
    )
    model, _, support_share = Svm(intercept_scaling=30).fit_examples(training_examples)
    scores = compute_pair_scores(model, examples.features[split:])
    assert np.abs(scores - expected).mean() < 0.02
    assert np.mean(model.choose_labels(scores) == svc.predict(x[split:])) > 0.98
    default_model, *_ = Svm().fit_examples(training_examples)
    predicted = default_model.choose_labels(
        compute_pair_scores(default_model, examples.features[split:])
    )
    assert np.mean(predicted == svc.predict(x[split:])) > 0.9
    assert support_share == pytest.approx(len(svc.support_) / split, abs=0.1)


@pytest.mark.parametrize("weighting", list(Weighting))
def test_each_weighting_favours_the_system_with_a_word_list(weighting, training):
    corpus = select(training, np.arange(100))
    word_lists = {
        "titles": {
            w.lower() for rows in corpus.iter_sentences() for w, _, label in rows if label != "O"
        }
    }
    systems = [Svm(), replace(Svm(), word_lists=word_lists)]
    without_list, with_list = SvmVote(systems, Scheme.IOB2, weighting).fit(corpus).weights
    assert (
        without_list == with_list == 1
        if weighting == "uniform"
        else 0 <= without_list < with_list < 1
    )


def test_sparse_and_dense_weights_give_the_same_labels(chunks, monkeypatch):
    stored = Svm().fit(select(chunks, np.arange(20))).to_bytes()
    expected = load(stored).predict(chunks)
    monkeypatch.setattr(linear, "_MAX_DENSE_WEIGHTS", 0)
    assert load(stored).predict(chunks) == expected


def test_the_eight_systems_are_four_schemes_in_both_directions():
    systems = {(system.scheme, system.backward) for system in create_svm_systems({}, seed=0)}
    assert systems == {
        (scheme, backward)
        for scheme in ("IOB1", "IOB2", "IOE1", "IOE2")
        for backward in (False, True)
    }
