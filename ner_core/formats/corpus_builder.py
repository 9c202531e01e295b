"""Build a corpus from a table, with the validation that all formats share."""

import re
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from ner_core.corpus import OUTSIDE, Column, Corpus
from ner_core.errors import MAX_PROBLEMS, InputError, format_count, format_list, quote
from ner_core.formats import sentence_boundaries
from ner_core.formats.column_roles import MISSING_POS_TAG, POS_TAGS, assign_roles
from ner_core.formats.labels import HEADER_HINT, normalize_labels, normalize_scheme
from ner_core.formats.options import ReadOptions
from ner_core.formats.table import CONVERTED_PREFIX, Table

_ROLE_NAMES = {"token": "token", "pos": "POS tag", "label": "label"}
_UNSTORABLE = re.compile(r"[\x00\ud800-\udfff]")


def build_corpus(table: Table, options: ReadOptions) -> Corpus:
    """Return the corpus in `table` and add to `table.notes`, or raise all its problems at once."""
    if not table.locations:
        empty_error = InputError("the file has no sentences; add some, and try again")
        raise table.make_error() if table.problems else empty_error
    columns = assign_roles(table, options)
    _strip_tags(columns, table)
    unused = f"did not use {format_list(table.unused)}" if table.unused else ""
    if options.labels is not None and options.needs_labels and "label" not in columns:
        raise table.make_error(_describe_missing_labels("pos" in columns, unused))
    if unused:
        table.notes.append(unused)

    _note_numeric_tokens(columns["token"], table)
    is_valid = _check_cells(columns, table)
    if options.skip_broken and is_valid.any():
        _skip_broken_rows(table)
    if "label" in columns:
        columns["label"] = normalize_labels(columns["label"], table, options)
    if options.columns is None:
        if "label" in columns and options.labels is None and table.may_have_header:
            _check_first_row(columns["label"], table)
        if "pos" in columns:
            _note_nonstandard_tags(columns["pos"], table)
    offsets = sentence_boundaries.compute_offsets(columns, is_valid, table)
    if table.problems:
        raise table.make_error()

    corpus = Corpus.from_columns(offsets, {role: c.take(is_valid) for role, c in columns.items()})
    _note_unusual_sentence_lengths(corpus, table)
    return corpus if corpus.labels is None else normalize_scheme(corpus, options, table.notes)


def _strip_tags(columns: dict[str, Column], table: Table) -> None:
    for role in [role for role in ("pos", "label") if role in columns]:
        stripped = columns[role].map(str.strip)
        if stripped.values != columns[role].values:
            table.notes.append(f"removed the spaces around some {_ROLE_NAMES[role]}s")
        columns[role] = stripped
        if stripped.values == ("",):
            table.notes.append(f"the column of {_ROLE_NAMES[role]}s is empty")
            del columns[role]


def _describe_missing_labels(has_pos: bool, unused: str) -> str:
    cause = "this is the testing format, token and POS only" if has_pos else "there are only tokens"
    remedy = f'name them "label" ({unused})' if unused else "add one to each token"
    return f"{cause}; a dataset needs labels, so {remedy}"


def _note_numeric_tokens(tokens: Column, table: Table) -> None:
    if table.numbers:
        cells = zip(table.locations, tokens.to_list(), strict=True)
        if rows := [row for row, token in cells if (row, token) in table.numbers]:
            table.notes.append(
                f"the spreadsheet made a number of the token at {table.format_locations(rows)}; "
                "check it, since 007 becomes 7 unless the column is formatted as Text"
            )


def _check_cells(columns: dict[str, Column], table: Table) -> NDArray[np.bool_]:
    """Report each row that has an invalid cell, and return a mask of the valid rows."""
    max_length = table.limits.max_token_chars
    checks: dict[str, Callable[[str], object]] = {
        "is empty; fill it in or remove the row": lambda cell: not cell.strip(" \t\r\n"),
        f"is longer than the limit of {max_length:,} characters; shorten or split it": (
            lambda cell: len(cell) > max_length
        ),
        "is a date, a formula or similar; format its column as Text, and type it again": (
            lambda cell: cell.startswith(CONVERTED_PREFIX)
        ),
        "holds a NUL or half of a Unicode character; retype it": _UNSTORABLE.search,
    }
    is_valid = np.ones(len(table.locations), np.bool_)
    for role in [role for role in _ROLE_NAMES if role in columns]:
        for problem, predicate in checks.items():
            is_invalid = columns[role].where(predicate) & is_valid
            is_valid &= ~is_invalid
            for location in table.get_locations(is_invalid).tolist():
                table.add_problem(location, f"the {_ROLE_NAMES[role]} {problem}")
    if "label" in columns and not is_valid.all():
        # Clear the labels of invalid rows, so that they are not reported again as unknown.
        labels = zip(columns["label"].to_list(), is_valid.tolist(), strict=True)
        columns["label"] = Column.from_strings(label if valid else "" for label, valid in labels)
    return is_valid


def _skip_broken_rows(table: Table) -> None:
    if locations := sorted(location for location, _ in table.problems):
        description = table.format_locations(locations, MAX_PROBLEMS)
        table.notes.append(f"skipped {format_count(len(locations), 'broken row')}: {description}")
        table.problems.clear()


def _check_first_row(labels: Column, table: Table) -> None:
    """Report a probable header: with no label set, an unrecognised one would be read as a token."""
    first, counts = labels[0], labels.count_values()
    is_unique = len(labels) > 10 and counts.pop(first) == 1 and first and not first.isupper()
    if is_unique and OUTSIDE in counts and all(label.isupper() for label in counts):
        problem = f"{quote(first)} is unlike the other labels ({HEADER_HINT})"
        table.add_problem(table.locations[0], problem)


def _note_nonstandard_tags(pos: Column, table: Table) -> None:
    """Note non-standard POS tags. Any tag set is valid, but they may be typos or a wrong column."""
    standard_tags = POS_TAGS | {MISSING_POS_TAG}
    if tags := [quote(tag) for tag in pos.values if tag not in standard_tags]:
        first = table.describe(table.locations[np.argmin(pos.where(standard_tags.__contains__))])
        table.notes.append(
            f"kept POS tags that are neither Penn nor Universal, first at {first}: "
            f"{format_list(tags)}"
        )


def _note_unusual_sentence_lengths(corpus: Corpus, table: Table) -> None:
    if corpus.sentence_count == corpus.token_count > 3:
        table.notes.append("every sentence has one token; is there an empty line after each row?")
    elif corpus.sentence_count == 1 and corpus.token_count > 100:
        table.notes.append("the whole file is one sentence; an empty line would end each")
