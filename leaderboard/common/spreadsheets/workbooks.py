"""The rows of an XLSX sheet, with each cell as a spreadsheet program displays it."""

import re
from collections.abc import Iterator

from leaderboard.common.spreadsheets.rows import MAX_CELL_LENGTH, Row
from ner_core.formats.cells import CellDecoder, TypedValue
from ner_core.formats.workbook import Element

# Formats such as 0000000 or "z"0000000 restore the prefix of a student ID stored as a number.
_PADDED_FORMAT = re.compile(r'((?:"[^"]{0,9}"|\\.){0,9})(0{1,30})')
_FORMAT_LITERAL = re.compile(r'"[^"]*"|\[[^]]*]|[\\_*].')


def iter_displayed_rows(decoder: CellDecoder, elements: Iterator[Element]) -> Iterator[Row]:
    cells: dict[int, str] = {}

    def add_cell(column: int, value: str | TypedValue) -> None:
        cells[column] = value if isinstance(value, str) else _format_value(value).strip()

    for row_number in decoder.decode_rows(elements, add_cell):
        if cells:
            yield Row(row_number, cells)
            cells = {}


def _format_value(value: TypedValue) -> str:
    if not value.raw:
        # An uncomputed formula has no value, and must not be read as an empty cell.
        return f"={value.formula}"
    if value.cell_type == "b":
        return "TRUE" if value.raw == "1" else "FALSE"
    if value.cell_type != "n":
        return value.raw[: MAX_CELL_LENGTH + 1]
    general = value.format_general()
    if (padded := _PADDED_FORMAT.fullmatch(value.number_format)) and general.isdecimal():
        return re.sub(r'["\\]', "", padded[1]) + general.zfill(len(padded[2]))
    symbols = _FORMAT_LITERAL.sub("", value.number_format).lower()
    if "%" in symbols:
        return f"{100 * float(value.raw):.12g}%"
    return "(a date)" if set(symbols) & set("dmyhs") else general
