"""Shared schemas and helpers of the API: the caller, errors, pagination and scores."""

from collections.abc import Callable
from typing import Any, cast

import pydantic_core
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from ninja import Field, Schema

from leaderboard.accounts.models import User
from leaderboard.assignments import permissions
from leaderboard.assignments.models import Member


class Refusal(Schema):
    detail: str


ERROR_RESPONSES = {frozenset({400, 401, 403, 404, 413, 422, 429}): Refusal}


class Slice(Schema):
    limit: int = Field(100, ge=1, le=1000)
    offset: int = Field(0, ge=0, le=1_000_000_000)

    @property
    def range(self) -> slice:
        return slice(self.offset, self.offset + self.limit)

    def paginate[Item](
        self, rows: QuerySet[Any, Item], serialize: Callable[[Item], object]
    ) -> dict[str, Any]:
        return {"items": list(map(serialize, rows[self.range])), "count": rows.count()}


class ScoreOut(Schema):
    tp: int
    fp: int
    fn: int
    precision: float
    recall: float
    f1: float


class ScoresOut(Schema):
    token: ScoreOut
    span: ScoreOut


def make_json_response(content: dict[str, Any]) -> HttpResponse:
    """Serialise `content` without ninja's validation, which is slow on long lists. Tests do it."""
    return HttpResponse(pydantic_core.to_json(content), content_type="application/json")


def get_token_user(request: HttpRequest) -> User:
    return cast(User, request.auth)  # type: ignore[attr-defined]


def get_request_member(request: HttpRequest, **lookups: object) -> Member:
    """Return the token owner's membership of the assignment that matches `lookups`, or 404."""
    return permissions.get_member_or_404(get_token_user(request), **lookups)
