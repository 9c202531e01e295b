"""Request every route in every role. A route with no rule in support/routes.py fails."""

import copy
import gzip
import io
import re
import zipfile
from functools import cache
from itertools import product
from types import SimpleNamespace

import pytest
from django.db import connection, transaction
from django.test import Client
from django.test.utils import CaptureQueriesContext

from leaderboard.accounts.models import User
from leaderboard.assignments.models import Assignment, DataSplit, Member, Role
from leaderboard.assignments.services.members import add_members
from leaderboard.tagger.document import Sentence
from leaderboard.tagger.services.drafts import create_draft
from tests.support import factories, staff_data
from tests.support.routes import API, EVERYONE, RULES, iter_routes

# It prints its input, and tries to persist that for its next run.
LEAKING_ARCHIVE = factories.make_word_archive(
    "Judge",
    "told",
    "to",
    "rise",
    prelude="""
for path in ("seen", "/tmp/seen", "/dev/shm/seen"):
    with open(path, "a+") as seen:
        seen.write(" ".join(words)); seen.seek(0); print(seen.read())
assert "Hidden" + "indomain" not in words, words
""",
)
HIDDEN_F1 = "0.2857"


CLASSMATE_SECRETS = ["z2222222", "Caro Classmate", "Secret comment", "secret log"]
STAFF_ONLY_SECRETS = ["Hiddenindomain", "Hiddenoutofdomain", "holds a LogisticRegression"]
# Enough for any API call to pass field validation and reach the permission check.
FIELDS = {"name": "N", "domain": "D", "reason": "R", "pseudonym": "P", "text": "T", "revision": 0}


class RouteClient:
    def __init__(self, people, values, is_released):
        self.people, self.values, self.is_released = people, values, is_released
        self.request_route = cache(self._request_route)

    def _request_route(self, role, route, method):
        """Return the response and whether it wrote to the database, then roll back."""
        path = "/" + re.sub(r"<(?:\w+:)?(\w+)>", lambda m: str(self.values.get(m[1], 0)), route)
        person = self.people[role]
        client = person.api if route.startswith(API) else person.browser
        cookies = copy.deepcopy(client.cookies)
        with transaction.atomic(), CaptureQueriesContext(connection) as queries:
            response = getattr(client, method)(path, **self._make_body(route, method))
            response.body = response.getvalue()
            transaction.set_rollback(True)
        client.cookies = cookies
        writes = (re.match(r"(INSERT|UPDATE|DELETE)(?!.{0,7}cache)", q["sql"]) for q in queries)
        return response, any(writes)

    def get_allowed_roles(self, route, *methods):
        return {
            role
            for role, method in product(EVERYONE, methods)
            if is_allowed(self.request_route(role, route, method)[0])
        }

    def get_visible_text(self, role):
        responses = [self.request_route(role, route, "get")[0] for route in RULES]
        return " ".join(f"{item.headers} {extract_text(item.body)}" for item in responses)

    @staticmethod
    def _make_body(route, method):
        if method == "put" or (method == "post" and route.endswith("publish")):
            return {"data": FIELDS | {"sentences": []}, "content_type": "application/json"}
        return {"data": FIELDS | {"file": io.BytesIO(b"x")}} if method == "post" else {}


def is_allowed(response):
    assert response.status_code < 500
    is_login_redirect = response.status_code == 302 and response.url.startswith("/accounts/login/")
    return response.status_code not in (401, 403, 404, 405) and not is_login_redirect


def extract_text(body):
    """Return the text of `body`, unpacking ZIP and gzip."""
    if body.startswith(b"PK"):
        archive = zipfile.ZipFile(io.BytesIO(body))
        return " ".join(f"{name} {extract_text(archive.read(name))}" for name in archive.namelist())
    content = gzip.decompress(body) if body.startswith(b"\x1f\x8b") else body
    return content.decode(errors="replace")


@pytest.fixture(params=["before release", "after release"])
def site(
    request,
    assignment,
    student,
    classmate,
    tutor,
    lecturer,
    outsider,
    enrol_member,
    smtp,
    run_pending_jobs,
):
    for user in (student.user, classmate.user):
        User.objects.filter(pk=user.pk).update(email=f"{user.username}@example.edu")
    dataset, submission = student.share_dataset(), student.submit_archive(LEAKING_ARCHIVE)
    classmate.submit_archive(factories.make_word_archive("Mayor", prelude="print('secret', 'log')"))
    run_pending_jobs()
    classmate.share_dataset()
    student.submit_archive(factories.BROKEN_ARCHIVE)
    draft = create_draft(member=student.get_member(), sentences=[Sentence(tokens=["Hi"])])
    leaver, neighbour = enrol_member("z4444444"), enrol_member("z5555555")
    other = Assignment.objects.create(slug="other", title="Other", due_date="2027-01-01")
    Member.objects.filter(pk=leaver.member.pk).update(is_active=False)
    Member.objects.filter(pk=neighbour.member.pk).update(assignment=other)
    add_members(assignment=other, people={outsider.user.username: ""}, role=Role.LECTURER)
    run_pending_jobs()
    lecturer.mark_report(student, 11)
    lecturer.mark_report(classmate, 12, "Secret comment")
    staff_data.upload_staff_data(
        lecturer, in_domain=factories.make_tsv("Mayor* Hiddenindomain left")
    )
    if is_released := request.param == "after release":
        run_pending_jobs()
        lecturer.release_marks()
    run_pending_jobs()
    people = {
        "anonymous": SimpleNamespace(browser=Client(), api=Client()),
        "outsider": outsider,
        "neighbour": neighbour,
        "leaver": leaver,
        "student": student,
        "classmate": classmate,
        "tutor": tutor,
        "lecturer": lecturer,
    }
    values = {
        "slug": "titles",
        "dataset_id": dataset.pk,
        "domain_id": dataset.domain_id,
        "draft_id": draft.pk,
        "submission_id": submission.pk,
        "report_id": submission.report.pk,
        "student_id": student.member.pk,
        "member_id": student.member.pk,
        "token_id": student.user.tokens.get().pk,
        "version_id": assignment.get_data(DataSplit.IN_DOMAIN).pk,
        "change_id": assignment.data_changes.latest("pk").pk,
    }
    return RouteClient(people, values, is_released)


def test_every_route_has_a_rule():
    assert set(iter_routes()) == RULES.keys()


def test_each_route_enforces_its_rule_and_no_secret_leaks(site, smtp):
    """One test, since requesting every route is slow."""
    check_read_access(site)
    check_write_access(site)
    check_secrets(site, smtp)


def check_read_access(site):
    actual = {route: site.get_allowed_roles(route, "get") for route in RULES}
    assert actual == {
        route: rule.readers | (rule.readers_after_release if site.is_released else set())
        for route, rule in RULES.items()
    }


def check_write_access(site):
    violations = []
    for route, rule in RULES.items():
        methods = ["post", "put", "delete"] if route.startswith(API) else ["post"]
        if rule.writers and site.get_allowed_roles(route, *methods) != rule.writers:
            violations.append((route, site.get_allowed_roles(route, *methods)))
        for role in set() if rule.writers else EVERYONE:
            response, wrote = site.request_route(role, route, "post")
            readers = rule.readers | rule.readers_after_release
            if wrote > site.request_route(role, route, "get")[1] or (
                is_allowed(response) and role not in readers
            ):
                violations.append((route, role))
    assert not violations


def check_secrets(site, smtp):
    secrets = [*STAFF_ONLY_SECRETS, *CLASSMATE_SECRETS]
    staff_text = site.get_visible_text("lecturer")
    assert [text for text in [*secrets, HIDDEN_F1] if text not in staff_text] == ["secret log"]

    mailed = [mail.as_string() + mail.text for mail in smtp.get_messages("z1111111@example.edu")]
    assert len(mailed) == 1 + site.is_released
    student_text = " ".join([site.get_visible_text("student"), *mailed])
    assert not [text for text in secrets if text in student_text]
    assert (HIDDEN_F1 in student_text) == site.is_released
    assert "z1111111" not in site.get_visible_text("classmate")
    for role in ("anonymous", "outsider", "neighbour", "leaver"):
        content = site.get_visible_text(role)
        assert not [text for text in [*secrets, HIDDEN_F1, "z1111111", "Lindo"] if text in content]


def test_an_id_from_another_assignment_is_not_found(student, outsider):
    other = Assignment.objects.create(slug="other", title="Other", due_date="2027-01-01")
    add_members(assignment=other, people={outsider.user.username: ""}, role=Role.LECTURER)
    dataset, submission = student.share_dataset(), student.submit_archive(LEAKING_ARCHIVE)
    for page in (f"datasets/{dataset.pk}/download/", f"submissions/{submission.pk}/download/"):
        assert outsider.browser.get(f"/a/other/{page}").status_code == 404


def test_a_form_from_another_site_changes_nothing(student):
    browser = Client(enforce_csrf_checks=True)
    browser.force_login(student.user)
    response = browser.post(f"/a/titles/datasets/{student.share_dataset().pk}/withdraw/")
    assert response.status_code == 403
    assert student.member.datasets.filter_active().exists()


def test_a_login_cookie_does_not_authenticate_api_calls(student):
    assert student.browser.get("/api/v1/assignments/titles/datasets").status_code == 401
