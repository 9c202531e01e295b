"""Sort the dataset list so that the database can read one page from an index."""

from typing import Any

from django.db.models import Exists, F, OuterRef, QuerySet, Subquery
from django.db.models.expressions import Expression, OrderBy

from leaderboard.assignments.models import Assignment
from leaderboard.common.scores import Metric
from leaderboard.datasets import models
from leaderboard.datasets.models import Dataset, make_score_expressions

NEWEST_FIRST, OLDEST_FIRST = "-uploaded", "uploaded"
_COLUMNS = {
    "uploaded": "id",
    "name": "folded_text",
    "tokens": "token_count",
    "entities": "entity_count",
}
_RELATED_COLUMNS = {"domain": "domain__folded_name", "owner": "owner__folded_pseudonym"}
_STATISTICS = ("difficulty", "separation")
SORT_KEYS = (*_COLUMNS, *_RELATED_COLUMNS, *make_score_expressions(Metric.TOKEN), *_STATISTICS)
# Up to this many rows, sorting them is faster than scanning an index of the whole class.
_MAX_DIRECT_SORT_ROWS = 500


class SortedDatasetIds:
    """The ids of `datasets`, as a lazy sequence. Datasets with no value to sort by come last.

    `sort` is one of SORT_KEYS, prefixed with "-" for descending order.
    """

    def __init__(self, assignment: Assignment, datasets: QuerySet[Dataset], sort: str) -> None:
        self._count, key = datasets.count(), sort.removeprefix("-")
        self._without_value = datasets.none()
        if key in _COLUMNS or key not in SORT_KEYS:
            self._sorted_ids = _sort_ids(datasets, F(_COLUMNS.get(key, "id")), "id", sort)
            return
        rows, value, id_field = _get_sort_source(key, assignment)
        if self._count <= _MAX_DIRECT_SORT_ROWS:
            subquery = Subquery(rows.filter(**{id_field: OuterRef("pk")}).values(sort_value=value))
            with_value = datasets.annotate(sort_value=subquery).filter(sort_value__isnull=False)
            self._sorted_ids = _sort_ids(with_value, F("sort_value"), "id", sort)
        else:
            # With a join, SQLite would sort the whole class instead of scanning the value's index.
            with_value = rows.filter(Exists(datasets.filter(pk=OuterRef(id_field))))
            self._sorted_ids = _sort_ids(with_value, value, id_field, sort)
        if key not in _RELATED_COLUMNS:
            self._without_value = datasets.exclude(Exists(rows.filter(dataset=OuterRef("pk"))))

    def __len__(self) -> int:
        return self._count

    def __getitem__(self, page: slice) -> list[int]:
        ids = list(self._sorted_ids[page])
        if missing_count := page.stop - page.start - len(ids):
            start = 0 if ids else page.start - self._sorted_ids.count()
            remaining_ids = _sort_ids(self._without_value, F("id"), "id", NEWEST_FIRST)
            ids += remaining_ids[start : start + missing_count]
        return ids


def _get_sort_source(key: str, assignment: Assignment) -> tuple[QuerySet[Any], F | Expression, str]:
    """Return the rows with a value for `key`, the value's expression, and the dataset id field."""
    if key in _RELATED_COLUMNS:
        rows = Dataset.objects.filter(**{f"{key}__assignment": assignment})
        return rows, F(_RELATED_COLUMNS[key]), "id"
    if key in _STATISTICS:
        return models.DatasetStatistics.objects.exclude(**{key: None}), F(key), "dataset"
    scores = models.ReferenceScore.objects.filter(reference=assignment.get_active_reference())
    return scores, make_score_expressions(assignment.metric)[key], "dataset"


def _sort_ids(
    rows: QuerySet[Any], value: F | Expression, id_field: str, sort: str
) -> QuerySet[Any, int]:
    order = (OrderBy(term, descending=sort.startswith("-")) for term in (value, F(id_field)))
    return rows.order_by(*order).values_list(id_field, flat=True)
