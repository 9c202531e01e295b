"""Distinguishes a transient infrastructure failure from a bug."""

import errno
import sqlite3

from django import db
lazy from botocore import exceptions as s3
lazy from s3transfer.exceptions import RetriesExceededError

_SQLITE_CODES = (
    *(sqlite3.SQLITE_BUSY, sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR),
)
# SQLSTATE prefixes: connection, deadlock, resources, lock timeout, shutdown, and disk I/O.
_POSTGRESQL_STATES = ("08", "40", "53", "55P03", "57", "58")
_ERRNOS = (errno.ENOSPC, errno.EDQUOT, errno.EROFS, errno.ESTALE)


def is_outage(error: BaseException | None) -> bool:
    """Return whether `error` means an unreachable database or file store, or a full disk."""
    if isinstance(error, db.OperationalError | db.InterfaceError):
        # Both databases also raise OperationalError for some invalid queries.
        if code := getattr(error.__cause__, "sqlite_errorcode", None):
            return code & 0xFF in _SQLITE_CODES
        state = getattr(error.__cause__, "sqlstate", None)
        return not state or state.startswith(_POSTGRESQL_STATES)
    if isinstance(error, OSError) and error.errno in _ERRNOS:
        return True
    if isinstance(error, s3.ClientError):
        return bool(error.response["ResponseMetadata"]["HTTPStatusCode"] >= 500)
    # RetriesExceededError is a download that was interrupted repeatedly.
    return isinstance(error, s3.ConnectionError | s3.HTTPClientError | RetriesExceededError)
