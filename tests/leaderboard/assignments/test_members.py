"""Members' pseudonyms."""

import pytest

from leaderboard.assignments.models import Role
from leaderboard.assignments.services.members import add_members


def test_a_student_can_change_their_pseudonym(student, classmate):
    student.share_dataset()
    student.browser.post("/a/titles/", {"pseudonym": "  Night   Owl "})
    assert "Night Owl" in classmate.get_page("datasets/")


@pytest.mark.parametrize("name", ["z1111111", "I am 2222222", "a@b.example", "reference", "ÉLAN"])
def test_an_identifying_or_taken_pseudonym_is_rejected(student, classmate, name):
    classmate.browser.post("/a/titles/", {"pseudonym": "élan"})
    response = student.browser.post("/a/titles/", {"pseudonym": name})
    assert "choose another" in response.text
    assert student.get_member().pseudonym == student.member.pseudonym


def test_a_class_larger_than_the_list_of_pseudonyms_has_no_duplicates(assignment):
    people = {f"z{number}": "" for number in range(1500)}
    members = add_members(assignment=assignment, people=people, role=Role.STUDENT)
    assert len({member.pseudonym for member in members}) == 1500
