"""Every search ignores accents, and the domain filter lists only domains that have a dataset."""

from importlib import import_module

import pytest
from django.apps import apps

from leaderboard.accounts.models import User
from leaderboard.assignments.services.members import set_pseudonym
from leaderboard.datasets.models import Dataset, Domain
from leaderboard.datasets.services.datasets import withdraw_dataset
from tests.support import factories

API = "/api/v1/assignments/titles"


def search_datasets(person, **query):
    return [item["name"] for item in person.api.get(f"{API}/datasets", query).json()["items"]]


def test_datasets_are_found_by_name_description_domain_and_owner(student, classmate):
    set_pseudonym(member=student.member, pseudonym="Søren")
    student.share_dataset(name="Zürich", description="Café talk", domain="Économie")
    classmate.share_dataset(name="Krakow")
    for query in ("zurich", "ZÜRICH", "zu\u0308rich", "cafe", "economie", "soren zurich"):
        assert search_datasets(classmate, q=query) == ["Zürich"], query
    assert search_datasets(classmate, q="Kraków") == ["Krakow"]


def test_names_that_differ_by_an_accent_stay_distinct(student, classmate):
    for person, name in ((student, "Pêche"), (classmate, "Péché")):
        set_pseudonym(member=person.member, pseudonym=name)
        person.share_dataset(name=name, domain=name)
    assert Domain.objects.count() == 2
    assert search_datasets(student, domain="Péché") == ["Péché"]
    assert search_datasets(student, q="peche") == ["Pêche", "Péché"]


def test_the_leaderboard_is_searched_without_accents(student, classmate, run_pending_jobs):
    set_pseudonym(member=student.member, pseudonym="Zürich Zebra")
    student.submit_archive(factories.make_word_archive("Mayor"))
    classmate.share_dataset()
    run_pending_jobs()
    assert "Zürich Zebra" in classmate.get_page("leaderboard/?q=zurich")
    assert "No name matches" in classmate.get_page("leaderboard/?q=geneva")


@pytest.mark.parametrize("path", ["staff/marks/", "staff/people/"])
def test_staff_find_a_student_without_accents(lecturer, student, classmate, path):
    User.objects.filter(pk=student.user.pk).update(name="Đặng Émile")
    for query in ("dang emile", "émile"):
        html = lecturer.get_page(f"{path}?q={query}")
        assert ("z1111111" in html, "z2222222" in html) == (True, False)


def test_the_corpus_viewer_is_searched_without_accents(student):
    dataset = student.share_dataset("The mayor* of Zürich spoke", "Nothing here")
    assert '<b class="hit">Zürich</b>' in student.get_page(f"datasets/{dataset.pk}/?q=zurich")


def test_the_migration_makes_stored_datasets_searchable(student):
    for name in ("Zürich", "Zurich"):
        dataset = student.share_dataset(name=name)
        Dataset.objects.filter(pk=dataset.pk).update(folded_text=f"{name.casefold()} ")
    assert search_datasets(student, q="zurich") == ["Zurich"]
    migration = import_module("leaderboard.datasets.migrations.0006_search_keys")
    migration.update_search_keys(apps, None)
    assert search_datasets(student, q="zurich") == ["Zürich", "Zurich"]


def test_a_domain_is_listed_only_while_it_has_a_dataset(student):
    student.share_dataset(domain="sport")
    withdraw_dataset(dataset=student.share_dataset(domain="typo"))
    html = student.get_page("datasets/")
    assert ("<option>sport</option>" in html, "typo" in html) == (True, False)
    assert student.api.get(f"{API}/domains").json()["items"] == ["sport"]
    student.share_dataset(domain="typo")
    assert "<option>typo</option>" in student.get_page("datasets/")
