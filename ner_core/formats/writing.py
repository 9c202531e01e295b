"""Write a corpus in a format that holds it exactly, or raise an error."""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from itertools import zip_longest

import numpy as np

from ner_core.corpus import Corpus
from ner_core.errors import InputError, quote
from ner_core.formats import columns, conllu, json_format, pickles, slashes, xlsx
from ner_core.formats.limits import FileLimits
from ner_core.formats.reading import read


@dataclass(frozen=True)
class Writer:
    title: str
    extension: str
    media_type: str
    encode: Callable[[Corpus], bytes]
    is_lossless: bool = False


_NO_LIMITS = FileLimits(*[2**40] * 4)
_XLSX_TYPE = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"
_write_tabs = partial(columns.write, separator="\t")
_write_spaces = partial(columns.write, separator=" ")

WRITERS: Mapping[str, Writer] = {
    "pickle": Writer("Pickle", ".dat", "application/octet-stream", pickles.write, True),
    "tsv": Writer("Tab-separated columns", ".tsv", "text/tab-separated-values", _write_tabs),
    "conll": Writer("CoNLL columns", ".conll", "text/plain", _write_spaces),
    "conllu": Writer("CoNLL-U", ".conllu", "text/plain", conllu.write),
    "slashes": Writer("word/tag lines", ".txt", "text/plain", slashes.write),
    "csv": Writer("CSV", ".csv", "text/csv", columns.write_csv),
    "xlsx": Writer("Excel workbook", ".xlsx", _XLSX_TYPE, xlsx.write),
    "json": Writer("JSON", ".json", "application/json", json_format.write, True),
    "jsonl": Writer("JSON Lines", ".jsonl", "application/jsonl", json_format.write_lines, True),
}
_FORMAT_BY_EXTENSION = {writer.extension: key for key, writer in WRITERS.items()} | {
    ".pkl": "pickle",
    ".pickle": "pickle",
    ".ndjson": "jsonl",
}


def get_format_by_extension(extension: str) -> str | None:
    return _FORMAT_BY_EXTENSION.get(extension.lower())


def write(corpus: Corpus, format: str) -> bytes:
    writer = WRITERS[format]
    data = writer.encode(corpus)
    if not writer.is_lossless:
        _check_round_trip(corpus, data, writer.title)
    return data


def read_back(data: bytes) -> Corpus:
    """Read a file that a writer produced, without size limits or label repairs."""
    return read(data, limits=_NO_LIMITS, repair=False).corpus


def _check_round_trip(corpus: Corpus, data: bytes, title: str) -> None:
    """Verify `data` by reading it back: a list of forbidden characters could become outdated."""
    try:
        copy = read_back(data)
    except InputError:
        position = _find_first_whitespace(corpus)
    else:
        if copy == corpus:
            return
        pairs = zip_longest(_iter_numbered_tokens(corpus), _iter_numbered_tokens(copy))
        changed = next((index for index, (old, new) in enumerate(pairs) if old != new), None)
        # A second column of labels may be read back as POS tags, with the same values.
        if changed is None:
            return
        position = min(changed, corpus.token_count - 1)
    subject = "these sentences"
    if position is not None:
        row = " ".join(quote(column[position]) for column in corpus.columns.values())
        subject = f"{corpus.locate_token(position)}: {row}"
    raise InputError(
        f"{subject} would not be read back the same from {title}; choose JSON or a pickle, which "
        "hold anything"
    )


def _iter_numbered_tokens(corpus: Corpus) -> Iterator[tuple[int, tuple[str, ...]]]:
    return ((number, row) for number, rows in enumerate(corpus.iter_sentences()) for row in rows)


def _find_first_whitespace(corpus: Corpus) -> int | None:
    masks = [column.where(re.compile(r"[ \t\r\n]").search) for column in corpus.columns.values()]
    return next(iter(np.flatnonzero(np.any(masks, axis=0)).tolist()), None)
