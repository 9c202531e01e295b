"""Every student's current mark and statuses, computed from the stored results."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Set
from dataclasses import dataclass
from functools import cached_property

from django.db.models import QuerySet

from leaderboard.assignments.models import Assignment, Member, Role
from leaderboard.marking.calculation import HiddenOutcome, MarkCalculator, MarkInputs
from leaderboard.marking.models import Mark, Override, ReportMark
from leaderboard.marking.queries.contest_ranking import compute_contest_rows
from leaderboard.marking.queries.hidden_results import HiddenResults
from leaderboard.marking.queries.student_statuses import StudentIndex, StudentStatus
from leaderboard.submissions.models import Report
from leaderboard.submissions.queries.reports import get_active_reports


@dataclass
class GradebookEntry:
    inputs: MarkInputs
    statuses: list[StudentStatus]
    reference: HiddenOutcome | None

    @property
    def student(self) -> Member:
        return self.inputs.student

    @cached_property
    def mark(self) -> Mark:
        """Computed on first use, because a page shows few of the marks."""
        return MarkCalculator(self.inputs, self.reference).compute_mark()


class Gradebook:
    """The entries of `student_ids`, or of all students, loaded in a constant number of queries.

    Pass `statuses` if they are already loaded, or an empty mapping if they are not needed.
    """

    def __init__(
        self,
        assignment: Assignment,
        student_ids: Collection[int] | None = None,
        statuses: Mapping[StudentStatus, Set[int]] | None = None,
    ) -> None:
        self.assignment = assignment
        self.results = results = HiddenResults(assignment, student_ids)
        self.contest_rows = compute_contest_rows(results)
        if statuses is None:
            statuses = StudentIndex(assignment, student_ids).get_statuses(results)
        members = assignment.filter_members(student_ids)
        overrides: dict[int, dict[str, Override]] = defaultdict(dict)
        for override in Override.objects.filter(student__in=members):
            overrides[override.student_id][override.part] = override
        rows_by_owner = {row.owner_id: row for row in self.contest_rows}

        self.entries: list[GradebookEntry] = []
        for student, report, report_mark in _load_reports(results.members.values(), members):
            submission = results.for_marks.get(student.pk)
            inputs = MarkInputs(
                student=student,
                submission=submission,
                outcome=results.get_outcome(submission) if submission else HiddenOutcome(),
                report=report,
                report_mark=report_mark,
                contest_row=rows_by_owner.get(student.pk),
                overrides=overrides[student.pk],
            )
            own_statuses = [status for status, ids in statuses.items() if student.pk in ids]
            self.entries.append(GradebookEntry(inputs, own_statuses, results.reference))

    @property
    def releasable_entries(self) -> list[GradebookEntry]:
        return [entry for entry in self.entries if not entry.student.is_withheld]

    def get_entry(self, student_id: int) -> GradebookEntry | None:
        return next((entry for entry in self.entries if entry.student.pk == student_id), None)


def get_report_inputs(
    assignment: Assignment, student_ids: Collection[int] | None = None
) -> list[MarkInputs]:
    """Return inputs that hold only the report and its mark, which is all that marking needs."""
    members = assignment.filter_members(student_ids)
    rows = _load_reports(members.select_related("user"), members)
    return [MarkInputs(student, report=report, report_mark=mark) for student, report, mark in rows]


def _load_reports(
    members: Iterable[Member], queryset: QuerySet[Member]
) -> Iterator[tuple[Member, Report | None, ReportMark | None]]:
    """Yield the active students among `members` by number. `queryset` must select `members`."""
    reports = {report.owner_id: report for report in get_active_reports(queryset)}
    marks = {mark.student_id: mark for mark in ReportMark.objects.filter(student__in=queryset)}
    for member in sorted(members, key=lambda member: member.user.username):
        if member.role == Role.STUDENT and member.is_active:
            if report := reports.get(member.pk):
                report.owner = member
            yield member, report, marks.get(member.pk)
