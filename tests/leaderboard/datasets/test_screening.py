"""Datasets that copy the training set, no longer fit it, or are only partly labelled."""

import pytest

from leaderboard.datasets.models import Dataset
from leaderboard.datasets.services.datasets import share_dataset
from leaderboard.jobs.models import QueueName
from ner_core.overlap import hash_sentences
from ner_core.screening import is_mostly_copied, is_partly_labelled
from tests.support import factories, staff_data

COPIED = "most of it is in the training set"
PARTLY_LABELLED = "may be only partly labelled"


def get_ranked_domains(person):
    return {name for row in person.get_ranking("leaderboard") for name in row["domains"]}


@pytest.mark.parametrize(
    ("texts", "expected"),
    [
        (["THE PRIME* MINISTER* SPOKE TODAY", "A coach* left"], True),
        ([*factories.TRAINING[:2], "a coach* " + "ran " * 100], True),
        ([factories.TRAINING[3], "Coach*", "Judge*"], True),
        ([factories.TRAINING[1], *factories.SPORT], False),
    ],
    ids=["most tokens", "padded with tokens", "padded with sentences", "one sentence"],
)
def test_a_copy_is_measured_in_tokens_and_in_entities(texts, expected):
    training_hashes = hash_sentences(factories.make_corpus(*factories.TRAINING))
    assert is_mostly_copied(factories.make_corpus(*texts), training_hashes) == expected


@pytest.mark.parametrize(
    ("gold", "expected"),
    [
        (["Chief* Judge* Ito"] * 5 + ["Chief Judge Ito"] * 5, True),
        (["Chief* Judge* Ito"] * 15 + ["Chief Judge Ito"] * 5, False),
        (["Chief* Judge* Ito", "Chief Judge Ito"], False),
        (["Chief Judge* Ito"] * 10, False),
    ],
    ids=["half", "a quarter", "too few", "other boundaries"],
)
def test_only_many_wholly_unlabelled_entities_are_suspect(gold, expected):
    predicted = factories.make_corpus(*["Chief* Judge* Ito"] * len(gold))
    assert is_partly_labelled(factories.make_corpus(*gold), predicted) == expected


def test_a_copy_of_the_training_set_is_ranked_only_once_corrected(student, tutor, run_pending_jobs):
    student.share_dataset()
    copy = student.share_dataset(*factories.TRAINING, domain="politics")
    run_pending_jobs()
    assert get_ranked_domains(student) == {"sport"}
    assert COPIED in student.get_page(f"datasets/{copy.pk}/")
    body = student.api.get(f"/api/v1/datasets/{copy.pk}").json()
    assert body["excluded"]
    assert COPIED in body["exclusion_reason"]
    assert "copy the training set" in tutor.get_page("staff/datasets/")
    student.share_dataset("Senator* Ito resigned", domain="politics", corrects=copy)
    assert copy not in Dataset.objects.filter_rankable()
    run_pending_jobs()
    assert get_ranked_domains(student) == {"sport", "politics"}


def test_copies_are_found_again_when_the_training_set_is_replaced(
    student, lecturer, run_pending_jobs
):
    student.share_dataset()
    student.share_dataset(*factories.TRAINING, domain="politics")
    staff_data.replace_staff_data(
        lecturer, run_pending_jobs, training=factories.make_tsv(*factories.SPORT)
    )
    assert get_ranked_domains(student) == {"politics"}


def test_a_correction_lifts_an_exclusion_by_labels_but_not_one_by_staff(
    student, lecturer, run_pending_jobs
):
    def make_relabelled_tsv(*texts):
        return factories.make_tsv(*texts).replace(b"TITLE", b"ROLE")

    datasets = {domain: student.share_dataset(domain=domain) for domain in ("sport", "spam")}
    lecturer.browser.post(f"/a/titles/staff/datasets/{datasets['spam'].pk}/", {"exclude": ""})
    staff_data.replace_staff_data(
        lecturer,
        run_pending_jobs,
        training=make_relabelled_tsv(*factories.TRAINING),
        in_domain=make_relabelled_tsv(*factories.IN_DOMAIN),
        out_of_domain=make_relabelled_tsv(*factories.OUT_OF_DOMAIN),
    )
    assert not Dataset.objects.filter_rankable().exists()
    content = make_relabelled_tsv(*factories.SPORT)
    for domain, old in datasets.items():
        share_dataset(
            member=student.get_member(), content=content, name="Fixed", domain=domain, corrects=old
        )
    run_pending_jobs()
    assert get_ranked_domains(student) == {"sport"}


def test_the_owner_and_staff_learn_of_missing_labels_before_any_submission(
    student, classmate, tutor, run_pending_jobs
):
    complete = student.share_dataset(*["Senator* Lee spoke ."] * 32, name="Complete")
    partial = student.share_dataset(
        "Senator* Lee spoke .", *["Senator Lee spoke ."] * 31, name="Partial"
    )
    run_pending_jobs(QueueName.REFERENCE, QueueName.STANDINGS)
    for person, expected in ((student, True), (tutor, True), (classmate, False)):
        assert (PARTLY_LABELLED in person.get_page(f"datasets/{partial.pk}/")) == expected
        body = person.api.get(f"/api/v1/datasets/{partial.pk}").json()
        assert bool(body["labelling_warning"]) == expected
    assert PARTLY_LABELLED not in student.get_page(f"datasets/{complete.pk}/")
    assert list(tutor.browser.get("/a/titles/staff/datasets/").context["partly_labelled"]) == [
        partial
    ]
