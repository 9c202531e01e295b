"""Dump and load tables as JSON Lines, in one format for SQLite and PostgreSQL."""

import json
from base64 import b64encode
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import islice
from typing import IO, Any

from django.apps.registry import Apps
from django.core.management.color import no_style
from django.db import DEFAULT_DB_ALIAS, connection, connections, models
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.migrations.loader import MigrationLoader

Table = type[models.Model]

# A session would let whoever holds the backup log in. The others describe a site that is running.
_EXCLUDED_TABLES = ("sessions.session", "jobs.worker", "operations.alert")
_BATCH_SIZE = 200


def get_historical_apps(migrations: Collection[tuple[str, str]]) -> Apps:
    """Return the models as they were after `migrations`, whatever later migrations changed."""
    apps: Apps = MigrationLoader(None).graph.make_state(nodes=sorted(migrations)).apps
    return apps


def get_tables(apps: Apps) -> dict[str, Table]:
    return {
        model._meta.label_lower: model
        for model in apps.get_models(include_auto_created=True)
        if not model._meta.proxy and model._meta.label_lower not in _EXCLUDED_TABLES
    }


@contextmanager
def open_read_snapshot() -> Iterator[None]:
    """Open a transaction whose reads see one snapshot. Unlike `atomic`, it blocks no writer."""
    begin = "BEGIN" if connection.vendor == "sqlite" else "BEGIN ISOLATION LEVEL REPEATABLE READ"
    with connection.cursor() as cursor:
        cursor.execute(begin)
        try:
            yield
        finally:
            cursor.execute("ROLLBACK")


def dump_table(table: Table, file: IO[bytes]) -> int:
    """Write the column names of `table` to `file`, then one line per row. Return the row count."""
    columns = [field.attname for field in table._meta.local_concrete_fields]
    encode = json.JSONEncoder(default=_encode_value).encode
    file.write(f"{encode(columns)}\n".encode())
    # In batches by primary key: with no server-side cursor, `iterator` would fetch the whole table.
    rows = remaining_rows = table._base_manager.order_by("pk").values_list(*columns)
    key_index = columns.index(table._meta.pk.attname)
    row_count = 0
    while batch := list(remaining_rows[:_BATCH_SIZE]):
        file.write("".join(f"{encode(row)}\n" for row in batch).encode())
        row_count += len(batch)
        remaining_rows = rows.filter(pk__gt=batch[-1][key_index])
    return row_count


def load_table(table: Table, lines: Iterator[bytes]) -> None:
    """Replace the rows of `table` with `lines`. SQL keeps the `auto_now` columns' old values."""
    fields_by_name = {field.attname: field for field in table._meta.local_concrete_fields}
    fields = [fields_by_name[column] for column in json.loads(next(lines))]
    quote = connection.ops.quote_name
    name = quote(table._meta.db_table)
    columns = ", ".join(quote(str(field.column)) for field in fields)
    insert = f"INSERT INTO {name} ({columns}) VALUES ({', '.join(['%s'] * len(fields))})"
    # Not the `connection` proxy, whose lookup would take most of the time per value.
    convert = partial(_decode_value, connections[DEFAULT_DB_ALIAS])
    rows = (list(map(convert, fields, json.loads(line), strict=True)) for line in lines)
    with connection.cursor() as cursor:
        # A migration may have inserted rows, which the backup contains too.
        cursor.execute(f"DELETE FROM {name}")
        while batch := list(islice(rows, _BATCH_SIZE)):
            cursor.executemany(insert, batch)
        for statement in connection.ops.sequence_reset_sql(no_style(), [table]):
            cursor.execute(statement)


def _encode_value(value: object) -> str:
    """Return `value` as text that `Field.to_python` parses without loss."""
    return b64encode(value).decode() if isinstance(value, bytes | memoryview) else str(value)


def _decode_value(
    database: BaseDatabaseWrapper, field: models.Field[Any, Any], value: object
) -> Any:
    if value is None and field.null:
        return None
    return field.get_db_prep_value(field.to_python(value), database)
