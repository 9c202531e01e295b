"""Named lists of words and phrases: reading their files, and finding their entries in a corpus."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from ner_core.corpus import Column, to_nfc
from ner_core.errors import InputError, quote
from ner_core.formats.text import decode

WordLists = Mapping[str, Sequence[str]]

MAX_WORD_LIST_BYTES = 5_000_000
MAX_WORD_LISTS = 20
MAX_ENTRY_WORDS = 12
_HEADING = re.compile(r"\[([^\[\]]+)\]")
_SEPARATORS = re.compile(r"[,;\x00-\x1f]")
# Excel may write sep=; as a file's first line.
_IGNORED_PREFIXES = ("#", "sep=")
_BRACKETS = re.compile(r"[\[\]]")
_MARKS = ("no", "later", "first")


def read_word_lists(data: bytes, name: str = "words") -> dict[str, list[str]]:
    """Parse entries separated by newlines, commas, semicolons or tabs. # starts a comment line.

    A line such as `[ranks]` starts a list of that name. Entries before any heading go in `name`.
    """
    if len(data) > MAX_WORD_LIST_BYTES:
        raise InputError(
            f"a word list may have {MAX_WORD_LIST_BYTES // 10**6} MB at most; shorten it"
        )
    if data.startswith((b"PK\x03\x04", b"%PDF-", b"{\\rtf", b"\xd0\xcf\x11\xe0", b"\x80")):
        raise InputError("the file is not plain text; save it as text or CSV, an entry a line")
    lists: dict[str, dict[str, None]] = defaultdict(dict)
    problems = []
    for number, line in enumerate(decode(data, []).split("\n"), 1):
        cells = [normalise_entry(cell.strip().strip('"')) for cell in _SEPARATORS.split(line)]
        if cells[0].startswith(_IGNORED_PREFIXES):
            continue
        values = list(filter(None, cells))
        if len(values) > 1 and all(map(_HEADING.fullmatch, values)):
            problems.append(f"line {number}: the lists are side by side; put one below the other")
        for cell in values:
            if heading := _HEADING.fullmatch(cell):
                name = heading[1].strip()
            elif cell.count(" ") < MAX_ENTRY_WORDS:
                lists[name][cell] = None
            else:
                problems.append(
                    f"line {number}: {quote(cell)} has more than {MAX_ENTRY_WORDS} words; "
                    "put each entry on a line of its own"
                )
    if not lists:
        problems.append("the file has no entries; put a word or a phrase on each line")
    if len(lists) > MAX_WORD_LISTS:
        problems.append(f"the file has more than {MAX_WORD_LISTS} lists; merge some of them")
    if problems:
        raise InputError(*problems)
    return {name: list(entries) for name, entries in lists.items()}


def merge_word_lists(*sources: WordLists) -> dict[str, list[str]]:
    """Combine `sources`, normalising names and entries, and joining lists of the same name."""
    merged: dict[str, dict[str, None]] = defaultdict(dict)
    for source in sources:
        for name, entries in source.items():
            merged[_BRACKETS.sub("", normalise_entry(name)) or "words"].update(
                dict.fromkeys(map(normalise_entry, entries))
            )
    return {name: list(entries) for name, entries in merged.items()}


def normalise_entry(text: str) -> str:
    """Normalise `text` for comparing entries with tokens: "Lt.  Col." becomes "lt col"."""
    text = to_nfc(text).lower()
    if text.isalpha():
        return text
    return " ".join(word.rstrip(".") or word for word in text.split())


class WordListIndex:
    """An index of one word list, whose matching time does not grow with the list's length."""

    def __init__(self, entries: Sequence[str]) -> None:
        self._entries = frozenset(entries)
        self._first_words: dict[int, set[str]] = defaultdict(set)
        for entry in entries:
            self._first_words[entry.count(" ") + 1].add(entry.partition(" ")[0])

    def mark(self, words: Column, offsets: NDArray[np.int64]) -> Column:
        """Mark each of the normalised `words` as "first" or "later" in an entry, or else "no"."""
        marks = np.zeros(len(words), np.int32)
        for length, first_words in sorted(self._first_words.items()):
            starts = np.flatnonzero(words.where(first_words.__contains__))
            remaining = offsets[np.searchsorted(offsets, starts, side="right")] - starts
            indices = starts[remaining >= length, None] + np.arange(length)
            if length > 1:
                runs = ([words.values[c] for c in run] for run in words.codes[indices].tolist())
                indices = indices[[" ".join(run) in self._entries for run in runs]]
            marks[indices[:, 0]] = _MARKS.index("first")
            marks[indices[:, 1:]] = _MARKS.index("later")
        return Column(_MARKS, marks)
