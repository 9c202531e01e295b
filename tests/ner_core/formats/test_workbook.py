import datetime
import io
import zipfile

import openpyxl
import pytest

from benchmarks.oversized import make_workbook_with_part
from ner_core.corpus import Corpus
from ner_core.formats import write
from tests.ner_core.formats.samples import SENTENCES, get_read_error, read_notes, read_sentences

HEADER = ("token", "pos", "label")
ROWS = [row for rows in SENTENCES for row in [*rows, ()]]


def make_workbook(hidden=(), **sheets):
    book = openpyxl.Workbook()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        sheet.sheet_state = "hidden" if name in hidden else "visible"
        for row in rows:
            sheet.append(row)
    buffer = io.BytesIO()
    book.save(buffer)
    return buffer.getvalue()


@pytest.mark.parametrize(
    "sheets",
    [
        {"data": ROWS},
        {"data": [["Navy news"], [], HEADER, *ROWS]},
        {"data": [[], *((None, *row) for row in [HEADER, *ROWS])]},
        {"data": [(None, None, *row) for row in ROWS]},
        {"data": [(*HEADER, "seen"), (*ROWS[0], datetime.date(2020, 1, 2)), *ROWS[1:]]},
        {"target": [["Made by", "me"]], "data": ROWS},
        {"draft": ROWS[:3], "data": ROWS, "hidden": ["draft"]},
    ],
    ids=["plain", "title", "offset", "offset alone", "remarks", "notes sheet", "hidden sheet"],
)
def test_an_ordinary_workbook_gives_the_same_corpus(sheets):
    assert read_sentences(make_workbook(**sheets)) == SENTENCES


def test_inline_rich_text_is_read_without_its_phonetic_guide():
    token = "<r><t>Adm</t></r><r><t>iral</t></r><rPh><t>x</t></rPh>"
    cells = "".join(f'<x:c t="inlineStr"><is>{text}</is></x:c>' for text in (token, "<t>O</t>"))
    data = make_workbook_with_part(
        "xl/worksheets/sheet1.xml", f"<a><x:row>{cells}</x:row></a>".encode()
    )
    assert read_sentences(data) == [[("Admiral", "O")]]


def test_a_token_stored_as_a_number_is_read_with_a_warning():
    data = make_workbook(data=[("in", "O"), (1990, "O"), (0.1, "O")])
    assert read_sentences(data) == [[("in", "O"), ("1990", "O"), ("0.1", "O")]]
    assert "made a number of the token at row 2, row 3" in read_notes(data)


@pytest.mark.parametrize("cell", [datetime.date(2020, 1, 2), True, "=1+1", "#DIV/0!"])
def test_a_token_that_the_spreadsheet_converted_is_rejected(cell):
    assert "row 2: the token is a date, a formula" in get_read_error(
        make_workbook(a=[("a", "O"), (cell, "O")])
    )


def test_a_missing_label_is_named_by_row():
    assert "row 3: the label is empty" in get_read_error(
        make_workbook(data=[HEADER, ROWS[0], ("a", "DT")])
    )


def test_two_sheets_of_sentences_are_ambiguous():
    assert 'the sheets "one", "two" could each' in get_read_error(make_workbook(one=ROWS, two=ROWS))


def test_a_plain_zip_or_a_damaged_or_empty_workbook_is_reported():
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as zip_file:
        zip_file.writestr("set.tsv", "a\tO\n")
    assert "not an XLSX workbook" in get_read_error(archive.getvalue())
    assert "damaged" in get_read_error(make_workbook(data=ROWS)[:-40])
    assert "empty" in get_read_error(make_workbook())


def test_written_tokens_are_text_to_a_spreadsheet():
    tokens = ["=1+1", "{=A1}", "007", "http://example.org", "TRUE", "1/2", "@a"]
    data = write(Corpus.from_sentences([[(token, "NN", "O") for token in tokens]]), "xlsx")
    cells = openpyxl.load_workbook(io.BytesIO(data)).active["B"][1:]
    assert [(c.value, c.data_type, c.hyperlink) for c in cells] == [(t, "s", None) for t in tokens]
