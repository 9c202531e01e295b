"""Queries for reports: which one is marked, and whether a member may upload another."""

from datetime import datetime, timedelta

from django.db.models import Q, QuerySet
from django.db.models.functions import Coalesce
from django.shortcuts import get_object_or_404

from leaderboard.assignments import deadlines
from leaderboard.assignments.models import Member
from leaderboard.assignments.permissions import make_visible_submissions_filter
from leaderboard.common import storage
from leaderboard.submissions.models import Report
from leaderboard.submissions.queries import active
from ner_core.runner.archive import REPORT_FILE, read_archive


def get_active_report(member: Member) -> Report | None:
    return _order_active_first(member.reports.all()).first()


def get_active_reports(owners: QuerySet[Member]) -> QuerySet[Report]:
    return active.select_first_per_owner(owners, _order_active_first(Report.objects.all()))


def get_report_or_404(viewer: Member, report_id: int) -> Report:
    return get_object_or_404(Report, make_visible_submissions_filter(viewer), pk=report_id)


def load_report_pdf(report: Report) -> bytes:
    if report.submission is None:
        return storage.load_file(report.pdf_file)
    return read_archive(storage.load_file(report.submission.archive_file)).files[REPORT_FILE]


def get_rejection_reason(member: Member, now: datetime) -> str | None:
    """Return why `member` cannot upload a report at `now`, or None if they can."""
    limit = member.assignment.daily_submission_limit
    uploads = member.reports.filter(submission=None, is_from_staff=False)
    if uploads.filter(received_at__gt=now - timedelta(days=1)).count() >= limit:
        return f"You have uploaded {limit} reports in the last 24 hours, which is the limit."
    return deadlines.get_submissions_closed_reason(member, now)


def get_penalty_to_confirm(member: Member, now: datetime) -> int:
    """Return the penalty of a report uploaded at `now` if it exceeds the active one's, else 0."""
    penalty = deadlines.Deadline.for_member(member).get_penalty_percent(now)
    report = get_active_report(member) if penalty else None
    return penalty if report and report.penalty_percent < penalty else 0


def _order_active_first(reports: QuerySet[Report]) -> QuerySet[Report]:
    """Put first the latest report that came alone or in a then active submission, else the latest.

    So a later archive without a report changes nothing, and nor does a failing one with a report.
    A report that staff have pinned sorts as if it had come alone, after all the others.
    """
    is_standalone = Q(submission=None) | Q(ordered_at__isnull=False)
    was_active = Q(submission=active.make_active_at_receipt_subquery())
    sort_time = Coalesce("ordered_at", "submission__ordered_at", "received_at")
    return active.order_latest_first(reports, is_standalone | was_active, sort_time=sort_time)
