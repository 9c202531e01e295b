"""Distinguish a column file from plain text by its cells, since line length proves nothing."""

import re
from collections.abc import Sequence

from ner_core.corpus import OUTSIDE
from ner_core.formats.column_roles import POS_TAGS, get_role
from ner_core.schemes import split_label

_MAX_CELLS = 12
_MAX_WORDS_PER_CELL = 3
_SEPARATORS = ("\t", ";", ",", "|", None)
_LIST_MARKER = re.compile(r"(?:\d+[.)]|[\N{BULLET}*-])\t")
_SINGLE_TOKEN = re.compile(r"[^\s,;|]+|\S|[\d,.]+")
_SENTENCE_TERMINATORS = frozenset(".?!\N{DEVANAGARI DANDA}\N{IDEOGRAPHIC FULL STOP}")
_OUTSIDE_SPELLINGS = frozenset({OUTSIDE, "o", "0"})
_PREFIXED_LABEL = re.compile(r"[BIESLU]-[^\W\d_]{2}\S*|[BI]-[A-Z]")
# In an upper-case headline, these are words.
_WORD_LIKE_POS_TAGS = frozenset({"ADD", "EX", "IN", "PART", "TO", "UH", "X"})


def is_column_file(sample: Sequence[str], labels: Sequence[str] = ()) -> bool:
    """Return whether the non-empty lines in `sample` come from a column file, even a malformed one.

    `labels` are the expected labels, which identify a column that has no prefixes and no `O`.
    """
    lines = [line.strip() for line in sample if not line.startswith("# ")]
    if not lines:
        return False
    if _is_header(lines[0]) or _is_token_column(lines) or _has_leading_label_column(lines):
        return True
    # A line with one token may be a row that lacks its label, so it is evidence for neither.
    candidates = [line for line in lines if not _SINGLE_TOKEN.fullmatch(line)]
    label_types = {split_label(label).type for label in labels}
    rows = [line for line in candidates if _is_row(line, label_types)]
    has_enough_rows = len(rows) > 1 or any("\t" in row for row in rows)
    return has_enough_rows and 2 * len(rows) > len(candidates)


def _split_cells(line: str, separator: str | None) -> list[str]:
    return [cell.strip(' "') for cell in line.split(separator)]


def _is_header(line: str) -> bool:
    for separator in _SEPARATORS:
        roles = [get_role(cell) for cell in _split_cells(line, separator)]
        # Between spaces, unknown names are more probably the words of a title.
        if "token" in roles and len({*roles} - {None}) > 1 and (separator or all(roles)):
            return True
    return False


def _is_token_column(lines: Sequence[str]) -> bool:
    """Return whether `lines` hold running text, one token each, as opposed to a list of names."""
    tokens = [line for line in lines if _SINGLE_TOKEN.fullmatch(line)]
    if len(tokens) < 3:
        return False
    if not _SENTENCE_TERMINATORS.isdisjoint(tokens):
        return len(tokens) >= 0.9 * len(lines) or len(tokens) == len(lines) - 1
    return len(tokens) == len(lines) and any(map(str.islower, tokens))


def _has_leading_label_column(lines: Sequence[str]) -> bool:
    """Return whether labels precede the tokens. Lines that all start with "O" may be verse."""
    first_cells = [re.split(r"[\s,;|]", line, maxsplit=1)[0] for line in lines]
    labels = [cell for cell in first_cells if cell == OUTSIDE or _PREFIXED_LABEL.fullmatch(cell)]
    is_narrow = all(len(line.split()) <= _MAX_WORDS_PER_CELL + 1 for line in lines)
    is_varied = len({*first_cells}) > 1
    return is_narrow and is_varied and len(labels) > 2 and 2 * labels.count(OUTSIDE) > len(lines)


def _is_row(line: str, label_types: set[str]) -> bool:
    """Return whether `line` is a token with tags, or short cells between tabs."""
    for separator in _SEPARATORS:
        cells = _split_cells(line, separator)
        if not 1 < len(cells) <= _MAX_CELLS:
            continue
        if any(len(cell.split()) > _MAX_WORDS_PER_CELL for cell in cells):
            continue
        if (separator == "\t" and not _LIST_MARKER.match(line)) or _has_tag(cells, label_types):
            return True
    return False


def _has_tag(cells: Sequence[str], label_types: set[str]) -> bool:
    first, *others = cells
    last = others[-1]
    if last in _OUTSIDE_SPELLINGS or _PREFIXED_LABEL.fullmatch(last):
        return True
    is_upper_case_line = "".join(cells[:-1]).isupper()
    # After a token that is no name, an upper-case cell is a tag of some unknown tag set.
    is_tag_position = len(cells) == 2 and not first[:1].isupper()
    if last.isupper() and not is_upper_case_line and (is_tag_position or last in label_types):
        return True
    return any(
        cell in POS_TAGS
        and cell.isupper()
        and not (is_upper_case_line and cell in _WORD_LIKE_POS_TAGS)
        for cell in others
    )
