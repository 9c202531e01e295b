"""A small corpus of edge cases, and helpers that the tests of reading share."""

import pytest
from hypothesis import settings

from ner_core.errors import InputError
from ner_core.formats import UPLOAD_LIMITS, read

LABELS = ("TITLE", "O")
SENTENCES = [
    [
        ("Vice", "NNP", "TITLE"),
        ("Admiral", "NNP", "TITLE"),
        ("Müller", "NNP", "O"),
        ("posted", "VBD", "O"),
        ("#ahoy", "NN", "O"),
        (";", ":", "O"),
    ],
    [
        ("#", "#", "O"),
        ('"', "``", "O"),
        ("null", "JJ", "O"),
        (",", ",", "O"),
        ("NA", "NNP", "O"),
        ("0042", "CD", "O"),
        ("he/she", "PRP", "O"),
        ("=", "SYM", "O"),
        ("café", "NN", "O"),
        ("owner", "NN", "TITLE"),
    ],
]

deterministic = settings(derandomize=True, database=None, deadline=None, max_examples=60)


def format_columns(sentences=SENTENCES, separator="\t"):
    return "".join("".join(separator.join(row) + "\n" for row in rows) + "\n" for rows in sentences)


def read_upload(content, **options):
    data = content.encode() if isinstance(content, str) else content
    return read(data, **{"labels": LABELS, "limits": UPLOAD_LIMITS} | options)


def read_sentences(content, **options):
    return list(read_upload(content, **options).corpus.iter_sentences())


def read_labels(content, **options):
    return read_upload(content, **options).corpus.labels.to_list()


def read_notes(content, **options):
    return "\n".join(read_upload(content, **options).notes)


def get_read_error(content, **options):
    with pytest.raises(InputError) as raised:
        read_upload(content, **options)
    return str(raised.value)
