"""Accept and store a submission."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime

from django.db import transaction

from leaderboard.assignments import deadlines
from leaderboard.assignments.models import Member
from leaderboard.common import storage
from leaderboard.jobs.models import JobName
from leaderboard.jobs.services import enqueue
from leaderboard.submissions.models import CodeSketch, Submission
from leaderboard.submissions.queries.submissions import get_penalty_to_confirm, get_rejection_reason
from leaderboard.submissions.services.duplicates import reject_duplicate
from ner_core.errors import InputError
from ner_core.runner.archive import REPORT_FILE, read_archive
from ner_core.runner.inspection import compute_code_sketch


def create_submission(
    *,
    member: Member,
    content: bytes,
    received_at: datetime,
    accept_penalty: bool = False,
    rendered_at: datetime | None = None,
) -> Submission:
    """Store a submission. Given a form's `rendered_at`, a repeat raises `DuplicateUploadError`."""

    def check_admission() -> None:
        # In this order, or a concurrent duplicate could be reported as exceeding the daily limit.
        rejection_reason = get_rejection_reason(member, received_at)
        reject_duplicate(member.submissions.all(), content, rendered_at)
        deadlines.raise_if_rejected(rejection_reason)

    check_admission()
    if (penalty := get_penalty_to_confirm(member, received_at)) and not accept_penalty:
        raise InputError(
            f"This submission is late. It can replace your earlier work, and then costs "
            f"{penalty}% of the marks. To go ahead, accept the penalty (accept_penalty in the API)."
        )
    with store_submission(member, content, received_at) as submission:
        check_admission()
    return submission


@contextmanager
def store_submission(member: Member, content: bytes, received_at: datetime) -> Iterator[Submission]:
    """Yield an unsaved submission, and save it in the same transaction unless the block raises."""
    archive = read_archive(content)
    sketch = compute_code_sketch(archive.files)
    with storage.save_with_rollback("archives", content) as archive_file, transaction.atomic():
        member.refresh_from_db()
        member.assignment.refresh_from_db()
        submission = Submission(
            owner=member,
            number=member.submissions.count() + 1,
            received_at=received_at,
            archive_file=archive_file,
            sha256=hashlib.sha256(content).hexdigest(),
            warnings=archive.warnings,
        )
        yield submission
        submission.save()
        CodeSketch.objects.create(submission=submission, hashes=sketch.tobytes())
        if pdf := archive.files.get(REPORT_FILE):
            member.reports.create(
                submission=submission,
                received_at=received_at,
                sha256=hashlib.sha256(pdf).hexdigest(),
                is_from_staff=submission.is_from_staff,
            )
        enqueue(JobName.PRACTICE_RUN, member.assignment_id, submission.pk)
