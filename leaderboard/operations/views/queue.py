"""The staff page that lists, retries and cancels jobs."""

from django.contrib import messages
from django.db.models import Count
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils import timezone
from django.views.decorators.http import require_POST, require_safe

from leaderboard.assignments import permissions
from leaderboard.assignments.models import Member
from leaderboard.assignments.views.pages import member_page, render_page
from leaderboard.common.http import PAGE_SIZE, paginate
from leaderboard.jobs.models import JobState
from leaderboard.jobs.queries import make_priority_expression
from leaderboard.jobs.registry import get_job_types
from leaderboard.mail.queries import get_mail_status
from leaderboard.mail.services.outbox import retry_mail
from leaderboard.operations.forms import JobForm
from leaderboard.operations.queries.health import run_health_checks
from leaderboard.operations.services import job_control
from ner_core.errors import InputError, format_count


@require_safe
@member_page
def show_queue(request: HttpRequest, member: Member) -> HttpResponse:
    permissions.require_staff(member)
    jobs = member.assignment.jobs.select_related("submission__owner__user")
    due_jobs = jobs.filter_pending().filter(not_before__lte=timezone.now())
    failed_jobs = jobs.filter(state=JobState.FAILED).order_by("id")
    counts = dict(due_jobs.filter(state=JobState.WAITING).values_list("name").annotate(Count("id")))
    job_types = get_job_types().values()
    priority = make_priority_expression([job_type.name for job_type in job_types])
    return render_page(
        request,
        member,
        "operations/queue.html",
        checks=run_health_checks(),
        mail=get_mail_status(),
        waiting_counts=[(job.label, counts[job.name]) for job in job_types if job.name in counts],
        page=paginate(request, due_jobs.order_by("state", priority, "not_before", "id")),
        failed_jobs=failed_jobs[:PAGE_SIZE],
        failed_count=failed_jobs.count(),
        has_failed_runs=failed_jobs.exclude(submission=None).exists(),
        cancelled_error=job_control.CANCELLED_ERROR,
    )


@require_POST
@member_page
def resolve_failures(request: HttpRequest, member: Member) -> HttpResponse:
    permissions.require_staff(member)
    if "dismiss" in request.POST:
        permissions.require_lecturer(member)
        job_control.accept_failures(actor=member)
        messages.success(request, "The runs were left as failed. The log names each of them.")
    elif "mail" in request.POST:
        messages.success(request, f"{format_count(retry_mail(), 'message')} will be tried again.")
    else:
        count = job_control.retry_jobs(actor=member, job_id=_parse_job_id(request))
        messages.success(request, f"{format_count(count, 'job')} will be tried again.")
    return redirect("staff-queue", member.assignment.slug)


@require_POST
@member_page
def cancel_run(request: HttpRequest, member: Member) -> HttpResponse:
    permissions.require_lecturer(member)
    job_control.cancel_job(actor=member, job_id=_parse_job_id(request) or 0)
    messages.success(request, "The run was cancelled. Try it again, or leave it as failed.")
    return redirect("staff-queue", member.assignment.slug)


def _parse_job_id(request: HttpRequest) -> int | None:
    form = JobForm(request.POST)
    if not form.is_valid():
        raise InputError("That is not the number of a job. Reload the queue and try again.")
    job_id: int | None = form.cleaned_data["job"]
    return job_id
