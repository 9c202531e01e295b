"""The leaderboard page, its CSV export and the page of a member's errors."""

from django.http import HttpRequest, HttpResponse

from leaderboard.assignments import permissions
from leaderboard.assignments.models import Member
from leaderboard.assignments.views.pages import member_page, render_page
from leaderboard.common.http import paginate
from leaderboard.common.plots import render_box_plot, render_fitness_plot, render_line_plot
from leaderboard.common.spreadsheets import make_sheet_attachment
from leaderboard.standings import rendering
from leaderboard.standings.models import Ensemble, ErrorAnalysis, LeaderboardRow
from leaderboard.standings.queries import leaderboard as queries

_EXPORT_FIELDS = ("f1", "low", "high", "other_f1", "gap", "p_value", "later_f1", "worst_domain")


@member_page
def leaderboard(request: HttpRequest, member: Member) -> HttpResponse:
    assignment = member.assignment
    # Query `updating` first, or a job that ends in between leaves a stale page that does not poll.
    updating, board = queries.is_updating(assignment), queries.load_leaderboard(assignment)
    search, sort = request.GET.get("q", ""), request.GET.get("sort", queries.DEFAULT_SORT)
    rows = queries.get_leaderboard_rows(assignment, board, search=search, sort=sort)
    page = rendering.paginate_row_values(
        request, rows, "evaluated_dataset_count", *rendering.CELL_FIELDS
    )
    rendered_rows = rendering.render_rows(member, page)
    # The ensemble's card is only on the first page, where its row is likely to be.
    ensembles = Ensemble.objects.filter(assignment=assignment).defer("cells")
    ensemble = ensembles.first() if page.number == 1 and not search else None
    return render_page(
        request,
        member,
        "standings/leaderboard.html",
        ensemble=ensemble,
        voters=ensemble and rendering.render_ensemble_members(member, ensemble),
        history_plot=ensemble and render_fitness_plot(ensemble.best_by_generation),
        population_plot=ensemble and render_box_plot(ensemble.population_statistics),
        updating=updating,
        board=board,
        page=page,
        rows=[(*row, rendering.render_leaderboard_cells(row.row)) for row in rendered_rows],
        my_row=LeaderboardRow.objects.filter(owner=member).first(),
        search=search,
        sort=sort,
    )


@member_page
def export_leaderboard(request: HttpRequest, member: Member) -> HttpResponse:
    assignment = member.assignment
    board = queries.load_leaderboard(assignment)
    identity = ["owner__user__username"] if permissions.can_view_identities(member) else []
    fields = (*identity, *_EXPORT_FIELDS)
    names = {"f1": f"{assignment.metric}_f1", "other_f1": f"{assignment.metric.other}_f1"}
    score_names = (names.get(field, field) for field in _EXPORT_FIELDS)
    domains = (domain["name"] for domain in board.domains)
    header = ["rank", "name", "kind", *["student"] * len(identity), *score_names, *domains]
    ranking = queries.get_leaderboard_rows(assignment, board)
    rows = []
    for row in queries.get_row_values(ranking, *_EXPORT_FIELDS, "domain_f1"):
        name, kind = rendering.get_row_name(row), rendering.get_row_kind(row)
        rows.append([row["rank"], name, kind, *map(row.get, fields), *row["domain_f1"]])
    return make_sheet_attachment([header, *rows], name="leaderboard", format="csv")


@member_page
def my_errors(request: HttpRequest, member: Member) -> HttpResponse:
    assignment = member.assignment
    row, errors, updating, failed = queries.get_error_analysis(member)
    filters = {key: request.GET[key] for key in ("domain", "kind") if key in request.GET}
    all_examples = errors.content["examples"] if errors else []
    examples = [example for example in all_examples if filters.items() <= example.items()]
    domains = row.get_domains_worst_first(queries.load_leaderboard(assignment)) if row else []
    domain_names = [domain["name"] for domain in domains]
    table = _build_error_table(errors, domain_names) if errors else []
    error_count = sum(
        count
        for domain, counts in table
        for kind, count in counts
        if filters.items() <= {"domain": domain, "kind": kind}.items()
    )
    analysed_domains = {domain for domain, _ in table}
    history = queries.get_score_history(member)
    return render_page(
        request,
        member,
        "standings/errors.html",
        row=row,
        updating=updating,
        failed=failed,
        errors=errors and errors.content,
        table=table,
        omitted_domains=[name for name in domain_names if name not in analysed_domains],
        filters=filters,
        examples=paginate(request, examples),
        error_count=error_count,
        history=history,
        plot=render_line_plot({snapshot.submission.number: snapshot.f1 for snapshot in history}),
    )


def _build_error_table(
    errors: ErrorAnalysis, domain_order: list[str]
) -> list[tuple[str, list[tuple[str, int]]]]:
    """Return each domain's (kind, count) pairs, with those in `domain_order` first."""
    kinds, table = errors.content["kinds"], errors.content["table"]
    domains = [name for name in dict.fromkeys([*domain_order, *table]) if name in table]
    return [(domain, list(zip(kinds, table[domain], strict=True))) for domain in domains]
