import csv
import io
import pickle
import zipfile

import pytest

from leaderboard.datasets import downloads
from leaderboard.datasets.models import Dataset
from leaderboard.datasets.services.datasets import share_dataset
from ner_core import formats
from tests.support import factories

DOWNLOAD_URL = "/a/titles/datasets/download/"


def read_zip_rows(response):
    archive = zipfile.ZipFile(io.BytesIO(response.getvalue()))
    index = csv.DictReader(io.StringIO(archive.read("index.csv").decode("utf-8-sig")))
    rows = list(index)
    assert archive.namelist() == [*(row["file"] for row in rows), "index.csv"]
    return [row | {"content": archive.read(row["file"])} for row in rows]


def test_a_download_without_labels_is_a_testers_input(student):
    pk = student.share_dataset().pk
    for response, texts in (
        (student.browser.get(f"/a/titles/datasets/{pk}/download/?labels=false"), factories.SPORT),
        (student.api.get(f"/api/v1/datasets/{pk}/download?labels=false"), factories.SPORT),
        (student.browser.get("/a/titles/training/?labels=false"), factories.TRAINING),
        (
            student.api.get("/api/v1/assignments/titles/training/download?labels=false"),
            factories.TRAINING,
        ),
    ):
        expected = [[row[:2] for row in rows] for rows in factories.make_sentences(*texts)]
        assert pickle.loads(response.content) == expected
        assert "unlabelled.dat" in response["Content-Disposition"]


def test_matching_datasets_download_as_a_zip_whose_index_holds_no_formula(
    student, classmate, run_pending_jobs
):
    first = classmate.share_dataset(name="=1+1", description="@SUM(A1)")
    classmate.share_dataset("A judge* sat", domain="law")
    student.browser.post(f"/a/titles/datasets/{student.share_dataset().pk}/withdraw/")
    spaced = pickle.dumps([[("Vice Chair", "NNP", "TITLE")]])
    incompatible = share_dataset(
        member=student.member, content=spaced, name="../খবর", domain="Sport"
    )
    run_pending_jobs()
    rows = read_zip_rows(student.browser.get(f"{DOWNLOAD_URL}?domain=SPORT&format=conll"))
    assert [row["file"] for row in rows] == [
        f"dataset-{first.pk}-1-1.conll",
        f"dataset-{incompatible.pk}-খবর.json",
    ]
    assert [formats.read(row["content"]).corpus for row in rows] == [
        first.corpus,
        incompatible.corpus,
    ]
    assert (rows[0]["name"], rows[0]["description"]) == ("'=1+1", "'@SUM(A1)")
    f1 = Dataset.objects.get(pk=first.pk).reference_scores.token.f1
    assert float(rows[0]["reference_token_f1"]) == round(f1, 6)
    assert "conll cannot hold it" in rows[1]["remark"]
    assert "z2222222" not in str(rows)
    api_response = student.api.get("/api/v1/assignments/titles/datasets/download?mine=true")
    assert [row["id"] for row in read_zip_rows(api_response)] == [str(incompatible.pk)]


@pytest.mark.parametrize(
    "token", ['=HYPERLINK("x")', "@SUM(A1)", "+cmd|'/c'!A0", "a;-NOW()", "='file:x'#$S.A1", "=1+1"]
)
def test_a_token_that_a_spreadsheet_would_run_is_served_only_where_it_stays_text(student, token):
    dataset = student.share_dataset(f"Mayor* {token}")
    download = f"/a/titles/datasets/{dataset.pk}/download/?format="
    for url in (f"{download}csv", f"{download}tsv"):
        assert "at sentence 1, token 2, as a formula" in student.browser.get(url).text
    [row] = read_zip_rows(student.browser.get(f"{DOWNLOAD_URL}?format=csv"))
    assert row["file"].endswith(".json")
    assert "at sentence 1, token 2, as a formula" in row["remark"]
    assert formats.read(student.browser.get(f"{download}xlsx").content).corpus == dataset.corpus


def test_a_csv_download_escapes_no_token(student):
    tokens = ["Mayor", "=", "-", "--", "-LRB-", "-5", "+44", "@user's", "-(", "f(x)", "007"]
    dataset = student.share_dataset(" ".join(tokens) + "*")
    content = student.browser.get(f"/a/titles/datasets/{dataset.pk}/download/?format=csv").content
    assert [row["token"] for row in csv.DictReader(io.StringIO(content.decode()))] == tokens
    assert formats.read(content).corpus == dataset.corpus


def test_matching_datasets_are_merged_up_to_a_limit(student, monkeypatch):
    assert "No dataset matches" in student.browser.get(DOWNLOAD_URL).text
    student.share_dataset("A judge* sat")
    student.share_dataset(*factories.SPORT)
    merged = student.browser.get(f"{DOWNLOAD_URL}?merged=true").content
    assert pickle.loads(merged) == factories.make_sentences("A judge* sat", *factories.SPORT)
    monkeypatch.setattr(downloads, "MAX_MERGED_TOKENS", 12)
    assert "these datasets have 13" in student.browser.get(f"{DOWNLOAD_URL}?merged=true").text
