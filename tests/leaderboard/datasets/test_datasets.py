import io
import os
import pickle
import re
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from urllib.parse import quote

import pytest
from django.conf import settings
from django.db import IntegrityError, connection
from django.utils import timezone
from sklearn.metrics import f1_score

from leaderboard.datasets.models import Dataset, DatasetStatistics
from leaderboard.datasets.queries import sorting
from leaderboard.datasets.queries.sorting import SORT_KEYS
from ner_core import formats
from ner_core.errors import InputError
from ner_core.packing import unpack_predictions
from tests.support import factories

API = "/api/v1/assignments/titles/datasets"


def list_stored_files():
    return set((settings.MEDIA_ROOT / "datasets").glob("*"))


def list_names(person, query=""):
    return re.findall(r'aria-label="Download (.*?)"', person.get_page(f"datasets/?{query}"))


@pytest.mark.parametrize("encode", [factories.make_pickle, factories.make_tsv])
def test_an_upload_shows_its_parsed_content(student, encode):
    page = student.upload_dataset(encode(*factories.SPORT)).text
    assert '<mark class="hue-0">Captain<small>TITLE</small></mark> Lindo' in page
    assert re.findall(r"<dt>(\w+)</dt><dd>(\d+)", page) == [
        ("Sentences", "2"),
        ("Tokens", "10"),
        ("Entities", "3"),
    ]
    assert "1 of 10" in student.get_page("datasets/")


def test_the_page_polls_until_the_reference_score_exists(student, run_pending_jobs):
    dataset = student.share_dataset()
    for page in ("datasets/", f"datasets/{dataset.pk}/"):
        assert "hx-trigger" in student.get_page(page)
    run_pending_jobs()
    f1 = Dataset.objects.get().reference_scores.token.f1
    for page in ("datasets/", f"datasets/{dataset.pk}/"):
        assert f"{f1:.3f}" in student.get_page(page)
        assert "hx-trigger" not in student.get_page(page)


def test_the_references_f1_is_scikit_learns(student, run_pending_jobs):
    student.share_dataset(*factories.SPORT, "The bridge* opened")
    run_pending_jobs()
    dataset = Dataset.objects.get()
    (predicted,) = unpack_predictions(dataset.reference_score.predictions)
    expected = f1_score(dataset.corpus.labels.to_list(), predicted.to_list(), pos_label="TITLE")
    assert 0 < expected < 1
    assert student.api.get(f"/api/v1/datasets/{dataset.pk}").json()["reference"]["f1"] == expected


def test_a_burst_of_datasets_is_all_scored(student, update_assignment, run_pending_jobs):
    update_assignment(dataset_limit=25)
    for _ in range(25):
        student.share_dataset()
    run_pending_jobs()
    assert not Dataset.objects.filter(reference_score=None).exists()


def test_the_eleventh_dataset_is_rejected_until_one_is_withdrawn(student):
    datasets = [student.share_dataset() for _ in range(10)]
    response = student.upload_dataset(factories.make_pickle(*factories.SPORT))
    assert (
        "You hold 10 of 10 datasets. Withdraw one of them, then upload this one." in response.text
    )
    student.browser.post(f"/a/titles/datasets/{datasets[3].pk}/withdraw/")
    assert student.share_dataset().slot == datasets[3].slot
    assert Dataset.objects.filter_active().count() == 10


def test_the_database_keeps_two_datasets_out_of_one_slot(student):
    first, second = student.share_dataset(), student.share_dataset()
    with pytest.raises(IntegrityError):
        Dataset.objects.filter(pk=second.pk).update(slot=first.slot)


def test_withdrawn_datasets_still_count_towards_the_upload_limit(student, update_assignment):
    update_assignment(upload_limit=2)
    for _ in range(2):
        student.browser.post(f"/a/titles/datasets/{student.share_dataset().pk}/withdraw/")
    with pytest.raises(InputError, match="all 2 of your uploads"):
        student.share_dataset()


def test_a_correction_takes_the_same_slot_even_at_the_limit(student, update_assignment):
    update_assignment(dataset_limit=1)
    old = student.share_dataset()
    page = student.upload_dataset(
        factories.make_pickle(*factories.SPORT), f"/a/titles/datasets/{old.pk}/correct/"
    )
    new = Dataset.objects.filter_active().get()
    assert (new.slot, new.version, new.notes) == (old.slot, 2, [])
    assert "version 2" in page.text


def test_a_rejected_correction_leaves_the_old_version(student):
    old = student.share_dataset()
    student.upload_dataset(b"", f"/a/titles/datasets/{old.pk}/correct/")
    assert Dataset.objects.filter_active().get() == old


def test_a_withdrawn_dataset_stays_with_its_owner_alone(student, classmate):
    dataset = student.share_dataset()
    assert student.api.delete(f"/api/v1/datasets/{dataset.pk}").status_code == 204
    assert list_names(classmate) == []
    download = f"/a/titles/datasets/{dataset.pk}/download/"
    assert classmate.browser.get(download).status_code == 404
    assert student.browser.get(download).status_code == 200


REJECTED_FILES = {
    "empty": (b"", "empty"),
    "no entity": (factories.make_pickle("nothing to find"), "F1 is undefined"),
    "unknown label": (b"Dr\tNNP\tTITEL\n", "did you mean"),
    "over 5 MB": (b"Dr\tNNP\tTITLE\n\n" * 400_000, "5 MB"),
}


@pytest.mark.parametrize(("content", "cause"), REJECTED_FILES.values(), ids=REJECTED_FILES)
def test_a_rejected_file_gets_its_cause_and_costs_nothing(student, content, cause):
    before = list_stored_files()
    response = student.upload_dataset(content)
    assert response.status_code == 400
    assert cause in response.text
    assert not Dataset.objects.exists()
    assert list_stored_files() == before


def test_a_far_too_large_upload_is_rejected_from_its_header(student):
    for client, path in (
        (student.browser, "/a/titles/datasets/"),
        (student.browser, "/new/"),
        (student.api, "/api/v1/assignments/titles/datasets"),
    ):
        response = client.post(path, CONTENT_LENGTH=str(10**9))
        assert response.status_code == 413
        assert "at most 5 MB" in response.text


@pytest.mark.parametrize("protocol", range(6))
def test_a_pickle_that_would_run_code_is_rejected_and_runs_nothing(student, tmp_path, protocol):
    class Payload:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    response = student.upload_dataset(pickle.dumps([[("Dr", "NNP", "TITLE")], Payload()], protocol))
    assert response.status_code == 400
    assert "mkdir" in response.text
    assert not (tmp_path / "ran").exists()
    assert not Dataset.objects.exists()


def test_a_download_is_serialised_again(student, classmate):
    as_lists = [
        [list(row) for row in sentence] for sentence in factories.make_sentences(*factories.SPORT)
    ]
    student.upload_dataset(pickle.dumps(as_lists, 0), name='"খেলা"; ../Zoë')
    dataset = Dataset.objects.get()
    response = classmate.browser.get(f"/a/titles/datasets/{dataset.pk}/download/")
    assert response.content.startswith(b"\x80\x03")
    assert pickle.loads(response.content) == factories.make_sentences(*factories.SPORT)
    name = quote(f"dataset-{dataset.pk}-খেলা-zoë.dat")
    assert response["Content-Disposition"] == f"attachment; filename*=utf-8''{name}"


@pytest.mark.parametrize("format", formats.WRITERS)
def test_a_download_in_any_format_can_be_uploaded_again(student, format):
    first = student.share_dataset()
    download = student.browser.get(f"/a/titles/datasets/{first.pk}/download/?format={format}")
    assert student.upload_dataset(download.content).context["dataset"].corpus == first.corpus


def test_an_unknown_format_is_rejected_with_the_choices(student):
    response = student.browser.get(
        f"/a/titles/datasets/{student.share_dataset().pk}/download/?format=doc"
    )
    assert response.status_code == 400
    assert "pickle, tsv" in response.text


def test_the_uploader_alone_is_told_of_repeats_and_overlap(student, classmate):
    classmate.share_dataset("A judge* sat", name="Earlier")
    classmate.share_dataset(*factories.SPORT, name="Closest")
    texts = (
        *factories.SPORT,
        factories.SPORT[0],
        factories.TRAINING[0].upper(),
        *factories.OUT_OF_DOMAIN,
    )
    dataset = student.share_dataset(*texts)
    assert dataset.notes == [
        "1 of the 5 sentences is the same as an earlier one in this file.",
        "1 of the 5 sentences is in the training set, which inflates scores.",
        '3 of the 5 sentences are also in the dataset "Closest".',
    ]
    assert "inflates" in student.get_page(f"datasets/{dataset.pk}/")
    assert "inflates" not in classmate.get_page(f"datasets/{dataset.pk}/")


@pytest.mark.parametrize("max_rows", [0, 500])
def test_the_list_is_searched_and_sorted(
    student, classmate, run_pending_jobs, monkeypatch, max_rows
):
    monkeypatch.setattr(sorting, "_MAX_DIRECT_SORT_ROWS", max_rows)
    student.share_dataset("The Prime* Minister* spoke today", name="Élections", domain="Politics")
    classmate.share_dataset("A bat* and a ball* met at noon", name="cricket", domain="sport")
    classmate.share_dataset(*factories.SPORT, "The goal* stood", name="Football", domain="SPORT")
    run_pending_jobs()
    classmate.share_dataset(name="Unscored", domain="other")
    assert list_names(student, "sort=-f1") == ["Élections", "Football", "cricket", "Unscored"]
    assert list_names(student, "sort=f1") == ["cricket", "Football", "Élections", "Unscored"]
    assert list_names(student, "sort=tokens&q=sport") == ["cricket", "Football"]
    assert list_names(student, "q=éLEC") == list_names(student, "mine=on") == ["Élections"]
    assert list_names(student, "q=%25%00&sort=nonsense&page=x") == []
    assert student.member.assignment.domains.count() == 3
    assert list_names(student, "sort=-separation") == [
        "Unscored",
        "Football",
        "cricket",
        "Élections",
    ]
    for key in (*SORT_KEYS, *(f"-{key}" for key in SORT_KEYS)):
        urls = (f"{API}?sort={key}&{page}" for page in ("limit=2&offset=0", "limit=9&offset=2"))
        names = [item["name"] for url in urls for item in student.api.get(url).json()["items"]]
        assert names == list_names(student, f"sort={key}")
    assert student.api.get(f"{API}?sort=f1&offset=3").json()["items"][0]["name"] == "Unscored"


def test_the_list_shows_no_negative_zero(student):
    for separation in (-0.004, -0.25):
        dataset = student.share_dataset()
        DatasetStatistics.objects.create(dataset=dataset, difficulty=0.5, separation=separation)
    cells = re.findall(r">(-?\d\.\d\d)</td>", student.get_page("datasets/"))
    assert cells == ["0.50", "-0.25", "0.50", "0.00"]


def test_user_text_is_escaped(student, classmate, run_pending_jobs):
    markup = "<script>x</script>"
    dataset = student.share_dataset(
        f"{markup} Mayor* ও 🙂", name=markup, domain=markup, description=markup
    )
    student.browser.post("/a/titles/", {"pseudonym": markup})
    student.submit_archive(factories.make_word_archive("Mayor"))
    run_pending_jobs()
    for page in ("datasets/", f"datasets/{dataset.pk}/", "leaderboard/", "contest/"):
        assert markup not in classmate.get_page(page)
        assert "&lt;script&gt;x&lt;/script&gt;" in classmate.get_page(page)


def test_no_dataset_is_accepted_after_the_release(student, update_assignment):
    update_assignment(released_at=timezone.now())
    with pytest.raises(InputError, match="released"):
        student.share_dataset()


def test_a_form_that_is_sent_twice_stores_one_dataset(student, update_assignment):
    update_assignment(dataset_limit=2)
    nonce = re.search(r'name="nonce" value="(.+?)"', student.get_page("datasets/"))[1]
    texts = ("A judge* sat", "A judge* sat", "A mayor* stood", "A mayor* stood")
    pages = [student.upload_dataset(factories.make_pickle(text), nonce=nonce) for text in texts]
    first, second = Dataset.objects.order_by("id")
    assert [page.context["dataset"] for page in pages] == [first, first, second, second]


@pytest.mark.django_db(transaction=True)
def test_a_form_that_arrives_several_times_at_once_stores_one_dataset(student):
    before, barrier = list_stored_files(), threading.Barrier(4)

    def share_dataset(_):
        barrier.wait()
        with closing(connection):
            return student.share_dataset(nonce="one form").pk

    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(share_dataset, range(4))) == {Dataset.objects.get().pk}
    assert len(list_stored_files() - before) == 1


def test_the_api_corrects_and_reports_a_dataset(student, classmate):
    old = student.share_dataset()

    def post_correction(person):
        file = io.BytesIO(factories.make_pickle("A judge* sat"))
        fields = {"file": file, "name": "New", "domain": "Law", "corrects": old.pk}
        return person.api.post("/api/v1/assignments/titles/datasets", fields)

    assert post_correction(classmate).status_code == 403
    new = post_correction(student).json()
    assert (new["version"], Dataset.objects.filter_active().count()) == (2, 1)
    assert student.api.get("/api/v1/assignments/titles/domains").json()["items"] == ["Law"]
    classmate.api.post(f"/api/v1/datasets/{new['id']}/report", {"reason": "Wrong"})
    assert Dataset.objects.filter_active().get().complaints.get().reason == "Wrong"
