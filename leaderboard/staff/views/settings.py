"""The Settings tab. A change that would alter a mark is previewed before it is saved."""

from functools import partial
from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from leaderboard.assignments import permissions
from leaderboard.assignments.models import Assignment, Member
from leaderboard.assignments.views.pages import member_page, render_page
from leaderboard.common.http import add_errors_to_form, get_post_data
from leaderboard.marking.services.mark_changes import preview_mark_changes
from leaderboard.marking.services.starter_kit import get_or_enqueue_starter_kit_results
from leaderboard.staff.forms.settings import SettingsForm
from leaderboard.staff.services import settings
from leaderboard.submissions.queries.active import get_potentially_active_submissions


@member_page
def edit_settings(request: HttpRequest, member: Member) -> HttpResponse:
    permissions.require_lecturer(member)
    assignment = member.assignment
    # Use a separate instance, since a ModelForm modifies it even if validation then fails.
    form = SettingsForm(instance=Assignment.objects.get(pk=assignment.pk), **get_post_data(request))
    if form.is_valid() and "edit" not in request.POST:
        with add_errors_to_form(form):
            return _preview_or_save(request, member, form)
    results = get_or_enqueue_starter_kit_results(assignment)
    context = {"form": form, "starter_kit_results": results, "is_busy": not results}
    return render_page(request, member, "staff/settings.html", **context)


def _preview_or_save(request: HttpRequest, member: Member, form: SettingsForm) -> HttpResponse:
    assignment, edited, fields = member.assignment, form.instance, form.edited_fields
    save = partial(settings.save_settings, actor=member, edited=edited, fields=fields)
    if "confirmed" not in request.POST:
        submissions = get_potentially_active_submissions(assignment)
        effects: dict[str, Any] = {
            "changes": preview_mark_changes(assignment, save),
            "rerun_count": submissions.count() if "environment" in fields else 0,
            "unscaled_count": settings.count_unscaled_overrides(assignment, fields),
        }
        if any(effects.values()):
            context = effects | {"edits": settings.describe_changes(assignment, edited, fields)}
            return render_page(request, member, "staff/settings_preview.html", form=form, **context)
    save()
    messages.success(request, "The settings have been saved.")
    return redirect("staff-settings", assignment.slug)
