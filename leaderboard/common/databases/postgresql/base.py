"""Django's PostgreSQL backend, with transactions run serially and any text accepted, as in SQLite.

Every outermost `atomic` block takes one site-wide advisory lock, so a service can check a rule and
write its result without a race. A class writes a few rows a second, so contention is low.
"""

import json
import re
from typing import Any

import psycopg
from django import db
from django.core.exceptions import ImproperlyConfigured
from django.db.backends.postgresql import base, operations
from psycopg.abc import Buffer
from psycopg.types.json import Jsonb
from psycopg.types.string import StrDumperUnknown

from leaderboard.common.databases.errors import DatabaseConnectionError, describe_error

# The idle timeout is below the lock timeout, so a frozen or disconnected holder is ended before
# its waiters time out. Both are local to the transaction, so that they work through a pooler.
# A stricter isolation level would use a snapshot from before the wait for the lock.
_ACQUIRE_WRITE_LOCK = """
    SET TRANSACTION ISOLATION LEVEL READ COMMITTED;
    SET LOCAL idle_in_transaction_session_timeout = '20s';
    SET LOCAL lock_timeout = '30s';
    SELECT pg_advisory_xact_lock(hashtext('nerboard'))
"""
# The migrations' table represents all the others. CREATE is needed only until it exists.
_CHECK_PRIVILEGES = """
    SELECT current_user, current_database(), coalesce(
        has_table_privilege(to_regclass('django_migrations'), 'SELECT'),
        has_schema_privilege(current_schema(), 'CREATE'),
        false
    )
"""
_URL_REMEDY = "Check the server, and that DATABASE_URL is postgresql://USER:PASSWORD@HOST/NAME."
# An escaped backslash is matched too, so that it is not parsed as the start of an escape.
_UNSTORABLE_IN_JSON = re.compile(r"(\\\\)|\\u0000|[\ud800-\udfff]")


class _TextDumper(StrDumperUnknown):
    def dump(self, obj: str) -> Buffer | None:
        return super().dump(obj.replace("\0", "\N{REPLACEMENT CHARACTER}"))


class DatabaseOperations(operations.DatabaseOperations):
    def adapt_json_value(self, value: Any, encoder: type[json.JSONEncoder] | None) -> Any:
        def dumps(value: Any) -> str:
            text = json.dumps(value, cls=encoder, ensure_ascii=False)
            return _UNSTORABLE_IN_JSON.sub(lambda m: m[1] or "\N{REPLACEMENT CHARACTER}", text)

        return Jsonb(value, dumps=dumps)


class DatabaseWrapper(base.DatabaseWrapper):
    ops_class = DatabaseOperations
    # Forms and services limit lengths. Any value stored in SQLite must restore into PostgreSQL.
    data_types = base.DatabaseWrapper.data_types | {"CharField": "varchar"}

    def connect(self) -> None:
        """Raise DatabaseConnectionError, with the remedy, if the site cannot use the database."""
        try:
            super().connect()
            # With no name, Django is connecting only to create or drop a test database.
            if self.settings_dict["NAME"] is not None:
                self._check_privileges()
        except (psycopg.Error, db.Error, ImproperlyConfigured) as error:
            # Otherwise the next query would use the connection that has just been rejected.
            self.close()
            raise DatabaseConnectionError(describe_error(error, _URL_REMEDY)) from error

    def _check_privileges(self) -> None:
        user, database, is_permitted = self.connection.execute(_CHECK_PRIVILEGES).fetchone()
        if not is_permitted:
            raise db.ProgrammingError(
                f'permission denied for user "{user}" to use or create the tables of "{database}"'
            )

    def get_new_connection(self, conn_params: dict[str, Any]) -> Any:
        connection = super().get_new_connection(conn_params)
        connection.adapters.register_dumper(str, _TextDumper)
        return connection

    def set_autocommit(
        self, autocommit: bool, force_begin_transaction_with_broken_autocommit: bool = False
    ) -> None:
        """Take the write lock when the outermost `atomic` block turns `autocommit` off."""
        super().set_autocommit(autocommit, force_begin_transaction_with_broken_autocommit)
        if not autocommit:
            try:
                with self.wrap_database_errors:
                    self.connection.execute(_ACQUIRE_WRITE_LOCK)
            except BaseException:
                self.close()
                raise
