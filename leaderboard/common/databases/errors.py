"""One-line descriptions, with a remedy, of the database errors that an administrator can fix."""

import re

from django import db
from django.core.management import CommandError

from leaderboard.common.logging import redact_secrets

_GRANT_REMEDY = (
    "Make the user in DATABASE_URL the owner of the database and of any tables in it. As "
    "PostgreSQL's administrator, run ALTER DATABASE name OWNER TO user; and in that database, "
    "GRANT USAGE, CREATE ON SCHEMA public TO user;"
)
# libpq gives no SQLSTATE for a failed connection, so the message is all that there is to match.
_REMEDIES = {
    r"PostgreSQL \S+ or later is required": (
        "Upgrade the server with pg_upgrade, or set DATABASE_URL to a newer one."
    ),
    r"authentication failed|no password supplied|role .* does not exist|no such user": (
        "Check the user and password in DATABASE_URL, and percent-encode any @:/?#% in them."
    ),
    r"database .* does not exist|no such database": (
        "Check the name in DATABASE_URL, or create the database: createdb --owner USER NAME"
    ),
    r"pg_hba\.conf": "Allow this host and user in the server's pg_hba.conf, and reload the server.",
    r"permission denied for|must be owner|no schema has been selected": _GRANT_REMEDY,
    r"read-only transaction": "Set DATABASE_URL to the primary server, with a user that may write.",
    r"too many (clients|connections)|connection slots|no more connections": (
        "Raise the server's max_connections, or put PgBouncer in front of it."
    ),
    r"SSL|certificate": "Check sslmode and sslrootcert in DATABASE_URL.",
    r"Connection refused|timeout expired|resolve host|translate host|No such file": (
        "Check that PostgreSQL is running, and the host and port in DATABASE_URL."
    ),
    r"file is not a database|disk image is malformed": (
        "Restore a backup into an empty data directory, with nerboard restore."
    ),
    r"unable to open database file|readonly database": (
        "Run the command as the user that owns the data directory."
    ),
}


class DatabaseConnectionError(CommandError, db.OperationalError):
    """The database cannot be used. As a CommandError, it ends `django-admin` with no traceback."""


def find_remedy(error: Exception) -> str | None:
    matches = (remedy for pattern, remedy in _REMEDIES.items() if re.search(pattern, str(error)))
    return next(matches, None)


def describe_error(error: Exception, default_remedy: str = "") -> str:
    """Return the first line of `error`, without secrets, followed by its remedy."""
    if isinstance(error, DatabaseConnectionError):
        return str(error)
    cause = " ".join(str(error).partition("\n")[0].split()).rstrip(".")
    return redact_secrets(f"{cause}. {find_remedy(error) or default_remedy}".strip())
