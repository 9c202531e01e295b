"""Export an assignment as the entries of one zip file. The CSV columns are a stable format."""

import json
from collections.abc import Iterator
from datetime import datetime
from typing import Any

from django.db.models import Q, QuerySet
from django.forms import model_to_dict

from leaderboard.assignments.models import Assignment, DataSplit, StoredCorpus
from leaderboard.common import storage
from leaderboard.common.spreadsheets import write_sheet
from leaderboard.common.zip_streaming import ZipEntry
from leaderboard.marking.exports.layouts import iter_full_rows
from leaderboard.marking.models import ContestRow
from leaderboard.marking.queries.releases import get_official_marks
from leaderboard.standings.models import LeaderboardRow
from leaderboard.standings.queries.leaderboard import get_ranked_rows
from leaderboard.submissions.models import Report, Submission
from leaderboard.submissions.queries.active import get_contest_submissions, get_graded_submissions
from ner_core import formats
from ner_core.packing import unpack_corpus
from ner_core.runner.archive import detect_archive_extension


def iter_archive_entries(assignment: Assignment) -> Iterator[ZipEntry]:
    settings = model_to_dict(assignment, exclude=["id"])
    text = json.dumps(settings, indent=1, default=str, ensure_ascii=False)
    yield "assignment.json", text.encode()
    yield from _iter_marks(assignment)
    yield from _iter_records(assignment)
    for data_split in DataSplit if assignment.labels else ():
        yield f"data/{data_split}.jsonl", _to_json_lines(assignment.get_data(data_split))
    yield from _iter_datasets(assignment)
    yield from _iter_submissions(assignment)


def _iter_marks(assignment: Assignment) -> Iterator[ZipEntry]:
    marks, _, is_released = get_official_marks(assignment)
    name = "marks" if is_released else "marks-draft"
    yield f"{name}.csv", write_sheet(iter_full_rows(assignment, marks), "csv")
    lines = (
        [mark.student.user.username, line["title"], line["why"], line["value"]]
        for mark in marks
        for line in mark.lines
    )
    yield f"{name}-explained.csv", write_sheet([["student", "part", "why", "marks"], *lines], "csv")
    for release in assignment.releases.order_by("number"):
        marks = list(release.marks.select_related("student__user").order_by("pk"))
        rows = iter_full_rows(assignment, marks)
        yield f"releases/{release.number}.csv", write_sheet(rows, "csv")


def _iter_records(assignment: Assignment) -> Iterator[ZipEntry]:
    columns = {"student": "user__username", "name": "user__name"}
    columns |= {name: name for name in ("pseudonym", "role", "is_active")}
    columns |= {"extended_to": "extended_deadline", "is_disqualified": "is_disqualified"}
    yield "people.csv", _to_csv(assignment.members.order_by("user__username"), columns)
    columns = {"at": "created_at", "by": "actor__user__username", "about": "target__user__username"}
    columns |= {"action": "action", "reason": "reason"}
    yield "log.csv", _to_csv(assignment.log.order_by("pk"), columns)
    columns = {"rank": "rank", "student": "owner__user__username", "f1": "f1"}
    contest_rows = get_ranked_rows(ContestRow, assignment).exclude(owner=None)
    yield "contest.csv", _to_csv(contest_rows, columns)
    leaderboard_rows = get_ranked_rows(LeaderboardRow, assignment).exclude(owner=None)
    yield "leaderboard.csv", _to_csv(leaderboard_rows, columns)


def _iter_datasets(assignment: Assignment) -> Iterator[ZipEntry]:
    datasets = assignment.datasets.order_by("pk")
    columns = {"id": "pk", "student": "owner__user__username", "domain": "domain__name"}
    columns |= {name: name for name in ("name", "description", "created_at", "withdrawn_at")}
    yield "datasets.csv", _to_csv(datasets, columns)
    for dataset in datasets.only("corpus_file", "assignment"):
        yield f"datasets/{dataset.pk}.jsonl", _to_json_lines(dataset)


def _iter_submissions(assignment: Assignment) -> Iterator[ZipEntry]:
    submissions = Submission.objects.filter(owner__assignment=assignment)
    submissions = submissions.order_by("owner", "number")
    annotated = submissions.annotate(
        counts=Q(pk__in=get_graded_submissions(assignment)),
        in_contest=Q(pk__in=get_contest_submissions(assignment)),
    )
    names = ("number", "received_at", "sha256", "verdict", "counts", "in_contest")
    columns = {"student": "owner__user__username"} | {name: name for name in names}
    yield "submissions.csv", _to_csv(annotated, columns)
    for submission in submissions.select_related("owner__user"):
        content = storage.load_file(submission.archive_file)
        name = f"{submission.number}{detect_archive_extension(content)}"
        yield f"submissions/{submission.owner.user.username}/{name}", content
    standalone_reports = Report.objects.filter(owner__assignment=assignment, submission=None)
    for report in standalone_reports.select_related("owner__user"):
        name = f"report-{report.received_at:%Y%m%dT%H%M%SZ}-{report.pk}.pdf"
        yield f"submissions/{report.owner.user.username}/{name}", storage.load_file(report.pdf_file)


def _to_csv(queryset: QuerySet[Any], columns: dict[str, str]) -> bytes:
    """Return `queryset` as CSV. `columns` maps each header to its ORM lookup."""
    rows = (
        [str(value) if isinstance(value, datetime | bool) else value for value in row]
        for row in queryset.values_list(*columns.values())
    )
    return write_sheet([list(columns), *rows], "csv")


def _to_json_lines(stored: StoredCorpus) -> bytes:
    """Return `stored` as JSON Lines, a format that can represent any token."""
    # The cached property `stored.corpus` would keep every corpus in memory.
    return formats.write(unpack_corpus(storage.load_file(stored.corpus_file)), "jsonl")
