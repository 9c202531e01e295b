"""Write rows as CSV or XLSX. Text never becomes a formula, and numbers stay numeric."""

import csv
import io
from collections.abc import Iterable, Sequence
from decimal import Decimal
from itertools import pairwise

from django.http import HttpResponse
lazy from xlsxwriter import Workbook

from leaderboard.common.http import make_attachment
from ner_core.errors import InputError
from ner_core.formats import WRITERS
from ner_core.formats.formulas import FORMULA_PREFIXES, find_formula_offsets

Cell = str | int | float | Decimal | None
FORMATS = ("csv", "xlsx")


def write_sheet(rows: Iterable[Sequence[Cell]], format: str, *, bom: bool = True) -> bytes:
    """Encode `rows`, the first being the header. Excel needs `bom` to read CSV as UTF-8."""
    if format not in FORMATS:
        raise InputError(f"Choose the format {' or '.join(FORMATS)}.")
    if format == "xlsx":
        return _write_workbook(rows)
    text = io.StringIO()
    csv.writer(text).writerows(
        [_escape_formulas(cell) if isinstance(cell, str) else cell for cell in row] for row in rows
    )
    return text.getvalue().encode("utf-8-sig" if bom else "utf-8")


def make_sheet_attachment(
    rows: Iterable[Sequence[Cell]], *, name: str, format: str, bom: bool = True
) -> HttpResponse:
    content = write_sheet(rows, format, bom=bom)
    return make_attachment(content, f"{name}.{format}", WRITERS[format].media_type)


def _escape_formulas(text: str) -> str:
    """Insert an apostrophe wherever a spreadsheet would parse `text` as a formula."""
    # A spreadsheet program skips these, and would then find the start of a formula.
    text = text.lstrip("\t\r\n")
    offsets = set(find_formula_offsets(text))
    # Excel would show "- good" as #NAME?, although it computes nothing.
    if text.lstrip().startswith(tuple(FORMULA_PREFIXES)):
        offsets.add(0)
    return "'".join(text[start:end] for start, end in pairwise([0, *sorted(offsets), len(text)]))


def _write_workbook(rows: Iterable[Sequence[Cell]]) -> bytes:
    buffer = io.BytesIO()
    with Workbook(buffer, {"in_memory": True}) as workbook:
        sheet = workbook.add_worksheet()
        text_format = workbook.add_format({"num_format": "@"})
        header_format = workbook.add_format({"num_format": "@", "bold": True})
        for index, row in enumerate(rows):
            for column, cell in enumerate(row):
                if isinstance(cell, str):
                    # XlsxWriter writes text of exactly this form to the file as raw XML.
                    text = f"{cell} " if cell.startswith("<r>") and cell.endswith("</r>") else cell
                    sheet.write_string(index, column, text, text_format if index else header_format)
                elif cell is not None:
                    sheet.write_number(index, column, float(cell))
        sheet.freeze_panes(1, 0)
        sheet.autofit(400)
    return buffer.getvalue()
