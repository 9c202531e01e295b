"""Decode the cells of an XLSX sheet, for corpora and for staff spreadsheets."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import lru_cache

from ner_core.formats.workbook import Element, Workbook

_ESCAPE = re.compile("_x([0-9A-Fa-f]{4})_")
# "d" represents every built-in date and time format, and "#" every other unlisted format.
_BUILT_IN_FORMATS = {"0": "General", "1": "0", "9": "0%", "10": "0%", "49": "@"} | {
    str(format_id): "d" for format_id in (*range(14, 23), *range(45, 48))
}


@dataclass(slots=True)
class TypedValue:
    """A cell that is not text: a number or date, a boolean, an error or an uncomputed formula."""

    cell_type: str
    raw: str
    formula: str | None
    number_format: str

    def is_plain_number(self) -> bool:
        """Return whether this is a literal number, displayed as it is stored."""
        is_literal = self.cell_type == "n" and self.formula is None
        return is_literal and self.number_format.lower() in ("general", "0", "@")

    def format_general(self) -> str:
        """Return the 15 digits that a spreadsheet displays. The rest are binary rounding error."""
        return f"{float(self.raw):.15g}"


class CellDecoder:
    """Resolves shared strings, escapes and number formats in the sheets of one workbook."""

    def __init__(self, workbook: Workbook, max_length: int, *, strip_all: bool = False) -> None:
        """`strip_all` strips all whitespace around text, and not only spaces."""
        self._max_length = max_length
        self._strip_all = strip_all
        self._strings = list(map(self._clean_text, _iter_shared_strings(workbook)))
        self._number_formats = _read_number_formats(workbook)

    def decode_rows(
        self, elements: Iterator[Element], add_cell: Callable[[int, str | TypedValue], None]
    ) -> Iterator[int]:
        """Call `add_cell(column, value)` for a row's non-empty cells, then yield its number."""
        fragments: list[str] = []
        column, row_number, formula = -1, 0, None
        for name, attributes, text in elements:
            if name == "c":
                letters = attributes.get("r", "")[:3].rstrip("0123456789")
                column = _parse_column_letters(letters) if letters else column + 1
                if value := self._decode_cell(attributes, "".join(fragments), formula):
                    add_cell(column, value)
                fragments, formula = [], None
            elif name in ("v", "t"):
                fragments.append(text)
            elif name == "row":
                row_number, column = int(attributes.get("r", "")[:9] or row_number + 1), -1
                yield row_number
            elif name == "f":
                formula = text
            elif name == "rPh":
                fragments.pop()

    def _decode_cell(
        self, attributes: dict[str, str], raw: str, formula: str | None
    ) -> str | TypedValue:
        cell_type = attributes.get("t", "n")
        if cell_type == "s" and raw:
            return self._strings[int(raw[:12])]
        if cell_type == "str" or (cell_type == "inlineStr" if raw else formula is None):
            return self._clean_text(raw)
        number_format = self._number_formats.get(attributes.get("s", ""), "General")
        return TypedValue(cell_type, raw, formula, number_format)

    def _clean_text(self, text: str) -> str:
        """Unescape `text`, and truncate it just past the limit: still invalid, but cheap."""
        text, length = text.strip(" "), self._max_length + 1
        if "_x" in text:
            text = _ESCAPE.sub(lambda escape: chr(int(escape[1], 16)), text[: 7 * length])
        return text[:length].strip() if self._strip_all else text[:length]


def _iter_shared_strings(workbook: Workbook) -> Iterator[str]:
    fragments: list[str] = []
    for name, _, text in workbook.iter_part("sharedStrings"):
        if name == "t":
            fragments.append(text)
        elif name == "rPh":  # A phonetic guide for Japanese, which is not part of the text.
            fragments.pop()
        elif name == "si":
            yield "".join(fragments)
            fragments.clear()


def _read_number_formats(workbook: Workbook) -> dict[str, str]:
    """Return the number format code of each cell style, by style index."""
    codes, styles = dict(_BUILT_IN_FORMATS), []
    for name, attributes, _ in workbook.iter_part("styles"):
        if name == "numFmt":
            codes.setdefault(attributes["numFmtId"], attributes["formatCode"][:100])
        elif name == "xf":
            styles.append(codes.get(attributes.get("numFmtId", "0"), "#"))
        elif name == "cellStyleXfs":
            styles.clear()
    return {str(index): code for index, code in enumerate(styles)}


@lru_cache(maxsize=256)
def _parse_column_letters(letters: str) -> int:
    return sum((int(letter, 36) - 9) * 26**power for power, letter in enumerate(letters[::-1])) - 1
