import json
import pprint

import numpy as np
import pytest

from tests.ner_core.formats.samples import (
    SENTENCES,
    get_read_error,
    read_labels,
    read_notes,
    read_sentences,
    read_upload,
)

KEYS = ("tokens", "pos_tags", "ner_tags")
RECORDS = [dict(zip(KEYS, zip(*rows, strict=True), strict=True)) for rows in SENTENCES]
WORDS = [[dict(zip(("word", "pos", "ner"), row, strict=True)) for row in s] for s in SENTENCES]


def format_lines(values, serialize=json.dumps):
    return "".join(serialize(value) + "\n" for value in values)


def format_conllu(*words):
    return "".join("\t".join(word.split()) + "\n" for word in words)


VARIANTS = {
    "nested JSON": json.dumps(SENTENCES),
    "indented JSON": json.dumps(SENTENCES, indent=2, ensure_ascii=False),
    "JSON with a comment and a last comma": f"// mine\n{json.dumps(SENTENCES)[:-1]},]",
    "JSON under a key": json.dumps({"version": 1, "data": SENTENCES}),
    "JSON records": json.dumps(RECORDS),
    "JSON columns": json.dumps({key: [record[key] for record in RECORDS] for key in KEYS}),
    "a record a word": json.dumps(WORDS),
    "records of words": format_lines({"id": 1, "tokens": words} for words in WORDS),
    "JSON Lines": format_lines({"id": "7", "spans": [], **record} for record in RECORDS),
    "JSON Lines of lists": format_lines(SENTENCES),
    "printed": repr(SENTENCES),
    "printed in ASCII": ascii(SENTENCES),
    "pretty-printed": "data = " + pprint.pformat(SENTENCES, width=30),
    "printed a sentence a line": format_lines(SENTENCES, repr),
    "printed numpy strings": repr([[tuple(map(np.str_, row)) for row in s] for s in SENTENCES]),
    "printed by Python 2": repr(
        [[tuple(cell.encode() for cell in row) for row in rows] for rows in SENTENCES]
    ).replace("b'", "'"),
    "word/POS/label": format_lines(SENTENCES, lambda rows: " ".join(map("/".join, rows))),
    "word/POS/label a line": format_lines(SENTENCES, lambda rows: format_lines(rows, "/".join)),
}


@pytest.mark.parametrize("name", VARIANTS)
def test_each_variant_gives_the_same_corpus(name):
    assert read_sentences(VARIANTS[name]) == SENTENCES


def test_the_format_is_named():
    names = ("nested JSON", "JSON Lines", "printed", "word/POS/label")
    actual = [read_upload(VARIANTS[name]).format for name in names]
    assert actual == ["JSON", "JSON Lines", "printed Python list", "word/tag lines"]


def test_a_printed_string_keeps_its_brackets_and_escapes():
    sentences = [
        [(token, "O") for token in ("(", "a,]", "#x", "None", "\\n", "\t'\"", "😀", "a\xa0")]
    ]
    assert read_sentences(repr(sentences)) == read_sentences(ascii(sentences)) == sentences


def test_class_numbers_need_a_mapping():
    record = '{"tokens": ["Dr.", "Lee"], "ner_tags": [1, 0]}'
    assert "the labels are numbers" in get_read_error(record, labels=None)
    assert read_labels(record, mapping={"0": "O", "1": "TITLE"}) == ["TITLE", "O"]


def test_an_empty_sentence_is_skipped_with_a_note():
    assert read_notes(json.dumps([[], *SENTENCES])) == "skipped 1 empty sentence"


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("[]", "no sentences"),
        (json.dumps(SENTENCES)[:-1], "was the file truncated?"),
        (repr(SENTENCES)[:20], "line 1: a quote is left open"),
        ('[[["a", "O"],\n["b" "O"]]]', "line 2: expecting ',' delimiter"),
        (json.dumps(SENTENCES[0]), "not nested as a list of sentences"),
        ('[[["a", "O"], [7, "O"]]]', "sentence 1, token 2: found 7 where text belongs"),
        ('[[["a", "O"], ["b", null]]]', "found None where text belongs"),
        ('[[["a", "O"], ["b", "O"], ["c"]]]', "token 3 has 1 item where the others have 2"),
        ('[[["a", "O"]], "b"]', 'sentence 2: found "b" where a list of tokens belongs'),
        ('[[["\\ud800", "O"]]]', "half of a Unicode character"),
        ('{"tokens": ["a", "b"], "labels": ["O"]}', '2 under "tokens", 1 under "labels"'),
        ('{"tokens": ["a"], "tokens": ["b"]}', 'the key "tokens" twice'),
        ('{"tokens": ["a"], "titles": ["O"]}', 'name them "label" (did not use "titles")'),
        (format_lines(RECORDS) + '\n{"tokens": ["a"]}', 'line 4 lacks "pos_tags"'),
        (
            format_lines([{"tokens": ["a"], "ner_tags": ["O"]}, *RECORDS]),
            'line 2 has "pos_tags", which',
        ),
        ("[[('a', 'O'), __import__('os')]]", "line 1: expecting value"),
        ("a/O b/O\nc/O d e/O\n", 'line 2: "d" is not written as word/tag'),
        ("a/DT/O b/NN/O c/NN/O d/O e/O f/O g/O", "some words have a POS tag"),
    ],
)
def test_an_error_names_its_cause(content, cause):
    assert cause in get_read_error(content)


def test_a_slash_in_a_word_is_not_a_pos_tag():
    assert read_sentences("and/or/O //O 1/2/O Dr./TITLE") == [
        [("and/or", "O"), ("/", "O"), ("1/2", "O"), ("Dr.", "TITLE")]
    ]


def test_conllu_gives_its_words_and_not_their_contractions():
    content = "# text = Dr. can't\n" + format_conllu(
        "1 Dr. Dr. PROPN NNP _ 2 nsubj _ NER=TITLE|SpaceAfter=No",
        "2-3 can't _ _ _ _ _ _ _ _",
        "2 ca can AUX MD _ 0 root _ _",
        "3 n't not PART RB _ 2 advmod _ NER=O",
        "3.1 go go VERB VB _ _ _ _ _",
    )
    assert read_sentences(content) == [
        [("Dr.", "NNP", "TITLE"), ("ca", "MD", "O"), ("n't", "RB", "O")]
    ]
    assert 'gave the label "O" to 1 token' in read_notes(content)


def test_conllu_falls_back_on_universal_tags():
    assert read_sentences(format_conllu("1 _ _ SYM _ _ 0 root _ _"), labels=None) == [
        [("_", "SYM")]
    ]


def test_a_short_conllu_line_is_named():
    word = "1 a a DET DT _ 0 root _ NER=O"
    assert "line 3 has 3 columns where CoNLL-U has 10" in get_read_error(
        format_conllu(word, word, "2 b b")
    )
