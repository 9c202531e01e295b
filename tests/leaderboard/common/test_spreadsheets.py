import csv
import io
import zipfile
from datetime import date
from decimal import Decimal

import openpyxl
import pytest

from leaderboard.common.spreadsheets import MAX_BYTES, read_sheet, write_sheet
from ner_core.errors import InputError

HEADINGS = ["student", "mark", "comment"]
UNSAFE_TEXTS = ["=1+1", "+SUM(A1)", "@x", "-2+3", "<b>", "<r><t>x</t></r>", 'a "b",\nc', "0012345"]


def read_rows(content):
    sheet = read_sheet(content, headings=HEADINGS)
    columns = [sheet.find_column(heading) for heading in HEADINGS]
    return [(row.number, *(row[column] for column in columns)) for row in sheet.rows]


def make_workbook(*sheets, formats=()):
    book = openpyxl.Workbook()
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
    for cell, code in dict(formats).items():
        sheet[cell].number_format = code
    book.save(buffer := io.BytesIO())
    return buffer.getvalue()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("separator", [",", ";", "\t"])
def test_a_text_file_reads_the_same_however_it_was_saved(encoding, separator):
    rows = [["Marks, term 1; final"], [], ["", " STUDENT ", "Mark", "Comment"]]
    rows += [["", "007", "12,5", "Très bien;\nreally, yes"], ["", "", "", ""], ["", "008"]]
    csv.writer(text := io.StringIO(), delimiter=separator).writerows(rows)
    assert read_rows(text.getvalue().encode(encoding)) == [
        (4, "007", "12,5", "Très bien;\nreally, yes"),
        (6, "008", "", ""),
    ]


def test_a_workbook_reads_as_excel_shows_it():
    rows = [["Student"], [], ["Student", "Mark", *["x"] * 100, "Comment"]]
    rows += [[12345, 0.1 + 0.2], [12345, 0.75], ["007", date(2026, 1, 2)], [5123456.0, "=1+1"]]
    formats = {"A4": "0000000", "A5": '"z"0000000', "B5": "0%"}
    assert read_rows(make_workbook([["Notes"]], rows, formats=formats)) == [
        (4, "0012345", "0.3", ""),
        (5, "z0012345", "75%", ""),
        (6, "007", "(a date)", ""),
        (7, "5123456", "=1+1", ""),
    ]


def make_zip():
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        archive.writestr("content.xml", "")
    return buffer.getvalue()


@pytest.mark.parametrize(
    ("make_content", "cause"),
    [
        (lambda: b"", "is empty"),
        (lambda: make_workbook([]), "is empty"),
        (lambda: b"%PDF-1.4", "save it as XLSX"),
        (make_zip, "save it as XLSX"),
        (lambda: make_workbook([["student"]])[:-100], "damaged"),
        (lambda: make_workbook([["student"], [1]], [["student"], [2]]), "could each hold"),
        (lambda: make_workbook([HEADINGS, [1, 11]], [HEADINGS[:2], [1, 15]]), "could each hold"),
        (lambda: b'student,mark\n1,2\n2,"open\n3,4\n', "Row 3: a quotation mark"),
        (lambda: b"student,mark,mark\n1,2,3\n", 'More than one column is headed "mark"'),
        (lambda: b"student\n" + b"1\n" * 11_000, "at most 10,000 rows"),
        (lambda: b"x" * (MAX_BYTES + 1), "limit of 5 MB"),
    ],
)
def test_a_file_that_cannot_be_read_is_rejected_with_the_cause(make_content, cause):
    with pytest.raises(InputError, match=cause):
        read_rows(make_content())


@pytest.mark.parametrize("format", ["csv", "xlsx"])
def test_written_rows_round_trip(format):
    content = write_sheet(
        [HEADINGS, *([text, Decimal("-1.5"), None] for text in UNSAFE_TEXTS)], format
    )
    assert [row[1:] for row in read_rows(content)] == [(text, "-1.5", "") for text in UNSAFE_TEXTS]


def test_text_stays_text_and_numbers_stay_numbers():
    rows = [["student", "mark"], *([text, Decimal("12.5")] for text in [*UNSAFE_TEXTS, "\t=1+1"])]
    sheet = openpyxl.load_workbook(io.BytesIO(write_sheet(rows, "xlsx"))).active
    assert {(a.data_type, b.value) for a, b in sheet.iter_rows(min_row=2)} == {("s", 12.5)}
    lines = list(csv.reader(io.StringIO(write_sheet(rows, "csv").decode("utf-8-sig"))))
    assert not [text for text, _ in lines if text[0] in "=+-@\t"]
    assert {mark for _, mark in lines[1:]} == {"12.5"}
