"""Generated unseen text exposes a tester that works only on the training set."""

from dataclasses import replace

import numpy as np
import pytest

from ner_core.corpus import Corpus, fold_case
from ner_core.runner.archive import Archive
from ner_core.runner.protocol import Runner
from ner_core.runner.sandbox import Limits
from ner_core.runner.starter import read_starter_files
from ner_core.runner.unseen_text import LONG_SENTENCE_TOKEN_COUNT, generate_unseen_text
from tests.support import factories

TRAINING = factories.make_corpus(*factories.TRAINING)


@pytest.fixture
def runner(environment):
    limits = Limits(cpu_seconds=60, memory_mb=500)
    return Runner(environment, TRAINING, ("TITLE", "O"), limits, limits)


def train_tester(runner, prelude):
    tester = factories.make_word_tester("Mayor", prelude=prelude)
    files = {"trainer.py": factories.IDLE_TRAINER.encode(), "tester.py": tester.encode()}
    return runner.train(Archive(files, ()))[1]


def test_the_text_has_short_long_and_non_ascii_sentences_with_known_pos_tags():
    text = generate_unseen_text(TRAINING)
    lengths = np.diff(text.offsets)
    assert (lengths.min(), lengths.max()) == (1, LONG_SENTENCE_TOKEN_COUNT)
    assert not all(token.isascii() for token in text.tokens.values)
    assert set(text.pos.to_list()) == {"NN", "NNP"}
    assert text.labels is None
    assert text == generate_unseen_text(TRAINING)


def test_the_text_has_new_words_even_if_the_training_set_contains_an_earlier_version():
    tokens = generate_unseen_text(TRAINING).tokens.values
    training = Corpus.from_sentences([[(token.upper(), "X", "O") for token in tokens]])
    text = generate_unseen_text(training)
    assert len(set(map(fold_case, text.tokens.values)) - set(map(fold_case, tokens))) >= 10
    assert set(text.pos.to_list()) == {"X"}


def test_a_one_token_training_set_is_enough():
    assert set(generate_unseen_text(factories.make_corpus("Mayor*")).pos.to_list()) == {"NNP"}


def test_the_text_has_no_pos_tags_if_the_training_set_has_none():
    assert generate_unseen_text(replace(TRAINING, pos=None)).pos is None


@pytest.mark.parametrize(
    ("prelude", "error"),
    [
        (f"model = dict.fromkeys({TRAINING.tokens.values}); [model[w] for w in words]", "KeyError"),
        ("[sentence[1] for sentence in test]", "IndexError"),
        ("assert max(map(len, test)) <= 128", "AssertionError"),
        ("[word.encode('latin-1') for word in words]", "UnicodeEncodeError"),
    ],
    ids=["new word", "one-token sentence", "long sentence", "non-ASCII"],
)
def test_a_tester_that_works_only_on_the_training_set_fails(runner, prelude, error):
    trained_tar = train_tester(runner, prelude)
    assert runner.test(trained_tar, TRAINING)[0].ok
    report, predicted = runner.test_with_unseen_text(trained_tar, TRAINING)
    assert (report.verdict, predicted) == ("crashed", None)
    assert "text that the trainer has not seen" in report.message
    assert error in report.message
    assert "Traceback" in report.log
    assert "no label to read" not in report.message


@pytest.mark.parametrize(
    "prelude",
    [
        "[{'NN': 0, 'NNP': 1}[pos] for sentence in test for _, pos in sentence]",
        f"titles = titles if len(words) == {TRAINING.token_count} else set()",
    ],
    ids=["relies on the tag set", "uses whole-file statistics"],
)
def test_a_correct_tester_keeps_its_labels(runner, prelude):
    trained_tar = train_tester(runner, prelude)
    report, predicted = runner.test_with_unseen_text(trained_tar, TRAINING)
    assert report.ok
    assert predicted == runner.test(trained_tar, TRAINING)[1]
    assert predicted.labels.count_values()["TITLE"] == 1


def test_the_starter_kit_passes_without_pos_tags(runner):
    runner = replace(runner, training=replace(TRAINING, pos=None))
    _, trained_tar = runner.train(Archive(read_starter_files(), ()))
    assert runner.test_with_unseen_text(trained_tar, runner.training)[0].ok
