"""Fill an empty site through the same services that members use. Workers do all the scoring."""

import csv
import secrets
from datetime import timedelta
from itertools import cycle
from pathlib import Path

from django.db import transaction
from django.utils import timezone

from leaderboard.accounts.models import User
from leaderboard.accounts.services.tokens import create_token
from leaderboard.assignments.models import Assignment, Role
from leaderboard.assignments.services.baselines import add_baseline
from leaderboard.assignments.services.members import add_members
from leaderboard.assignments.services.staff_data import create_assignment, open_assignment
from leaderboard.datasets.services.datasets import share_dataset
from leaderboard.demo import content
from leaderboard.jobs.models import JobName
from leaderboard.jobs.services import enqueue
from leaderboard.submissions.services.submissions import create_submission
from ner_core.errors import InputError

LOGINS_FILE = "demo-logins.csv"

_LECTURER = "z1000000"
_STUDENTS = [f"z500000{number}" for number in range(1, 9)]


def get_or_create_demo_logins(directory: Path) -> list[dict[str, str]]:
    """Return the logins stored in `directory`, first creating the demo if the site is empty."""
    path = directory / LOGINS_FILE
    if not User.objects.exists():
        with transaction.atomic():
            _write_logins(path, _create_demo())
    elif not path.exists():
        raise InputError(f"{directory} holds a real site. Choose another directory with --data.")
    with path.open(newline="") as file:
        return list(csv.DictReader(file))


def _create_demo() -> list[dict[str, str]]:
    logins = [_create_user(number) for number in (_LECTURER, *_STUDENTS)]
    _create_demo_assignment(
        slug="demo",
        title="Titles in text",
        days_until_due=21,
        domains=list(content.DATASET_NAMES),
        programs=["neighbours", "word_list", "spelling", "grammar", None, "peeking"],
    )
    finished = _create_demo_assignment(
        slug="demo-finished",
        title="Titles in text, last term",
        days_until_due=-120,
        domains=["royalty"],
        programs=["word_list", None, "neighbours", "peeking"],
    )
    # Closed before its marks are released, which staff cannot do, to show the contest filling in.
    Assignment.objects.filter(pk=finished.pk).update(
        released_at=finished.deadline + timedelta(days=14)
    )
    enqueue(JobName.RELEASE_DEMO, finished.pk)
    return logins


def _create_user(number: str) -> dict[str, str]:
    password, is_staff = secrets.token_hex(8), number == _LECTURER
    user = User.objects.create_user(number, password=password, is_staff=is_staff)
    role = "staff" if is_staff else "student"
    return {"id": number, "role": role, "password": password, "token": create_token(user)}


def _create_demo_assignment(
    *, slug: str, title: str, days_until_due: int, domains: list[str], programs: list[str | None]
) -> Assignment:
    assignment = Assignment(
        slug=slug,
        title=title,
        task=content.TASK,
        guideline=content.GUIDELINE,
        due_date=(timezone.now() + timedelta(days=days_until_due)).date(),
        time_zone="Australia/Sydney",
    )
    lecturer = User.objects.get(username=_LECTURER)
    create_assignment(assignment=assignment, lecturer=lecturer, uploads=content.get_staff_files())
    open_assignment(assignment, atomic=transaction.atomic)
    for name in ("plain", "window"):
        add_baseline(actor=assignment.members.get(), classifier=name)
    people = dict.fromkeys(_STUDENTS, "")
    students = add_members(assignment=assignment, people=people, role=Role.STUDENT)

    owners = cycle(students)
    for domain in domains:
        for index, name in enumerate(content.DATASET_NAMES[domain]):
            share_dataset(
                member=next(owners),
                content=content.get_dataset_file(domain, index),
                name=name,
                domain=domain,
                description="Model-written and model-labelled, about invented people.",
            )
    received_at = min(timezone.now(), assignment.deadline - timedelta(hours=1))
    for student, program in zip(students, programs, strict=False):
        create_submission(
            member=student, content=content.build_archive(program), received_at=received_at
        )
    return assignment


def _write_logins(path: Path, logins: list[dict[str, str]]) -> None:
    path.touch(mode=0o600)
    with path.open("w", newline="") as file:
        writer = csv.DictWriter(file, list(logins[0]), lineterminator="\n")
        writer.writeheader()
        writer.writerows(logins)
