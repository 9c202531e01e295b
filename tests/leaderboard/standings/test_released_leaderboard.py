"""After the release, neither a student's request nor an upgrade changes the leaderboard."""

import io
import re
from importlib import import_module
from types import SimpleNamespace

import pytest
from django.apps import apps
from django.db import transaction

from leaderboard.assignments.models import Assignment
from leaderboard.assignments.services.reranking import enqueue_reranking
from leaderboard.datasets.models import Dataset, Screening
from leaderboard.datasets.services.datasets import share_dataset, withdraw_dataset
from leaderboard.jobs.models import Job, JobName, QueueName
from leaderboard.standings.models import LeaderboardRow
from leaderboard.standings.services import updates
from leaderboard.tagger.document import Sentence
from leaderboard.tagger.services.drafts import create_draft, open_dataset
from ner_core.errors import InputError
from tests.support import factories
from tests.support.routes import API, iter_routes

# None of these is on the leaderboard. A report of a dataset still reaches staff.
WRITABLE_MODELS = ("tagger.Draft", "datasets.Complaint")
CLOSED_APPS = ("assignments", "datasets", "submissions", "standings", "marking", "jobs")


@pytest.fixture
def dataset(student, classmate, update_assignment, run_pending_jobs):
    """The student's, on which the classmate is ranked."""
    update_assignment(report_marks=0)
    shared = student.share_dataset()
    classmate.submit_archive(factories.make_word_archive("Mayor"))
    run_pending_jobs()
    return shared


def dump_closed_tables():
    return {
        model._meta.label: list(model._base_manager.order_by("pk").values_list())
        for model in apps.get_models()
        if model._meta.app_label in CLOSED_APPS and model._meta.label not in WRITABLE_MODELS
    }


def send_valid_request(person, method, route, values, content):
    path = "/" + re.sub(r"<(?:\w+:)?(\w+)>", lambda match: str(values.get(match[1], 0)), route)
    client = person.api if route.startswith(API) else person.browser
    fields = {"name": "N", "domain": "D", "reason": "R", "pseudonym": "New name", "revision": 1}
    if method == "put" or route.rstrip("/").endswith("publish"):
        body = fields | {"sentences": []}
        return getattr(client, method)(path, body, content_type="application/json")
    if method == "delete":
        return client.delete(path)
    return client.post(
        path, fields | {name: io.BytesIO(content) for name in ("file", "report-file")}
    )


def find_writing_routes(person, values):
    """The routes through which `person` changes a closed table. Each request is rolled back."""
    before, found = dump_closed_tables(), set()
    for route in iter_routes():
        # One would end the session, and the other queues only the caller's own list of errors.
        if route.endswith(("logout/", "errors/")):
            continue
        content = factories.make_pickle(*factories.SPORT)
        if "submissions" in route:
            content = factories.make_word_archive("coach")
        elif route.endswith(("reports/", "<slug>/report")):
            content = b"%PDF-1.4"
        for method in ("post", "put", "delete") if route.startswith(API) else ("post",):
            with transaction.atomic():
                response = send_valid_request(person, method, route, values, content)
                assert response.status_code < 500
                if response.status_code not in (403, 404, 405) and dump_closed_tables() != before:
                    found.add(route)
                transaction.set_rollback(True)
    return found


def test_no_route_lets_a_student_write_after_the_release(
    dataset, student, lecturer, run_pending_jobs
):
    draft = open_dataset(member=student.get_member(), dataset=dataset)
    values = {"slug": "titles", "dataset_id": dataset.pk, "draft_id": draft.pk}
    # The same requests are valid until the release.
    open_routes = " ".join(find_writing_routes(student, values))
    for action in ("withdraw", "correct", "publish", "pseudonym", "submissions", "reports"):
        assert action in open_routes
    lecturer.release_marks()
    run_pending_jobs()
    assert find_writing_routes(student, values) == set()
    for page in ("", f"datasets/{dataset.pk}/", f"datasets/{dataset.pk}/correct/"):
        assert not re.search(
            "Change pseudonym|>Withdraw<|Open in the tagger|Upload version", student.get_page(page)
        )


def test_a_request_that_began_before_the_release_is_refused(student, update_assignment):
    shared = student.share_dataset()
    member, other_member = student.get_member(), student.get_member()
    assert member.assignment.released_at is other_member.assignment.released_at is None
    update_assignment(released_at=shared.created_at)
    with pytest.raises(InputError, match="released"):
        withdraw_dataset(dataset=shared)
    with pytest.raises(InputError, match="released"):
        share_dataset(
            member=member, content=factories.make_pickle("Dr.*"), name="Late", domain="law"
        )
    with pytest.raises(InputError, match="released"):
        create_draft(member=other_member, sentences=[Sentence(tokens=["Late"])])


def test_a_waiting_dataset_never_joins_but_staff_can_restore_one(
    dataset, student, lecturer, run_pending_jobs, monkeypatch
):
    monkeypatch.setattr(updates, "SMALL_CLASS_SIZE", 0)
    student.share_dataset("a zork* sat", domain="law")
    run_pending_jobs()
    lecturer.release_marks()
    finished = student.get_ranking("leaderboard")
    monkeypatch.undo()
    for fields in ({"exclude": ""}, {}):
        lecturer.browser.post(f"/a/titles/staff/datasets/{dataset.pk}/", fields)
        run_pending_jobs()
    assert student.get_ranking("leaderboard") == finished


def get_renamed_model(label):
    """Return the current model for a `label` of migration 0003, which predates the renames."""

    def create_job(*, kind, turn, assignment):
        return Job.objects.create(name=kind, concurrency_key=turn, assignment=assignment)

    if label == "jobs.Job":
        return SimpleNamespace(objects=SimpleNamespace(create=create_job))
    return apps.get_model(label.replace("ErrorList", "ErrorAnalysis"))


@pytest.mark.parametrize("is_released", [False, True])
def test_an_upgrade_recomputes_only_an_open_leaderboard(
    dataset, assignment, student, run_pending_jobs, is_released
):
    copy = student.share_dataset(*factories.TRAINING, domain="politics")
    Dataset.objects.update(screening=Screening.PASSED)
    run_pending_jobs()
    # As the previous version would have left it.
    LeaderboardRow.objects.update(f1=0.125)
    LeaderboardRow.objects.filter(owner=None).update(key="")
    Assignment.objects.update(released_at=copy.created_at if is_released else None)

    migration = import_module("leaderboard.standings.migrations.0003_recompute_open_leaderboards")
    migration.recompute_open_leaderboards(SimpleNamespace(get_model=get_renamed_model), None)
    assert Job.objects.filter(name=JobName.RANK_LEADERBOARD).exists() != is_released
    assert LeaderboardRow.objects.exclude(key="").count() == 2 * is_released
    enqueue_reranking(assignment.pk)
    run_pending_jobs(QueueName.STANDINGS)
    assert [row["f1"] == 0.125 for row in student.get_ranking("leaderboard")] == [is_released] * 2
    assert (copy in Dataset.objects.filter_rankable()) == is_released
