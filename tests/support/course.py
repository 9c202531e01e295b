"""Create a course of N students in the configured site: `python -m tests.support.course N`.

Its logins are written in the demo's format, for `Server.create_api_client`.
"""

import csv
import sys
from datetime import date

import django
from django.conf import settings
from django.core.management import call_command
from django.db import transaction

from tests.support import factories

LECTURER, LECTURER_ADDRESS, PASSWORD = "z9000001", "lecturer@example.edu", "correct-horse-9"
STUDENTS = [f"z{number:07}" for number in range(1, 151)]


def create_course(students):
    from leaderboard.accounts.models import User
    from leaderboard.accounts.services.tokens import create_token
    from leaderboard.assignments.models import Assignment, DataSplit, Role
    from leaderboard.assignments.services.members import add_members
    from leaderboard.assignments.services.staff_data import create_assignment, open_assignment

    lecturer = User.objects.create_user(LECTURER, LECTURER_ADDRESS, PASSWORD, is_staff=True)
    assignment = Assignment(slug="titles", title="Titles", due_date=date(2999, 1, 1))
    texts = factories.TRAINING, factories.IN_DOMAIN, factories.OUT_OF_DOMAIN
    uploads = {
        split: factories.make_tsv(*text) for split, text in zip(DataSplit, texts, strict=True)
    }
    create_assignment(assignment=assignment, lecturer=lecturer, uploads=uploads)
    open_assignment(assignment, atomic=transaction.atomic)
    add_members(assignment=assignment, people=dict.fromkeys(students, ""), role=Role.STUDENT)
    with transaction.atomic(), (settings.DATA_DIRECTORY / "demo-logins.csv").open("w") as file:
        logins = [(user.username, create_token(user)) for user in User.objects.all()]
        csv.writer(file).writerows([("id", "token"), *logins])


if __name__ == "__main__":
    django.setup()
    call_command("migrate", verbosity=0)
    create_course(STUDENTS[: int(sys.argv[1])])
