"""API endpoints for the class's marks and a student's own mark."""

from typing import Any

from django.http import HttpRequest
from ninja import Field, Query, Router, Schema
from ninja.errors import HttpError

from leaderboard.api.common import ERROR_RESPONSES, Slice, get_request_member
from leaderboard.assignments import permissions
from leaderboard.marking.exports.layouts import SCORE_COLUMNS
from leaderboard.marking.models import Mark
from leaderboard.marking.queries.releases import get_official_marks, get_released_mark

router = Router(tags=["marks"])


class MarkOut(Schema):
    student: str
    in_domain_f1: float | None = Field(description="0 if every round failed; null with no run.")
    out_of_domain_f1: float | None
    reference_in_domain_f1: float | None
    reference_out_of_domain_f1: float | None
    report: float | None = Field(description="Before any penalty; null until it is marked.")
    days_late: int
    report_days_late: int
    rank: int | None
    mark: float = Field(description="After the penalties, and without the bonus.")
    bonus: float
    total: float


class MarkList(Schema):
    items: list[MarkOut]
    count: int
    released: bool = Field(description="If not, these are a draft and can still change.")


class Line(Schema):
    title: str
    why: str
    value: str


class MyMarkOut(MarkOut):
    lines: list[Line]
    comment: str


@router.get("/assignments/{slug}/marks", response={200: MarkList, **ERROR_RESPONSES})
def get_marks(request: HttpRequest, slug: str, page: Query[Slice]) -> dict[str, Any]:
    member = get_request_member(request, slug=slug)
    permissions.require_staff(member)
    marks, count, is_released = get_official_marks(member.assignment, page.range)
    return {"items": list(map(_serialise_mark, marks)), "count": count, "released": is_released}


@router.get("/assignments/{slug}/mark", response={200: MyMarkOut, **ERROR_RESPONSES})
def get_my_mark(request: HttpRequest, slug: str) -> dict[str, Any]:
    mark = get_released_mark(get_request_member(request, slug=slug))
    if mark is None:
        raise HttpError(404, "Your mark has not been released yet.")
    return _serialise_mark(mark) | {"lines": mark.lines, "comment": mark.comment}


def _serialise_mark(mark: Mark) -> dict[str, Any]:
    scores = {name: getattr(mark, name) for name in SCORE_COLUMNS}
    return {"student": mark.student.user.username, **scores}
