"""Read rows of cells from a text file or a sheet: title rows, the header and sentence breaks."""

from collections.abc import Iterator
from itertools import chain

from ner_core.corpus import OUTSIDE
from ner_core.errors import InputError, format_count, quote
from ner_core.formats.column_roles import POS_TAGS, get_role
from ner_core.formats.options import ReadOptions
from ner_core.formats.table import SAMPLE_ROWS, Table, find_modal_width
from ner_core.schemes import split_label

Row = tuple[int, list[str]]
"""A line or row number, and its cells."""

DOCUMENT_MARKER = "-DOCSTART-"
_MAX_TITLE_ROWS = 12
# "POS" and "#" also occur in headers.
_DEFINITE_TAGS = POS_TAGS - {"POS", "#"}


def add_rows(
    table: Table, rows: Iterator[Row], options: ReadOptions, *, ragged: bool = False
) -> None:
    """Add `rows` to `table`. With `ragged`, short rows are valid: a sheet omits empty cells."""
    head = _read_head(rows)
    head = head[_find_start(head, table, options) :]
    table.width = width = len(table.header) or _infer_width(head, options)
    table.may_have_header = not table.header
    header = table.header
    role_indices = [index for index, name in enumerate(header) if get_role(name)]
    min_width = 0 if ragged else max(role_indices, default=width - 1) + 1
    skipped = 0
    for location, cells in chain(head, rows):
        if (len(cells) != width or "" in cells) and DOCUMENT_MARKER not in cells[:1]:
            cells = _remove_padding(cells, width, min_width, may_shift=not header)
            # A row with only a row number or a comment counts as empty, and ends the sentence.
            is_blank = header and len(cells) == width and not any(cells[i] for i in role_indices)
            if is_blank and not any(map(options.looks_like_label, cells)):
                cells = []
        if not cells:
            table.end_sentence()
        elif cells[0] == DOCUMENT_MARKER or cells == header:
            table.end_sentence()
            skipped += 1
        elif len(cells) == width:
            table.add_row(location, cells)
        else:
            table.reject_row(location, _describe_wrong_width(cells, width))
    if skipped:
        table.notes.append(
            f"skipped {format_count(skipped, 'line')} of -DOCSTART- or repeated header"
        )


def _read_head(rows: Iterator[Row]) -> list[Row]:
    """Return a sample of the first `rows`, with each run of empty rows collapsed to one."""
    head: list[Row] = []
    for row in rows:
        if any(row[1]) or (head and any(head[-1][1])):
            head.append(row)
        if len(head) == SAMPLE_ROWS:
            break
    return head


def _find_start(head: list[Row], table: Table, options: ReadOptions) -> int:
    """Set `table.header` if there is one, and return the index of the first token in `head`."""
    width = _infer_width(head, options)
    title_count = 0
    for index, (_, cells) in enumerate(head[:_MAX_TITLE_ROWS]):
        if _is_header(cells, width, options):
            table.header = _trim_empty_cells(cells)
            _note_titles(head[:index], table)
            return index + 1
        has_tag = any(tag in _DEFINITE_TAGS or options.looks_like_label(tag) for tag in cells[1:])
        if has_tag or DOCUMENT_MARKER in cells:
            break
        previous_widths = [_count_filled(cells) for _, cells in head[:index]]
        if not any(cells) and index + 1 < len(head) and width not in previous_widths:
            title_count = index
    _note_titles(head[:title_count], table)
    return title_count


def _is_header(cells: list[str], width: int, options: ReadOptions) -> bool:
    roles = {get_role(cell) for cell in cells} - {None}
    if width == 1:
        return [cell.lower() for cell in _trim_empty_cells(cells)] == ["token"]
    # "Term NN ENTITY" is a token's row, though two of its cells could be the names of columns.
    labels = {OUTSIDE, *(options.labels or ())}
    return len(roles) > 1 and not any(
        cell in labels or cell in _DEFINITE_TAGS or split_label(cell).prefix for cell in cells
    )


def _note_titles(rows: list[Row], table: Table) -> None:
    for location, cells in rows:
        if text := " ".join(filter(None, cells)):
            table.notes.append(f"skipped {table.describe(location)} as a title: {quote(text)}")


def _infer_width(head: list[Row], options: ReadOptions) -> int:
    rows = [cells for _, cells in head if any(cells) and cells[0] != DOCUMENT_MARKER]
    labelled = [cells for cells in rows if any(map(options.looks_like_label, cells[1:]))]
    # Unlabelled rows must not determine the width, even if they are the majority.
    sample = labelled if len(labelled) * 20 > len(rows) else rows
    width = find_modal_width(map(_count_filled, sample))
    if labelled:
        return max(width, 2)
    if 2 * sum(_count_filled(cells) == width for cells in rows) < len(rows):
        raise InputError(
            "this looks like plain text, since its lines do not fall into columns; give each "
            "token a line with its label, or write each as word/label"
        )
    return width


def _remove_padding(cells: list[str], width: int, min_width: int, *, may_shift: bool) -> list[str]:
    """Remove the padding that spreadsheets and manual alignment add, where it is unambiguous."""
    trimmed = _trim_empty_cells(cells)
    if not trimmed:
        return []
    if may_shift and _count_filled(cells) == width:
        return list(filter(None, cells))
    if len(trimmed) > width or len(cells) < min_width:
        return trimmed
    return trimmed + [""] * (width - len(trimmed))


def _describe_wrong_width(cells: list[str], width: int) -> str:
    if len(cells) > width:
        remedy = "remove the extra cell, or fix a token that has the separator in it"
    elif sum(len(cell.split(maxsplit=width)) for cell in cells) == width:
        spaces = "non-breaking spaces" if "\xa0" in cells[0] else "spaces"
        remedy = f"separate its cells as the other lines do, not with {spaces}"
    else:
        remedy = "add the missing cell"
    return f" has {format_count(len(cells), 'column')} where the others have {width}; {remedy}"


def _trim_empty_cells(cells: list[str]) -> list[str]:
    end = len(cells) if any(cells) else 0
    while end and not cells[end - 1]:
        end -= 1
    return cells[:end]


def _count_filled(cells: list[str]) -> int:
    return len(cells) - cells.count("")
