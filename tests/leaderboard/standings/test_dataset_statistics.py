"""The statistics that classmates' results give the owner of a dataset."""

import pytest

from leaderboard.datasets.models import Dataset
from tests.support import factories


def test_datasets_are_rated_on_all_results_but_their_owners(
    enrol_member, student, classmate, run_pending_jobs
):
    easy, hard, separating = (
        student.share_dataset(text, name=text)
        for text in ("a* sat", "the zork* sat", "b* c* d* a*")
    )
    student.submit_archive(factories.make_word_archive("zork"))
    for count in (1, 2, 4):
        enrol_member(f"z300000{count}").submit_archive(factories.make_word_archive(*"abcd"[:count]))
    classmate.share_dataset("a* zork* stood")
    run_pending_jobs()
    statistics = {dataset.pk: dataset.statistics for dataset in Dataset.objects.all()}
    assert (statistics[easy.pk].difficulty, statistics[hard.pk].difficulty) == (0, 1)
    assert statistics[separating.pk].difficulty == pytest.approx(1 - (2 / 5 + 2 / 3 + 1) / 3)
    assert statistics[separating.pk].separation == pytest.approx(0.245, abs=0.002)
    assert statistics[easy.pk].separation == statistics[hard.pk].separation == 0
    for sort, first in (("difficulty", hard), ("separation", separating)):
        assert (
            f"datasets/{first.pk}/" in student.get_page(f"datasets/?sort=-{sort}").split("<tr")[2]
        )

    assert [dispute["text"] for dispute in statistics[hard.pk].disputes] == ["zork"]
    assert statistics[separating.pk].disputes == []
    assert "nearly every classifier disputes" in student.get_page(f"datasets/{hard.pk}/")
    assert "nearly every classifier disputes" not in classmate.get_page(f"datasets/{hard.pk}/")
