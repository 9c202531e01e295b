import io
import pickle
from dataclasses import replace
from types import SimpleNamespace

import pytest

from leaderboard.accounts.services import api_rate_limits
from leaderboard.accounts.services.api_rate_limits import READ_LIMIT, RateLimitExceeded
from leaderboard.datasets.models import DatasetStatistics
from leaderboard.jobs.models import QueueName
from ner_core.runner.archive import read_archive
from ner_core.runner.environment_specs import CURRENT_SPEC
from tests.support import factories

DATASETS = "/api/v1/assignments/titles/datasets"
SUBMISSIONS = "/api/v1/assignments/titles/submissions"


def test_a_dataset_is_uploaded_scored_listed_and_downloaded(student, classmate, run_pending_jobs):
    file = io.BytesIO(factories.make_tsv(*factories.SPORT))
    response = student.api.post(DATASETS, {"file": file, "name": "Games", "domain": "sport"})
    assert response.status_code == 201
    expected = {"name": "Games", "domain": "sport", "mine": True, "tokens": 10, "reference": None}
    assert response.json().items() >= expected.items()
    run_pending_jobs()

    (item,) = classmate.api.get(DATASETS).json()["items"]
    assert not item["mine"]
    assert item["reference"].keys() == {"tp", "fp", "fn", "precision", "recall", "f1"}
    detail = classmate.api.get(f"/api/v1/datasets/{item['id']}").json()
    assert detail["scores"]["token"] == item["reference"]
    download = classmate.api.get(f"/api/v1/datasets/{item['id']}/download?format=pickle")
    assert pickle.loads(download.content) == factories.make_sentences(*factories.SPORT)


def test_only_its_owner_reads_which_labels_of_a_dataset_are_disputed(student, classmate):
    dispute = {"before": "The", "text": "coach", "after": "praised", "label": "TITLE"}
    dataset = student.share_dataset()
    DatasetStatistics.objects.create(dataset=dataset, difficulty=0.5, disputes=[dispute])
    for person, disputes in ((student, [dispute]), (classmate, [])):
        assert person.api.get(f"/api/v1/datasets/{dataset.pk}").json()["disputes"] == disputes


def test_a_list_is_paginated_by_limit_and_offset(student):
    for name in "abcd":
        student.share_dataset(name=name)
    listing = student.api.get(f"{DATASETS}?limit=2&offset=1").json()
    assert ([item["name"] for item in listing["items"]], listing["count"]) == (["b", "c"], 4)


def test_a_submissions_verdict_is_null_until_it_has_run(student, run_pending_jobs):
    response = student.api.post(SUBMISSIONS, {"file": io.BytesIO(factories.BROKEN_ARCHIVE)})
    assert (response.status_code, response.json()["verdict"]) == (201, None)
    run_pending_jobs()
    submission = student.api.get(f"/api/v1/submissions/{response.json()['id']}").json()
    assert submission["verdict"] == "crashed"
    assert "it broke" in submission["message"]
    assert student.api.get(SUBMISSIONS).json()["count"] == 1
    passing = student.submit_archive(factories.make_word_archive("Mayor"))
    run_pending_jobs(QueueName.SANDBOX)
    scores = student.api.get(f"/api/v1/submissions/{passing.pk}").json()["scores"]
    assert (submission["scores"], scores["token"]["tp"], scores["span"]["fn"]) == (None, 1, 5)


VALID_FILE = factories.make_pickle(*factories.SPORT)


@pytest.mark.parametrize(
    ("method", "path", "fields", "status", "message"),
    [
        ("post", DATASETS, {"name": "a", "domain": "b"}, 422, "file: Field required"),
        ("post", DATASETS, {"file": b"", "name": "a", "domain": "b"}, 400, "empty"),
        ("post", DATASETS, {"file": VALID_FILE, "name": " ", "domain": "b"}, 400, "name is empty"),
        (
            "post",
            DATASETS,
            {"file": VALID_FILE, "name": "a" * 81, "domain": "b"},
            400,
            "shorten it to 80",
        ),
        (
            "post",
            DATASETS,
            {"file": VALID_FILE, "name": "a", "domain": "b\0"},
            400,
            "control character",
        ),
        ("post", SUBMISSIONS, {"file": b"junk"}, 400, "not a readable"),
        ("get", f"{DATASETS}?limit=0", {}, 422, "limit"),
        ("get", f"{DATASETS}?offset={10**30}", {}, 422, "offset"),
        ("get", f"/api/v1/datasets/{10**30}", {}, 404, "no such thing"),
        ("get", f"/api/v1/submissions/{10**30}", {}, 404, "no such thing"),
        ("get", "/api/v1/assignments/other/contest", {}, 404, "no such thing"),
        ("post", "/api/v1/nonsense", {}, 404, "openapi.json"),
        ("put", DATASETS, {}, 405, "GET"),
    ],
    ids=lambda value: str(value)[-20:],
)
def test_a_rejected_request_gets_a_4xx_with_a_message(
    student, method, path, fields, status, message
):
    fields = {key: io.BytesIO(value) if key == "file" else value for key, value in fields.items()}
    response = getattr(student.api, method)(path, fields)
    assert response.status_code == status
    assert message in response.json()["detail"]


def test_a_call_without_a_valid_token_is_told_where_to_get_one(client, db):
    for headers in ({}, {"Authorization": "Bearer wrong"}):
        response = client.get(DATASETS, headers=headers)
        assert response.status_code == 401
        assert "account page" in response.json()["detail"]


def test_the_openapi_schema_lists_the_endpoints(student):
    paths = student.api.get("/api/v1/openapi.json").json()["paths"]
    assert paths["/api/v1/assignments/{slug}/datasets"].keys() == {"get", "post"}
    assert "/api/v1/datasets/{dataset_id}/download" in paths


def test_a_student_reads_their_account_and_assignments_and_sets_a_pseudonym(student, outsider):
    assert student.api.get("/api/v1/me").json()["username"] == "z1111111"
    assert outsider.api.get("/api/v1/assignments").json() == {"items": [], "count": 0}
    path = "/api/v1/assignments/titles/pseudonym"
    assert student.api.post(path, {"pseudonym": "z1111111"}).status_code == 400
    assert student.api.post(path, {"pseudonym": "Night Owl"}).json()["pseudonym"] == "Night Owl"
    [summary] = student.api.get("/api/v1/assignments").json()["items"]
    assert (
        summary.items() >= {"slug": "titles", "role": "student", "pseudonym": "Night Owl"}.items()
    )
    detail = student.api.get("/api/v1/assignments/titles").json()
    assert detail.items() >= (summary | {"penalty_percent": 0, "why_closed": None}).items()
    assert detail["uploads_left"] == 30
    assert detail["rules"].items() >= {"environment": CURRENT_SPEC.name, "test_marks": 40}.items()
    starter_kit = student.api.get("/api/v1/assignments/titles/starter-kit/download")
    assert "trainer.py" in read_archive(starter_kit.content).files


def test_a_token_is_revoked_by_its_owner_alone(student, classmate):
    [token] = student.api.get("/api/v1/me/tokens").json()["items"]
    assert classmate.api.delete(f"/api/v1/me/tokens/{token['id']}").status_code == 404
    assert student.api.delete(f"/api/v1/me/tokens/{token['id']}").status_code == 204
    assert student.api.get("/api/v1/me").status_code == 401


@pytest.fixture
def clock(monkeypatch):
    now = SimpleNamespace(seconds=600 * 1000 + 15.5)
    monkeypatch.setattr(api_rate_limits, "time", SimpleNamespace(time=lambda: now.seconds))
    return now


def test_too_many_calls_get_a_429_that_says_how_long_to_wait(student, classmate, clock):
    def send_write(person):
        return person.api.delete("/api/v1/me/tokens/0")

    assert {send_write(student).status_code for _ in range(120)} == {404}
    response = send_write(student)
    assert (response.status_code, response["Retry-After"]) == (429, "45")
    assert "120 changes in 60 seconds. Try again in 45 s." in response.json()["detail"]
    assert (send_write(classmate).status_code, student.api.get("/api/v1/me").status_code) == (
        404,
        200,
    )
    clock.seconds += 45
    assert {send_write(student).status_code for _ in range(20)} == {404}


def test_processes_share_a_rate_limit_and_seldom_query_the_database(
    student, clock, django_assert_num_queries
):
    first, second = (replace(READ_LIMIT, calls=200) for _ in range(2))
    with django_assert_num_queries(0):
        for _ in range(50):
            first.count_request(student.user)
    for _ in range(101):
        first.count_request(student.user)
    for _ in range(50):
        second.count_request(student.user)
    with pytest.raises(RateLimitExceeded):
        second.count_request(student.user)
