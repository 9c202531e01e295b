"""Reads a roster from Canvas, Moodle or a custom sheet, and detects what each column holds."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass

from leaderboard.accounts.models import User
from leaderboard.assignments.models import Role
from leaderboard.common.spreadsheets import Row, Sheet, read_sheet
from ner_core.errors import InputError

MAX_PEOPLE = 5000
ROLES_BY_NAME = {
    **dict.fromkeys(["student", "learner"], Role.STUDENT),
    **dict.fromkeys(["tutor", "ta", "teachingassistant", "noneditingteacher"], Role.TUTOR),
    **dict.fromkeys(["lecturer", "teacher", "editingteacher", "instructor"], Role.LECTURER),
}
_LEADING_COLUMN_COUNT = 8
_MAX_CELL_LENGTH = 300

_LOGINS = ("SIS Login ID", "Login ID", "Username", "Login")
# Headings, in order of preference. Canvas's own "ID" is omitted, since students do not know it.
_NUMBERS = (
    *("Student number", "Student no", "Student ID", "zID", "Staff number", "Staff ID"),
    *("Matriculation number", "Matrikelnummer", "Registration number", "Roll number"),
    *("SIS User ID", "SIS ID", "ID number", "ID-Nummer", *_LOGINS, "NetID", "User ID"),
)
_GENERIC_IDS = ("ID", "Student", "Number")
_EMAILS = ("Email address", "Email", "Mail", "Mail address", "Student email", "E-Mail-Adresse")
_FIRST_NAMES = ("First name", "First names", "Given name", "Given names", "Forename", "Vorname")
_LAST_NAMES = ("Last name", "Surname", "Family name", "Nachname")
_NAMES = ("Full name", "Name", "Student name", "Student")
_ROLES = ("Role", "Roles")
# The columns on which Canvas and Moodle match imported marks, by key in `Member.roster_ids`.
_CANVAS_IDS = {
    "canvas_name": ("Student",),
    "canvas_id": ("ID",),
    "sis_user_id": ("SIS User ID",),
    "sis_login_id": ("SIS Login ID",),
    "section": ("Section",),
}
_OTHER_IDS = {
    "id_number": ("ID number", "ID-Nummer"),
    "username": ("Username",),
    "moodle_participant": ("Identifier",),
    "first_name": _FIRST_NAMES,
    "last_name": _LAST_NAMES,
}
_HEADINGS = (
    *(*_NUMBERS, *_GENERIC_IDS, *_EMAILS, *_FIRST_NAMES, *_LAST_NAMES, *_NAMES, *_ROLES),
    *("Section", "Identifier"),
)


@dataclass(frozen=True)
class RosterColumns:
    number: int
    names: list[int]
    email: int | None
    login: int | None
    role: int | None
    ids: dict[str, int]
    is_canvas: bool


def read_roster(content: bytes) -> Sheet:
    """Return the sheet in `content` without its irrelevant columns, such as a gradebook's marks."""
    sheet = read_sheet(content, headings=_HEADINGS)
    if _is_canvas(sheet):
        _drop_canvas_extra_rows(sheet)
    if not sheet.rows:
        raise InputError("The list has a header but no rows; add the people.")
    if len(sheet.rows) > MAX_PEOPLE:
        raise InputError(f"The list has {len(sheet.rows):,} rows; add at most {MAX_PEOPLE:,}.")
    retained = {*_list_columns(sheet)[:_LEADING_COLUMN_COUNT], *map(sheet.find_column, _HEADINGS)}
    retained.add(_find_email_column(sheet))

    def trim_row(row: Row) -> Row:
        cells = {key: cell[:_MAX_CELL_LENGTH] for key, cell in row.cells.items() if key in retained}
        return Row(row.number, cells)

    header = sheet.header and trim_row(sheet.header)
    return Sheet(header, [trim_row(row) for row in sheet.rows], sheet.notes)


def get_column_titles(sheet: Sheet) -> dict[int, str]:
    header = sheet.header or Row(0, {})
    return {column: header[column] or f"Column {column + 1}" for column in _list_columns(sheet)}


def detect_columns(sheet: Sheet, usernames: Collection[str], number: int | None) -> RosterColumns:
    """Return the column indexes. `usernames` are the members'; `number` overrides the detection."""
    is_canvas = _is_canvas(sheet)
    email = _find_email_column(sheet)
    if number is None:
        number = _find_number_column(sheet, usernames, email)
    role = sheet.find_column(*_ROLES)
    first, last = sheet.find_column(*_FIRST_NAMES), sheet.find_column(*_LAST_NAMES)
    if not sheet.header:
        others = [column for column in _list_columns(sheet) if column not in (number, email)]
        role = next((column for column in others if _is_role_column(sheet, column)), None)
        names = [column for column in others if column != role][:2]
    elif first is not None and last is not None:
        names = [first, last]
    else:
        full = [column for column in map(sheet.find_column, _NAMES) if column not in (None, number)]
        names = [column for column in (first, *full[:1], last) if column is not None]
    ids = {
        key: column
        for key, headings in (_OTHER_IDS | (_CANVAS_IDS if is_canvas else {})).items()
        if (column := sheet.find_column(*headings)) is not None
    }
    return RosterColumns(number, names, email, sheet.find_column(*_LOGINS), role, ids, is_canvas)


def _is_canvas(sheet: Sheet) -> bool:
    return None not in (sheet.find_column("SIS Login ID"), sheet.find_column("ID"))


def _drop_canvas_extra_rows(sheet: Sheet) -> None:
    """Drop the gradebook's rows for the points possible, hidden marks and the test student."""
    canvas_id, sis_id = sheet.find_column("ID"), sheet.find_column("SIS User ID")
    login = sheet.find_column("SIS Login ID")
    names = [sheet.find_column(heading) for heading in ("Student", "LastName", "FirstName")]

    def is_person(row: Row) -> bool:
        words = sorted(" ".join(row[column] for column in names).replace(",", " ").lower().split())
        if words == ["student", "test"]:
            return bool(row[sis_id])
        return bool(row[canvas_id] or row[sis_id] or row[login])

    sheet.rows = list(filter(is_person, sheet.rows))


def _find_number_column(sheet: Sheet, usernames: Collection[str], email: int | None) -> int:
    """Return the column that matches most `usernames`, so that repeated imports agree."""
    headings = _NUMBERS if _is_canvas(sheet) else (*_NUMBERS, *_GENERIC_IDS)
    first = _list_columns(sheet)[:1]
    fallbacks = [email, *first] if sheet.header else [*first, email]
    candidates = [*map(sheet.find_column, headings), *fallbacks]

    def score_column(column: int) -> tuple[int, bool]:
        cells = [User.normalize_username(row[column]) for row in sheet.rows]
        single_words = sum(len(cell.split()) == 1 for cell in cells)
        return sum(cell in usernames for cell in cells), 2 * single_words >= len(cells)

    return max((column for column in candidates if column is not None), key=score_column)


def _find_email_column(sheet: Sheet) -> int | None:
    if (column := sheet.find_column(*_EMAILS)) is not None:
        return column
    # Canvas exports no email column, but its logins are often email addresses.
    counts = Counter(key for row in sheet.rows for key, cell in row.cells.items() if "@" in cell)
    return next((key for key, count in counts.most_common(1) if 3 * count >= len(sheet.rows)), None)


def _is_role_column(sheet: Sheet, column: int) -> bool:
    """Return whether `column` has only role names. Abbreviations do not count: Ta is a surname."""
    return all(row[column].lower() in ("", *Role.values) for row in sheet.rows)


def _list_columns(sheet: Sheet) -> list[int]:
    return sorted({column for row in sheet.rows for column in row.cells})
