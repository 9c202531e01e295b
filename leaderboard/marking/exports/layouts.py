"""Spreadsheet layouts for marks: all columns, and the import formats of Canvas and Moodle."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from leaderboard.assignments.identifiers import get_export_email, get_student_number, is_erased
from leaderboard.assignments.models import Assignment
from leaderboard.common import spreadsheets
from leaderboard.marking.exports import moodle
from leaderboard.marking.models import Mark
from leaderboard.marking.queries.releases import get_latest_release, get_official_marks

Rows = Iterator[Sequence[spreadsheets.Cell]]

SCORE_COLUMNS = (
    *("in_domain_f1", "out_of_domain_f1", "reference_in_domain_f1", "reference_out_of_domain_f1"),
    *("report", "days_late", "report_days_late", "rank", "mark", "bonus", "total"),
)


class ExportLayout(NamedTuple):
    title: str
    rows: Callable[[Assignment, Sequence[Mark]], Rows]
    # The importers of Canvas and Moodle read only CSV.
    extensions: tuple[str, ...] = ("csv",)


def check_moodle_identifiers(assignment: Assignment) -> list[moodle.MissingIdentifiers]:
    """Return the students in the Moodle file who lack each kind of identifier."""
    marks = _exclude_erased(get_official_marks(assignment).marks)
    return moodle.find_missing_identifiers([mark.student for mark in marks])


def iter_full_rows(assignment: Assignment, marks: Sequence[Mark]) -> Rows:
    yield ["student", "name", *SCORE_COLUMNS, "comment"]
    for mark in marks:
        scores = (getattr(mark, name) for name in SCORE_COLUMNS)
        yield [get_student_number(mark.student), mark.student.user.name, *scores, mark.comment]


def _iter_canvas_rows(assignment: Assignment, marks: Sequence[Mark]) -> Rows:
    """Canvas matches a student by ID, or else by an SIS column, and needs all five in order."""
    yield ["Student", "ID", "SIS User ID", "SIS Login ID", "Section", *_get_headings(assignment)]
    full_marks = (get_latest_release(assignment) or assignment).full_marks
    yield ["Points Possible", "", "", "", "", full_marks, 0]
    for mark in _exclude_erased(marks):
        ids, user = mark.student.roster_ids, mark.student.user
        number = "" if "canvas_id" in ids else get_student_number(mark.student)
        yield [
            *(ids.get("canvas_name", user.name or user.username), ids.get("canvas_id", "")),
            *(ids.get("sis_user_id", number), ids.get("sis_login_id", number)),
            *(ids.get("section", ""), mark.mark, mark.bonus),
        ]


def _iter_moodle_rows(assignment: Assignment, marks: Sequence[Mark]) -> Rows:
    """Moodle asks which column identifies the student, so include each that it supports."""
    yield [*moodle.IDENTIFIER_COLUMNS, *_get_headings(assignment), "Feedback"]
    # Older versions give the mark of a row with a blank identifier to the previous row's user.
    # With no row before it, every version aborts instead.
    for mark in sorted(_exclude_erased(marks), key=lambda m: bool(get_export_email(m.student))):
        feedback = moodle.encode_feedback(mark.comment)
        yield [*moodle.get_identifiers(mark.student), mark.mark, mark.bonus, feedback]


def _exclude_erased(marks: Sequence[Mark]) -> list[Mark]:
    return [mark for mark in marks if not is_erased(mark.student)]


def _get_headings(assignment: Assignment) -> list[str]:
    return [assignment.title, f"{assignment.title} bonus"]


LAYOUTS = {
    "full": ExportLayout("All columns", iter_full_rows, spreadsheets.FORMATS),
    "canvas": ExportLayout("For Canvas", _iter_canvas_rows),
    "moodle": ExportLayout("For Moodle", _iter_moodle_rows),
}
