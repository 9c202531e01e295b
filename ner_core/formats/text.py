"""Decode bytes to text, and split text into lines and words."""

import re
from functools import partial
from itertools import islice
from math import inf

from charset_normalizer import from_bytes

from ner_core.errors import InputError
from ner_core.formats.limits import FileLimits
from ner_core.formats.table import SAMPLE_ROWS

_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_WHITESPACE = re.compile(r"[ \t]+")
_LINES_PER_TOKEN = 8
_CODE_FENCE = re.compile(r"(\s*+)```\w*+(\n.*\n)```\s*+", re.DOTALL)


def decode(data: bytes, notes: list[str]) -> str:
    """Return the text of `data` with every line ending converted to a newline. Add to `notes`."""
    # A one-byte sample and no threshold make the library choose by validity alone. Its scoring
    # expects prose, and misreads UTF-8 columns with symbols such as "£" as Windows-1252.
    detect = partial(from_bytes, cp_isolation=_ENCODINGS, preemptive_behaviour=False)
    match = detect(data, steps=1, chunk_size=1, threshold=inf).best()
    if match is None or 10 * str(match).count("\0") > len(str(match)):
        raise InputError(
            "the file is not a pickle, a workbook, or text in UTF-8, Windows-1252 or UTF-16 with "
            "a byte-order mark; save it as UTF-8"
        )
    if match.encoding == "cp1252" and not data.isascii():
        notes.append("read the text as Windows-1252; if accents look wrong, save it as UTF-8")
    # Python's csv module writes \r\r\n on Windows, unless the file is opened with newline="".
    text = str(match).replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")
    if fenced := _CODE_FENCE.fullmatch(text):
        notes.append("skipped the ``` lines around the text")
        return fenced[1] + fenced[2]
    return text


def split_lines(text: str, limits: FileLimits) -> list[str]:
    """Split `text` at newlines only: `splitlines` also splits at characters that tokens hold."""
    if text.count("\n") > limits.get_budget(_LINES_PER_TOKEN):
        raise limits.make_budget_error("lines")
    return text.split("\n")


def get_sample_lines(lines: list[str]) -> list[str]:
    """Return the first non-empty `lines`, truncated, as a sample for format detection."""
    return list(islice((line[:2_000] for line in lines if line.strip(" \t,;")), SAMPLE_ROWS))


def split_words(line: str, max_splits: int) -> list[str]:
    """Split `line` at spaces and tabs only, since a token may hold a non-breaking space."""
    line = line.strip(" \t")
    if "\t" in line or "  " in line:
        return _WHITESPACE.split(line, max_splits)
    return line.split(" ", max_splits) if line else []
