"""The decorator and the renderer for pages under /a/<slug>/."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from django.core.exceptions import PermissionDenied
from django.forms import BaseForm
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import render
from django.utils import timezone
from django.views.decorators.cache import cache_control

from leaderboard.accounts.views.decorators import get_request_user
from leaderboard.assignments import permissions
from leaderboard.assignments.models import Member, Role
from leaderboard.jobs.queries import get_worker_health

View = Callable[..., HttpResponseBase]

# The session key for the ids of the staff memberships that are in the student view.
STUDENT_VIEW_KEY = "student_view"


def member_page(view: View) -> View:
    """Pass `view` the member in place of the slug, and activate the assignment's time zone."""

    @wraps(view)
    @cache_control(private=True, no_cache=True)
    def wrapper(request: HttpRequest, slug: str, **kwargs: Any) -> HttpResponseBase:
        member = permissions.get_member_or_404(get_request_user(request), slug=slug)
        if member.is_staff and member.pk in request.session.get(STUDENT_VIEW_KEY, []):
            _apply_student_view(request, member)
        with timezone.override(member.assignment.zone):
            return view(request, member, **kwargs)

    return wrapper


def render_page(
    request: HttpRequest, member: Member, template: str, **context: Any
) -> HttpResponse:
    has_errors = any(isinstance(value, BaseForm) and value.errors for value in context.values())
    context |= {
        "member": member,
        "assignment": member.assignment,
        "sandbox_problems": get_worker_health().sandbox_problems if member.is_staff else [],
    }
    context.setdefault("metric", member.assignment.metric)
    return render(request, template, context, status=400 if has_errors else 200)


def _apply_student_view(request: HttpRequest, member: Member) -> None:
    if request.method not in ("GET", "HEAD"):
        raise PermissionDenied("Nothing can be changed while you view the site as a student.")
    member.role = Role.STUDENT
    member.is_in_student_view = True  # type: ignore[attr-defined]
