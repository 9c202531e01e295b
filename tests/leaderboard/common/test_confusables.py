"""Pseudonyms and domain names that a reader could not tell apart."""

import pytest

from leaderboard.assignments.services import members
from leaderboard.common.confusables import find_confusable
from leaderboard.common.text import clean_display_name
from leaderboard.datasets.models import Dataset, Domain
from ner_core.errors import InputError
from tests.support import factories

# ruff: noqa: RUF001

PERSIAN_WITH_ZWNJ = "می\u200cخواهم"
SINHALA_WITH_ZWJ = "ශ්\u200dරී"


def rename(person, pseudonym):
    return person.api.post("/api/v1/assignments/titles/pseudonym", {"pseudonym": pseudonym})


@pytest.mark.parametrize(
    "imitation",
    [
        "BOLD IBIS",
        "Bold\u200b Ibis",
        "Bo\u200dld Ibis",
        "Bold Ibis\ufe0f",
        "Вold Ibis",
        "Bοld ibis",
        "BoId lbis",
        "B0ld Ibiѕ",
        "Ｂｏｌｄ Ｉｂｉｓ",
    ],
)
def test_invisible_characters_and_homoglyphs_are_confusable(imitation):
    assert find_confusable(imitation, ["Bold Otter", "Bold Ibis"]) == "Bold Ibis"


@pytest.mark.parametrize(
    ("first", "second"),
    [("Zurich", "Zürich"), ("Lima", "Llma"), ("Иван", "Ivan"), ("कम", "काम"), ("мой", "мои")],
)
def test_names_that_look_different_are_not_confusable(first, second):
    assert find_confusable(first, [second]) is None


@pytest.mark.parametrize("name", [PERSIAN_WITH_ZWNJ, SINHALA_WITH_ZWJ, "👩\u200d⚕\ufe0f"])
def test_joiners_and_variation_selectors_are_kept(name):
    assert clean_display_name(name, field_name="name", max_length=30) == name


@pytest.mark.parametrize("name", ["\u200b", "\u200d \u200c", "\u3164", "\u2800"])
def test_an_invisible_name_is_empty(name):
    with pytest.raises(InputError, match="is empty"):
        clean_display_name(name, field_name="name", max_length=30)


def test_a_pseudonym_cannot_be_one_of_the_sites_own_names(student):
    names = ["Class ensemble", "CIass ensernble", "Erased student", "Rеference", "Ref\u00aderence"]
    for name in [*names, "Plain", "window", "Window, bagged", "MaxEnt majority vote"]:
        response = rename(student, name)
        assert (response.status_code, "the site uses" in response.text) == (400, True), name
    assert student.get_member().pseudonym == student.member.pseudonym


def test_a_pseudonym_cannot_imitate_a_classmates(student, classmate):
    assert rename(classmate, "Red Fox").status_code == 200
    for name in ("Red\u200b Fox", "Red\u2800Fox", "Red Fox\u3164", "Red Fох"):
        assert rename(student, name).status_code == 400, name
    assert rename(classmate, "RED F0X").status_code == 200
    assert rename(student, PERSIAN_WITH_ZWNJ).json()["pseudonym"] == PERSIAN_WITH_ZWNJ


def test_a_pseudonym_cannot_be_displayed_in_reverse(student):
    assert rename(student, "\u202eecnerefeR").json()["pseudonym"] == "ecnerefeR"


def test_a_generated_pseudonym_does_not_look_like_a_chosen_one(student, enrol_member, monkeypatch):
    monkeypatch.setattr(members, "_ADJECTIVES", ["Red"])
    monkeypatch.setattr(members, "_ANIMALS", ["Fox"])
    rename(student, "Red F0x")
    assert enrol_member("z3333333").member.pseudonym == "Red Fox 2"


def test_invisible_characters_make_no_new_domain(student):
    for domain in ("sport", "sp\u200bort", "Sport\u200d", PERSIAN_WITH_ZWNJ, "میخواهم"):
        student.share_dataset(domain=domain)
    assert sorted(Domain.objects.values_list("name", flat=True)) == ["sport", PERSIAN_WITH_ZWNJ]


def test_a_look_alike_domain_is_refused_and_the_corrected_dataset_is_kept(student, classmate):
    classmate.share_dataset(domain="sport")
    original = student.share_dataset(domain="law")
    response = student.upload_dataset(
        factories.make_pickle(*factories.SPORT),
        page=f"/a/titles/datasets/{original.pk}/correct/",
        domain="spоrt",
    )
    assert "looks like the existing domain &quot;sport&quot;" in response.text
    assert Dataset.objects.filter_active().get(owner=student.member) == original
