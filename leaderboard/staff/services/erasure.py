"""Erase a student's personal data from one assignment. Others' marks and ranks stay as they are."""

from typing import Any

from django.contrib.auth.hashers import make_password
from django.db import transaction
from django.db.models import QuerySet

from leaderboard.accounts.models import User
from leaderboard.assignments.identifiers import ERASED_USERNAME_PREFIX
from leaderboard.assignments.models import ERASED_NAME, AuditLogEntry, Member
from leaderboard.assignments.services.audit import log_action
from leaderboard.assignments.services.reranking import enqueue_reranking
from leaderboard.common import storage
from leaderboard.datasets.models import Complaint
from leaderboard.marking.models import ContestRow, ReportMark
from leaderboard.submissions.models import Evaluation
from ner_core.errors import InputError


@transaction.atomic
def erase_student(*, actor: Member, student: Member, confirmation: str) -> None:
    if User.normalize_username(confirmation) != student.user.username:
        raise InputError("That is not this student's number, so nothing was erased.")
    if student.is_active and not student.marks.exists():
        raise InputError(
            "This student is still owed a mark. Release it first, or remove them under People."
        )
    _delete_work(student)
    _delete_staff_comments(student)
    _replace_account(student)
    log_action(actor, "Erased their personal data", target=student)
    enqueue_reranking(actor.assignment_id)


def _delete_work(student: Member) -> None:
    submissions = student.submissions.all()
    _delete_files(submissions, "archive_file")
    _delete_files(student.reports.all(), "pdf_file")
    Evaluation.objects.filter(submission__owner=student).retire()
    # The released ranking keeps its row, or the ranks below it would have a gap.
    ContestRow.objects.filter(owner=student).update(submission=None)
    student.reports.all().delete()
    submissions.delete()
    student.drafts.all().delete()
    Complaint.objects.filter(member=student).delete()


def _delete_files(rows: QuerySet[Any], field: str) -> None:
    for name in filter(None, rows.values_list(field, flat=True)):
        storage.delete_on_commit(name)


def _delete_staff_comments(student: Member) -> None:
    ReportMark.objects.filter(student=student).delete()
    student.overrides.all().delete()
    AuditLogEntry.objects.filter(target=student).update(reason="")
    student.marks.update(comment="", lines=[])


def _replace_account(student: Member) -> None:
    account = student.user
    # This key is invalid as a roster's student number and as a classmate's folded pseudonym.
    key = f"{ERASED_USERNAME_PREFIX}{student.pk})"
    defaults = {"password": make_password(None), "is_active": False}
    student.user = User.objects.get_or_create(username=key, defaults=defaults)[0]
    student.pseudonym, student.folded_pseudonym = ERASED_NAME, key.upper()
    student.roster_ids, student.is_active = {}, False
    student.save()
    if not account.memberships.exists() and not account.is_staff:
        account.delete()
