"""Export the marking sheet for reports, and import the marks from it."""

import re
from collections.abc import Collection, Iterator
from decimal import Decimal

from django.db import transaction

from leaderboard.accounts.models import User
from leaderboard.assignments.identifiers import get_leading_zeros_hint, get_student_number
from leaderboard.assignments.models import Member
from leaderboard.common.spreadsheets import Cell, Row, Sheet, read_sheet
from leaderboard.marking.calculation import MarkInputs, format_decimal
from leaderboard.marking.queries.gradebook import Gradebook, get_report_inputs
from leaderboard.marking.services import report_marks
from leaderboard.marking.services.report_marks import MAX_COMMENT_LENGTH, ReportMarkInput
from ner_core.errors import InputError, format_count, format_list, quote

_STUDENT_HEADINGS = (
    *("student number", "student id", "zid", "sis login id", "sis user id", "id number"),
    *("username", "student", "number", "id", "email address", "email"),
)
_MARK_HEADINGS = ("report mark", "mark", "marks", "grade", "score", "report")
_COMMENT_HEADINGS = ("comment", "comments", "feedback", "feedback comments")
_VERSION_HEADING = "version read"
# Moodle writes a hyphen for no value.
_BLANK_CELLS = ("", "-")
_SEPARATORS = re.compile(r"[\s;,|:]+")
_VALUE = re.compile(r"(?P<value>\d{1,4}(?:[.,]\d{1,20})?|[.,]\d{1,2})(?: ?/ ?(?P<of>\d{1,4}))?")


def import_report_marks(*, actor: Member, content: bytes, replace: bool) -> tuple[int, list[str]]:
    """Import all rows or none. Return the number of changed marks, and notes for the user."""
    headings = [*_STUDENT_HEADINGS, *_MARK_HEADINGS, *_COMMENT_HEADINGS, _VERSION_HEADING]
    sheet = read_sheet(content, headings=headings)
    with transaction.atomic():
        parser = _MarkSheetParser(actor, sheet, replace)
        marks = [mark for row in sheet.rows if (mark := parser.parse_row(row))]
        if parser.errors:
            raise InputError(*parser.errors)
        if not marks:
            raise InputError("No row of the file has a mark; fill in its mark column.")
        report_marks.save_report_marks(actor, marks)
    notes = sheet.formatted_notes + parser.notes
    if comment_count := sum(mark.is_changed and mark.keeps_value for mark in marks):
        notes.append(f"Changed only the comment for {format_count(comment_count, 'report')}.")
    return sum(not mark.keeps_value for mark in marks), notes


def iter_marking_sheet_rows(gradebook: Gradebook) -> Iterator[list[Cell]]:
    yield ["Student number", "Name", "Version read", "Report mark", "Comment"]
    for entry in gradebook.entries:
        number, name = get_student_number(entry.student), entry.student.user.name
        version = report_marks.get_report_version(entry.inputs)
        yield [number, name, version, entry.mark.report, entry.mark.comment]


class _MarkSheetParser:
    def __init__(self, actor: Member, sheet: Sheet, replace: bool) -> None:
        self._actor, self._replace, self._out_of = actor, replace, actor.assignment.report_marks
        all_inputs = get_report_inputs(actor.assignment)
        self._inputs = {inputs.student.user.username: inputs for inputs in all_inputs}
        # The indices of the columns.
        self._student = _find_student_column(sheet, self._inputs)
        self._mark = _find_mark_column(sheet)
        self._comment = sheet.find_column(*_COMMENT_HEADINGS)
        self._version = sheet.find_column(_VERSION_HEADING)
        if sheet.header is None or self._student is None or self._mark is None:
            raise InputError(
                'The file needs a header row with the columns "Student number" and "Report mark". '
                "Download the marking sheet to start from one."
            )
        self._last_column = max(sheet.header.cells)
        self._first_rows: dict[str, tuple[int, ReportMarkInput]] = {}
        self.errors: list[str] = []
        self.notes: list[str] = []
        # Students read the comments, so a column such as "Notes" is not used for them.
        used = {self._mark, self._version, *map(sheet.find_column, (*_STUDENT_HEADINGS, "name"))}
        unused = [quote(title) for index, title in sheet.header.cells.items() if index not in used]
        if unused and self._comment is None:
            self.notes.append(
                f'Left out {format_list(unused)}; comments need the heading "Comment".'
            )

    def parse_row(self, row: Row) -> ReportMarkInput | None:
        """Return the mark in `row`, or None if it is blank, a duplicate or added to `errors`."""
        try:
            self._check_separators(row)
            return self._validate_row(row) if self._has_content(row) else None
        except InputError as error:
            self.errors.append(f"Row {row.number}: {error}")
            return None

    def _has_content(self, row: Row) -> bool:
        """Return False for a blank row, and for the row of full marks in a Canvas export."""
        is_filled = row[self._mark] not in _BLANK_CELLS or row[self._comment] not in _BLANK_CELLS
        return is_filled and "Points Possible" not in row.cells.values()

    def _check_separators(self, row: Row) -> None:
        words = _SEPARATORS.split(row[0].strip(";,|:")) if len(row.cells) == 1 else []
        if len(words) > 1 and any(User.normalize_username(word) in self._inputs for word in words):
            raise InputError(f"{quote(row[0])} is all in one cell; use the header's separator.")

    def _validate_row(self, row: Row) -> ReportMarkInput | None:
        # An unquoted comma would otherwise truncate a mark or a comment.
        if (column := max(row.cells)) > self._last_column:
            raise InputError(
                f"{quote(row[column])} is under no heading. Give its column one, or put a cell "
                "that holds a comma in quotation marks."
            )
        if row[self._comment].isdecimal() and row[self._mark].isdecimal():
            raise InputError(
                f"the comment is only {quote(row[self._comment])}. If that is part of the mark, "
                "write the mark with a full stop, as in 17.5."
            )
        number = User.normalize_username(row[self._student])
        inputs = self._inputs.get(number)
        if inputs is None:
            hint = get_leading_zeros_hint(number, self._inputs)
            raise InputError(f"no student here has the number {quote(row[self._student])}{hint}")
        if row[self._version] not in ("", report_marks.get_report_version(inputs)):
            raise InputError(f"{number} has submitted another report since this sheet was made.")
        mark = self._parse_mark(row, inputs)
        if len(mark.comment) > MAX_COMMENT_LENGTH:
            raise InputError(f"the comment is longer than {MAX_COMMENT_LENGTH:,} characters.")
        first_row, first = self._first_rows.setdefault(number, (row.number, mark))
        if (first.value, first.comment) != (mark.value, mark.comment):
            raise InputError(f"{number} has another mark or comment in row {first_row}.")
        old = mark.previous
        only_adds_comment = old is not None and mark.keeps_value and not old.comment
        if old and mark.is_changed and not only_adds_comment and not self._replace:
            raise InputError(
                f"{number} has been marked already ({format_decimal(old.value)}). "
                "To change that, tick the box that replaces marks."
            )
        return mark if first is mark else None

    def _parse_mark(self, row: Row, inputs: MarkInputs) -> ReportMarkInput:
        """Return the row's mark and comment. A blank cell keeps the stored value."""
        old = inputs.report_mark if inputs.is_report_marked else None
        comment = row[self._comment] or (old.comment if old else "")
        if row[self._mark] not in _BLANK_CELLS:
            value = self._parse_value(row[self._mark])
            return ReportMarkInput(inputs, value, self._out_of, comment)
        if old is None:
            raise InputError(
                f"{inputs.student.user.username} has a comment but no mark. Fill in the mark, or "
                "remove the comment."
            )
        return ReportMarkInput(inputs, old.value, old.out_of, comment)

    def _parse_value(self, cell: str) -> Decimal:
        out_of, match = self._out_of, _VALUE.fullmatch(cell)
        if match is None or int(match["of"] or out_of) != out_of:
            raise InputError(f"{quote(cell)} is not a mark out of {out_of}; write it as in 17.5.")
        value = Decimal(match["value"].replace(",", ".")).quantize(Decimal("0.01"), "ROUND_HALF_UP")
        if reason := report_marks.get_invalid_mark_reason(value, self._actor):
            raise InputError(reason)
        return value


def _find_student_column(sheet: Sheet, numbers: Collection[str]) -> int | None:
    """Return the column with the most of `numbers`. Canvas and Moodle export several kinds."""

    def count_matches(column: int) -> int:
        return sum(User.normalize_username(row[column]) in numbers for row in sheet.rows)

    columns = [column for column in map(sheet.find_column, _STUDENT_HEADINGS) if column is not None]
    return max(columns, key=count_matches, default=None)


def _find_mark_column(sheet: Sheet) -> int | None:
    preferred, *alternatives = map(sheet.find_column, _MARK_HEADINGS)
    if preferred is not None or sheet.header is None:
        return preferred
    columns = sorted(column for column in alternatives if column is not None)
    if len(columns) > 1:
        titles = " and ".join(quote(sheet.header[column]) for column in columns)
        raise InputError(
            f'The columns {titles} could each hold the mark; name the right one "Report mark".'
        )
    return next(iter(columns), None)
