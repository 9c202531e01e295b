"""Find sentence boundaries, from empty rows or from a column of sentence numbers."""

import re

import numpy as np
from numpy.typing import NDArray

from ner_core.corpus import Column
from ner_core.errors import quote
from ner_core.formats.table import CONVERTED_PREFIX, Table

_WHOLE_NUMBER = re.compile(r"(\d{1,15})(?:\.0+)?")


def compute_offsets(
    columns: dict[str, Column], mask: NDArray[np.bool_], table: Table
) -> NDArray[np.int64]:
    """Return the sentence offsets of the rows selected by `mask`. Report problems to `table`."""
    is_start = np.zeros(len(table.locations) + 1, np.bool_)
    if "sentence" in columns and any(columns["sentence"].values):
        is_start[_find_id_changes(columns["sentence"], table)] = True
    else:
        is_start[np.frombuffer(table.breaks, np.int64)] = True
    if "group" in columns:
        is_start[_find_id_changes(columns["group"], table)] = True
    if "position" in columns:
        is_start[:-1] |= columns["position"].codes == columns["position"].codes[0]

    sentence_of_row = np.cumsum(is_start[:-1])[mask]
    starts = np.flatnonzero(np.diff(sentence_of_row, prepend=-1))
    offsets = np.append(starts, len(sentence_of_row))
    limit, lengths = table.limits.max_sentence_tokens, np.diff(offsets)
    locations = table.get_locations(mask)[starts]
    for sentence in np.flatnonzero(lengths > limit):
        table.add_problem(
            locations[sentence],
            f"the sentence that starts here has {lengths[sentence]:,} tokens, and the limit is "
            f"{limit:,}; split it (in columns, an empty line ends a sentence)",
        )
    return offsets


def _find_id_changes(column: Column, table: Table) -> list[int]:
    """Return the rows at which `column` changes. An empty cell repeats the previous value."""
    ids = column.map(_normalize_id)
    filled_rows = np.flatnonzero(ids.where(bool))
    rows: list[int] = filled_rows[np.diff(ids.codes[filled_rows], prepend=-1) != 0].tolist()
    is_numeric = 2 * np.count_nonzero(ids.where(str.isdecimal)) > len(filled_rows)
    seen = set()
    for row in sorted({0, *rows}):
        sentence_id, location = ids[row], table.locations[row]
        if not sentence_id:
            table.add_problem(location, "the first row has no sentence number; fill it in")
        elif is_numeric and not sentence_id.isdecimal():
            table.add_problem(location, f"{quote(sentence_id)} is not a sentence number; fix it")
        elif sentence_id in seen:
            table.add_problem(
                location,
                f"sentence {quote(sentence_id)} occurs again after another; keep its rows "
                "together, and give each sentence a unique number",
            )
        seen.add(sentence_id)
    return rows


def _normalize_id(cell: str) -> str:
    """Return `cell` in a form in which `1`, `01` and `1.0` are equal."""
    sentence_id = cell.removeprefix(CONVERTED_PREFIX)
    number = _WHOLE_NUMBER.fullmatch(sentence_id)
    return str(int(number[1])) if number else sentence_id
