"""A spreadsheet row, and the size limits of a sheet."""

from dataclasses import dataclass

from ner_core.errors import InputError
from ner_core.formats.limits import FileLimits

MAX_ROWS = 10_000
MAX_CELL_LENGTH = 20_000


@dataclass(frozen=True)
class Row:
    number: int
    """The row number that a spreadsheet program displays, from 1."""
    cells: dict[int, str]
    """The non-empty cells, by column index from 0."""

    def __getitem__(self, column: int | None) -> str:
        return "" if column is None else self.cells.get(column, "")


class SheetLimits(FileLimits):
    def make_budget_error(self, item_name: str) -> InputError:
        return InputError(
            f"The file has too many {item_name}. Keep the header and at most {MAX_ROWS:,} rows, "
            "on one sheet, and remove the columns that are not needed."
        )


LIMITS = SheetLimits()
