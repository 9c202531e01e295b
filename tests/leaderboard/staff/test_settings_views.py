"""The settings page of an assignment."""

import pytest
from django.forms.models import model_to_dict

from leaderboard.assignments.models import Assignment
from tests.support import factories


def test_saving_the_settings_unchanged_changes_nothing(assignment, lecturer):
    before = model_to_dict(assignment)
    assert lecturer.save_settings().status_code == 302
    assert model_to_dict(Assignment.objects.get()) == before


def test_a_new_metric_reranks(student, classmate, lecturer, run_pending_jobs):
    classmate.share_dataset("Prime* Minister* and Mayor*")
    student.submit_archive(factories.make_word_archive("Minister", "Mayor"))
    run_pending_jobs()
    lecturer.save_settings(metric_name="span")
    run_pending_jobs()
    assert [row["f1"] for row in student.get_ranking("leaderboard") if row["mine"]] == [0.5]


@pytest.mark.parametrize(
    ("text", "expected"), [("5%, 15%", [5, 15]), ("", []), ("ten", [10, 20, 40, 60, 80])]
)
def test_late_penalties_are_parsed(lecturer, text, expected):
    lecturer.save_settings(late_penalties=text)
    assert Assignment.objects.get().late_penalties == expected
