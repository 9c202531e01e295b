"""The Flags tab, on which a lecturer reviews copy flags."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from leaderboard.assignments import permissions
from leaderboard.assignments.models import Member
from leaderboard.assignments.views.pages import member_page, render_page
from leaderboard.common.http import add_errors_to_form, get_post_data, paginate
from leaderboard.staff.forms.flags import FlagReviewForm
from leaderboard.submissions.models import Flag
from leaderboard.submissions.queries import flags as flag_queries
from leaderboard.submissions.services.flag_reviews import review_flags
from ner_core.errors import format_count


@member_page
def show_flags(request: HttpRequest, member: Member) -> HttpResponse:
    permissions.require_staff(member)
    assignment, form = member.assignment, FlagReviewForm(**get_post_data(request))
    if form.is_bound:
        permissions.require_lecturer(member)
    if form.is_valid():
        with add_errors_to_form(form):
            flag_ids = _parse_flag_ids(request)
            count = review_flags(actor=member, flag_ids=flag_ids, **form.cleaned_data)
            messages.success(request, f"Marked {format_count(count, 'flag')} as reviewed.")
            return redirect("staff-flags", assignment.slug)
    # Finding the active submissions is slow, so the page's flags are then loaded by id.
    needs_review = flag_queries.get_review_states(assignment)
    page = paginate(request, sorted(needs_review, key=lambda pk: not needs_review[pk]))
    flag_ids = list(page)
    annotated = flag_queries.annotate_review_state(Flag.objects.all())
    flags = flag_queries.select_flag_owners(annotated).in_bulk(flag_ids)
    page.object_list = [flags[pk] for pk in flag_ids if pk in flags]
    context = {
        "form": form,
        "page": page,
        "unreviewed_count": sum(needs_review.values()),
        "reviewable_ids": [pk for pk in flag_ids if needs_review[pk] and member.is_lecturer],
        "is_checking": flag_queries.get_copy_check_jobs(assignment).exists(),
    }
    return render_page(request, member, "staff/flags.html", **context)


def _parse_flag_ids(request: HttpRequest) -> list[int]:
    """Return the posted ids. "all" lists those on the page, so a newer flag stays unreviewed."""
    values = request.POST.get("all", "").split() or request.POST.getlist("flag")
    return [int(value) for value in values[:1000] if value.isdecimal() and len(value) < 19]
