"""The Data tab, on which staff download the training set and hidden tests, and replace them."""

from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.views.decorators.http import require_POST

from leaderboard.assignments import permissions
from leaderboard.assignments.models import DataChange, DataSplit, Member
from leaderboard.assignments.views.pages import member_page, render_page
from leaderboard.common.http import add_errors_to_form, get_post_data
from leaderboard.common.middleware import allow_large_uploads
from leaderboard.datasets.views import download_corpus
from leaderboard.jobs.models import JobName
from leaderboard.staff.forms.data import ConfirmationForm, DataForm, SkipBrokenRowsForm
from leaderboard.staff.services.data_changes import workflow
from leaderboard.submissions.models import Submission
from ner_core.errors import InputError


@allow_large_uploads
@member_page
def show_staff_data(request: HttpRequest, member: Member) -> HttpResponse:
    permissions.require_staff(member)
    assignment, form = member.assignment, DataForm(**get_post_data(request))
    if form.is_bound:
        permissions.require_lecturer(member)
    if (skip_form := SkipBrokenRowsForm(request.POST)).is_valid():
        workflow.skip_broken_rows(actor=member, **skip_form.cleaned_data)
        return redirect("staff-data", assignment.slug)
    if form.is_valid():
        with add_errors_to_form(form):
            workflow.propose_data(actor=member, uploads=form.uploads)
            return redirect("staff-data", assignment.slug)
    # Query the jobs first: if one ended after the reads below, a stale page would stop polling.
    data_jobs = assignment.jobs.filter(name__in=[JobName.READ_STAFF_DATA, *workflow.JOB_NAMES])
    is_busy = data_jobs.filter_pending().exists()
    assignment.refresh_from_db(fields=["labels"])
    active_versions = list(map(assignment.get_data, DataSplit))
    applied = assignment.staff_data.filter_applied().exclude(corpus_file="").order_by("-id")
    change = workflow.get_open_change(assignment) if member.is_lecturer else None
    context = {
        "form": form,
        "is_busy": is_busy,
        "active_versions": active_versions,
        "earlier_versions": [version for version in applied if version not in active_versions],
        "change": change,
        "proposed_versions": change and change.versions.order_by("id"),
        "preview": change and _load_preview(change),
        "confirmation_form": ConfirmationForm(),
    }
    return render_page(request, member, "staff/data.html", **context)


@require_POST
@member_page
def resolve_data_change(request: HttpRequest, member: Member, change_id: int) -> HttpResponse:
    permissions.require_lecturer(member)
    form = ConfirmationForm(request.POST)
    if "discard" in request.POST:
        workflow.discard_change(actor=member, change_id=change_id)
        messages.success(request, "The change has been discarded.")
    elif form.is_valid():
        workflow.confirm_change(actor=member, change_id=change_id, **form.cleaned_data)
    else:
        raise InputError(*map(str, form["reason"].errors))
    return redirect("staff-data", member.assignment.slug)


@member_page
def download_staff_data(request: HttpRequest, member: Member, version_id: int) -> HttpResponse:
    permissions.require_staff(member)
    versions = member.assignment.staff_data.filter_applied().exclude(corpus_file="")
    version = get_object_or_404(versions, pk=version_id)
    return download_corpus(request, version.corpus, f"{version} v{version.number}")


def _load_preview(change: DataChange) -> dict[str, Any]:
    """Return the preview of `change` with objects in place of ids, or None for a deleted one."""
    preview: dict[str, Any] = change.preview
    moves = [move for test in preview.get("tests", ()) for move in test["moves"]]
    submissions = Submission.objects.select_related("owner__user").in_bulk(
        {move["submission"] for move in moves}
    )
    for move in moves:
        move["submission"] = submissions.get(move["submission"])
    students = change.assignment.members.select_related("user").in_bulk()
    for mark in preview.get("marks", ()):
        mark["student"] = students.get(mark["student"])
    return preview
