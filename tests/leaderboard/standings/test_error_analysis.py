"""The analysis of a student's errors on classmates' datasets."""

import pytest

from leaderboard.standings.services import error_analysis
from tests.support import factories


def get_errors_page(person, run_pending_jobs, query=""):
    person.get_page("errors/")
    run_pending_jobs()
    return person.browser.get(f"/a/titles/errors/?{query}")


def test_errors_are_counted_by_domain_and_kind_on_classmates_datasets(
    student, classmate, run_pending_jobs
):
    classmate.share_dataset(
        "The Senator* and the <b>zork* met", "Deputy* Mayor* Ito", "a zork* left", domain="law"
    )
    classmate.share_dataset("the bridge and the blip", "Mayor* Ito", domain="sport")
    student.share_dataset("my own secret*")
    student.submit_archive(factories.make_word_archive("Mayor", "bridge", "blip"))
    run_pending_jobs()
    assert "Analysing your errors" in student.get_page("errors/")
    page = get_errors_page(student, run_pending_jobs)
    assert {domain: {k: n for k, n in counts if n} for domain, counts in page.context["table"]} == {
        "law": {"missed, seen in training": 1, "missed, unseen": 2, "wrong boundary": 1},
        "sport": {"false, seen in training": 1, "false, unseen": 1},
    }
    assert "The Senator and the <mark>&lt;b&gt;zork</mark> met" in page.text
    assert "hx-trigger" not in page.text
    (example,) = get_errors_page(
        student, run_pending_jobs, "domain=law&kind=wrong+boundary"
    ).context["examples"]
    assert (example["text"], example["found"]) == ("Deputy Mayor", "Mayor")
    assert example["type"] == "TITLE"
    body = student.api.get("/api/v1/assignments/titles/errors").json()
    assert example in body["errors"]["examples"]
    assert not body["updating"]
    assert classmate.api.get("/api/v1/assignments/titles/errors").json()["errors"] is None


def test_a_new_submission_shows_what_changed_and_the_f1_over_time(
    student, classmate, run_pending_jobs
):
    classmate.share_dataset("a judge* and a clerk* met a judge* and a cat")
    student.submit_archive(factories.make_word_archive("clerk"))
    run_pending_jobs()
    assert get_errors_page(student, run_pending_jobs).context["errors"]["commonest"]["missed"] == [
        ["judge", 2]
    ]
    student.submit_archive(factories.make_word_archive("clerk", "judge", "cat"))
    run_pending_jobs()
    page = get_errors_page(student, run_pending_jobs)
    assert all(
        text in page.text for text in ("Since submission 1", "2 fixed", "1 newly wrong", "<svg")
    )
    assert [snapshot.f1 for snapshot in page.context["history"]] == pytest.approx([1 / 2, 6 / 7])
    history = student.api.get("/api/v1/assignments/titles/errors").json()["history"]
    assert {snapshot["submission"]: snapshot["f1"] for snapshot in history} == pytest.approx(
        {1: 1 / 2, 2: 6 / 7}
    )


def test_a_large_class_is_sampled_across_its_domains_and_the_page_says_so(
    student, classmate, run_pending_jobs, monkeypatch
):
    monkeypatch.setattr(error_analysis, "MAX_TOKENS", 4)
    for domain in ("law", "law", "law", "sport"):
        classmate.share_dataset("a zork*", domain=domain)
    student.submit_archive(factories.make_word_archive())
    run_pending_jobs()
    page = get_errors_page(student, run_pending_jobs)
    assert [domain for domain, _ in page.context["table"]] == ["law", "sport"]
    assert "on 2 of the 4 datasets" in page.text


def test_the_worst_domain_comes_first_and_the_page_says_what_it_omits(
    student, classmate, run_pending_jobs, monkeypatch
):
    monkeypatch.setattr(error_analysis, "_MAX_EXAMPLES", 70)
    monkeypatch.setattr(error_analysis, "MAX_TOKENS", 485)
    classmate.share_dataset(*["a blip* met Mayor*"] * 120, domain="arts")
    classmate.share_dataset("the Mayor* left early", domain="law")
    classmate.share_dataset("a zork* left", domain="zoo")
    student.submit_archive(factories.make_word_archive("Mayor"))
    run_pending_jobs()
    page = get_errors_page(student, run_pending_jobs)
    assert [domain for domain, _ in page.context["table"]] == ["zoo", "arts"]
    assert page.context["examples"][0]["domain"] == "zoo"
    assert "70 of these 121 errors are listed" in page.text
    assert "Not analysed: <bdi>law</bdi>." in page.text
    assert len(get_errors_page(student, run_pending_jobs, "page=2").context["examples"]) == 20
    assert "errors are listed" not in get_errors_page(student, run_pending_jobs, "domain=zoo").text


def test_without_a_ranked_submission_the_page_says_what_to_do(student):
    assert "is ranked on the leaderboard, this page" in student.get_page("errors/")
