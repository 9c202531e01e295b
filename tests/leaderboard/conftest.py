"""One assignment and its members, with workers that run in the test's own process."""

import io
from dataclasses import dataclass
from datetime import date, timedelta

import pytest
from django.test import Client
from django.utils import timezone

from leaderboard.accounts.models import User
from leaderboard.accounts.services.tokens import create_token
from leaderboard.assignments.models import Assignment, DataSplit, Member, ReferenceHiddenScore, Role
from leaderboard.assignments.services.members import add_members
from leaderboard.assignments.services.sandboxes import SandboxCapabilities
from leaderboard.assignments.services.staff_data import create_assignment
from leaderboard.datasets.services.datasets import share_dataset
from leaderboard.jobs.models import Job, QueueName
from leaderboard.jobs.queries import get_claimable_jobs
from leaderboard.jobs.registry import get_job_types
from leaderboard.jobs.worker import JobWorker
from leaderboard.marking.services.release import release_marks
from leaderboard.submissions.services.flag_reviews import review_all_flags
from leaderboard.submissions.services.submissions import create_submission
from tests.support import factories
from tests.support.roster import Lecturer
from tests.support.snapshot import Snapshot

_snapshots = []


@dataclass
class Person:
    """A user with a logged-in browser client and an API client."""

    user: User
    member: Member | None = None

    def __post_init__(self):
        self.browser = Client()
        self.browser.force_login(self.user)
        self.api = Client(headers={"Authorization": f"Bearer {create_token(self.user)}"})

    def get_member(self):
        return Member.objects.get(pk=self.member.pk)

    def share_dataset(self, *texts, name="A set", domain="sport", **options):
        content = factories.make_pickle(*texts or factories.SPORT)
        return share_dataset(
            member=self.get_member(), content=content, name=name, domain=domain, **options
        )

    def submit_archive(self, archive, at=None, **options):
        return create_submission(
            member=self.get_member(), content=archive, received_at=at or timezone.now(), **options
        )

    def upload_dataset(self, content, page="/a/titles/datasets/", **fields):
        fields = {"name": "A set", "domain": "sport", "file": io.BytesIO(content)} | fields
        return self.browser.post(page, fields, follow=True)

    def post_action(self, action, student, **fields):
        """Post the form of `action` on the staff page of `student`."""
        prefixed_fields = {
            f"{action}-{name}": value for name, value in ({"reason": "Why"} | fields).items()
        }
        page = f"/a/titles/staff/marks/students/{student.member.pk}/"
        return self.browser.post(page, prefixed_fields | {"action": action})

    def mark_report(self, student, value, comment=""):
        page = f"/a/titles/staff/marks/reports/{student.member.pk}/"
        expected_state = self.browser.get(page).context["expected_state"]
        return self.browser.post(
            page, {"value": value, "comment": comment, "expected_state": expected_state}
        )

    def release_marks(self, note=""):
        """Release the marks. Review the copy flags first, since most test programs share code."""
        review_all_flags(actor=self.get_member())
        return release_marks(actor=self.get_member(), note=note, close_early=True)

    def request_rerun(self, submission=None, action="rerun"):
        page = "/a/titles/staff/marks/rerun/" + (f"{submission.pk}/" if submission else "")
        return self.browser.post(page, {"action": action}, follow=True)

    def save_settings(self, confirmed=True, **changes):
        form = self.browser.get(page := "/a/titles/staff/settings/").context["form"]
        values = {field.name: field.value() for field in form} | {
            "expected_state": form.expected_state
        }
        data = {
            name: value
            for name, value in values.items()
            if value is not False and value is not None
        }
        return self.browser.post(page, data | changes | ({"confirmed": ""} if confirmed else {}))

    def get_page(self, page):
        response = self.browser.get(f"/a/titles/{page}")
        assert response.status_code == 200
        return response.text

    def get_ranking(self, name):
        return self.api.get(f"/api/v1/assignments/titles/{name}").json()["items"]


@pytest.fixture(scope="session")
def workers():
    return {queue: JobWorker(queue, SandboxCapabilities(queue)) for queue in QueueName}


@pytest.fixture
def set_handler(monkeypatch):
    """Return a function that replaces a job's handler until the test ends."""
    return lambda name, handler: monkeypatch.setattr(get_job_types()[name], "handler", handler)


@pytest.fixture
def run_pending_jobs(db, workers):
    """A function that runs the jobs of the given queues, or of all, until none is left."""

    def run_until_idle(*queues):
        while worker := next(
            (workers[queue] for queue in queues or QueueName if get_claimable_jobs(queue).exists()),
            None,
        ):
            worker.capabilities.refresh()
            assert not worker.capabilities.problem
            worker.drain()
        assert not list(Job.objects.exclude(error="").values_list("error", flat=True))

    workers[QueueName.SANDBOX].capabilities.refresh()
    return run_until_idle


@pytest.fixture
def assignment(run_pending_jobs):
    """Created once a process and then restored, since creation takes longer than most tests."""
    if User.objects.exists():
        create_titles_assignment(run_pending_jobs)  # The snapshot's ids may be taken.
    elif _snapshots:
        _snapshots[0].restore()
    else:
        create_titles_assignment(run_pending_jobs)
        _snapshots.append(Snapshot())
    return Assignment.objects.get(slug="titles")


def create_titles_assignment(run_pending_jobs):
    assignment = Assignment(
        slug="titles",
        title="Titles",
        due_date=timezone.now().date() + timedelta(days=7),
        time_zone="Australia/Sydney",
        reference_secret="0123456789abcdef" * 2,
    )
    texts = factories.TRAINING, factories.IN_DOMAIN, factories.OUT_OF_DOMAIN
    create_assignment(
        assignment=assignment,
        lecturer=User.objects.create_user("z9000001", password="password", is_staff=True),
        uploads={
            data_split: factories.make_tsv(*text)
            for data_split, text in zip(DataSplit, texts, strict=True)
        },
    )
    run_pending_jobs()


@pytest.fixture
def update_assignment(assignment):
    def update_fields(**values):
        Assignment.objects.filter(pk=assignment.pk).update(**values)
        assignment.refresh_from_db()

    return update_fields


@pytest.fixture
def enrol_member(assignment):
    def enrol_one(number, role=Role.STUDENT, name=""):
        User.objects.create_user(number, password="password", name=name)
        (member,) = add_members(assignment=assignment, people={number: ""}, role=role)
        return Person(member.user, member)

    return enrol_one


@pytest.fixture
def student(enrol_member):
    return enrol_member("z1111111", name="Sefa Student")


@pytest.fixture
def classmate(enrol_member):
    return enrol_member("z2222222", name="Caro Classmate")


@pytest.fixture
def tutor(enrol_member):
    return enrol_member("z9000002", Role.TUTOR)


@pytest.fixture
def lecturer(assignment):
    member = assignment.members.get(role=Role.LECTURER)
    return Person(member.user, member)


@pytest.fixture
def outsider(db):
    """A lecturer, but not of this assignment."""
    return Person(User.objects.create_user("z9000003", password="password", is_staff=True))


@pytest.fixture
def roster_owner(db):
    return Lecturer("prof1", "course")


@pytest.fixture
def other_owner(roster_owner):
    return Lecturer("prof2", "other")


@pytest.fixture
def fixed_reference_and_deadline(update_assignment):
    """Fix the inputs of the marking formula, so that marks can be computed by hand.

    The in-domain test has the titles Mayor and Senator, and the other Judge, clerk and Mayor. The
    reference is given F1 1 and 0.8 on them. The deadline is 23:59 on 10 May 2026 in Sydney.
    """
    update_assignment(due_date=date(2026, 5, 10))
    for data_split, missed in ((DataSplit.IN_DOMAIN, 0), (DataSplit.OUT_OF_DOMAIN, 1)):
        scores = ReferenceHiddenScore.objects.filter(test__data_split=data_split)
        scores.update(token_tp=2, token_fp=0, token_fn=missed)


@pytest.fixture
def get_marks(lecturer):
    """A function that returns the API's marks for staff, by student number."""

    def fetch_marks():
        rows = lecturer.api.get("/api/v1/assignments/titles/marks?limit=1000").json()["items"]
        return {row["student"]: row for row in rows}

    return fetch_marks
