"""The statuses by which staff filter students, found without computing any marks."""

from collections.abc import Collection
from functools import cached_property
from operator import itemgetter
from typing import Any

from django.db.models import Exists, OuterRef, Q, QuerySet, TextChoices

from leaderboard.assignments.deadlines import Deadline, make_on_time_filter
from leaderboard.assignments.models import HIDDEN_TESTS, Assignment
from leaderboard.jobs.models import JobName, JobState
from leaderboard.marking.calculation import is_marked
from leaderboard.marking.models import MarkComponent, Override, ReportMark
from leaderboard.marking.queries.hidden_results import HiddenResults
from leaderboard.submissions.models import ROUND_COUNT, Run, Submission
from leaderboard.submissions.queries.active import (
    get_active_submissions,
    get_graded_or_contest_submissions,
)
from leaderboard.submissions.queries.reports import get_active_reports
from ner_core.runner.verdicts import Verdict

_RUN_JOBS = (JobName.PRACTICE_RUN, JobName.RERUN, JobName.HIDDEN_ROUND)


class StudentStatus(TextChoices):
    RUNNING = "running", "Still running"
    SYSTEM_ERROR = "our-error", "System error"
    UNMARKED = "unmarked", "Report to mark"
    NO_PASSING_SUBMISSION = "not-working", "No working submission"
    NO_REPORT = "no-report", "No report"
    LATE = "late", "Late"
    EXTENDED = "extended", "Extension"
    OVERRIDDEN = "overridden", "Override"
    WITHHELD = "held-back", "Withheld"
    DISQUALIFIED = "disqualified", "Disqualified"


class StudentIndex:
    """The students who get a mark, loaded as plain rows, which cost far less than instances."""

    def __init__(self, assignment: Assignment, student_ids: Collection[int] | None = None) -> None:
        self.assignment = assignment
        students = assignment.students
        self.students = students if student_ids is None else students.filter(pk__in=student_ids)
        rows = self.students.values_list("pk", "user__username")
        # Student numbers by id, sorted by number.
        self.numbers: dict[int, str] = dict(sorted(rows, key=itemgetter(1)))

    def sort_ids(self, ids: Collection[int]) -> list[int]:
        return [pk for pk in self.numbers if pk in ids]

    @property
    def with_report_or_mark(self) -> set[int]:
        return self._reports.keys() | self._report_marks.keys()

    @cached_property
    def unmarked(self) -> set[int]:
        reports = self._reports if self.assignment.report_marks else {}
        return {pk for pk, row in reports.items() if not is_marked(row, self._report_marks.get(pk))}

    def get_statuses(self, results: HiddenResults | None = None) -> dict[StudentStatus, set[int]]:
        """Map each status to its students' ids. Pass `results` if they are already loaded."""
        assignment = self.assignment
        submissions = self._load_rows(get_active_submissions(self.students), "verdict")
        reports = self._reports if assignment.report_marks else {}
        if results is None and (candidate_ids := _find_pending_candidates(assignment)):
            results = HiddenResults(assignment, candidate_ids)
        running, failed = _find_running_and_failed(results) if results else (set(), set())
        overrides = Override.objects.filter(student__in=self.students)
        components = set(overrides.values_list("student", "part"))
        overridden = {pk for pk, _ in components}
        # A lecturer uses an override to resolve a run that the site cannot complete.
        resolved = {
            pk
            for pk in overridden
            if (pk, MarkComponent.MARK) in components
            or {(pk, MarkComponent.IN_DOMAIN), (pk, MarkComponent.OUT_OF_DOMAIN)} <= components
        }
        passed = {pk for pk, row in submissions.items() if row.verdict == Verdict.OK}
        without_report = submissions.keys() - reports.keys() if assignment.report_marks else ()
        submitted = (*submissions.values(), *reports.values())
        fields = ("pk", "extended_deadline", "is_withheld", "is_disqualified")
        students = list(self.students.values_list(*fields))
        return {
            StudentStatus.RUNNING: running & self.numbers.keys(),
            StudentStatus.SYSTEM_ERROR: (failed & self.numbers.keys()) - resolved,
            StudentStatus.UNMARKED: self.unmarked,
            StudentStatus.NO_PASSING_SUBMISSION: self.numbers.keys() - passed,
            StudentStatus.NO_REPORT: {
                pk for pk in without_report if not is_marked(None, self._report_marks.get(pk))
            },
            StudentStatus.LATE: {row.owner_id for row in submitted if not row.on_time},
            StudentStatus.EXTENDED: {
                pk for pk, due, _, _ in students if due and Deadline(assignment, due).is_extended
            },
            StudentStatus.OVERRIDDEN: overridden,
            StudentStatus.WITHHELD: {pk for pk, _, withheld, _ in students if withheld},
            StudentStatus.DISQUALIFIED: {pk for pk, _, _, disqualified in students if disqualified},
        }

    @cached_property
    def _reports(self) -> dict[int, Any]:
        return self._load_rows(get_active_reports(self.students), "sha256")

    @cached_property
    def _report_marks(self) -> dict[int, Any]:
        marks = ReportMark.objects.filter(student__in=self.students)
        rows = marks.values_list("student_id", "report_sha256", named=True)
        return {row.student_id: row for row in rows}

    def _load_rows(self, queryset: QuerySet[Any], field: str) -> dict[int, Any]:
        annotated = queryset.annotate(on_time=make_on_time_filter(self.assignment))
        rows = annotated.values_list("owner_id", "on_time", field, named=True)
        return {row.owner_id: row for row in rows}


def _find_pending_candidates(assignment: Assignment) -> set[int]:
    """Return a superset of `_find_running_and_failed`, so that a page loads only their results."""
    runs = Run.objects.filter(evaluation=OuterRef("evaluation"), test__data_split__in=HIDDEN_TESTS)
    is_unfinished = (
        ~Exists(runs.filter(round__gte=ROUND_COUNT))
        | Exists(runs.filter(verdict=Verdict.SYSTEM_ERROR))
        | Q(evaluation__is_retired=True)
    )
    submissions = Submission.objects.filter(
        Q(verdict=Verdict.SYSTEM_ERROR)
        | Q(pk__in=assignment.jobs.filter(name__in=_RUN_JOBS).values("submission"))
        | (Q(pk__in=get_graded_or_contest_submissions(assignment)) & is_unfinished),
        owner__assignment=assignment,
    )
    return set(submissions.values_list("owner", flat=True))


def _find_running_and_failed(results: HiddenResults) -> tuple[set[int], set[int]]:
    """Return the ids of the members with a pending run, and of those with a system error."""
    active = results.active_submissions
    running = {entry.owner_id for entry in active if results.is_running(entry)}
    failed = {entry.owner_id for entry in active if results.get_outcome(entry).has_system_error}
    jobs = results.assignment.jobs.filter(name__in=_RUN_JOBS)
    # If a submission has several jobs, "failed" comes last and so takes precedence.
    states = dict(jobs.order_by("-state").values_list("submission", "state"))
    unresolved = Submission.objects.filter(
        Q(verdict=Verdict.SYSTEM_ERROR)
        | Q(pk__in=jobs.values("submission"))
        | Q(pk__in=[entry.pk for entry in active], evaluation__is_retired=True),
        owner__in=results.for_marks.keys(),
    )
    stalled: set[int] = set()
    for submission in unresolved:
        if _can_be_active(results, submission):
            state = states.get(submission.pk)
            is_abandoned = state is None and submission.verdict == Verdict.SYSTEM_ERROR
            is_stalled = state == JobState.FAILED or is_abandoned
            (stalled if is_stalled else running).add(submission.owner_id)
    return running - stalled, failed | stalled


def _can_be_active(results: HiddenResults, submission: Submission) -> bool:
    """Return whether `submission` is active, or would become active if it passed."""
    submission.owner = results.members[submission.owner_id]
    active = [results.for_marks[submission.owner_id]]
    if not submission.is_late and submission.owner_id in results.for_contest:
        active.append(results.for_contest[submission.owner_id])
    return submission in active or any(
        not entry.is_pinned and (not entry.passed or entry.sort_key < submission.sort_key)
        for entry in active
    )
