"""Values for Moodle's grade import (grade/import/csv/classes/load_data.php in its source)."""

import html
import re
from collections.abc import Sequence
from typing import NamedTuple

from leaderboard.assignments.identifiers import get_export_email, get_student_number
from leaderboard.assignments.models import Member
from ner_core.formats.formulas import CELL_BOUNDARY, FORMULA_PREFIXES

# Each column that Moodle can match a user on, with its key in `Member.roster_ids`.
IDENTIFIER_COLUMNS = {"ID number": "id_number", "Username": "username", "Email address": "email"}

_COLLAPSED_SPACE = re.compile(r"(?<![^ \n]) ")
# The end of a character reference is a semicolon, and so a cell boundary too.
_FORMULA_START = re.compile(rf'(?:\A|(?<={CELL_BOUNDARY}))[{FORMULA_PREFIXES}"\s]++')
_FORMULA_REFERENCES = {ord(prefix): f"&#{ord(prefix)};" for prefix in FORMULA_PREFIXES}


class MissingIdentifiers(NamedTuple):
    column: str
    students: list[Member]


def get_identifiers(student: Member) -> list[str]:
    """Return the student's values for IDENTIFIER_COLUMNS. Moodle's usernames are in lower case."""
    ids = student.roster_ids
    return [
        ids.get("id_number", get_student_number(student)),
        ids.get("username", student.user.username),
        get_export_email(student),
    ]


def find_missing_identifiers(students: Sequence[Member]) -> list[MissingIdentifiers]:
    """Return, for each identifier column, the students whom Moodle may not find by it.

    One such student aborts the whole import. If the roster had the column and gave a student no
    value, the file holds their login there, which Moodle may not know.
    """
    identifiers = [get_identifiers(student) for student in students]
    results = []
    for index, (column, key) in enumerate(IDENTIFIER_COLUMNS.items()):
        is_from_roster = key != "email" and any(key in member.roster_ids for member in students)
        missing = [
            student
            for student, values in zip(students, identifiers, strict=True)
            if not values[index] or (is_from_roster and key not in student.roster_ids)
        ]
        results.append(MissingIdentifiers(column, missing))
    return results


def encode_feedback(comment: str) -> str:
    """Return HTML that Moodle displays as `comment`, and that no spreadsheet reads as a formula.

    Moodle trims a cell and renders it as HTML with each line break kept. It would display a
    protective apostrophe, and recent versions add their own to a cell that starts like a formula
    even after a space. So those characters become character references.
    """
    text = html.escape(re.sub(r"\r\n?", "\n", comment), quote=False)
    # PHP's CSV reader takes a backslash before a quotation mark for an escape.
    text = _COLLAPSED_SPACE.sub("&nbsp;", text.replace("\\", "&#92;"))
    return _FORMULA_START.sub(lambda start: start[0].translate(_FORMULA_REFERENCES), text)
