"""API endpoints for submissions and reports."""

from datetime import datetime
from typing import Any

from django.http import HttpRequest, HttpResponse
from ninja import Field, File, Form, Query, Router, Schema, Status, UploadedFile
from ninja.errors import HttpError

from leaderboard.api.common import ERROR_RESPONSES, ScoresOut, Slice, get_request_member
from leaderboard.common import request_buffering
from leaderboard.common.http import make_attachment
from leaderboard.submissions import views
from leaderboard.submissions.models import Report, Submission
from leaderboard.submissions.queries import active, reports, submissions
from leaderboard.submissions.services.reports import submit_report
from leaderboard.submissions.services.submissions import create_submission
from ner_core.runner.verdicts import Verdict

router = Router(tags=["submissions"])


class Receipt(Schema):
    id: int
    number: int
    received_at: datetime
    sha256: str
    penalty_percent: int
    verdict: Verdict | None = Field(
        description="The practice run's verdict; null until it has run."
    )


class DatasetFailureOut(Schema):
    dataset_id: int
    verdict: Verdict
    message: str
    log: str


class SubmissionOut(Receipt):
    assignment: str
    counts: bool = Field(description="Whether this is the owner's active submission.")
    message: str = Field(description="Why it failed, or its progress while it has no verdict.")
    warnings: list[str]
    scores: ScoresOut | None = Field(description="On the training set, if the practice run passed.")
    logs: dict[str, str] = Field(description="What each program printed in the practice run.")
    dataset_failures: list[DatasetFailureOut] = Field(
        description="The tester's most recent failures on the class's datasets."
    )


class ReportOut(Schema):
    id: int
    received_at: datetime
    sha256: str
    penalty_percent: int
    submission_id: int | None = Field(description="Null for a report that was uploaded alone.")


class SubmissionList(Schema):
    items: list[Receipt]
    count: int


@router.post("/assignments/{slug}/submissions", response={201: SubmissionOut, **ERROR_RESPONSES})
def submit(
    request: HttpRequest, slug: str, file: File[UploadedFile], accept_penalty: Form[bool] = False
) -> Status[dict[str, Any]]:
    """Submit an archive. Replacing work that has a lower late penalty needs `accept_penalty`."""
    submission = create_submission(
        member=get_request_member(request, slug=slug),
        content=file.read(),
        received_at=request_buffering.get_received_at(request),
        accept_penalty=accept_penalty,
    )
    return Status(201, _serialize_submission(submission))


@router.get("/assignments/{slug}/submissions", response={200: SubmissionList, **ERROR_RESPONSES})
def get_submissions(
    request: HttpRequest, slug: str, part: Query[Slice], mine: bool = False
) -> dict[str, Any]:
    """List your submissions. Staff get everyone's, unless they set `mine`."""
    member = get_request_member(request, slug=slug)
    visible = submissions.get_visible_submissions(member).order_by("id")
    return part.paginate(visible.filter(owner=member) if mine else visible, _serialize_receipt)


@router.get("/submissions/{int:submission_id}", response={200: SubmissionOut, **ERROR_RESPONSES})
def get_submission(request: HttpRequest, submission_id: int) -> dict[str, Any]:
    member = get_request_member(request, members__submissions__id=submission_id)
    return _serialize_submission(submissions.get_submission_or_404(member, submission_id))


@router.get("/submissions/{int:submission_id}/download", response={200: bytes, **ERROR_RESPONSES})
def download_submission(request: HttpRequest, submission_id: int) -> HttpResponse:
    member = get_request_member(request, members__submissions__id=submission_id)
    return views.make_archive_attachment(submissions.get_submission_or_404(member, submission_id))


@router.post("/assignments/{slug}/report", response={201: ReportOut, **ERROR_RESPONSES})
def hand_in_report(
    request: HttpRequest, slug: str, file: File[UploadedFile], accept_penalty: Form[bool] = False
) -> Status[Report]:
    """Submit a PDF alone. Replacing a report with a lower late penalty needs `accept_penalty`."""
    report = submit_report(
        member=get_request_member(request, slug=slug),
        content=file.read(),
        received_at=request_buffering.get_received_at(request),
        accept_penalty=accept_penalty,
    )
    return Status(201, report)


@router.get("/assignments/{slug}/report", response={200: ReportOut, **ERROR_RESPONSES})
def get_report(request: HttpRequest, slug: str) -> Report:
    """Return your active report, which is the one that staff will mark."""
    if report := reports.get_active_report(get_request_member(request, slug=slug)):
        return report
    raise HttpError(404, "You have not submitted a report yet.")


@router.get("/reports/{int:report_id}/download", response={200: bytes, **ERROR_RESPONSES})
def download_report(request: HttpRequest, report_id: int) -> HttpResponse:
    member = get_request_member(request, members__reports__id=report_id)
    pdf = reports.load_report_pdf(reports.get_report_or_404(member, report_id))
    return make_attachment(pdf, f"report-{report_id}.pdf", "application/pdf")


def _serialize_receipt(submission: Submission) -> dict[str, Any]:
    return {
        "id": submission.pk,
        "number": submission.number,
        "received_at": submission.received_at,
        "sha256": submission.sha256,
        "penalty_percent": submission.penalty_percent,
        "verdict": submission.verdict or None,
    }


def _serialize_submission(submission: Submission) -> dict[str, Any]:
    run = submissions.get_practice_run(submission)
    return _serialize_receipt(submission) | {
        "assignment": submission.owner.assignment.slug,
        "counts": active.get_active_submission(submission.owner) == submission,
        "message": run.message if run else submissions.get_progress_message(submission),
        "warnings": [*submission.warnings, *(run.warnings if run else [])],
        "scores": run.scores if run and run.passed else None,
        "logs": {program["name"]: program["log"] for program in run.programs} if run else {},
        "dataset_failures": list(submission.dataset_failures),
    }
