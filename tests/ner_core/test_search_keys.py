# ruff: noqa: RUF001

import pytest

from ner_core.search_keys import make_search_key


@pytest.mark.parametrize(
    ("query", "text"),
    [
        ("zurich", "Zürich"),
        ("zurich", "Zu\u0308\u200brich"),
        ("lodz", "Łódź"),
        ("istanbul", "İstanbul"),
        ("nguyen", "Nguyễn"),
        ("strasse", "Straße"),
        ("aero", "Ærø"),
        ("αθηνα", "Αθήνα"),
        ("میخواهم", "می\u200cخواهم"),
    ],
)
def test_case_accents_and_invisible_characters_are_ignored(query, text):
    assert make_search_key(query) == make_search_key(text)


@pytest.mark.parametrize(
    ("query", "text"),
    [
        ("कल", "कुल"),
        ("কল", "কুল"),
        ("பல", "புல"),
        ("ปา", "ป่า"),
        ("かき", "かぎ"),
        ("하", "한"),
        ("мои", "мой"),
        ("علم", "عِلم"),
    ],
)
def test_the_marks_of_other_scripts_are_significant(query, text):
    assert make_search_key(query) not in make_search_key(text)
