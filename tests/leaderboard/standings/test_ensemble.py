"""The vote of the class's classifiers that the genetic search selects."""

import pytest

from leaderboard.staff.services.roster.members import set_active
from leaderboard.standings.cells import unpack_cells
from leaderboard.standings.models import Ensemble
from tests.support import factories

TEXT = "alpha* x beta* y gamma* z"


def get_rows(person):
    return {row["name"]: row for row in person.get_ranking("leaderboard")}


def get_ranks(*people):
    return [get_rows(people[-1])[person.member.pseudonym]["rank"] for person in people]


@pytest.fixture
def submit_all(enrol_member):
    def submit_titles(*lists):
        people = [enrol_member(f"z300000{number}") for number in range(len(lists))]
        for person, titles in zip(people, lists, strict=True):
            person.submit_archive(factories.make_word_archive(*titles.split()))
        return people

    return submit_titles


def test_the_vote_beats_its_members_on_datasets_that_it_was_not_chosen_on(
    submit_all, student, classmate, lecturer, run_pending_jobs
):
    student.share_dataset(TEXT)
    held_out = classmate.share_dataset(TEXT + " delta*")
    # Each of the first three makes other mistakes. The last is wrong throughout.
    *good, bad = submit_all("alpha beta x", "beta gamma y", "alpha gamma z", "x y z")
    run_pending_jobs()
    row = get_rows(student)["Class ensemble"]
    assert (row["kind"], row["rank"], row["f1"]) == ("ensemble", None, pytest.approx(6 / 7))
    assert get_ranks(*good, bad) == [1, 1, 1, 4]
    stored = Ensemble.objects.get()
    assert unpack_cells(stored.cells)["dataset"].tolist() == [held_out.pk]
    own_f1 = {member: f1 for member, _, f1 in stored.members}
    assert [own_f1[person.member.pk] for person in good] == pytest.approx([4 / 7] * 3)

    card = student.get_page("leaderboard/").partition('id="ensemble"')[2]
    assert all(person.member.pseudonym in card for person in good)
    assert (card.count("<svg"), "z300000" in card) == (2, False)

    set_active(actor=lecturer.get_member(), members=[good[0].get_member()], active=False)
    run_pending_jobs()
    assert good[0].member.pk not in Ensemble.objects.get().member_ids
    assert get_ranks(*good, bad) == [None, 1, 1, 3]


def test_nobody_votes_on_their_own_datasets(submit_all, student, run_pending_jobs):
    student.share_dataset(TEXT)
    owner, *_ = submit_all("alpha beta x secret", "beta gamma y secret", "alpha gamma z")
    owner.share_dataset("secret* alpha* y")
    run_pending_jobs()
    assert owner.member.pk in Ensemble.objects.get().member_ids
    # Without its owner the other two tie on person word, so the first of them decides alone.
    (cell,) = unpack_cells(Ensemble.objects.get().cells)
    assert cell["counts"][0].tolist() == [1, 1, 1]


def test_the_vote_is_chosen_by_the_assignments_metric(
    submit_all, student, classmate, update_assignment, run_pending_jobs
):
    update_assignment(metric_name="span")
    for person in (student, classmate):
        person.share_dataset("a* b* c* d* e* x f* y g*")
    # Most of the tokens and none of the spans, twice over; then two of the three spans.
    submit_all("a b c d", "b c d e", "f g")
    run_pending_jobs()
    assert get_rows(student)["Class ensemble"]["f1"] == pytest.approx(4 / 5)
