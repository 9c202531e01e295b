import collections
import datetime
import pickle
import pickletools
import sys

import numpy as np
import pytest

from tests.ner_core.formats.samples import SENTENCES, get_read_error, read_sentences

every_protocol = pytest.mark.parametrize("protocol", range(6))


def make_object_array(items):
    array = np.empty(len(items), object)
    array[:] = items
    return array


SHAPES = {
    "tuples": SENTENCES,
    "lists": [list(map(list, rows)) for rows in SENTENCES],
    "tuples throughout": tuple(map(tuple, SENTENCES)),
    "numpy labels": [[(*row[:2], np.str_(row[2])) for row in rows] for rows in SENTENCES],
    "an object array of sentences": make_object_array(SENTENCES),
    "string arrays": [np.array(rows) for rows in SENTENCES],
    "string arrays by column": [np.asfortranarray(rows) for rows in SENTENCES],
    "big-endian arrays": [np.array(rows, ">U9") for rows in SENTENCES],
    "object arrays by column": [np.asfortranarray(rows, object) for rows in SENTENCES],
    "byte arrays": [np.char.encode(np.array(rows), "utf-8") for rows in SENTENCES],
    "records": [
        dict(zip(("tokens", "pos", "labels"), zip(*rows, strict=True), strict=True))
        for rows in SENTENCES
    ],
}


@every_protocol
@pytest.mark.parametrize("shape", SHAPES)
def test_each_shape_gives_the_same_corpus(shape, protocol):
    assert read_sentences(pickle.dumps(SHAPES[shape], protocol)) == SENTENCES


@every_protocol
def test_a_pickle_without_its_memo_is_recognised(protocol):
    assert read_sentences(pickletools.optimize(pickle.dumps(SENTENCES, protocol))) == SENTENCES


@pytest.mark.parametrize("protocol", [4, 5])
def test_numpy_strings_of_any_length_are_read_as_python_reads_them(protocol):
    words = [np.str_("é🙂\x94R"[: 1 + n % 4] * (1 + n % 20)) for n in range(400)]
    sentences = [[(word, np.str_("O")) for word in words], [(word, "O") for word in words]]
    assert read_sentences(pickle.dumps(sentences, protocol)) == sentences


def test_sentences_of_one_length_may_be_one_array():
    sentences = [rows[:4] for rows in SENTENCES]
    for array in (np.array(sentences), np.asfortranarray(sentences), np.array(sentences, object)):
        assert read_sentences(pickle.dumps(array, 5)) == sentences


@pytest.mark.parametrize("shape", ["numpy labels", "an object array of sentences"])
def test_numpy_is_read_under_its_old_name_and_never_called(shape, monkeypatch):
    data = pickle.dumps(SHAPES[shape], 3)
    for name in ("scalar", "_reconstruct"):
        monkeypatch.delattr(np._core.multiarray, name)
    assert b"numpy._core" in data
    assert read_sentences(data) == read_sentences(data.replace(b"._core", b".core")) == SENTENCES


@pytest.mark.parametrize("line_end", [b"\n", b"\r\n"])
def test_python_2_strings_are_utf8(line_end):
    data = b"(lp1\n(lp2\n(S'caf\\xc3\\xa9'\np3\nS\"''\"\nS'O'\ntp4\naa.".replace(b"\n", line_end)
    assert read_sentences(data) == [[("café", "''", "O")]]


@every_protocol
def test_a_pickled_global_is_not_called(protocol, tmp_path):
    class Payload:
        def __reduce__(self):
            return open, (str(tmp_path / "ran"), "w")

    assert "io.open" in get_read_error(pickle.dumps([[Payload()]], protocol))
    assert not (tmp_path / "ran").exists()


def test_a_pickled_global_is_not_imported(tmp_path, monkeypatch):
    (tmp_path / "planted.py").write_text("")
    monkeypatch.syspath_prepend(tmp_path)
    assert "planted.thing" in get_read_error(b"cplanted\nthing\n(S'x'\ntR.")
    assert "planted" not in sys.modules


@every_protocol
def test_a_pickle_truncated_at_any_offset_is_reported(protocol):
    data = pickle.dumps(SENTENCES * 2, protocol)
    for length in range(6, len(data)):
        assert "ends early; was the file closed" in get_read_error(data[:length])


@pytest.mark.parametrize(
    ("value", "cause"),
    [
        (datetime.date(2020, 1, 2), "holds a datetime.date, where a list of sentences belongs"),
        (collections.OrderedDict(), "collections.OrderedDict"),
        ([zip("a", "O", strict=True)], "wrap it in list()"),
        ([{("a", "O")}], "holds a set"),
        ({1: SENTENCES[0]}, "keys are not text"),
        ("some text", 'holds "some text", where a list'),
        (10**5000, "a huge number"),
        (SENTENCES[0], "not nested as a list of sentences"),
        (np.array([0, 1]), "holds [0, 1]"),
        (np.array("a"), "not shaped as sentences"),
        (np.array([("a", "O")], "U1,U1"), "array.tolist()"),
        ([[row[:2] for row in rows] for rows in SENTENCES], "the testing format"),
        ([[("a", "O"), (b"\xff", "O")]], "sentence 1, token 2: found b'\\xff'"),
        ([[("a", "O"), (" ", "O")]], "sentence 1, token 2: the token is empty"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_error_names_the_pickled_type(value, cause):
    assert cause in get_read_error(pickle.dumps(value))


def test_a_second_pickle_in_the_file_is_not_dropped():
    assert "call pickle.dump once" in get_read_error(pickle.dumps(SENTENCES) * 2)


def test_a_list_that_contains_itself_is_rejected():
    cyclic_list = []
    cyclic_list.append(cyclic_list)
    assert "where text belongs" in get_read_error(pickle.dumps(cyclic_list))
