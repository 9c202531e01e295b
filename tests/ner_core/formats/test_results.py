import pickle

import numpy as np
import pytest

from ner_core.corpus import Corpus
from ner_core.errors import InputError
from ner_core.formats import get_max_result_bytes, read_result
from tests.ner_core.formats.samples import LABELS, SENTENCES

TEST = Corpus.from_sentences(SENTENCES)
RESULT = [[(token, label) for token, _, label in rows] for rows in SENTENCES]
FIRST, SECOND = RESULT


def get_result_error(data):
    with pytest.raises(InputError) as raised:
        read_result(data, TEST, LABELS)
    return str(raised.value)


@pytest.mark.parametrize("protocol", range(6))
@pytest.mark.parametrize("convert", [str, np.str_, str.encode])
def test_a_result_gives_the_test_with_its_labels(convert, protocol):
    result = [[[convert(token), convert(label)] for token, label in rows] for rows in RESULT]
    reading = read_result(pickle.dumps(result, protocol), TEST.with_labels(None), LABELS)
    assert (reading.corpus, reading.notes) == (TEST, ())


def test_the_most_verbose_valid_result_is_within_the_limits():
    test = Corpus.from_sentences([[(f"word{index}", "NN", "TITLE") for index in range(20)]] * 400)
    result = [
        [(np.str_(row[0]), np.str_(row[2])) for row in rows] for rows in test.iter_sentences()
    ]
    assert read_result(pickle.dumps(result, 0), test, LABELS).corpus == test


def test_an_ill_formed_prediction_is_not_repaired():
    test = Corpus.from_sentences([[("a", "NN", "B-X"), ("b", "NN", "O"), ("c", "NN", "B-X")]])
    data = pickle.dumps([[("a", "B-X"), ("b", "O"), ("c", "I-X")]])
    assert read_result(data, test, ("B-X", "I-X", "O")).corpus.labels[2] == "I-X"


def test_changed_tokens_are_a_note():
    result = [[(token.lower(), label) for token, label in rows] for rows in RESULT]
    reading = read_result(pickle.dumps(result), TEST, LABELS)
    assert reading.corpus == TEST
    assert (
        'changed 4 tokens, first at sentence 1, token 1: "Vice" became "vice"' in reading.notes[0]
    )


@pytest.mark.parametrize(
    ("result", "cause"),
    [
        ([FIRST], "has 1 sentence where the test has 2"),
        ([FIRST], "sentence 2 is the first that is missing"),
        ([*RESULT, []], "sentence 3 is the first that is extra"),
        ([FIRST, SECOND[1:]], "sentence 2 has 9 tokens in the result and 10 in the test"),
        ([SECOND, FIRST], "sentence 1 has 10 tokens in the result and 6 in the test"),
        (FIRST + SECOND, 'a flat list, [("Vice", "TITLE"),'),
        (np.array([1, 1, 0]), "a flat list, [1, 1, 0]"),
        ([[label for _, label in rows] for rows in RESULT], '[["TITLE", "TITLE", "O"'),
        (SENTENCES, 'sentence 1, token 1 is ("Vice", "NNP", "TITLE"); a result is'),
        ([FIRST, None], "sentence 2 is None"),
        ([FIRST, [("a", np.int64(1))] * 10], 'token 1 is ("a", 1), whose label is not a string'),
        ([FIRST, [("a", "Title")] * 10], 'sentence 2, token 1: unknown label "Title"; did you'),
        (None, "the result is None"),
    ],
)
def test_an_invalid_result_shows_the_actual_and_expected_values(result, cause):
    assert cause in get_result_error(pickle.dumps(result))


def test_an_empty_non_pickle_or_oversized_result_is_reported():
    assert "empty" in get_result_error(b"")
    assert "not a pickle" in get_result_error(repr(RESULT).encode())
    assert "larger than" in get_result_error(b"\x80\x03" + bytes(get_max_result_bytes(TEST)))
