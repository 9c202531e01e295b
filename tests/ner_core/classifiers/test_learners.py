"""Common checks that every kind of classifier must pass."""

import subprocess
import sys
from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from ner_core import schemes
from ner_core.classifiers.catalogue import CATALOGUE, MAXENT_MEMBERS, get_catalogue_entry
from ner_core.classifiers.learners import learner
from ner_core.classifiers.models import load
from ner_core.classifiers.validation import select
from ner_core.corpus import Corpus
from ner_core.errors import InputError
from ner_core.scoring import score
from tests.support import factories

FAST_CLASSIFIERS = [
    "reference",
    "plain",
    "window",
    "sequence",
    "m19",
    "svm-iob1-forward",
    "svm-iobes-backward",
]
CLASSIFIERS = [
    *FAST_CLASSIFIERS,
    "majority",
    "weighted",
    "genetic",
    "svm-vote-ioe2-cv",
    "bagged-window",
]


@pytest.fixture(scope="module")
def train_cached(small_corpus):
    @cache
    def train(name):
        fractions = []
        return learner(name).fit(small_corpus, fractions.append), fractions

    return train


def make_bengali_corpus():
    """Return a caseless corpus without POS tags, with two IOB2 types and one unprefixed type."""
    people, cities = ["রহিম", "করিম", "সালমা", "নাসরিন"], ["ঢাকা", "খুলনা", "সিলেট"]
    rows = [
        [
            *[(person, "", "B-PER"), ("খান", "", "I-PER"), (f"২০১{day}", "", "TIM")],
            *[("সালে", "", "O"), (city, "", "B-LOC"), ("যান", "", "O")],
        ]
        for day, person in zip("১২৩৪", people, strict=True)
        for city in cities
    ]
    return replace(Corpus.from_sentences(rows), pos=None)


@pytest.mark.parametrize("name", CLASSIFIERS)
def test_fit_learns_and_reports_progress(name, train_cached, small_corpus, in_domain):
    model, fractions = train_cached(name)
    assert score(small_corpus, model.predict(small_corpus)).token.f1 > 0.8
    assert score(in_domain, model.predict(in_domain)).token.f1 > 0.4
    assert (fractions[0], fractions[-1]) == (0, pytest.approx(1))
    assert np.diff(fractions).min() > -1e-9


@pytest.mark.parametrize("name", CLASSIFIERS)
def test_a_loaded_model_predicts_the_same_without_gold_labels(name, train_cached, in_domain):
    model, _ = train_cached(name)
    assert load(model.to_bytes()).predict(in_domain.with_labels(None)) == model.predict(in_domain)


@pytest.mark.parametrize("name", CLASSIFIERS)
def test_predictions_do_not_depend_on_other_sentences(name, train_cached, in_domain):
    model, _ = train_cached(name)
    indices = np.array([7, 3, 3, 20])
    assert model.predict(select(in_domain, indices)) == select(model.predict(in_domain), indices)


@pytest.mark.parametrize("name", [*FAST_CLASSIFIERS, "majority", "svm-vote-iob1-loo", "bagged-m1"])
def test_fit_handles_another_language_and_label_set_without_pos(name):
    corpus = make_bengali_corpus()
    model = learner(name).fit(corpus)
    assert (model.predict(corpus), model.uses_pos) == (corpus, False)


@pytest.mark.parametrize("name", FAST_CLASSIFIERS)
def test_predict_accepts_a_corpus_without_pos_or_tokens(name, train_cached, in_domain):
    model, _ = train_cached(name)
    assert len(model.predict(replace(in_domain, pos=None)).labels) == in_domain.token_count
    assert model.predict(Corpus.from_sentences([])).token_count == 0


@pytest.mark.parametrize("name", ["sequence", "svm-iob2-forward", "bagged-plain"])
def test_the_seed_determines_the_model(name, small_corpus):
    corpus = replace(select(small_corpus, np.arange(4)), pos=None)
    corpus = corpus.with_labels(corpus.tokens.map(lambda word: f"L{len(word) % 5}"))
    first, repeated, other = (learner(name, seed=seed).fit(corpus).to_bytes() for seed in (1, 1, 2))
    assert first == repeated != other


@pytest.mark.parametrize("name", CLASSIFIERS)
def test_a_single_label_is_rejected(name):
    with pytest.raises(InputError, match="two different labels"):
        learner(name).fit(factories.make_corpus("no titles", "none here", "nor here"))


@pytest.mark.parametrize("name", CLASSIFIERS)
def test_the_progress_callback_can_cancel(name, small_corpus):
    def cancel(fraction):
        if fraction > 0:
            raise TimeoutError

    with pytest.raises(TimeoutError):
        learner(name).fit(small_corpus, cancel)


@pytest.mark.parametrize("name", ["weighted", "bagged-plain"])
def test_a_sample_that_misses_the_only_entity_does_not_stop_training(name):
    corpus = factories.make_corpus("Mayor* Osei spoke", "it rained", "we left")
    assert len(load(learner(name).fit(corpus).to_bytes()).predict(corpus).labels) == 7


def test_cross_validation_needs_a_sentence_for_each_fold():
    with pytest.raises(InputError, match="needs 3 sentences or more"):
        learner("genetic").fit(factories.make_corpus("Mayor* Osei spoke"))


@pytest.mark.parametrize("scheme", list(schemes.Scheme))
def test_an_svm_predicts_in_the_scheme_of_its_training_set(scheme, small_corpus):
    corpus = schemes.convert(small_corpus, scheme)
    assert learner("svm-ioe2-backward").fit(corpus).predict(corpus) == corpus


def test_the_pos_tagger_changes_only_the_pos_column(training, in_domain):
    model = load(learner("pos").fit(training).to_bytes())
    tagged = model.predict(replace(in_domain, pos=None))
    assert tagged.pos.mask_differences(in_domain.pos).mean() < 0.12
    assert tagged.labels == in_domain.labels


def test_every_name_in_the_catalogue_has_a_learner_and_a_bagged_one():
    assert len({repr(learner(name)) for name in CATALOGUE}) == len(CATALOGUE)
    assert learner("bagged-m7").learner == learner("m7")
    assert get_catalogue_entry("bagged-m7").cost == 10 * get_catalogue_entry("m7").cost
    with pytest.raises(InputError, match='did you mean "genetic"'):
        learner("Genetik")


def test_the_members_follow_the_published_table():
    assert len(MAXENT_MEMBERS) == 19
    members = [MAXENT_MEMBERS[f"m{number}"] for number in (1, 2, 6, 7, 9, 11, 16, 19)]
    assert members == [
        *[(0, 0, 0), (3, 0, 0), (3, 3, 3), (4, 0, 0)],
        *[(3, 4, 0), (4, 3, 1), (4, 4, 2), (4, 4, 3)],
    ]


def test_loading_and_tagging_import_neither_sklearn_nor_scipy(train_cached, tmp_path):
    for name in ("reference", "svm-iob1-forward"):
        (tmp_path / name).write_bytes(train_cached(name)[0].to_bytes())
    program = """
import pathlib, sys
from ner_core.classifiers import catalogue, genetic, models, word_lists
from ner_core.corpus import Corpus
for path in pathlib.Path(sys.argv[1]).iterdir():
    models.load(path.read_bytes()).predict(Corpus.from_sentences([[("Mayor", "NNP", "O")]]))
print({"sklearn", "scipy"} & set(sys.modules))
"""
    output = subprocess.check_output([sys.executable, "-c", program, tmp_path], text=True)
    assert output == "set()\n"
