"""Delete expired sessions and uploads, delivered broker messages and orphaned files."""

import logging
from datetime import timedelta

from django.apps import apps
from django.contrib.sessions.backends.db import SessionStore
from django.core.files.storage import default_storage
from django.utils import timezone

from leaderboard.assignments.services.retained_uploads import delete_expired_uploads
from leaderboard.jobs.broker import delete_delivered_messages
from leaderboard.operations.services.file_store import get_referenced_names, iter_stored_names

# Far longer than the time between saving a file and committing the row that references it.
GRACE_PERIOD = timedelta(days=1)
_MODEL_DIRECTORIES = ("trained/", "references/", "pos-taggers/")

logger = logging.getLogger(__name__)


def run_cleanup() -> None:
    delete_delivered_messages()
    SessionStore.clear_expired()
    delete_expired_uploads(iter_stored_names())
    for name in find_orphaned_files():
        default_storage.delete(name)
        logger.info("Deleted %s, which no row references.", name)


def find_orphaned_files() -> list[str]:
    """Return the names of the model files that were replaced, or that a crash left with no row.

    A site may have been started on the wrong database, or on an old copy of it. So an upload is
    never returned, and a model file only if it was written between two referenced files.
    """
    stored = set(iter_stored_names())
    referenced = get_referenced_names(apps) & stored
    candidates = {name for name in stored - referenced if name.startswith(_MODEL_DIRECTORIES)}
    if not (referenced and candidates):
        return []
    mtimes = {name: default_storage.get_modified_time(name) for name in referenced | candidates}
    times = [mtimes[name] for name in referenced]
    start, end = min(times), min(max(times), timezone.now() - GRACE_PERIOD)
    return sorted(name for name in candidates if start < mtimes[name] < end)
