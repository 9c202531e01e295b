"""Sort, rank and store rows, in the same way for the leaderboard and the contest."""

from collections.abc import Callable
from operator import attrgetter

from leaderboard.assignments import permissions
from leaderboard.assignments.models import Assignment
from leaderboard.standings.models import RankedRow
from leaderboard.standings.queries.leaderboard import get_ranked_rows


def assign_ranks[Row: RankedRow](rows: list[Row]) -> None:
    """Sort `rows` and rank those of students. Equal F1 shares the better rank (1, 2, 2, 4)."""
    rows.sort(key=lambda row: (row.f1 is None, -(row.f1 or 0), row.submission_id or 0))
    rank_by_f1: dict[float, int] = {}
    ranked_count = 0
    for position, row in enumerate(rows, start=1):
        row.position, row.rank = position, None
        if row.f1 is not None and can_rank(row):
            ranked_count += 1
            row.rank = rank_by_f1.setdefault(row.f1, ranked_count)


def can_rank(row: RankedRow) -> bool:
    return row.f1 is not None and row.owner is not None and permissions.is_rankable(row.owner)


def prepare_row_update[Row: RankedRow](
    model: type[Row], assignment: Assignment, rows: list[Row]
) -> Callable[[], None]:
    """Return a function that stores `rows`. It blocks uploads, so it writes only the changes."""
    fields = [field.attname for field in model._meta.concrete_fields if not field.primary_key]
    stored = get_ranked_rows(model, assignment)
    old_rows = {values[fields.index("position")]: values for values in stored.values_list(*fields)}
    changed = [row for row in rows if attrgetter(*fields)(row) != old_rows.get(row.position)]
    positions = {row.position for row in changed} | {old for old in old_rows if old > len(rows)}

    def write_rows() -> None:
        stored.filter(position__in=positions).delete()
        for row in changed:
            row.pk = None
        model._default_manager.bulk_create(changed)

    return write_rows
