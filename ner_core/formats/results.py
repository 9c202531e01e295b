"""Read and validate a tester's result, without changing its labels."""

from collections.abc import Sequence
from itertools import chain
from operator import itemgetter, ne
from typing import Any

import numpy as np

from ner_core.corpus import Column, Corpus, compute_offsets
from ner_core.errors import MAX_PROBLEMS, InputError, format_count, quote
from ner_core.formats import pickles
from ner_core.formats.labels import describe_unknown_label
from ner_core.formats.limits import MEGABYTE, FileLimits
from ner_core.formats.nested_lists import format_value, is_list, to_text
from ner_core.formats.reading import ParsedCorpus
from ner_core.scoring import check_aligned

_FORMAT_HINT = "a result is a pickled list of sentences, each a list of (token, label) tuples"
_MAX_CELL_BYTES = 4 * FileLimits().max_token_chars


def get_max_result_bytes(test: Corpus) -> int:
    """Return the maximum result size in bytes, enough for numpy strings in pickle protocol 0."""
    characters = np.array(list(map(len, test.tokens.values)), np.int64)[test.tokens.codes].sum()
    return MEGABYTE + 512 * test.token_count + 24 * int(characters)


def read_result(data: bytes, test: Corpus, labels: Sequence[str]) -> ParsedCorpus:
    """Return `test` with the labels in `data`. They are not repaired: that would change scores."""
    rows = _extract_rows(_load_result(data, test), test)
    tokens, predicted = (_extract_column(rows, column_index, test) for column_index in (0, 1))
    column = Column.from_strings(predicted)
    _check_labels(column, test, labels)
    return ParsedCorpus(test.with_labels(column), "pickle", describe_changed_tokens(tokens, test))


def _load_result(data: bytes, test: Corpus) -> object:
    limit = get_max_result_bytes(test)
    if len(data) > limit:
        raise InputError(f"the result is larger than the {limit:,} bytes allowed; {_FORMAT_HINT}")
    if not data:
        raise InputError("the result is empty; was the file closed before the tester ended?")
    if not pickles.is_pickle(data):
        start = quote(data[:60].decode(errors="replace"))
        raise InputError(f"the result is not a pickle, and starts {start}; {_FORMAT_HINT}")
    # The limit has a margin, so that a result of the wrong length gets a specific message.
    return pickles.load(data, FileLimits(limit, 4 * test.token_count + 10_000))


def _extract_rows(result: object, test: Corpus) -> list[Any]:
    if not is_list(result):
        raise InputError(f"the result is {format_value(result)}; {_FORMAT_HINT}")
    for number, sentence in enumerate(result, 1):
        if not is_list(sentence) or (sentence and not is_list(sentence[0])):
            if number > 1:
                raise InputError(f"sentence {number} is {format_value(sentence)}; {_FORMAT_HINT}")
            is_flat = not is_list(sentence) or len(result) == test.token_count > test.sentence_count
            kind = "a flat list, " if is_flat else ""
            raise InputError(f"the result is {kind}{format_value(result)}; {_FORMAT_HINT}")
    check_aligned(test.offsets, compute_offsets(map(len, result)))
    rows = list(chain.from_iterable(result))
    if not (set(map(type, rows)) <= {tuple, list} and set(map(len, rows)) <= {2}):
        position = next(i for i, row in enumerate(rows) if not is_list(row) or len(row) != 2)
        raise InputError(
            f"{test.locate_token(position)} is {format_value(rows[position])}; {_FORMAT_HINT}"
        )
    return rows


def _extract_column(rows: list[Any], column_index: int, test: Corpus) -> list[str]:
    cells = list(map(itemgetter(column_index), rows))
    if set(map(type, cells)) <= {str}:
        return cells
    for position, cell in enumerate(cells):
        text = to_text(cell[:_MAX_CELL_BYTES] if isinstance(cell, bytes) else cell)
        if text is None:
            raise InputError(
                f"{test.locate_token(position)} is {format_value(rows[position])}, whose "
                f"{('token', 'label')[column_index]} is not a string; {_FORMAT_HINT}"
            )
        cells[position] = text
    return cells


def _check_labels(predicted: Column, test: Corpus, labels: Sequence[str]) -> None:
    values = predicted.values
    if unknown := [code for code, label in enumerate(values) if label not in labels]:
        first_use = np.unique(predicted.codes, return_index=True)[1]
        problems = [
            f"{test.locate_token(first_use[code])}: {describe_unknown_label(values[code], labels)}"
            for code in unknown[:MAX_PROBLEMS]
        ]
        raise InputError(*problems, *["unknown label"] * (len(unknown) - len(problems)))


def describe_changed_tokens(tokens: list[str], test: Corpus) -> tuple[str, ...]:
    is_changed = np.fromiter(map(ne, tokens, test.tokens.to_list(), strict=True), np.bool_)
    if not len(changed := np.flatnonzero(is_changed)):
        return ()
    first = int(changed[0])
    return (
        f"the result changed {format_count(len(changed), 'token')}, "
        f"first at {test.locate_token(first)}: "
        f"{quote(test.tokens[first])} became {quote(tokens[first])}; labels were matched by "
        "position",
    )
