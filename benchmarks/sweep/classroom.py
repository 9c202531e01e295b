"""A class that grows. The real workers run five students' work, and SQL copies their rows.

The copies share the first five's stored files, and the leaderboard's rows are copied, not ranked.
"""

from collections.abc import Callable
from datetime import date
from typing import Any

from django.db import connection, transaction
from django.db.models import Max, Model
from django.utils import timezone

from benchmarks.corpora import generate_corpus, make_learnable, with_two_labels
from benchmarks.sweep.cases import Size
from benchmarks.sweep.programs import make_archive
from leaderboard.accounts.models import User
from leaderboard.accounts.services.tokens import create_token
from leaderboard.assignments.models import Assignment, AuditLogEntry, DataSplit, Member, Role
from leaderboard.assignments.services.members import add_members
from leaderboard.assignments.services.staff_data import create_assignment
from leaderboard.datasets.models import Dataset, DatasetStatistics, ReferenceScore, SentenceHash
from leaderboard.datasets.services.datasets import share_dataset
from leaderboard.jobs.models import JobName
from leaderboard.marking.models import ContestRow, ReportMark
from leaderboard.marking.services.report_sheet import import_report_marks
from leaderboard.standings.models import LeaderboardRow
from leaderboard.standings.queries.leaderboard import get_error_analysis
from leaderboard.submissions.models import Evaluation, Flag, Report, Run, Submission
from leaderboard.submissions.services.submissions import create_submission
from ner_core import formats
from ner_core.corpus import Corpus

STUDENT_COUNT, DATASET_TOKENS = 600, 1000
PASSWORD = "a long and made-up password"

_SEED_STUDENTS = 5
_DATASET_COUNT, _SUBMISSION_COUNT = 10, 5  # Per student.
_STAFF_TOKENS = 50_000, 10_000, 10_000
# No page waits for these, and they would take longer than all the rest.
_SKIPPED_JOB_KINDS = (JobName.TRAIN_BUILT_IN, JobName.TRAIN_POS_TAGGER, JobName.SELECT_ENSEMBLE)
# Each table that grows with the class, and its lookup path to the student.
_STUDENT_LOOKUPS: dict[type[Model], str] = {
    User: "memberships__",
    Member: "",
    AuditLogEntry: "target__",
    ReportMark: "student__",
    Evaluation: "submission__owner__",
    **dict.fromkeys((Dataset, Submission, Report, LeaderboardRow, ContestRow), "owner__"),
    **dict.fromkeys((ReferenceScore, DatasetStatistics, SentenceHash), "dataset__owner__"),
    **dict.fromkeys((Run, Flag), "evaluation__submission__owner__"),
}
# These refer to the lecturer, who is not copied.
_STAFF_FIELDS = AuditLogEntry.actor.field, ReportMark.marker.field
# SQL for the columns that must differ between copies. False positives break contest ties.
_COPY_EXPRESSIONS = {
    **{name: f"{name} || '-' || copy" for name in ("username", "pseudonym", "folded_pseudonym")},
    **{name: f"{name} + copy * {2 * _SEED_STUDENTS}" for name in ("position", "rank")},
    **{name: f"{name} + copy" for name in ("token_fp", "span_fp")},
    "email": "copy || email",
    "last_login": "NULL",
    "password": "'!'",
}


def make_corpus(token_count: int, seed: int) -> Corpus:
    return make_learnable(with_two_labels(generate_corpus(token_count, seed)))


def make_tsv(token_count: int, seed: int = 99) -> bytes:
    return formats.write(make_corpus(token_count, seed), "tsv")


class Classroom:
    def __init__(self, run_jobs: Callable[..., None]) -> None:
        self.size, self._copies = Size.SMALL, 1
        self.assignment = assignment = Assignment(
            slug="sweep", title="Sweep", due_date=date(2999, 1, 1), dataset_limit=100
        )
        assignment.upload_limit = assignment.daily_submission_limit = 1000
        files = (make_tsv(token_count, seed) for seed, token_count in enumerate(_STAFF_TOKENS))
        lecturer = User.objects.create_user("lecturer", is_staff=True)
        uploads = dict(zip(DataSplit, files, strict=True))
        create_assignment(assignment=assignment, lecturer=lecturer, uploads=uploads)
        run_jobs(_SKIPPED_JOB_KINDS)
        assignment.refresh_from_db()
        self.lecturer = assignment.members.get()
        self.student = self._enrol()[0]
        run_jobs(_SKIPPED_JOB_KINDS)
        get_error_analysis(self.student)
        run_jobs(_SKIPPED_JOB_KINDS)
        self.student.user.set_password(PASSWORD)
        self.student.user.save()
        self.tokens = {
            member: create_token(member.user) for member in (self.student, self.lecturer)
        }
        self._originals = {
            model: list(model._default_manager.filter(**{f"{path}role": Role.STUDENT}).values("pk"))
            for model, path in _STUDENT_LOOKUPS.items()
        }

    def _enrol(self) -> list[Member]:
        people = {f"z{number:07}": f"Student {number}" for number in range(_SEED_STUDENTS)}
        students = add_members(assignment=self.assignment, people=people, role=Role.STUDENT)
        for number, student in enumerate(students):
            student.user.email = f"{student.user.username}@example.edu"
            student.user.save()
            for index in range(number * _DATASET_COUNT, (number + 1) * _DATASET_COUNT):
                content, name = make_tsv(DATASET_TOKENS, 100 + index), f"set {index}"
                share_dataset(member=student, content=content, name=name, domain=f"domain {index}")
            for _ in range(_SUBMISSION_COUNT):
                create_submission(
                    member=student, content=make_archive(number), received_at=timezone.now()
                )
        marks = "".join(f"\n{student.user.username},15" for student in students[1::2])
        import_report_marks(
            actor=self.lecturer, content=f"student,mark{marks}".encode(), replace=False
        )
        return students

    def delete_uploads(self) -> None:
        """Delete the sweep's uploads, since a pending submission would block the release."""
        for model in (Dataset, Submission):
            seed_ids = [row["pk"] for row in self._originals[model]]
            model.objects.filter(owner=self.student).exclude(pk__in=seed_ids).delete()
        self.assignment.jobs.filter(name=JobName.PRACTICE_RUN).delete()

    @transaction.atomic
    def grow_to(self, size: Size) -> None:
        first, self._copies = self._copies, size.of(STUDENT_COUNT) // _SEED_STUDENTS
        self.size = size
        if first == self._copies:
            return
        ids = {model: [row["pk"] for row in rows] for model, rows in self._originals.items()}
        # Each copy takes a block of ids beyond the last in use.
        id_offsets = {
            model: f"{model._default_manager.aggregate(last=Max('pk'))['last'] or 0}"
            f" + (copy - {first}) * {max(pks, default=0)}"
            for model, pks in ids.items()
        }

        def get_sql(field: Any) -> str:
            target = field.model if field.primary_key else field.related_model
            if target in id_offsets and field not in _STAFF_FIELDS:
                return f"{field.column} + {id_offsets[target]}"
            return _COPY_EXPRESSIONS.get(field.name, f'"{field.column}"')

        with connection.cursor() as cursor:
            for model, pks in ids.items():
                table, fields = model._meta.db_table, model._meta.concrete_fields
                columns = ", ".join(f'"{field.column}"' for field in fields)
                cursor.execute(
                    f"WITH RECURSIVE copies(copy) AS (SELECT {first} UNION ALL "
                    f"SELECT copy + 1 FROM copies WHERE copy + 1 < {self._copies}) "
                    f"INSERT INTO {table} ({columns}) SELECT {', '.join(map(get_sql, fields))} "
                    f"FROM copies CROSS JOIN {table} WHERE id IN ({', '.join(map(str, pks))})"
                )
