"""The student-view toggle and the starter kit download."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_POST

from leaderboard.accounts.views.decorators import get_request_user
from leaderboard.assignments import permissions
from leaderboard.assignments.models import Member
from leaderboard.assignments.views.pages import STUDENT_VIEW_KEY, member_page
from leaderboard.common.http import make_attachment
from ner_core.runner.archive import write_archive
from ner_core.runner.starter import read_starter_files


def make_starter_kit_attachment() -> HttpResponse:
    return make_attachment(write_archive(read_starter_files()), "proj1.tar.gz", "application/gzip")


@require_POST
def toggle_student_view(request: HttpRequest, slug: str) -> HttpResponse:
    """Enter or leave the student view. Not a `member_page`, which would reject leaving."""
    member = permissions.get_member_or_404(get_request_user(request), slug=slug)
    other_ids = [pk for pk in request.session.get(STUDENT_VIEW_KEY, []) if pk != member.pk]
    if "leave" in request.POST:
        request.session[STUDENT_VIEW_KEY] = other_ids
    else:
        permissions.require_staff(member)
        request.session[STUDENT_VIEW_KEY] = [*other_ids, member.pk]
    return redirect(member.assignment)


@member_page
def download_starter_kit(request: HttpRequest, member: Member) -> HttpResponse:
    return make_starter_kit_attachment()
