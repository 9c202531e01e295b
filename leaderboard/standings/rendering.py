"""Render the rows of a ranking as HTML, with each name as the viewer may see it."""

from collections.abc import Iterable, Mapping
from html import escape
from typing import Any, Literal, NamedTuple

from django.core.paginator import Page
from django.db.models import QuerySet
from django.http import HttpRequest
from django.utils.html import format_html
from django.utils.safestring import SafeString

from leaderboard.assignments import permissions
from leaderboard.assignments.models import ENSEMBLE_NAME, REFERENCE_NAME, Member
from leaderboard.assignments.templatetags import render_member_name
from leaderboard.common.http import paginate
from leaderboard.common.templatetags import format_interval, format_score, format_signed
from leaderboard.standings.models import Ensemble, LeaderboardRow
from leaderboard.standings.queries.leaderboard import OWNER_FIELDS, get_row_values

RowKind = Literal["member", "reference", "baseline", "ensemble"]
_NAME_TEMPLATES = {
    "reference": '{} <span class="tag">to beat</span>',
    "baseline": '{} <span class="tag">baseline</span>',
    "ensemble": '<a href="../leaderboard/#ensemble">{}</a> <span class="tag">vote</span>',
}
# A copy of the constant in `ner_core.significance`, which would import scipy into web processes.
SIGNIFICANCE_LEVEL = 0.05
CELL_FIELDS = (
    *("low", "high", "other_f1", "gap", "p_value", "later_f1"),
    *("worst_f1", "worst_domain", "unevaluated_dataset_count", "domain_f1"),
)


class RenderedRow(NamedTuple):
    attributes: SafeString
    header: SafeString
    row: dict[str, Any]


def paginate_row_values(request: HttpRequest, rows: QuerySet[Any], *fields: str) -> Page[Any]:
    """Return a page of `rows` as dicts. The count query runs without the join to the owners."""
    page = paginate(request, rows)
    start = max(0, page.start_index() - 1)
    page.object_list = get_row_values(rows, *fields)[start : page.end_index()]
    return page


def get_row_kind(row: Mapping[str, Any]) -> RowKind:
    if row["owner"]:
        return "member"
    if not row["title"]:
        return "reference"
    return "ensemble" if row["title"] == ENSEMBLE_NAME else "baseline"


def get_row_name(row: Mapping[str, Any]) -> str:
    name: str = row["owner__pseudonym"] or row["title"] or REFERENCE_NAME
    return name


def render_rows(viewer: Member, rows: Iterable[dict[str, Any]]) -> list[RenderedRow]:
    show_username = permissions.can_view_identities(viewer)
    rendered = []
    for row in rows:
        is_mine = row["owner"] == viewer.pk
        if row["owner"]:
            identity = (row[field] for field in OWNER_FIELDS)
            name = render_member_name(*identity, is_viewer=is_mine, show_username=show_username)
            attributes = ' class="mine" id="me"' if is_mine else ""
        else:
            name = format_html(_NAME_TEMPLATES[get_row_kind(row)], get_row_name(row))
            attributes = ' class="reference"'
        header = f'<td class="numeric rank">{row["rank"] or ""}</td><th scope="row">{name}</th>'
        rendered.append(RenderedRow(SafeString(attributes), SafeString(header), row))
    return rendered


def render_ensemble_members(
    viewer: Member, ensemble: Ensemble
) -> list[tuple[SafeString, float, float | None]]:
    """Return each member's name, weight and F1, or nothing if one is no longer ranked."""
    rows = LeaderboardRow.objects.filter(owner__in=ensemble.member_ids).exclude(rank=None)
    show_username = permissions.can_view_identities(viewer)
    names = {
        owner: render_member_name(
            *identity, is_viewer=owner == viewer.pk, show_username=show_username
        )
        for owner, *identity in rows.values_list("owner", *OWNER_FIELDS)
    }
    if names.keys() != ensemble.member_ids:
        return []
    return [(names[member_id], weight, f1) for member_id, weight, f1 in ensemble.members]


def render_leaderboard_cells(row: Mapping[str, Any]) -> SafeString:
    """Render the cells after the name. `row` must have `f1` and `CELL_FIELDS`."""
    missing_count, worst_domain = row["unevaluated_dataset_count"], escape(row["worst_domain"])
    partial = f'<abbr title="Not yet run on {missing_count} of the datasets">†</abbr> '
    cells = [
        f'<td class="numeric key">{partial * bool(missing_count)}{format_score(row["f1"], 4)}</td>',
        f'<td class="numeric muted">{format_interval(row["low"], row["high"])}</td>',
        f'<td class="numeric muted">{format_score(row["other_f1"])}</td>',
        _render_gap_cell(row["gap"], row["p_value"]),
        f'<td class="numeric">{format_score(row["later_f1"])}</td>',
        f'<td class="numeric"><bdi class="muted" title="{worst_domain}">{worst_domain}</bdi> '
        f"{format_score(row['worst_f1'])}</td>",
        *(
            f'<td class="heat-{min(9, int(10 * (f1 or 0)))}">{format_score(f1)}</td>'
            for f1 in row["domain_f1"]
        ),
    ]
    return SafeString("".join(cells))


def _render_gap_cell(gap: float | None, p_value: float | None) -> str:
    if gap is None or p_value is None:
        return f'<td class="numeric">{"" if gap is None else format_signed(gap)}</td>'
    if p_value >= SIGNIFICANCE_LEVEL:
        css_class, marker = "", "≈"
    elif gap > 0:
        css_class, marker = "positive", "▲"
    else:
        css_class, marker = "negative", "▼"
    text = f"{format_signed(gap)} {marker}"
    return f'<td class="numeric {css_class}" title="p = {p_value:.3f}">{text}</td>'
