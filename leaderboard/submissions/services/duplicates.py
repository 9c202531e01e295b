"""Detect a form that is posted twice, by a double click or by a browser's retry.

An upload is a duplicate if it is identical to the member's latest one, and that one arrived after
the form was rendered. So a form that is loaded again can always send the same file again. Check
in the transaction that stores the upload, so that concurrent requests see each other.
"""

from datetime import datetime
from hashlib import sha256

from django.db.models import QuerySet

from leaderboard.submissions.models import Report, Submission
from ner_core.errors import InputError
from ner_core.runner.verdicts import Verdict


class DuplicateUploadError(InputError):
    """The upload is already stored, as `original`."""

    def __init__(self, original: Submission | Report) -> None:
        super().__init__(
            "This file had already been received, so it was not stored twice. To send it again, "
            "reload Submissions and choose it there."
        )
        self.original = original


def reject_duplicate(
    uploads: QuerySet[Submission] | QuerySet[Report], content: bytes, rendered_at: datetime | None
) -> None:
    """Raise `DuplicateUploadError` if `content` duplicates the latest of a member's `uploads`."""
    latest = uploads.order_by("pk").last()
    if not latest or not rendered_at or latest.received_at < rendered_at or latest.is_from_staff:
        return
    if isinstance(latest, Submission):
        is_comparable = latest.verdict != Verdict.SYSTEM_ERROR
    else:
        is_comparable = latest.submission_id is None
    if is_comparable and latest.sha256 == sha256(content).hexdigest():
        raise DuplicateUploadError(latest)
