"""The provisional contest ranks on-time submissions alone, on the page and in the API."""

import pytest

from leaderboard.standings.models import ScoreSnapshot
from tests.support import factories
from tests.support.marking import ON_TIME, parse_sydney_time

pytestmark = pytest.mark.usefixtures("fixed_reference_and_deadline")

LATE = parse_sydney_time("2026-05-11 12:00")
TITLES = ("Mayor", "Judge", "Bishop", "Captain")


@pytest.fixture
def submit_titles(tutor, run_pending_jobs):
    """Submit a program that finds the first `title_count` of the public dataset's four titles."""
    tutor.share_dataset(*(f"{title}* Ito" for title in TITLES))

    def submit_and_run(person, title_count, received_at):
        archive = factories.make_word_archive(*TITLES[:title_count])
        person.submit_archive(archive, at=received_at, accept_penalty=True)
        run_pending_jobs()

    return submit_and_run


def get_ranks(viewer, ranking="contest"):
    rows = (row for row in viewer.get_ranking(ranking) if row["kind"] == "member")
    return [(row["name"], row["rank"], row["f1"] and round(row["f1"], 2)) for row in rows]


def test_late_work_takes_no_rank_until_an_extension_covers_it(
    student, classmate, lecturer, submit_titles
):
    submit_titles(student, 4, LATE)
    submit_titles(classmate, 1, ON_TIME)
    late_name, name = student.member.pseudonym, classmate.member.pseudonym
    leaderboard = [(late_name, 1, 1), (name, 2, 0.4)]
    assert get_ranks(classmate, "leaderboard") == leaderboard
    assert get_ranks(classmate) == [(name, 1, 0.4)]
    assert late_name not in classmate.get_page("contest/")
    assert "You are ranked <strong>1st" in classmate.get_page("contest/")
    assert "You are ranked" not in student.get_page("contest/")
    assert "submission 1 is late, so it is not in the contest" in student.get_page("contest/")

    lecturer.post_action("extend", student, until="2026-05-11T12:00")
    assert get_ranks(classmate) == leaderboard


def test_a_late_row_is_ranked_by_its_on_time_entry(student, classmate, enrol_member, submit_titles):
    tied = enrol_member("z3333333")
    submit_titles(student, 1, ON_TIME)
    submit_titles(tied, 1, ON_TIME)
    submit_titles(classmate, 2, ON_TIME)
    submit_titles(student, 4, LATE)
    first, second, third = (person.member.pseudonym for person in (classmate, tied, student))
    assert get_ranks(student, "leaderboard")[0] == (third, 1, 1)
    assert get_ranks(student) == [(first, 1, 0.67), (second, 2, 0.4), (third, 2, 0.4)]
    (own_row,) = (row for row in student.get_ranking("contest") if row["mine"])
    assert own_row == {
        "rank": 2,
        "name": third,
        "kind": "member",
        "mine": True,
        "f1": 0.4,
        "low": None,
        "high": None,
        "is_outdated": True,
    }
    page = student.get_page("contest/")
    assert "<strong>2nd</strong>, with token F1 <strong>0.4000" in page
    assert "†</abbr> 0.4000" in page

    ScoreSnapshot.objects.filter(submission__owner=student.member, submission__number=1).delete()
    assert get_ranks(student) == [(first, 1, 0.67), (second, 2, 0.4), (third, None, None)]
    assert "No score on the leaderboard" in student.get_page("contest/")


def test_an_earlier_deadline_removes_a_row_at_once(student, lecturer, submit_titles):
    submit_titles(student, 4, ON_TIME)
    assert get_ranks(student) == [(student.member.pseudonym, 1, 1)]
    lecturer.save_settings(due_date="2026-05-09")
    assert get_ranks(student) == []
