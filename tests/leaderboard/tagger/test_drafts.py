import io

import pytest
from django.utils import timezone

from leaderboard.assignments.models import DataSplit, StaffData
from leaderboard.datasets.models import Dataset, PosTagger
from leaderboard.tagger.models import Draft
from leaderboard.tagger.services.drafts import MAX_DRAFTS
from ner_core import formats
from tests.support import factories

LABELLED = [{"tokens": ["Mayor", "Osei", "left"], "entities": [[0, 1, "TITLE"]]}]


def create_draft(person, **source):
    return person.api.post("/api/v1/assignments/titles/drafts", source or {"text": "Hi there."})


def save_draft(person, draft, sentences, revision=1):
    body = {"revision": revision, "sentences": sentences}
    return person.api.put(f"/api/v1/drafts/{draft['id']}", body, "application/json")


def publish_draft(person, draft, revision=2, **details):
    body = {"revision": revision, "name": "Mine", "domain": "news"} | details
    return person.api.post(f"/api/v1/drafts/{draft['id']}/publish", body, "application/json")


def test_a_draft_uses_no_slot_until_it_is_published_once(student):
    draft = create_draft(student, text="Dr. Lee left. He ran.").json()
    assert [sentence["tokens"] for sentence in draft["sentences"]] == [
        ["Dr.", "Lee", "left", "."],
        ["He", "ran", "."],
    ]
    assert "Label at least one" in publish_draft(student, draft, 1).json()["detail"]
    assert save_draft(student, draft, LABELLED).json() == {"revision": 2}
    assert "0 of 10" in student.get_page("datasets/")
    first, again = publish_draft(student, draft).json(), publish_draft(student, draft).json()
    assert (first["id"], first["pos"], first["notes"]) == (again["id"], "automatic", [])
    dataset = Dataset.objects.get()
    assert dataset.corpus == factories.make_corpus("Mayor* Osei left")
    assert student.api.get("/api/v1/assignments/titles/drafts").json()["count"] == 0
    assert student.browser.get(f"/a/titles/tagger/{draft['id']}/").url == dataset.get_absolute_url()


def test_a_save_from_an_old_revision_changes_nothing_but_a_repeat_succeeds(student):
    draft = create_draft(student).json()
    assert (
        save_draft(student, draft, LABELLED).json() == save_draft(student, draft, LABELLED).json()
    )
    assert save_draft(student, draft, [{"tokens": ["Other"]}]).status_code == 409
    assert save_draft(student, draft, [{"tokens": ["Other"]}], 10**30).status_code == 409
    assert publish_draft(student, draft, 1).status_code == 409
    assert Draft.objects.get().sentences[0]["tokens"] == ["Mayor", "Osei", "left"]


def test_a_rejected_publication_keeps_the_draft(student, update_assignment):
    draft = create_draft(student).json()
    save_draft(student, draft, [{"tokens": ["Rome"], "entities": [[0, 1, "LOC"]]}])
    assert 'label "LOC"; use TITLE' in publish_draft(student, draft).json()["detail"]
    save_draft(student, draft, LABELLED, 2)
    assert 'data-command="publish"' in student.get_page(f"tagger/{draft['id']}/")
    update_assignment(released_at=timezone.now())
    assert 'data-command="publish"' not in student.get_page(f"tagger/{draft['id']}/")
    assert "released" in publish_draft(student, draft, 3).json()["detail"]
    assert Draft.objects.filter_unpublished().get().entity_count == 1


def test_an_invalid_draft_is_rejected_with_its_location(student):
    draft = create_draft(student).json()
    for sentence, cause in [
        ({"tokens": []}, "Sentence 2 has 0 tokens"),
        ({"tokens": ["a", " "]}, "empty token"),
        ({"tokens": ["a" * 501]}, "over 500 characters"),
        ({"tokens": ["a\0"]}, "NUL"),
        ({"tokens": ["a"], "pos": ["NN", "NN"]}, "one POS tag for each"),
        ({"tokens": ["a"], "entities": [[0, 2, "TITLE"]]}, "does not fit"),
        ({"tokens": ["a", "b"], "entities": [[1, 2, "TITLE"], [0, 2, "TITLE"]]}, "overlaps"),
        ({"tokens": ["a"] * 50_000}, "limit of 50,000 tokens"),
    ]:
        assert cause in save_draft(student, draft, [*LABELLED, sentence]).json()["detail"]
    assert Draft.objects.get().revision == 1


def test_drafts_are_limited_in_number_and_private(student, classmate, lecturer):
    drafts = [create_draft(student).json() for _ in range(MAX_DRAFTS)]
    assert "Publish or delete one" in create_draft(student).json()["detail"]
    for other in (classmate, lecturer):
        assert other.api.get(f"/api/v1/drafts/{drafts[0]['id']}").status_code == 404
        assert save_draft(other, drafts[0], LABELLED).status_code == 404
        assert publish_draft(other, drafts[0], 1).status_code == 404
    student.browser.post(f"/a/titles/tagger/{drafts[0]['id']}/delete/")
    assert create_draft(student).status_code == 201


def test_text_unlabelled_and_labelled_files_open(student):
    corpus = factories.make_corpus(*factories.SPORT)

    def open_file(content):
        return create_draft(student, file=io.BytesIO(content)).json()

    prose = open_file("The coach praised Captain Lindo\r\n\r\nThe café shut.".encode("cp1252"))
    assert prose["sentences"][1]["tokens"] == ["The", "café", "shut", "."]
    assert "Windows-1252" in prose["notes"][0]
    for format in ("pickle", "tsv", "jsonl"):
        first, _ = open_file(formats.write(corpus.with_labels(None), format))["sentences"]
        assert (first["pos"], first["entities"]) == (["NNP", "NN", "NN", "NNP", "NNP"], [])
    assert open_file(formats.write(corpus, "csv"))["entities"] == 3
    assert 'did you mean "TITLE"' in open_file(b"Dr\tNNP\tTITEL\n")["detail"]
    assert "PDF" in open_file(b"%PDF-1.4")["detail"]


def test_short_lines_open_as_text_and_a_malformed_column_file_is_rejected(student):
    def open_file(text):
        return create_draft(student, file=io.BytesIO(text.encode())).json()

    for lines in (
        ["Mayor resigns", "Coach fired", "Judge Ito rules again"],
        ["[Verse 1]", "The king is gone", "The queen remains"],
        ["Captain", "Mayor", "Judge"],
    ):
        sentences = open_file("\n".join(lines))["sentences"]
        assert ["".join(sentence["tokens"]) for sentence in sentences] == [
            line.replace(" ", "") for line in lines
        ]
    assert 'did you mean "TITLE"' in open_file("Dr TITEL\nWho O\nleft O\n")["detail"]
    assert "line 2" in open_file("Dr TITLE\nWho\nMayor TITLE\nVale O\n")["detail"]


def test_an_own_dataset_is_reopened_with_its_corrections_and_replaced_in_its_slot(
    student, classmate
):
    draft = create_draft(student).json()
    save_draft(student, draft, [LABELLED[0] | {"pos": ["", "", "VBD"]}])
    old = publish_draft(student, draft).json()
    assert create_draft(classmate, dataset=old["id"]).status_code == 403
    reopened = create_draft(student, dataset=old["id"]).json()
    assert reopened["sentences"][0]["pos"] == ["", "", "VBD"]
    assert create_draft(student, dataset=old["id"]).json()["id"] == reopened["id"]
    assert publish_draft(student, reopened, 1, replace=True).json()["version"] == 2
    assert Dataset.objects.filter_active().get().corpus.pos.to_list() == ["NNP", "NNP", "VBD"]


@pytest.mark.parametrize(
    ("labels", "name", "expected"),
    [
        ("B-X I-X E-X S-X O", "X", "B-X E-X S-X O"),
        ("I-X E-X O", "X", "I-X E-X E-X O"),
        ("B I O", "", "B I B O"),
    ],
)
def test_a_draft_is_published_in_the_assignments_scheme(
    student, update_assignment, labels, name, expected
):
    update_assignment(labels=labels.split())
    draft = create_draft(student).json()
    save_draft(student, draft, [{"tokens": list("abcd"), "entities": [[0, 2, name], [2, 3, name]]}])
    dataset = publish_draft(student, draft).json()
    assert Dataset.objects.get().corpus.labels.to_list() == expected.split()
    assert student.get_page(f"datasets/{dataset['id']}/").count("a b<small>") == 1


def test_an_upload_with_no_pos_column_gets_tags_that_are_marked_automatic(student):
    page = student.upload_dataset(b"Mayor\tTITLE\nOsei\tO\nspoke\tO\n")
    assert '<span class="tag">automatic</span>' in page.text
    assert Dataset.objects.get().corpus == factories.make_corpus("Mayor* Osei spoke")
    student.share_dataset()
    items = student.api.get("/api/v1/assignments/titles/datasets").json()["items"]
    assert [item["pos"] for item in items] == ["automatic", "given"]


def test_an_assignment_with_no_tagger_yet_trains_one_and_says_so(student, run_pending_jobs):
    PosTagger.objects.all().delete()
    draft = create_draft(student, text="The mayor").json()
    hints = f"/api/v1/drafts/{draft['id']}/hints"
    assert student.api.get(hints).json()["items"] == [
        {"pos": None, "suggestions": [[1, 2, "TITLE"]]}
    ]
    assert "still learning" in student.upload_dataset(b"Mayor\tTITLE\nOsei\tO\n").text
    run_pending_jobs()
    assert student.api.get(hints).json()["items"][0]["pos"] == ["NNP", "NN"]


def test_with_no_pos_tags_in_the_training_set_a_draft_has_none(student):
    StaffData.objects.filter(data_split=DataSplit.TRAINING).update(has_pos=False)
    draft = create_draft(student).json()
    assert "Correct POS" not in student.get_page(f"tagger/{draft['id']}/")
    save_draft(student, draft, LABELLED)
    assert publish_draft(student, draft).json()["pos"] == "none"
