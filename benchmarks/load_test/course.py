"""Create the course in the configured site: `python -m benchmarks.load_test.course`."""

from datetime import date

import django
from django.core.management import call_command
from django.db import transaction
lazy from django.contrib.auth.hashers import make_password

from benchmarks.corpora import generate_corpus, with_two_labels
from ner_core import formats
lazy from leaderboard.accounts.models import User
lazy from leaderboard.assignments.models import Assignment, DataSplit, Role
lazy from leaderboard.assignments.services.members import add_members
lazy from leaderboard.assignments.services.staff_data import create_assignment, open_assignment
lazy from leaderboard.datasets.services.datasets import share_dataset

SLUG, PASSWORD = "night", "deadline-night"
STUDENTS = [f"z{number:07}" for number in range(600)]
# They visit the idle site for the baseline, and share datasets before the load test.
EXTRA_STUDENTS = [f"z{number:07}" for number in range(600, 660)]
DOMAINS = ("sport", "law", "arts", "medicine", "royalty")


def make_dataset_file(student: str) -> bytes:
    return _make_corpus_file(1000, seed=100 + int(student[1:]))


def _make_corpus_file(token_count: int, seed: int) -> bytes:
    return formats.write(with_two_labels(generate_corpus(token_count, seed)), "tsv")


def _create_course() -> None:
    assignment = Assignment(slug=SLUG, title="Deadline night", due_date=date(2999, 1, 1))
    files = map(_make_corpus_file, (10_000, 2000, 2000), range(3), strict=True)
    create_assignment(
        assignment=assignment,
        lecturer=User.objects.create_user("lecturer"),
        uploads=dict(zip(DataSplit, files, strict=True)),
    )
    open_assignment(assignment, atomic=transaction.atomic)
    people = dict.fromkeys([*STUDENTS, *EXTRA_STUDENTS], "")
    members = add_members(assignment=assignment, people=people, role=Role.STUDENT)
    # Hash once for all users. Each login still pays the full hashing cost.
    User.objects.update(password=make_password(PASSWORD))
    for number, member in enumerate(members[-len(EXTRA_STUDENTS) :]):
        share_dataset(
            member=member,
            content=_make_corpus_file(1000, seed=10_000 + number),
            name=f"Earlier set {number}",
            domain=DOMAINS[number % len(DOMAINS)],
        )


if __name__ == "__main__":
    django.setup()
    call_command("migrate", verbosity=0)
    _create_course()
