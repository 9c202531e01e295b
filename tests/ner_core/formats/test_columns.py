import csv
import io

import pytest

from tests.ner_core.formats.samples import (
    SENTENCES,
    format_columns,
    get_read_error,
    read_notes,
    read_sentences,
    read_upload,
)

TSV = format_columns()
HEADER = ("Word", "POS", "Tag")
ROWS = [row for rows in SENTENCES for row in [*rows, ("", "", "")]]
NUMBERED = [(str(n), *row) for n, rows in enumerate(SENTENCES, 1) for row in rows]


def format_csv(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue()


def transform_rows(transform):
    return format_columns(
        [[transform(i, *row) for i, row in enumerate(rows, 1)] for rows in SENTENCES]
    )


VARIANTS = {
    "spaces": format_columns(separator=" "),
    "aligned with spaces": format_columns(separator="    "),
    "aligned with tabs": TSV.replace("#\t#", "#\t\t#"),
    "spaces around tabs": format_columns(separator=" \t "),
    "bars": format_columns(separator="|"),
    "Windows line ends": TSV.replace("\n", "\r\n"),
    "old Mac line ends": TSV.replace("\n", "\r"),
    "doubled carriage returns": TSV.replace("\n", "\r\r\n"),
    "no last line end": TSV.rstrip(),
    "extra blank lines": "\n \n" + TSV.replace("\n\n", "\n\t\t\n\n  \n"),
    "a trailing tab": TSV.replace("\n", "\t\n"),
    "a byte-order mark": TSV.encode("utf-8-sig"),
    "UTF-16": TSV.encode("utf-16"),
    "Windows-1252": TSV.encode("cp1252"),
    "a code fence": f"```tsv\n{TSV}```\n",
    "comments": "# my first set\n# sent_id = 1\n" + TSV,
    "document markers": "-DOCSTART- -X- -X- O\n\n" + format_columns(separator=" "),
    "a title": "Navy news\n\n" + TSV,
    "CoNLL-2003": transform_rows(lambda i, token, pos, label: (token, pos, "I-NP", label)),
    "positions first": transform_rows(lambda i, *row: (str(i), *row)),
    "positions as sentence boundaries": transform_rows(lambda i, *row: (str(i), *row)).replace(
        "\n\n", "\n"
    ),
    "reversed": transform_rows(lambda i, *row: row[::-1]),
    "a trailing comment column": transform_rows(lambda i, *row: (*row, "checked")),
    "commas": format_csv(ROWS),
    "semicolons": format_csv([HEADER, *ROWS], delimiter=";"),
    "a spreadsheet's tabs": format_csv(ROWS, delimiter="\t"),
    "all in quotes": format_csv([HEADER, *ROWS], quoting=csv.QUOTE_ALL),
    "tabs all in quotes": format_csv(ROWS, delimiter="\t", quoting=csv.QUOTE_ALL),
    "Excel's separator line": "sep=;\n" + format_csv(ROWS, delimiter=";"),
    "titles over a header": format_csv([["Navy news"], ["Saved", "Monday"], [], HEADER, *ROWS]),
    "a header in capitals": format_csv([("TOKENS ", "POS_TAG", "NER"), *ROWS]),
    "an unknown name for words": format_csv([("Wort", "POS", "Label"), *ROWS]),
    "an unknown name for labels": format_csv([("word", "pos", "title?"), *ROWS]),
    "a repeated header": format_csv([HEADER, *ROWS[:7], HEADER, *ROWS[7:]]),
    "an index on every row": format_csv(
        [("", *HEADER), *((i, *row) for i, row in enumerate(ROWS))]
    ),
    "sentence numbers": format_csv([("Sentence #", *HEADER), *NUMBERED]),
    "sentence numbers with no header": format_csv(NUMBERED),
    "an empty row in a numbered sentence": format_csv(
        [("sent", *HEADER), NUMBERED[0], [], *NUMBERED[1:]]
    ),
    "a number spelt two ways": format_csv([("sent", *HEADER), ("1.0", *ROWS[0]), *NUMBERED[1:]]),
    "each sentence named once": format_csv(
        [("sentence", *HEADER)]
        + [(f"S{n}" * (i == 0), *r) for n, rows in enumerate(SENTENCES) for i, r in enumerate(rows)]
    ),
    "a document number": format_csv(
        [("doc", *HEADER), *((1 if row[0] else "", *row) for row in ROWS)]
    ),
}


@pytest.mark.parametrize("name", VARIANTS)
def test_each_variant_gives_the_same_corpus(name):
    assert read_sentences(VARIANTS[name]) == SENTENCES


@pytest.mark.parametrize(
    ("name", "note"),
    [
        ("a title", 'skipped line 1 as a title: "Navy news"'),
        ("comments", "skipped 2 comment lines"),
        ("CoNLL-2003", "did not use column 3"),
        ("reversed", "took the token from column 3"),
        ("Windows-1252", "Windows-1252"),
        ("a spreadsheet's tabs", "removed the quotes"),
    ],
)
def test_what_was_skipped_or_assumed_is_noted(name, note):
    assert note in read_notes(VARIANTS[name])


def test_a_plain_file_has_no_notes():
    assert read_upload(TSV).notes == ()


@pytest.mark.parametrize(
    "token", ["\xd7", "£", "\u200b", "\x85", "a\u2028b", "5\xa0km", "\xa0", '"hi"']
)
@pytest.mark.parametrize("separator", "\t ")
def test_a_rare_character_is_kept_and_utf8_stays_utf8(token, separator):
    sentences = [[(token, "NN", "O")] * 3]
    assert read_sentences(format_columns(sentences, separator)) == sentences


@pytest.mark.parametrize("token", ["[", "{", "(", "#", "O", "word", "1", "U-turn", "```", '"', ","])
@pytest.mark.parametrize("separator", "\t ")
def test_the_first_token_is_not_parsed_as_syntax(token, separator):
    sentences = [[(token, "(", "O")], *SENTENCES]
    assert read_sentences(format_columns(sentences, separator)) == sentences


@pytest.mark.parametrize("row", [("Term", "NN", "ENTITY"), ("Word", "ENTITY")])
def test_a_first_row_that_resembles_a_header_is_still_a_token(row):
    assert read_sentences(format_columns([[row]]), labels=("ENTITY", "O")) == [[row]]


def test_positions_after_a_sentence_of_one_token_are_not_sentence_numbers():
    assert read_sentences("1 a O\n\n1 b O\n2 c O\n") == [[("a", "O")], [("b", "O"), ("c", "O")]]


def test_two_columns_are_token_and_label():
    corpus = read_upload(
        transform_rows(lambda i, token, pos, label: (token, label)), labels=None
    ).corpus
    assert list(corpus.columns) == ["token", "label"]


def test_two_columns_of_token_and_pos_are_the_testing_format():
    testing = transform_rows(lambda i, token, pos, label: (token, pos))
    assert list(read_upload(testing, labels=None).corpus.columns) == ["token", "pos"]
    assert "this is the testing format, token and POS only" in get_read_error(testing)


def test_the_caller_can_specify_column_roles():
    actual = read_sentences(TSV, labels=None, columns={"token": 0, "label": -2})
    assert actual[0][0] == ("Vice", "NNP")
    assert "3 columns where 4 are needed" in get_read_error(TSV, columns={"token": 0, "label": 3})


BROKEN = "Dr.\tNNP\tTITEL\n\tNN\tO\nLee\tO\nsaid\tVBD\t\nso\tRB\tO\nNew\tYork\tNNP\tO\n.\t.\tO\n"


def test_every_problem_is_reported_at_once_in_line_order():
    assert [line.partition(";")[0] for line in get_read_error(BROKEN).split("\n")] == [
        'line 1: unknown label "TITEL"',
        "line 2: the token is empty",
        "line 3 has 2 columns where the others have 3",
        "line 4: the label is empty",
        "line 6 has 4 columns where the others have 3",
    ]


def test_broken_rows_are_skipped_only_on_request_and_named():
    reading = read_upload(BROKEN.replace("TITEL", "TITLE"), skip_broken=True)
    assert reading.corpus.tokens.to_list() == ["Dr.", "so", "."]
    assert "skipped 4 broken rows: line 2, line 3, line 4, line 6" in reading.notes


def test_skipping_broken_rows_does_not_hide_an_unknown_label():
    assert "TITEL" in get_read_error(BROKEN, skip_broken=True)


def test_skipping_a_whole_sentence_leaves_no_empty_one():
    assert read_sentences("a\tO\n\n\tO\n\nb\tO\n", skip_broken=True) == [[("a", "O")], [("b", "O")]]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "the file is empty"),
        ("\ufeff \n", "the file is empty"),
        ("token,pos,label\n", "the file has no sentences"),
        ("a,DT,O\n\",``,O\nb,NN,O\n\",'',O\n", "line 2: a quote is left open"),
        ("a\tDT\tO\nb NN O\nc\tNN\tO\n", "not with spaces"),
        ("a\tO\tO\nb\tO\tTITLE\nc\tO\tO\n", "columns 2, 3 each hold labels"),
        ("word,text,label\na,b,O\n", 'the columns "word", "text" could each be the token'),
        ("word,pos,title?\na,DT,O\n,,TITLE\n", "line 3: the token is empty"),
        ("pos,label\nNN,O\n", "which column has the words"),
        ("sentence,word,label\n1,a,O\n2,b,O\n1,c,O\n", 'line 4: sentence "1" occurs again'),
        ("sentence,word,label\n1,a,O\nn/a,b,O\n2,c,O\n", 'line 3: "n/a" is not a sentence number'),
        ("sentence,word,label\n,a,O\n1,b,O\n", "line 2: the first row has no sentence number"),
        ("Wort\tArt\tKlasse\n" + TSV, "if a header, name the columns"),
        ("The admiral spoke to us\nThen she left\nIt rained all through that day\n", "plain text"),
        ("a\0\tO\nlonger\tO\nwords\tO\n", "line 1: the token holds a NUL"),
        (TSV.encode("utf-16-le"), "save it as UTF-8"),
        (b"%PDF-1.7\n", "a PDF document"),
        (b"\x1f\x8b\x08", "a gzip archive"),
    ],
)
def test_an_error_names_its_cause(content, cause):
    assert cause in get_read_error(content)


def test_an_unknown_header_is_not_a_token_even_with_no_label_set():
    assert 'line 1: "Klasse" is unlike' in get_read_error("Wort\tArt\tKlasse\n" + TSV, labels=None)


def test_a_valid_but_unlikely_corpus_is_noted():
    assert "every sentence has one token" in read_notes(TSV.replace("\n", "\n\n"))
    assert "the whole file is one sentence" in read_notes("a\tO\n" * 200)
    assert 'first at line 4: "VDB"' in read_notes(TSV.replace("VBD", "VDB"))
