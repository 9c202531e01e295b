"""The contest page, and the page of a student's own mark."""

from django.http import HttpRequest, HttpResponse
from django.utils.safestring import SafeString

from leaderboard.assignments.models import Member
from leaderboard.assignments.views.pages import member_page, render_page
from leaderboard.common.http import paginate
from leaderboard.common.plots import Point, render_scatter_plot
from leaderboard.marking.queries.contest import VisibleContest, get_visible_contest
from leaderboard.marking.queries.releases import get_released_mark
from leaderboard.standings.rendering import render_rows
from leaderboard.submissions.queries.active import get_active_submission


@member_page
def contest(request: HttpRequest, member: Member) -> HttpResponse:
    visible = get_visible_contest(member)
    page = paginate(request, visible.rows)
    submission = get_active_submission(member) if visible.provisional else None
    return render_page(
        request,
        member,
        "marking/contest.html",
        contest=visible,
        metric=visible.metric,
        page=page,
        lines=render_rows(member, page),
        my_row=next((row for row in visible.rows if row["owner"] == member.pk), None),
        late_submission=submission if submission and submission.is_late else None,
        has_outdated_rows=any(row.get("is_outdated") for row in page),
        mark=get_released_mark(member) if visible.shows_bonus else None,
        plot=_render_plot(member, visible) if visible.shows_bonus else "",
    )


@member_page
def my_mark(request: HttpRequest, member: Member) -> HttpResponse:
    return render_page(request, member, "marking/my_mark.html", mark=get_released_mark(member))


def _render_plot(viewer: Member, contest: VisibleContest) -> SafeString:
    highlights = {None: ("reference-point", "Reference"), viewer.pk: ("own", "You")}
    points = [
        Point(row["in_domain_f1"], row["f1"], *highlights.get(row["owner"], ()))
        for row in contest.rows
        if None not in (row["in_domain_f1"], row["f1"]) and not row["title"]
    ]
    if not points:
        return SafeString()
    points.sort(key=lambda point: bool(point.label))
    metric = contest.metric.label
    return render_scatter_plot(
        points, x_label=f"In-domain {metric}", y_label=f"Out-of-domain {metric}"
    )
