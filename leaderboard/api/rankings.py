"""API endpoints for the leaderboard, the contest and a member's error analysis."""

from typing import Any

from django.http import HttpRequest, HttpResponse
from ninja import Field, Query, Router, Schema

from leaderboard.api.common import ERROR_RESPONSES, Slice, get_request_member, make_json_response
from leaderboard.assignments.models import Member
from leaderboard.marking.queries.contest import get_visible_contest
from leaderboard.standings.queries import leaderboard
from leaderboard.standings.queries.leaderboard import DEFAULT_SORT
from leaderboard.standings.rendering import RowKind, get_row_kind, get_row_name

router = Router(tags=["rankings"])

_ROW_FIELDS = ("rank", "owner", "owner__pseudonym", "title", "f1", "low", "high")


class RowOut(Schema):
    rank: int | None = Field(description="Null for all but students who have an F1.")
    name: str
    kind: RowKind
    mine: bool
    f1: float | None
    low: float | None = Field(description="With `high`, the 95% interval of `f1`.")
    high: float | None


class LeaderboardRowOut(RowOut):
    gap: float | None = Field(description="To the reference, on the same datasets.")
    p_value: float | None = Field(description="Of a paired bootstrap test of that gap.")
    later_f1: float | None = Field(description="On the datasets uploaded after the submission.")
    worst_domain: str
    domains: dict[str, float | None]


class ContestRowOut(RowOut):
    bonus: int | float = Field(
        0,
        description="Present once the results have been released. It includes an override. "
        "A cap is applied only in your own row, or for staff.",
    )
    is_outdated: bool = Field(
        False,
        description="Present and true if a late submission has replaced this provisional entry "
        "on the leaderboard. `f1` is then its last score there, or null if it had none.",
    )


class Ranking(Schema):
    count: int
    metric: str = Field(description="What `f1` counts: `token` or `span`.")
    updating: bool = Field(description="Whether workers are still adding to these rows.")


class LeaderboardOut(Ranking):
    items: list[LeaderboardRowOut]


class ContestOut(Ranking):
    items: list[ContestRowOut]
    provisional: bool = Field(
        description="If so, the scores are the leaderboard's, for on-time submissions alone."
    )


class Example(Schema):
    before: str
    text: str
    after: str
    kind: str
    type: str = Field("", description="The gold type, or the predicted type of a false entity.")
    found: str = Field(description="What the classifier marked there, if anything.")
    dataset: int
    domain: str


class Examples(Schema):
    count: int
    examples: list[Example]


class Changes(Schema):
    since: int = Field(description="The number of the submission that it is compared with.")
    datasets: int
    mended: Examples
    new: Examples


class Errors(Schema):
    datasets: int = Field(description="How many were examined, out of `of_datasets`.")
    of_datasets: int
    kinds: list[str]
    table: dict[str, list[int]] = Field(description="For each domain, a count for each of `kinds`.")
    commonest: dict[str, list[tuple[str, int]]] = Field(description="Under `missed` and `false`.")
    examples: list[Example]
    changes: Changes | None = None


class MilestoneOut(Schema):
    submission: int = Field(alias="submission.number")
    f1: float
    gap: float


class ErrorsOut(Schema):
    history: list[MilestoneOut] = Field(description="Each submission's last leaderboard scores.")
    errors: Errors | None = Field(description="Null until your row has an F1 and is examined.")
    updating: bool = Field(description="Whether the analysis is being updated. If so, ask again.")
    failed: bool = Field(description="Whether the analysis ended in a system error.")


@router.get("/assignments/{slug}/leaderboard", response={200: LeaderboardOut, **ERROR_RESPONSES})
def get_leaderboard(
    request: HttpRequest, slug: str, page: Query[Slice], q: str = "", sort: str = DEFAULT_SORT
) -> HttpResponse:
    """`q` is part of a name. `sort` is `f1`, `other_f1`, `gap`, `later_f1`, `worst_f1` or a
    domain's name, after a minus sign for the largest first."""
    member = get_request_member(request, slug=slug)
    assignment = member.assignment
    updating, board = leaderboard.is_updating(assignment), leaderboard.load_leaderboard(assignment)
    domain_names = [domain["name"] for domain in board.domains]
    fields = (*_ROW_FIELDS, "gap", "p_value", "later_f1", "worst_domain", "domain_f1")
    rows = leaderboard.get_leaderboard_rows(assignment, board, search=q, sort=sort)
    items = []
    for row in rows.values(*fields)[page.range]:
        row["domains"] = dict(zip(domain_names, row.pop("domain_f1"), strict=False))
        items.append(_serialise_row(member, row))
    state = {"metric": assignment.metric.value, "updating": updating}
    # Counting `rows` avoids the join to their owners that `fields` adds.
    return make_json_response({"items": items, "count": rows.count(), **state})


@router.get("/assignments/{slug}/contest", response={200: ContestOut, **ERROR_RESPONSES})
def get_contest(request: HttpRequest, slug: str, page: Query[Slice]) -> HttpResponse:
    member = get_request_member(request, slug=slug)
    contest = get_visible_contest(member)
    fields = (*_ROW_FIELDS, *["bonus"] * contest.shows_bonus, "is_outdated")
    state = {"updating": contest.updating, "provisional": contest.provisional}
    rows = ({name: row[name] for name in fields if name in row} for row in contest.rows[page.range])
    body = {"items": [_serialise_row(member, row) for row in rows], "count": len(contest.rows)}
    return make_json_response(body | state | {"metric": contest.metric.value})


@router.get("/assignments/{slug}/errors", response={200: ErrorsOut, **ERROR_RESPONSES})
def get_errors(request: HttpRequest, slug: str) -> dict[str, Any]:
    """Where your classifier goes wrong on your classmates' datasets."""
    member = get_request_member(request, slug=slug)
    _, errors, updating, failed = leaderboard.get_error_analysis(member)
    content, history = errors and errors.content, leaderboard.get_score_history(member)
    return {"errors": content, "history": history, "updating": updating, "failed": failed}


def _serialise_row(viewer: Member, row: dict[str, Any]) -> dict[str, Any]:
    identity = {"name": get_row_name(row), "kind": get_row_kind(row)}
    del row["owner__pseudonym"], row["title"]
    return {"rank": row.pop("rank"), **identity, "mine": row.pop("owner") == viewer.pk, **row}
