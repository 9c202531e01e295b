"""Read and write staff spreadsheets, such as a roster or a list of marks, as CSV or XLSX."""

from leaderboard.common.spreadsheets.reading import MAX_BYTES, Sheet, normalize_heading, read_sheet
from leaderboard.common.spreadsheets.rows import Row
from leaderboard.common.spreadsheets.writing import (
    FORMATS,
    Cell,
    make_sheet_attachment,
    write_sheet,
)

__all__ = [
    "FORMATS",
    "MAX_BYTES",
    "Cell",
    "Row",
    "Sheet",
    "make_sheet_attachment",
    "normalize_heading",
    "read_sheet",
    "write_sheet",
]
