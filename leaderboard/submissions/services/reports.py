"""Accept and store a report that is uploaded alone."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from hashlib import sha256

from django.db import transaction

from leaderboard.assignments import deadlines
from leaderboard.assignments.models import Member
from leaderboard.common import storage
from leaderboard.submissions.models import Report
from leaderboard.submissions.queries.reports import get_penalty_to_confirm, get_rejection_reason
from leaderboard.submissions.services.duplicates import reject_duplicate
from ner_core.errors import InputError
from ner_core.formats.limits import MEGABYTE
from ner_core.runner.archive import MAX_ARCHIVE_BYTES, is_pdf


def submit_report(
    *,
    member: Member,
    content: bytes,
    received_at: datetime,
    accept_penalty: bool = False,
    rendered_at: datetime | None = None,
) -> Report:
    with store_report(member, content, received_at) as report:
        reject_duplicate(member.reports.all(), content, rendered_at)
        deadlines.raise_if_rejected(get_rejection_reason(member, received_at))
        if (penalty := get_penalty_to_confirm(member, received_at)) and not accept_penalty:
            raise InputError(
                f"This report is late. It replaces your earlier one and costs {penalty}% of the "
                "report's marks. To go ahead, accept the penalty (accept_penalty in the API)."
            )
    return report


@contextmanager
def store_report(member: Member, content: bytes, received_at: datetime) -> Iterator[Report]:
    """Yield an unsaved report, and save it in the same transaction unless the block raises."""
    if len(content) > MAX_ARCHIVE_BYTES:
        max_mb = MAX_ARCHIVE_BYTES // MEGABYTE
        raise InputError(f"The report is larger than {max_mb} MB; shrink its images.")
    if not is_pdf(content):
        raise InputError("This file is not a PDF. Export the report as a PDF, and upload that.")
    with storage.save_with_rollback("reports", content) as pdf_file, transaction.atomic():
        member.refresh_from_db()
        member.assignment.refresh_from_db()
        digest = sha256(content).hexdigest()
        report = Report(owner=member, received_at=received_at, pdf_file=pdf_file, sha256=digest)
        yield report
        report.save()
