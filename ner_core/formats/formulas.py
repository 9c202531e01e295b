"""Detect text that a spreadsheet evaluates when it opens a CSV or TSV file.

Excel parses a cell that starts with =, +, - or @ as a formula. Real corpora have many such tokens
(`--`, `-LRB-`, `-based`, `@CNN`, `=D`), which are syntax errors or undefined names and compute
nothing. So a cell counts as a formula only if it calls something or has a value to compute.
"""

import re

# Where the list separator is a semicolon, a cell also starts after one, or after a line break.
CELL_BOUNDARY = r"[;\t\r\n]"
FORMULA_PREFIXES = "-+=@"

_CELL_START = re.compile(rf'(?:\A|(?<={CELL_BOUNDARY}))[ "]*+(?=[{FORMULA_PREFIXES}])')
# A function, a program as in cmd|'/c'!A0, or another file as in 'book'!A1.
_CALL = re.compile(r"\w\(|[|'\]][^|'\]!#]*+[!#]")
# Some programs allow a space before the arguments. "- good (mostly)" is a list item, not a call.
_SPACED_CALL = re.compile(r"(?![-+] ).*\s\(")
_NUMBER = r"(?:[0-9]++(?:[.,][0-9]++)*+\.?|[.,][0-9]++)(?:e[-+]?[0-9]++)?"
_REFERENCE = r"(?:\w++!)?\$?[a-z]{1,3}(?:\$?[0-9]++|:\$?[a-z]{1,3}\b)"
_TERM = rf'[-+({{\s]*+(?:{_NUMBER}|{_REFERENCE}|(?:"[^"]*+")++|true|false)[%)}}\s]*+'
_EXPRESSION = re.compile(
    rf'[{FORMULA_PREFIXES}]{_TERM}(?:(?:<>|<=|>=|[-+*/^&<>=:]){_TERM})*+"?', re.IGNORECASE
)
# A signed number, an international telephone number, or a user name such as @MJ23.
_LITERAL = re.compile(
    rf"[-+]\s*+{_NUMBER}[%)\s]*+|\+(?=(?:-?[0-9]){{7}})[0-9]++(?:-[0-9]++)++|@\w++", re.IGNORECASE
)
# Every spreadsheet parses what follows =. Letters alone, as in the emoticon =D, name nothing.
_EQUALS_WITH_OPERAND = re.compile(r"=(?![^\W\d]++\Z).*?[^\W_]")


def find_formula_offsets(text: str) -> list[int]:
    """Return each offset in `text` at which a spreadsheet would start to read a formula."""
    return [
        start.start() for start in _CELL_START.finditer(text) if _is_formula(text[start.end() :])
    ]


def contains_formula(text: str) -> bool:
    return bool(find_formula_offsets(text))


def _is_formula(text: str) -> bool:
    line = re.split(r"[\r\n]", text, maxsplit=1)[0]
    first_cell = re.split(CELL_BOUNDARY, line, maxsplit=1)[0]
    return bool(_CALL.search(line) or _SPACED_CALL.match(line)) or any(
        (_EXPRESSION.fullmatch(cell) or _EQUALS_WITH_OPERAND.match(cell))
        and not _LITERAL.fullmatch(cell.rstrip('"'))
        for cell in (first_cell, line)
    )
