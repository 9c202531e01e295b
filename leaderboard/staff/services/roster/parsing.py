"""Parses a roster's rows into entries, and reports the error in each invalid row."""

import re
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, field

from django.core.exceptions import ValidationError
from django.core.validators import validate_email

from leaderboard.accounts.models import User, validate_student_number
from leaderboard.assignments.identifiers import NUMBER_KEY
from leaderboard.assignments.models import Role
from leaderboard.common.spreadsheets import Row, Sheet, normalize_heading
from leaderboard.common.text import clean_line
from leaderboard.staff.services.roster.columns import ROLES_BY_NAME, RosterColumns
from ner_core.errors import InputError, format_count, quote

# A spreadsheet's formats: 1.23457E+11, 5123456.0, thousands separators, and dates.
_REFORMATTED_NUMBER = re.compile(r"\d[.,]?\d*e[+-]\d+|\d+[.,]0+|\d{1,3}([., ]\d{3})+|\(a date\)")
_WRAPPED_EMAIL = re.compile(r"[^<>]*<([^<>]+)>|mailto:(.+)")


@dataclass(frozen=True)
class RosterEntry:
    row: int
    number: str
    name: str
    email: str
    role: Role | None
    """None unless the row itself gives one."""
    ids: dict[str, str]


@dataclass
class ParsedRoster:
    entries: dict[str, RosterEntry] = field(default_factory=dict)
    problems: list[tuple[int, str]] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def parse_roster(
    sheet: Sheet, columns: RosterColumns, usernames: Collection[str], role: Role, domain: str
) -> ParsedRoster:
    """Parse `sheet`. `domain` completes the email address of a row that has none."""
    parsed = ParsedRoster()
    padded = {number.lstrip("0"): number for number in usernames if re.fullmatch(r"0\d+", number)}
    rows_by_email: dict[str, int] = {}
    duplicate_count = padded_count = 0
    for row in sheet.rows:
        try:
            number = _parse_number(row[columns.number])
            if number not in usernames and number in padded:
                number, padded_count = padded[number], padded_count + 1
            entry = _parse_entry(row, number, columns, domain)
            # Otherwise an unrecognised header would be imported as a student.
            if not sheet.header and role == Role.STUDENT and not re.search(r"[\d@]", number):
                raise InputError(
                    f"{quote(number)} has no digit. Start each row with the student number, or "
                    'head its column "Student number".'
                )
            if previous := parsed.entries.get(number):
                _check_duplicate(entry, previous)
                duplicate_count += 1
                continue
            first = rows_by_email.setdefault(entry.email.lower(), row.number)
            if entry.email and first != row.number:
                raise InputError(f"Row {first} has the same email address; give each their own.")
            parsed.entries[number] = entry
        except InputError as error:
            parsed.problems.append((row.number, str(error)))
    if duplicate_count:
        parsed.notes.append(f"Skipped {format_count(duplicate_count, 'duplicate row')}.")
    if padded_count:
        restored = format_count(padded_count, "number")
        parsed.notes.append(f"Matched {restored} without leading zeros to members who have them.")
    parsed.notes += _describe_short_numbers([key for key in parsed.entries if key not in usernames])
    return parsed


def _parse_entry(row: Row, number: str, columns: RosterColumns, domain: str) -> RosterEntry:
    name = " ".join(row[column] for column in columns.names)
    if columns.is_canvas and name.count(",") == 1:
        name = " ".join(reversed(name.split(",")))
    email = row[columns.email]
    if columns.email == columns.login and "@" not in email:
        email = ""
    if domain and not email:
        login = row[columns.login] or number
        email = login if "@" in login else f"{login}@{domain}"
    email = _parse_email(email)
    ids = {key: row[column] for key, column in columns.ids.items()} | {"email": email}
    for key, value in ids.items():
        if value.isdecimal() and value == number.lstrip("0") and key != "canvas_id":
            ids[key] = number
    if not number.isdecimal():
        ids[NUMBER_KEY] = restore_letter_case(number, row[columns.number])
    return RosterEntry(
        row=row.number,
        number=number,
        name=clean_line(name, field_name="name", max_length=150, required=False),
        email=email,
        role=_parse_role(row[columns.role]),
        ids={key: " ".join(value.split()) for key, value in ids.items() if value},
    )


def restore_letter_case(username: str, spelling: str) -> str:
    """Return `spelling` if it differs from `username` only in letter case, or else `username`."""
    return spelling if spelling.isascii() and spelling.lower() == username else username


def _parse_number(cell: str) -> str:
    number = User.normalize_username(cell)
    if not number:
        raise InputError("The student number is missing; add it, or remove the row.")
    if _REFORMATTED_NUMBER.fullmatch(number):
        raise InputError(
            f"A spreadsheet has turned the student number into {quote(cell)}. Export the list "
            "again, or format that column as text and retype the number."
        )
    try:
        validate_student_number(number)
    except ValidationError as error:
        raise InputError(f"{quote(cell)} is not a student number. {error.message}") from None
    return number


def _parse_email(cell: str) -> str:
    match = _WRAPPED_EMAIL.fullmatch(cell)
    email = (match[1] or match[2]) if match else cell
    try:
        if email:
            validate_email(email)
    except ValidationError:
        raise InputError(f"{quote(cell)} is not an email address; fix or remove it.") from None
    return email


def _parse_role(cell: str) -> Role | None:
    if cell and normalize_heading(cell) not in ROLES_BY_NAME:
        raise InputError(f"{quote(cell)} is not a role; write student, tutor or lecturer.")
    return ROLES_BY_NAME.get(normalize_heading(cell))


def _check_duplicate(entry: RosterEntry, previous: RosterEntry) -> None:
    """Reject `entry` if it contradicts `previous`. A student in two sections is listed twice."""
    for key, label in (("name", "name"), ("email", "email address"), ("role", "role")):
        if getattr(entry, key) != getattr(previous, key):
            raise InputError(
                f"Row {previous.row} has the same student number with another {label}; remove one."
            )


def _describe_short_numbers(numbers: list[str]) -> list[str]:
    lengths = Counter(len(number) for number in numbers if number.isdecimal())
    short = [number for number in numbers if number.isdecimal() and len(number) < max(lengths)]
    if not short:
        return []
    return [
        f"Some numbers, such as {short[0]}, are shorter than the rest. If Excel has dropped their "
        "leading zeros, import the file as it was first exported, or format the column as "
        f"{'0' * max(lengths)} and save it as XLSX."
    ]
