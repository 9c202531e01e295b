import json
import pickle

import pytest

from leaderboard.datasets.services.datasets import share_dataset
from ner_core import formats
from ner_core.corpus import Corpus
from tests.support import factories

PAGE = "/a/titles/datasets/download/?merged=true&format="
API = "/api/v1/assignments/titles/datasets"
FIRST, LAST = factories.make_sentences("A judge* sat", "The Mayor* spoke")


def share_tokens(person, *tokens):
    """Share a dataset in which each of `tokens` has a sentence, between FIRST and LAST."""
    middle = [[("Ask", "VB", "O"), (token, "NNP", "TITLE")] for token in tokens]
    content = pickle.dumps([FIRST, *middle, LAST])
    return share_dataset(member=person.get_member(), content=content, name="Zürich", domain="news")


@pytest.mark.parametrize(
    ("token", "format"),
    [
        ("Prime Minister", "conll"),
        ("Prime Minister", "slashes"),
        ("@CNN(official)", "csv"),
        ("=1+1", "tsv"),
        ("a\nb", "conllu"),
        (" a", "xlsx"),
    ],
)
def test_only_the_sentence_is_omitted_and_it_is_named(student, classmate, token, format):
    student.share_dataset("A judge* sat")
    dataset = share_tokens(classmate, token)
    for response in (
        student.browser.get(PAGE + format),
        student.api.get(f"{API}/download?merged=true&format={format}"),
    ):
        assert formats.read(response.content).corpus == Corpus.from_sentences([FIRST, FIRST, LAST])
        assert "-incomplete." in response["Content-Disposition"]
        [message] = json.loads(response["Nerboard-Omitted"])
        assert message.startswith(f'Dataset {dataset.pk} "Zürich", sentence 2, token 2, ')
    [item] = student.api.get(f"{API}/omissions?format={format}").json()["items"]
    assert (item["dataset_id"], item["token"], item["message"]) == (dataset.pk, token, message)


def test_format_that_holds_every_token_omits_nothing(student):
    dataset = share_tokens(student, "Prime Minister", "=1+1")
    response = student.browser.get(PAGE + "xlsx", headers={"Accept": "text/html"})
    assert formats.read(response.content).corpus == dataset.corpus
    assert response["Nerboard-Omitted-Count"] == "0"
    assert "incomplete" not in response["Content-Disposition"]


def test_headers_stay_small_with_many_omissions(student):
    share_tokens(student, *(f"{'খ' * 40} {number}" for number in range(120)))
    response = student.api.get(f"{API}/download?merged=true&format=conll")
    assert response["Nerboard-Omitted-Count"] == "120"
    assert len(response.serialize_headers()) < 4000
    assert student.api.get(f"{API}/omissions?format=conll").json()["count"] == 120


def test_download_with_no_sentence_left_is_rejected_with_the_dataset(student):
    dataset = student.share_dataset("Mayor* =1+1")
    response = student.api.get(f"{API}/download?merged=true&format=csv")
    assert response.status_code == 400
    assert f"Dataset {dataset.pk} " in response.json()["detail"]
    assert "Excel workbook" in response.json()["detail"]


def test_owner_is_told_at_upload(student):
    page = student.upload_dataset(pickle.dumps([FIRST, [("Prime Minister", "NNP", "TITLE")]]))
    assert "(sentence 2, token 1) cannot be downloaded as CoNLL columns" in page.text
