"""Check which migrations are applied, and copy a SQLite database before it is migrated."""

import logging
import sqlite3
from collections.abc import Sequence
from contextlib import closing

from django.conf import settings
from django.db import connection
from django.db.migrations.loader import MigrationLoader
from django.utils import timezone

from ner_core.errors import InputError

_MAX_COPIES = 3

logger = logging.getLogger(__name__)


def get_applied_migrations() -> set[tuple[str, str]]:
    loader = MigrationLoader(connection)
    if not set(loader.applied_migrations) <= set(loader.graph.nodes):
        raise InputError(
            "The database belongs to a newer nerboard, or to another program. Upgrade nerboard "
            "here, or restore a backup made by this version."
        )
    return set(loader.applied_migrations)


def is_migrated() -> bool:
    return get_applied_migrations() == set(MigrationLoader(None).graph.nodes)


def copy_before_migrating(*, plan: Sequence[object], **_: object) -> None:
    """Copy a SQLite database if `plan` is not empty. Migrations change no other file."""
    if not plan or connection.vendor != "sqlite" or not get_applied_migrations():
        return
    directory = settings.DATA_DIRECTORY / "before-migration"
    directory.mkdir(mode=0o700, exist_ok=True)
    temp_path = directory / "unfinished"
    temp_path.touch(mode=0o600)
    try:
        with closing(sqlite3.connect(temp_path)) as copy:
            connection.connection.backup(copy)
    except sqlite3.Error as error:
        temp_path.unlink()
        raise InputError(
            f"The database could not be copied into {directory}, so it was not migrated: {error}."
        ) from None
    # Named by the migration count, so that retries of a failing migration evict no older copy.
    name = f"{timezone.now():%Y-%m-%d}-after-{len(get_applied_migrations()):03}-migrations.sqlite3"
    copy_path = temp_path.rename(directory / name)
    logger.warning("Migrating. A copy of the database is in %s.", copy_path)
    for path in sorted(directory.glob("*.sqlite3"))[:-_MAX_COPIES]:
        path.unlink()
