"""Search short lists of names, such as an assignment's members or domains."""

from typing import Any

from django.db.models import QuerySet

from ner_core.search_keys import make_search_key


def find_matching_ids(rows: QuerySet[Any], query: str, *fields: str) -> list[int]:
    """Return the ids of the `rows` whose `fields` contain `query`, ignoring case and accents.

    The comparison runs in Python, since SQLite has no collation that ignores accents.
    """
    query_key = " ".join(make_search_key(query.replace("\0", "")).split())
    return [
        row_id
        for row_id, *values in rows.values_list("pk", *fields)
        if query_key in make_search_key(" ".join(str(value) for value in values if value))
    ]
