"""The checks on the Set-up tab, which report what an assignment still needs."""

from enum import StrEnum
from typing import NamedTuple

from django.db.models import Count
from django.utils import timezone

from leaderboard.assignments import queries
from leaderboard.assignments.deadlines import Deadline
from leaderboard.assignments.models import Assignment, DataChangeStage, DataSplit, ReferenceRole
from leaderboard.assignments.queries import (
    NOT_LOGGED_IN,
    get_auxiliary_problems,
    get_overlap_warnings,
)
from leaderboard.common.templatetags import format_datetime
from leaderboard.jobs.models import JobName, JobState
from leaderboard.jobs.queries import get_worker_health
from leaderboard.mail.queries import get_mail_status
from leaderboard.staff.services.data_changes import workflow
from ner_core.errors import format_count, format_list


class CheckStatus(StrEnum):
    DONE = "done"
    BUSY = "busy"
    WARNING = "warning"
    MISSING = "missing"


class SetupCheck(NamedTuple):
    title: str
    status: CheckStatus
    detail: str
    url_name: str  # The page on which to fix it.

    @property
    def is_for_lecturers(self) -> bool:
        return self.url_name not in ("staff-data", "staff-queue")


_CheckResult = tuple[CheckStatus, str]


def get_setup_checks(assignment: Assignment) -> list[SetupCheck]:
    # Query the jobs first: if one ended after the reads below, a stale page would stop polling.
    pending_jobs = set(assignment.jobs.filter_pending().values_list("name", flat=True).distinct())
    assignment.refresh_from_db(fields=["labels"])
    checks = [
        ("Data", _check_data(assignment, pending_jobs), "staff-data"),
        ("Overlap", _check_overlap(assignment), "staff-data"),
        ("Reference", _check_reference(assignment, pending_jobs), "staff-reference"),
        ("Task", _check_text(assignment.task, "what students are to build"), "staff-settings"),
        ("Guideline", _check_text(assignment.guideline, "what to label"), "staff-settings"),
        ("Deadline", _check_deadline(assignment), "staff-settings"),
        ("Students", _check_students(assignment), "staff-people"),
        ("Mail", _check_mail(), "staff-people"),
        ("Sandbox", _check_sandbox(assignment), "staff-queue"),
    ]
    return [SetupCheck(title, *result, url_name) for title, result, url_name in checks if result]


def _check_data(assignment: Assignment, pending_jobs: set[str]) -> _CheckResult:
    if JobName.READ_STAFF_DATA in pending_jobs:
        return CheckStatus.BUSY, "Reading the three files. The assignment opens when they are read."
    if not assignment.labels:
        refused = [str(v).lower() for v in map(assignment.get_data, DataSplit) if v.problems]
        cause = f"Refused: the {' and the '.join(refused)}." if refused else "Reading has stopped."
        return CheckStatus.MISSING, f"{cause} The assignment opens when all three files are read."
    if change := workflow.get_open_change(assignment):
        if pending_jobs.intersection(workflow.JOB_NAMES):
            return CheckStatus.BUSY, "Working on a change to the data."
        if change.stage == DataChangeStage.PREVIEWED:
            return CheckStatus.WARNING, "A change is waiting to be confirmed or discarded."
        return CheckStatus.WARNING, "A change was not applied. The active data is unchanged."
    labels = format_list(assignment.labels, limit=12)
    return CheckStatus.DONE, f"Open to its members, with the labels {labels}."


def _check_overlap(assignment: Assignment) -> _CheckResult | None:
    if not assignment.labels:
        return None
    if warnings := " ".join(get_overlap_warnings(*map(assignment.get_data, DataSplit))):
        return CheckStatus.WARNING, warnings
    return CheckStatus.DONE, "No sentence of a hidden test is in the training set."


def _check_reference(assignment: Assignment, pending_jobs: set[str]) -> _CheckResult:
    selected = queries.get_selected_reference(assignment)
    if selected is None or not assignment.labels:
        is_reading = JobName.READ_STAFF_DATA in pending_jobs
        status = CheckStatus.BUSY if is_reading else CheckStatus.MISSING
        return status, "It is trained when the data has been read."
    if pending_jobs.intersection(queries.TRAINING_JOBS) - {JobName.TRAIN_BUILT_IN}:
        return CheckStatus.BUSY, f"Training: {selected.description}."
    if reason := queries.get_reference_unavailable_reason(assignment):
        failed = queries.get_failed_reference(assignment)
        if failed and not failed.archive_file:
            return CheckStatus.MISSING, f"{reason} {failed.problem}"
        return CheckStatus.MISSING, f"{reason} Marks need it: see why, and choose one again."
    if queries.get_proposed_reference(assignment):
        return CheckStatus.WARNING, "Your choice is waiting to be applied or discarded."
    if queries.get_failed_reference(assignment) or not selected.model_file:
        return CheckStatus.WARNING, "Your latest choice was not applied. The earlier one is active."
    baselines = assignment.references.filter(role=ReferenceRole.BASELINE)
    problems = get_auxiliary_problems(assignment)
    problems += baselines.exclude(problem="").values_list("problem", flat=True)
    if problems:
        return CheckStatus.WARNING, problems[0]
    baseline_count = format_count(baselines.count(), "baseline")
    return CheckStatus.DONE, f"{selected.description}; {baseline_count}."


def _check_text(text: str, subject: str) -> _CheckResult:
    if word_count := len(text.split()):
        return CheckStatus.DONE, f"{format_count(word_count, 'word')}."
    return CheckStatus.MISSING, f"Not written yet. Say {subject}."


def _check_deadline(assignment: Assignment) -> _CheckResult:
    deadline = format_datetime(assignment.deadline)
    if assignment.released_at or timezone.now() < Deadline(assignment).late_from:
        return CheckStatus.DONE, f"{deadline}."
    if assignment.members.filter(submissions__isnull=False).exists():
        return CheckStatus.DONE, f"Passed on {deadline}."
    return CheckStatus.WARNING, f"{deadline} is in the past, and nobody has submitted."


def _check_students(assignment: Assignment) -> _CheckResult:
    counts = assignment.students.aggregate(total=Count("id"), new=Count("id", NOT_LOGGED_IN))
    if not counts["total"]:
        return CheckStatus.MISSING, "None yet. Import the roster."
    enrolled = format_count(counts["total"], "student")
    if new_count := counts["new"]:
        return CheckStatus.WARNING, f"{enrolled}, {new_count:,} yet to log in. Send their links."
    return CheckStatus.DONE, f"{enrolled}; each has logged in."


def _check_mail() -> _CheckResult:
    mail = get_mail_status()
    if not mail.is_configured:
        return CheckStatus.WARNING, (
            "No mail server is set. Download the students' links and send them yourself; "
            "nobody is told of a failed submission."
        )
    if failed := mail.failing + mail.abandoned:
        return CheckStatus.WARNING, f"{format_count(failed, 'message')} could not be sent."
    if mail.waiting:
        return CheckStatus.BUSY, f"Sending {format_count(mail.waiting, 'message')}."
    return CheckStatus.DONE, "A mail server is set, and nothing is waiting."


def _check_sandbox(assignment: Assignment) -> _CheckResult:
    workers = get_worker_health()
    if problems := " ".join(workers.sandbox_problems):
        return CheckStatus.MISSING, f"Submissions may have to wait. {problems}"
    if not workers.sandbox_slots:
        if workers.preparing:
            return CheckStatus.BUSY, "Installing the students' packages."
        return CheckStatus.MISSING, "No worker is running, so submissions will wait."
    if failed := assignment.jobs.filter(state=JobState.FAILED).count():
        return CheckStatus.WARNING, f"{format_count(failed, 'job')} ended in a system error."
    slots = format_count(workers.sandbox_slots, "slot")
    return CheckStatus.DONE, f'{slots}, with the environment "{assignment.environment_spec.name}".'
