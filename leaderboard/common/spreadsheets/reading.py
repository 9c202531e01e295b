"""Read a CSV or XLSX file into a header and the rows below it."""

import csv
import io
import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import chain, islice

from leaderboard.common.spreadsheets.rows import LIMITS, MAX_CELL_LENGTH, MAX_ROWS, Row
from leaderboard.common.spreadsheets.workbooks import iter_displayed_rows
from leaderboard.common.text import normalize_text
from ner_core.errors import InputError, format_count, format_list, quote
from ner_core.formats import text, xlsx
from ner_core.formats.cells import CellDecoder
from ner_core.formats.limits import MEGABYTE
from ner_core.formats.workbook import CORRUPTION_ERRORS, Workbook

MAX_BYTES = LIMITS.max_bytes
_HEAD_ROWS = 20
_MAX_SHEETS = 50
_SEPARATORS = "\t;,|:"
_SEPARATOR_HINT = re.compile(r'\A"?sep=."?[,;]*\n')
# The two escapes with which exports stop a cell from being parsed as a number or a formula.
_ESCAPED_CELL = re.compile(r"""="(.*)"|'([-+=@|%0].*)""", re.DOTALL)
_ID_OR_EMAIL = re.compile(r"[A-Za-z]{0,3}\d{3,}|[^@\s]+@[^@\s]+")
_NOT_A_SHEET = "The file is not a spreadsheet that can be read; save it as XLSX or as CSV UTF-8."


@dataclass
class Sheet:
    header: Row | None
    """None if no row has an expected heading. `rows` then starts at the first row."""
    rows: list[Row]
    notes: list[str] = field(default_factory=list)

    @property
    def formatted_notes(self) -> list[str]:
        """The notes as capitalised sentences, for display."""
        return [f"{note[0].upper()}{note[1:]}." for note in self.notes]

    def find_column(self, *headings: str) -> int | None:
        """Return the column index of the first of `headings` that the sheet has, or None."""
        titles = self.header.cells if self.header else {}
        for heading in map(normalize_heading, headings):
            matches = [
                column for column, title in titles.items() if normalize_heading(title) == heading
            ]
            if len({tuple(row[column] for row in self.rows) for column in matches}) > 1:
                raise InputError(
                    f"More than one column is headed {quote(titles[matches[0]])}; keep only one."
                )
            if matches:
                return matches[0]
        return None


def normalize_heading(heading: str) -> str:
    """Return `heading` without letter case, spaces and punctuation."""
    return re.sub(r"[\W_]+", "", normalize_text(heading[:100]))


def read_sheet(content: bytes, *, headings: Collection[str]) -> Sheet:
    """Read the non-empty rows. The header is the row near the top that best matches `headings`."""
    if len(content) > MAX_BYTES:
        raise InputError(
            f"The file is larger than the limit of {MAX_BYTES // MEGABYTE} MB; remove the sheets "
            "and columns that are not needed."
        )
    keys, notes = set(map(normalize_heading, headings)), list[str]()
    if content.startswith(xlsx.SIGNATURE):
        try:
            rows = _collect_rows(_read_workbook_rows(content, keys, notes))
        except CORRUPTION_ERRORS:
            raise InputError("The workbook is damaged; open it and save it again.") from None
    else:
        rows = _collect_rows(_read_csv_rows(content, keys, notes))
    header = max(rows[:_HEAD_ROWS], key=lambda row: _score_header(row, keys))
    if not _score_header(header, keys)[0]:
        return Sheet(None, rows, notes)
    if header_index := rows.index(header):
        notes.append(f"skipped {format_count(header_index, 'row')} above the header")
    data_rows = [row for row in rows if row.number > header.number and row.cells != header.cells]
    return Sheet(header, data_rows, notes)


def _score_header(row: Row, keys: set[str]) -> tuple[int, int]:
    """Return the heading count and width of `row`. A title may match a heading, but is narrower."""
    heading_count = len(keys.intersection(map(normalize_heading, row.cells.values())))
    # In "z1234567, Ada, student", the last cell is not a heading.
    if heading_count == 1 and any(map(_ID_OR_EMAIL.fullmatch, row.cells.values())):
        heading_count = 0
    return heading_count, len(row.cells)


def _count_headings(head: list[Row], keys: set[str]) -> int:
    return max((_score_header(row, keys)[0] for row in head), default=0)


def _collect_rows(rows: Iterator[Row]) -> list[Row]:
    collected = list(islice(rows, MAX_ROWS + _HEAD_ROWS + 1))
    if len(collected) > MAX_ROWS + _HEAD_ROWS:
        raise LIMITS.make_budget_error("rows")
    if not collected:
        raise InputError("The file is empty; save the list in it, and try again.")
    for row in collected:
        if max(map(len, row.cells.values())) > MAX_CELL_LENGTH:
            raise InputError(
                f"Row {row.number}: a cell has over {MAX_CELL_LENGTH:,} characters; shorten it."
            )
    return collected


def _read_workbook_rows(content: bytes, keys: set[str], notes: list[str]) -> Iterator[Row]:
    try:
        workbook = Workbook(content, LIMITS)
    except InputError:
        raise InputError(_NOT_A_SHEET) from None
    decoder = CellDecoder(workbook, MAX_CELL_LENGTH, strip_all=True)
    sheets = []
    for name, elements in workbook.iter_sheets():
        rows = iter_displayed_rows(decoder, elements)
        if head := list(islice(rows, _HEAD_ROWS)):
            sheets.append((_count_headings(head, keys), name, chain(head, rows)))
        if len(sheets) > _MAX_SHEETS:
            raise LIMITS.make_budget_error("sheets")
    max_count = max((count for count, _, _ in sheets), default=0)
    candidates = [(name, rows) for count, name, rows in sheets if count >= min(max_count, 2)]
    if len(candidates) > 1:
        names = format_list([quote(name) for name, _ in candidates])
        raise InputError(f"The sheets {names} could each hold the list; put it all on one.")
    if len(sheets) > 1:
        others = format_count(len(sheets) - 1, "other sheet")
        notes.append(f"read the sheet {quote(candidates[0][0])}, and left out {others}")
    return candidates[0][1] if candidates else iter(())


def _read_csv_rows(content: bytes, keys: set[str], notes: list[str]) -> Iterator[Row]:
    if content.startswith((b"%PDF-", b"\xd0\xcf\x11\xe0", b"<!DOCTYPE", b"<?xml")):
        raise InputError(_NOT_A_SHEET)
    try:
        csv_text = _SEPARATOR_HINT.sub("", text.decode(content, notes))
    except InputError:
        raise InputError(_NOT_A_SHEET) from None
    if "\0" in csv_text:
        raise InputError(_NOT_A_SHEET)
    if csv_text.count("\n") > 110 * MAX_ROWS:
        raise LIMITS.make_budget_error("rows")

    def score_separator(separator: str) -> tuple[int, int]:
        head: list[Row] = []
        with suppress(InputError):
            head.extend(islice(_parse_csv(csv_text[:100_000], separator), _HEAD_ROWS))
        return _count_headings(head, keys), sum(len(row.cells) > 1 for row in head)

    return _parse_csv(csv_text, max(_SEPARATORS, key=score_separator))


def _parse_csv(csv_text: str, separator: str) -> Iterator[Row]:
    lines = (line.rstrip(" \n") + "\n" for line in io.StringIO(csv_text))
    reader = csv.reader(lines, delimiter=separator, strict=True, skipinitialspace=True)
    number = 0
    try:
        for number, cells in enumerate(reader, 1):
            filled = {column: cell.strip() for column, cell in enumerate(cells) if cell.strip()}
            if filled:
                yield Row(number, {column: _unescape_cell(cell) for column, cell in filled.items()})
    except csv.Error:
        raise InputError(
            f"Row {number + 1}: a quotation mark is left open, or text follows one that closes a "
            "cell. Fix it, or save the file as XLSX."
        ) from None


def _unescape_cell(cell: str) -> str:
    match = _ESCAPED_CELL.fullmatch(cell)
    return (match[1] or match[2] or "") if match else cell
