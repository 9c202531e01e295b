"""Formats with one token per line: CoNLL columns with tabs or spaces, and CSV."""

import csv
import io
import re
from collections.abc import Iterator
from functools import partial

from ner_core.corpus import Corpus
from ner_core.errors import InputError, format_count
from ner_core.formats import grid
from ner_core.formats.limits import MAX_COLUMNS
from ner_core.formats.options import ReadOptions
from ner_core.formats.table import Table
from ner_core.formats.text import get_sample_lines, split_words

FORMAT_NAMES = {
    "\t": "tab-separated columns",
    ";": "CSV with semicolons",
    ",": "CSV",
    "|": "columns between bars",
    " ": "space-separated columns",
}
_EXCEL_HINT = re.compile(r'"?sep=(.)"?[,;]*')
_QUOTED = re.compile(r'"(?:[^"]|"")*+"')
_KEY_AND_VALUE = re.compile(r"# ?[\w .-]{2,40} = ")
_make_csv_reader = partial(csv.reader, strict=True, skipinitialspace=True)
_UNCLOSED_QUOTE = (
    ': a quote is left open, or a cell has a line break in it; write the token " as """", '
    "and keep each row on one line"
)


def find_separator(sample: list[str]) -> str:
    if sample and (hint := _EXCEL_HINT.fullmatch(sample[0])) and hint[1] in FORMAT_NAMES:
        return hint[1]
    sample = [line for line in sample if not line.startswith("# ")] or sample
    counts = {separator: _count_separated_lines(sample, separator) for separator in "\t;,|"}
    if 2 * counts["\t"] > len(sample):
        return "\t"
    best = max(counts, key=counts.__getitem__)
    widths = {len(split_words(line, MAX_COLUMNS)) for line in sample}
    uses_spaces = len(widths) == 1 and widths != {1} and counts[best] < len(sample)
    return best if 2 * counts[best] > len(sample) and not uses_spaces else " "


def _count_separated_lines(lines: list[str], separator: str) -> int:
    """Count the `lines` in which `separator` separates cells. In `, , O` the comma is a token."""
    return sum(separator in line and not line.startswith(f"{separator} ") for line in lines)


def read(lines: list[str], separator: str, options: ReadOptions) -> Table:
    table = Table(options.limits)
    quoted = separator in ",;" or (separator != " " and _is_quoted(lines, separator))
    if quoted and separator not in ",;":
        table.notes.append("removed the quotes that a spreadsheet put around cells")
    grid.add_rows(table, _iter_rows(lines, separator, quoted, table, options), options)
    return table


def _is_quoted(lines: list[str], separator: str) -> bool:
    """Return whether cells use CSV quoting: CoNLL has a bare `"` token, which CSV escapes."""
    first = "".join(get_sample_lines(lines)[:1]).split(separator)
    has_quoting = len(first) > 1 and all(_QUOTED.fullmatch(cell) for cell in first[-2:])
    for line in lines:
        if '"' in line:
            for cell in line.split(separator, MAX_COLUMNS):
                if '"' in cell and not _QUOTED.fullmatch(cell):
                    return False
                has_quoting |= cell[:1] == '"' and not {*'",;'}.isdisjoint(cell[1:-1])
    return has_quoting


def _iter_rows(
    lines: list[str], separator: str, quoted: bool, table: Table, options: ReadOptions
) -> Iterator[grid.Row]:
    comment_count = padded_count = 0
    for line_number, line in enumerate(lines, 1):
        if not line:
            yield line_number, []
            continue
        if line[0] == "#" and _is_comment(line, separator, options):
            comment_count += 1
            continue
        if line_number == 1 and _EXCEL_HINT.fullmatch(line):
            continue
        if separator == " ":
            cells = split_words(line, MAX_COLUMNS)
        elif quoted and '"' in line:
            try:
                # Parse each line separately, so that an unclosed quote cannot consume later rows.
                cells = next(_make_csv_reader([line.rstrip(" ")], delimiter=separator))
            except csv.Error:
                table.reject_row(line_number, _UNCLOSED_QUOTE)
                continue
        else:
            cells = line.split(separator, MAX_COLUMNS)
        if len(cells) > MAX_COLUMNS:
            cells = _truncate_columns(cells, separator, line_number)
        if separator != " " and " " in line:
            stripped = [cell.strip(" ") for cell in cells]
            padded_count += stripped != cells and any(stripped)
            cells = stripped
        yield line_number, cells
    if comment_count:
        table.notes.append(f"skipped {format_count(comment_count, 'comment line')}")
    if padded_count:
        table.notes.append(
            f"removed the spaces around cells on {format_count(padded_count, 'line')}"
        )


def _truncate_columns(cells: list[str], separator: str, number: int) -> list[str]:
    if "".join(cells[MAX_COLUMNS:]).strip(separator):
        raise InputError(
            f"line {number} has more than {MAX_COLUMNS} columns; put each token and its "
            "label on a separate line"
        )
    return cells[:MAX_COLUMNS]


def _is_comment(line: str, separator: str, options: ReadOptions) -> bool:
    """Return whether `line` is a comment and cannot be a row: `#` and hashtags are tokens."""
    if separator == " ":
        return bool(_KEY_AND_VALUE.match(line))
    if separator in line.rstrip(separator):
        return separator != "\t" and bool(_KEY_AND_VALUE.match(line))
    is_prose = line.startswith("# ") and not options.looks_like_label(line.rsplit(maxsplit=1)[-1])
    return is_prose or bool(_KEY_AND_VALUE.match(line))


def write(corpus: Corpus, separator: str) -> bytes:
    sentences = ("\n".join(map(separator.join, rows)) + "\n\n" for rows in corpus.iter_sentences())
    return "".join(sentences).encode()


def iter_numbered_rows(corpus: Corpus) -> Iterator[tuple[int | str, ...]]:
    """Yield a header and one row per token, numbered by sentence: spreadsheets lose empty rows."""
    yield ("sentence", *corpus.columns)
    for number, rows in enumerate(corpus.iter_sentences(), 1):
        for row in rows:
            yield (number, *row)


def write_csv(corpus: Corpus) -> bytes:
    text = io.StringIO()
    csv.writer(text).writerows(iter_numbered_rows(corpus))
    # Without the byte-order mark, Excel decodes the file as Windows-1252.
    return text.getvalue().encode("utf-8-sig")
