"""The home page and an assignment's overview."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from leaderboard.accounts.views.decorators import get_request_user
from leaderboard.assignments import permissions
from leaderboard.assignments.models import DataSplit, Member
from leaderboard.assignments.services.members import set_pseudonym
from leaderboard.assignments.views.pages import member_page, render_page
from leaderboard.common.http import add_errors_to_form, get_post_data
from leaderboard.home.dashboard import Dashboard
from leaderboard.home.forms import PseudonymForm
from ner_core.runner.archive import PACK_COMMAND
from ner_core.runner.environment import Environment


def home(request: HttpRequest) -> HttpResponse:
    user = get_request_user(request)
    memberships = permissions.get_memberships(user).order_by("-assignment__due_date")
    context = {
        "dashboards": list(map(Dashboard, memberships)),
        "is_invited": user.memberships.filter(is_active=True, has_joined=False).exists(),
    }
    return render(request, "home/home.html", context)


@member_page
def overview(request: HttpRequest, member: Member) -> HttpResponse:
    form = PseudonymForm(initial={"pseudonym": member.pseudonym}, **get_post_data(request))
    if form.is_valid():
        with add_errors_to_form(form):
            set_pseudonym(member=member, **form.cleaned_data)
            messages.success(request, "Your pseudonym has been changed.")
            return redirect(member.assignment)
    assignment = member.assignment
    return render_page(
        request,
        member,
        "home/overview.html",
        form=form,
        pack_command=PACK_COMMAND,
        dashboard=Dashboard(member),
        training=assignment.get_data(DataSplit.TRAINING) if assignment.labels else None,
        environment=Environment(assignment.environment_spec),
    )
