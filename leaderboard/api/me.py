"""API endpoints for the caller's account, tokens and assignments."""

from datetime import datetime
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from ninja import Field, Form, Query, Router, Schema, Status

from leaderboard.accounts.models import User
from leaderboard.api.common import ERROR_RESPONSES, Slice, get_request_member, get_token_user
from leaderboard.assignments import permissions
from leaderboard.assignments.deadlines import Deadline
from leaderboard.assignments.models import Member, Role
from leaderboard.assignments.services.members import set_pseudonym
from leaderboard.assignments.views.assignment import make_starter_kit_attachment
from leaderboard.datasets.services.datasets import DatasetQuota
from leaderboard.home.dashboard import Dashboard

router = Router(tags=["me"])


class MeOut(Schema):
    username: str
    name: str
    email: str


class TokenOut(Schema):
    id: int
    ending: str = Field(description="Its last four characters.")
    created_at: datetime


class TokenList(Schema):
    items: list[TokenOut]
    count: int


class MembershipOut(Schema):
    slug: str
    title: str
    role: Role
    pseudonym: str
    due_at: datetime = Field(description="Your own deadline, which includes that minute.")
    time_zone: str
    released: bool


class MembershipList(Schema):
    items: list[MembershipOut]
    count: int


class Rules(Schema):
    environment: str = Field(validation_alias="environment_spec.name")
    train_seconds: int = Field(description="CPU time, as is `test_seconds`.")
    test_seconds: int
    memory_mb: int
    test_marks: int = Field(description="For each of the two hidden tests.")
    floor_f1: float = Field(description="An F1 at or below this earns no marks.")
    report_marks: int
    late_penalties: list[int] = Field(description="In percent, day by day.")
    bonus_places: int = Field(validation_alias="bonus_ranks")
    total_cap: int | None


class AssignmentOut(MembershipOut):
    task: str = Field(description="In Markdown, as is `guideline`.")
    guideline: str
    labels: list[str]
    metric: str
    dataset_limit: int
    uploads_left: int = Field(description="Dataset uploads left. Corrections count too.")
    rules: Rules
    closes_at: datetime
    why_closed: str | None = Field(description="Null while you can submit.")
    penalty_percent: int = Field(description="The late penalty for submitting now.")
    counting_submission: int | None = Field(description="The id of your active submission.")
    has_report: bool
    rank: int | None = Field(description="Your leaderboard rank, by `f1`.")
    f1: float | None
    next_step: str


@router.get("/me", response={200: MeOut, **ERROR_RESPONSES})
def get_me(request: HttpRequest) -> User:
    return get_token_user(request)


@router.get("/me/tokens", response={200: TokenList, **ERROR_RESPONSES})
def get_tokens(request: HttpRequest, part: Query[Slice]) -> dict[str, Any]:
    """List your tokens. A token cannot create another, so that revoking a stolen one is enough."""
    return part.paginate(get_token_user(request).tokens.order_by("id"), TokenOut.from_orm)


@router.delete("/me/tokens/{int:token_id}", response={204: None, **ERROR_RESPONSES})
def revoke_token(request: HttpRequest, token_id: int) -> Status[None]:
    get_object_or_404(get_token_user(request).tokens, pk=token_id).delete()
    return Status(204, None)


@router.get("/assignments", response={200: MembershipList, **ERROR_RESPONSES})
def get_assignments(request: HttpRequest, part: Query[Slice]) -> dict[str, Any]:
    members = permissions.get_memberships(get_token_user(request))
    return part.paginate(members.order_by("-assignment__due_date", "id"), _serialize_membership)


@router.get("/assignments/{slug}", response={200: AssignmentOut, **ERROR_RESPONSES})
def get_assignment(request: HttpRequest, slug: str) -> dict[str, Any]:
    member = get_request_member(request, slug=slug)
    assignment, dashboard = member.assignment, Dashboard(member)
    return _serialize_membership(member) | {
        "task": assignment.task,
        "guideline": assignment.guideline,
        "labels": assignment.labels,
        "metric": assignment.metric.value,
        "dataset_limit": assignment.dataset_limit,
        "uploads_left": DatasetQuota.for_member(member).uploads_left,
        "rules": assignment,
        "closes_at": dashboard.deadline.closes_at,
        "why_closed": dashboard.closed_reason,
        "penalty_percent": dashboard.penalty_percent,
        "counting_submission": dashboard.active_submission and dashboard.active_submission.pk,
        "has_report": dashboard.report is not None,
        "rank": dashboard.leaderboard_row and dashboard.leaderboard_row.rank,
        "f1": dashboard.leaderboard_row and dashboard.leaderboard_row.f1,
        "next_step": dashboard.next_step.reason,
    }


@router.post("/assignments/{slug}/pseudonym", response={200: MembershipOut, **ERROR_RESPONSES})
def change_pseudonym(request: HttpRequest, slug: str, pseudonym: Form[str]) -> dict[str, Any]:
    set_pseudonym(member=get_request_member(request, slug=slug), pseudonym=pseudonym)
    return _serialize_membership(get_request_member(request, slug=slug))


@router.get("/assignments/{slug}/starter-kit/download", response={200: None, **ERROR_RESPONSES})
def download_starter_kit(request: HttpRequest, slug: str) -> HttpResponse:
    get_request_member(request, slug=slug)
    return make_starter_kit_attachment()


def _serialize_membership(member: Member) -> dict[str, Any]:
    assignment = member.assignment
    return {
        "slug": assignment.slug,
        "title": assignment.title,
        "role": member.role,
        "pseudonym": member.pseudonym,
        "due_at": Deadline.for_member(member).due_at,
        "time_zone": assignment.time_zone,
        "released": assignment.released_at is not None,
    }
