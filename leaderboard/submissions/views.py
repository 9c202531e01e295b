"""The pages on which a member submits archives and reports, and reads the results."""

from contextlib import suppress
from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils import timezone
from django.utils.csp import CSP
from django.views.decorators.clickjacking import xframe_options_sameorigin
from django.views.decorators.csp import csp_override
from django.views.decorators.http import require_POST

from leaderboard.assignments import permissions
from leaderboard.assignments.deadlines import Deadline
from leaderboard.assignments.models import DataSplit, Member
from leaderboard.assignments.views.pages import member_page, render_page
from leaderboard.common import storage
from leaderboard.common.http import add_errors_to_form, get_post_data, make_attachment, paginate
from leaderboard.submissions.forms import ReportForm, SubmissionForm
from leaderboard.submissions.models import Run, Submission
from leaderboard.submissions.queries import active, flags, reports, submissions
from leaderboard.submissions.services.duplicates import DuplicateUploadError
from leaderboard.submissions.services.reports import submit_report
from leaderboard.submissions.services.submissions import create_submission
from ner_core.runner.archive import PACK_COMMAND, detect_archive_extension


@member_page
def list_submissions(request: HttpRequest, member: Member) -> HttpResponse:
    form = SubmissionForm(**get_post_data(request))
    if form.is_valid():
        with add_errors_to_form(form):
            arguments = form.get_service_arguments(request)
            try:
                return redirect(create_submission(member=member, **arguments))
            except DuplicateUploadError as duplicate:
                messages.success(request, str(duplicate))
                return redirect(duplicate.original)
    return _render_list(request, member, form, ReportForm())


@member_page
def show_submission(request: HttpRequest, member: Member, submission_id: int) -> HttpResponse:
    submission = submissions.get_submission_or_404(member, submission_id)
    return render_page(
        request,
        member,
        "submissions/detail.html",
        submission=submission,
        progress=submissions.get_progress_message(submission),
        practice_run=submissions.get_practice_run(submission),
        active_submission=active.get_active_submission(submission.owner),
        **(_get_staff_context(submission) if permissions.can_view_hidden_runs(member) else {}),
    )


@member_page
def download_submission(request: HttpRequest, member: Member, submission_id: int) -> HttpResponse:
    return make_archive_attachment(submissions.get_submission_or_404(member, submission_id))


@require_POST
@member_page
def upload_report(request: HttpRequest, member: Member) -> HttpResponse:
    form = ReportForm(**get_post_data(request))
    if form.is_valid():
        with add_errors_to_form(form):
            with suppress(DuplicateUploadError):
                submit_report(member=member, **form.get_service_arguments(request))
            messages.success(request, "Your report has been received.")
            return redirect("submissions", member.assignment.slug)
    return _render_list(request, member, SubmissionForm(), form)


# Shown in a frame beside the marking form. Browsers' PDF viewers fail under the site's own policy.
@csp_override({"frame-ancestors": [CSP.SELF], "script-src": [CSP.NONE]})
@xframe_options_sameorigin
@member_page
def show_report(request: HttpRequest, member: Member, report_id: int) -> HttpResponse:
    pdf = reports.load_report_pdf(reports.get_report_or_404(member, report_id))
    headers = {"Content-Disposition": f'inline; filename="report-{report_id}.pdf"'}
    return HttpResponse(pdf, "application/pdf", headers=headers)


def make_archive_attachment(submission: Submission) -> HttpResponse:
    content = storage.load_file(submission.archive_file)
    name = f"submission-{submission.pk}{detect_archive_extension(content)}"
    return make_attachment(content, name, "application/octet-stream")


def _render_list(
    request: HttpRequest, member: Member, form: SubmissionForm, report_form: ReportForm
) -> HttpResponse:
    now = timezone.now()
    page = paginate(request, submissions.get_visible_submissions(member).order_by("-id"))
    owners = member.assignment.filter_members({submission.owner_id for submission in page})
    return render_page(
        request,
        member,
        "submissions/list.html",
        form=form,
        pack_command=PACK_COMMAND,
        rendered_at=now.isoformat(),
        report_form=report_form,
        deadline=Deadline.for_member(member),
        rejection_reason=submissions.get_rejection_reason(member, now),
        penalty=submissions.get_penalty_to_confirm(member, now),
        report=reports.get_active_report(member),
        report_rejection_reason=reports.get_rejection_reason(member, now),
        report_penalty=reports.get_penalty_to_confirm(member, now),
        pinned_submission=member.submissions.filter(is_pinned=True).first(),
        page=page,
        active_ids=set(active.get_active_submissions(owners).values_list("pk", flat=True)),
        should_poll=request.method == "GET" and any(not submission.verdict for submission in page),
    )


def _get_staff_context(submission: Submission) -> dict[str, Any]:
    runs = Run.objects.filter(evaluation__submission=submission).select_related("test")
    runs = runs.exclude(evaluation=submission.evaluation_id, test__data_split=DataSplit.TRAINING)
    return {
        "other_runs": runs.order_by("-evaluation", "id"),
        "flags": flags.get_flags(Submission.objects.filter(pk=submission.pk)),
        "is_being_rerun": submissions.is_being_rerun(submission),
    }
