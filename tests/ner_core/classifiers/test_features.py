from dataclasses import replace

import numpy as np
import pytest

from benchmarks.baselines import DictPipeline
from ner_core.classifiers import linear
from ner_core.classifiers.attributes import DIGIT_PATTERNS, Attributes, Lexicon, get_word_shape
from ner_core.classifiers.features import FIRST_VALUE, LABEL, NO_FEATURE, Term, extract_features
from ner_core.classifiers.learners import learner
from ner_core.classifiers.maxent import MaxEnt
from ner_core.classifiers.models import load
from ner_core.corpus import Corpus
from ner_core.errors import InputError
from ner_core.packing import pack_corpus
from tests.support import factories


def test_window_matches_a_dict_vectorizer_pipeline(training, out_of_domain):
    expected = (
        DictPipeline()
        .fit(list(training.iter_sentences()))
        .tag(list(out_of_domain.iter_sentences()))
    )
    assert learner("window").fit(training).predict(out_of_domain).labels.to_list() == expected


def test_the_window_stops_at_the_ends_of_a_sentence():
    examples = extract_features(
        factories.make_corpus("one two", "three two"), ["word[-1]", "word[2]"], {}
    )
    before, after = examples.features.T
    assert before[0] == before[2] != before[1] != before[3]
    assert len(set(after)) == 1


def test_min_count_drops_rare_features():
    examples = extract_features(
        factories.make_corpus("a b a b c"), ["word[-1] word[0]"], {}, min_count=2
    )
    assert (examples.features[:, 0] != NO_FEATURE).tolist() == [False, True, False, True, False]


@pytest.mark.parametrize(
    ("word", "patterns"),
    [
        ("Mayor", ""),
        ("১৯৭১", "digit digits four-digits"),
        ("42", "digit digits two-digits"),
        ("1,000.5", "digit digit-comma digit-period"),
        ("3/4-5%", "digit digit-slash digit-hyphen digit-percent"),
        ("$5", "digit digit-symbol"),
        ("$", ""),
    ],
)
def test_digit_patterns(word, patterns):
    attributes = Attributes(factories.make_corpus(word), Lexicon({}))
    assert [name for name in DIGIT_PATTERNS if attributes[name].values[0]] == patterns.split()


def test_shapes():
    words = ("Lt.", "2016", "McCoy", "I", "é", "Ab", "ab", "U.S.")
    assert list(map(get_word_shape, words)) == ["Aa.", "0", "AaAa", "A", "a", "Aa", "a", "A.A."]


@pytest.mark.parametrize("shift", [-1, 1], ids=["forward", "backward"])
def test_batched_decoding_matches_sequential(shift, small_corpus, in_domain, monkeypatch):
    templates = ("suffix2[0]", f"label[{shift}]", f"label[{2 * shift}] label[{shift}]")
    model = MaxEnt(templates).fit(replace(small_corpus, labels=small_corpus.pos))
    window = model.extractor.build_window(in_domain)
    codes = window.get_codes(Term(LABEL, 0))
    for position in window.positions[::-shift, None]:
        rows = [block.get_feature_ids(window, position)[0] for block in model.extractor.blocks]
        codes[position] = (
            FIRST_VALUE + (model.intercepts + model.weights[rows].sum(axis=0)).argmax()
        )
    monkeypatch.setattr(linear, "_SCORES_PER_BATCH", 5_000)
    assert np.array_equal(
        model.predict(in_domain).labels.codes, codes[window.positions] - FIRST_VALUE
    )


def test_a_label_can_depend_on_the_previous_label():
    def make_alternating(length):
        return Corpus.from_sentences([[("x", "X", "AB"[index % 2]) for index in range(length)]])

    model = MaxEnt(("word[0]", "label[-1]")).fit(make_alternating(9))
    assert model.predict(make_alternating(30)) == make_alternating(30)


def test_load_rejects_invalid_data(small_corpus):
    serialised = learner("plain").fit(small_corpus).to_bytes()
    corrupted = serialised[:200] + bytes([serialised[200] ^ 1]) + serialised[201:]
    for data in (
        b"",
        b"Mayor\tTITLE\n",
        factories.make_pickle("a"),
        pack_corpus(small_corpus),
        serialised[:-40],
        corrupted,
    ):
        with pytest.raises(InputError, match="not a model"):
            load(data)
