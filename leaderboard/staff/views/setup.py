"""The page that creates or clones an assignment, and the Set-up tab with its checklist."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from leaderboard.accounts.views.decorators import get_request_user
from leaderboard.assignments import permissions
from leaderboard.assignments.models import Member
from leaderboard.assignments.services.staff_data import create_assignment
from leaderboard.assignments.views.pages import member_page, render_page
from leaderboard.common.http import add_errors_to_form, get_post_data
from leaderboard.common.middleware import allow_large_uploads
from leaderboard.staff.forms.data import InitialDataForm
from leaderboard.staff.forms.settings import NewAssignmentForm
from leaderboard.staff.queries.checklist import CheckStatus, get_setup_checks
from leaderboard.staff.services import cloning


@allow_large_uploads
def add_assignment(request: HttpRequest) -> HttpResponse:
    user = get_request_user(request)
    permissions.require_site_staff(user)
    clonable, slug = cloning.get_clonable_assignments(user), request.GET.get("from")
    source = get_object_or_404(clonable, slug=slug) if slug else None
    draft = source and cloning.copy_settings(source)
    form = NewAssignmentForm(instance=draft, initial={"due_date": None}, **get_post_data(request))
    data_form = InitialDataForm(user, **({} if source else get_post_data(request)))
    if form.is_valid() and (source or data_form.is_valid()):
        with add_errors_to_form(form):
            if source:
                cloning.clone_assignment(assignment=form.instance, source=source, lecturer=user)
            else:
                with data_form.open_uploads() as uploads:
                    create_assignment(assignment=form.instance, lecturer=user, uploads=uploads)
            return redirect("staff", form.instance.slug)
    data_form.retain_uploads()
    context = {"form": form, "data_form": data_form, "clonable": clonable, "source": source}
    return render(
        request, "staff/new_assignment.html", context, status=400 if form.is_bound else 200
    )


@member_page
def show_checklist(request: HttpRequest, member: Member) -> HttpResponse:
    permissions.require_staff(member)
    checks = get_setup_checks(member.assignment)
    statuses = [check.status for check in checks]
    problem_count = statuses.count(CheckStatus.MISSING) + statuses.count(CheckStatus.WARNING)
    is_busy = CheckStatus.BUSY in statuses
    context = {"checks": checks, "problem_count": problem_count, "is_busy": is_busy}
    return render_page(request, member, "staff/checklist.html", **context)
