"""XLSX workbooks with one row per token, on one sheet."""

import io
from collections.abc import Iterator
from itertools import chain, islice

lazy from xlsxwriter import Workbook as NewWorkbook

from ner_core.corpus import Corpus
from ner_core.errors import InputError, format_count, format_list, quote
from ner_core.formats import grid
from ner_core.formats.cells import CellDecoder, TypedValue
from ner_core.formats.columns import iter_numbered_rows
from ner_core.formats.gc_control import pause_gc
from ner_core.formats.limits import MAX_COLUMNS
from ner_core.formats.options import ReadOptions
from ner_core.formats.table import CONVERTED_PREFIX, Table
from ner_core.formats.workbook import CORRUPTION_ERRORS, Element, Workbook

SIGNATURE = b"PK\x03\x04"
_MAX_ROWS = 2**20


def read(data: bytes, options: ReadOptions) -> Table:
    table = Table(options.limits, "row {}".format)
    try:
        rows = _select_sheet_rows(Workbook(data, options.limits), table, options)
        grid.add_rows(table, rows, options, ragged=True)
    except CORRUPTION_ERRORS:
        raise InputError("the workbook is damaged; open it and save it again") from None
    return table


def _select_sheet_rows(
    workbook: Workbook, table: Table, options: ReadOptions
) -> Iterator[grid.Row]:
    """Return the rows of the sheet with the tokens. Other sheets may hold notes, but no labels."""
    decoder = CellDecoder(workbook, table.limits.max_token_chars)
    sheets = []
    for name, elements in workbook.iter_sheets():
        rows = _iter_rows(decoder, elements, table)
        head = list(islice(rows, 30))
        if filled := [row for _, row in head if any(row)]:
            labelled_count = sum(any(map(options.looks_like_label, row[1:])) for row in filled)
            sheets.append((name, 3 * labelled_count > len(filled), chain(head, rows)))
        if len(sheets) > 10:
            raise options.limits.make_budget_error("sheets")
    if not sheets:
        raise InputError("the workbook is empty; save the sentences in it, and try again")
    candidates = [sheet for sheet in sheets if sheet[1]] or sheets
    if len(candidates) > 1:
        names = format_list([quote(name) for name, _, _ in candidates])
        raise InputError(f"the sheets {names} could each hold the sentences; put them all on one")
    [(sheet_name, _, sheet_rows)] = candidates
    if len(sheets) > 1:
        others = format_count(len(sheets) - 1, "other sheet")
        table.notes.append(f"read the sheet {quote(sheet_name)}, and left out {others}")
    return sheet_rows


def _iter_rows(
    decoder: CellDecoder, elements: Iterator[Element], table: Table
) -> Iterator[grid.Row]:
    """Yield the non-empty rows of a sheet, and one empty row for each gap between them."""
    cells: list[str] = []
    numeric_cells: list[str] = []
    row_number = last_filled = 0

    def add_cell(column: int, value: str | TypedValue) -> None:
        if not len(cells) <= column < MAX_COLUMNS:
            raise InputError(
                f"row {row_number + 1} has more than {MAX_COLUMNS} columns; put each token and "
                "its label in a separate row"
            )
        cells.extend([""] * (column - len(cells)))
        if isinstance(value, str):
            cells.append(value)
        elif value.is_plain_number():
            cells.append(value.raw if value.raw.isdecimal() else value.format_general())
            numeric_cells.append(cells[-1])
        else:
            cells.append(CONVERTED_PREFIX + value.raw[:30])

    for row_number in decoder.decode_rows(elements, add_cell):
        if cells:
            table.numbers.update((row_number, text) for text in numeric_cells)
            numeric_cells.clear()
            if row_number > last_filled + 1:
                yield last_filled + 1, []
            yield row_number, cells
            cells, last_filled = [], row_number


@pause_gc()
def write(corpus: Corpus) -> bytes:
    if corpus.token_count >= _MAX_ROWS:
        raise InputError(f"a sheet holds only {_MAX_ROWS:,} rows; choose CSV or another format")
    buffer = io.BytesIO()
    with NewWorkbook(buffer, {"in_memory": True}) as workbook:
        sheet = workbook.add_worksheet("tokens")
        # Format as text, so that an edited token is not converted to a date or a number.
        sheet.set_column(1, len(corpus.columns), 18, workbook.add_format({"num_format": "@"}))
        sheet.freeze_panes(1, 0)
        for row, cells in enumerate(iter_numbered_rows(corpus)):
            for column, cell in enumerate(cells):
                write_cell = sheet.write_string if isinstance(cell, str) else sheet.write_number
                write_cell(row, column, cell)
    return buffer.getvalue()
