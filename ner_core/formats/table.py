"""The intermediate form of every format: rows of text with their locations in the file."""

from array import array
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from itertools import chain
from operator import itemgetter

import numpy as np
from numpy.typing import NDArray

from ner_core.corpus import Column, make_code_table
from ner_core.errors import InputError, format_list
from ner_core.formats.limits import FileLimits

_VALUES_PER_TOKEN = 10
# Rows are encoded and checked against the limits in batches: singly, it took half of a read.
_BATCH_CELLS = 4_000
SAMPLE_ROWS = 200
CONVERTED_PREFIX = "\0="
"""Prefix of a spreadsheet cell that is a date or formula: an error only if its column is used."""


class Table:
    """Rows of equal width, one per token. Column roles are assigned later.

    A location is an integer that increases through the file, and that `describe` formats.
    """

    def __init__(
        self, limits: FileLimits, describe: Callable[[int], str] = "line {}".format
    ) -> None:
        self.limits = limits
        self.describe = describe
        self.width = 0
        self.header: Sequence[str] = ()
        self.may_have_header = False
        """Whether the first row could be a header that was not recognised."""
        self.unused: list[str] = []
        """The columns or keys that were skipped, formatted for a message."""
        self.notes: list[str] = []
        self.problems: list[tuple[int, str]] = []
        self.numbers: set[tuple[int, str]] = set()
        """The location and text of each cell that a spreadsheet stored as a number."""
        self.locations = array("q")
        self.breaks = array("q")
        self._pending_cells: list[str] = []
        self._codes = array("i")
        self._code_by_value = make_code_table()

    def add_row(self, location: int, cells: Iterable[str]) -> None:
        self.locations.append(location)
        self._pending_cells += cells
        if len(self._pending_cells) > _BATCH_CELLS:
            self._encode_pending()

    def add_sentence(self, locations: Sequence[int], rows: Iterable[Iterable[str]]) -> None:
        self.check_token_limit(len(locations))
        self.locations.extend(locations)
        self._pending_cells += chain.from_iterable(rows)
        self._encode_pending()
        self.end_sentence()

    def end_sentence(self) -> None:
        self.breaks.append(len(self.locations))

    def reject_row(self, location: int, problem: str) -> None:
        """Record a row that could not be read. `problem` is appended to the formatted location."""
        self.problems.append((location, self.describe(location) + problem))
        self.check_token_limit()

    def add_problem(self, location: int, problem: str) -> None:
        """Record a `problem` in a row that was read."""
        self.problems.append((location, f"{self.describe(location)}: {problem}"))

    def check_token_limit(self, extra_count: int = 0) -> None:
        self.limits.check_tokens(len(self.locations) + len(self.problems) + extra_count)

    def _encode_pending(self) -> None:
        self._codes.extend(map(self._code_by_value.__getitem__, self._pending_cells))
        self._pending_cells.clear()
        self.check_token_limit()
        if len(self._code_by_value) > self.limits.get_budget(_VALUES_PER_TOKEN):
            raise self.limits.make_budget_error("different cells")

    def to_columns(self) -> list[Column]:
        self._encode_pending()
        values = tuple(self._code_by_value)
        cells = np.frombuffer(self._codes, np.int32).reshape(len(self.locations), self.width)
        return [Column(values, codes).compact() for codes in cells.T]

    def format_locations(self, locations: Sequence[int] | NDArray[np.int64], limit: int = 5) -> str:
        return format_list(
            list(map(self.describe, locations[:limit])), total=len(locations), limit=limit
        )

    def get_locations(self, rows: NDArray[np.bool_]) -> NDArray[np.int64]:
        return np.frombuffer(self.locations, np.int64)[rows]

    def make_error(self, *messages: str) -> InputError:
        """Return an error with `messages`, followed by the problems in file order."""
        return InputError(*messages, *map(itemgetter(1), sorted(self.problems, key=itemgetter(0))))


def find_modal_width(widths: Iterable[int]) -> int:
    """Return the most common width. The wider wins a tie, since missing cells are more common."""
    counts = Counter(widths)
    return max(counts, key=lambda width: (counts[width], width), default=0)
