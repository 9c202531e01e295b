"""Released marks, and the draft marks that are exported before the first release."""

from typing import NamedTuple

from leaderboard.assignments.models import Assignment, Member
from leaderboard.marking.models import Mark, Release
from leaderboard.marking.queries.gradebook import Gradebook


class OfficialMarks(NamedTuple):
    marks: list[Mark]
    total_count: int
    is_released: bool


def get_latest_release(assignment: Assignment) -> Release | None:
    return assignment.releases.order_by("number").last()


def get_released_mark(member: Member) -> Mark | None:
    return member.marks.select_related("release").order_by("release__number").last()


def get_official_marks(assignment: Assignment, page: slice | None = None) -> OfficialMarks:
    """Return the latest release's marks, or else the draft, in order of student number."""
    if release := get_latest_release(assignment):
        marks = release.marks.select_related("student__user").order_by("student__user__username")
        return OfficialMarks(list(marks[page] if page else marks), marks.count(), is_released=True)
    students = assignment.students.filter(is_withheld=False).order_by("user__username")
    student_ids = list(students.values_list("pk", flat=True)[page]) if page else None
    entries = Gradebook(assignment, student_ids, statuses={}).releasable_entries
    return OfficialMarks([entry.mark for entry in entries], students.count(), is_released=False)
