"""Scores, get_ranks, sorting and export of the leaderboard."""

import csv
import io
import random
from collections import Counter
from statistics import fmean, mean

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from leaderboard.api.datasets import DatasetList
from leaderboard.api.rankings import ContestOut, LeaderboardOut
from leaderboard.common import http, templatetags
from leaderboard.datasets.models import Dataset, ReferenceScore
from leaderboard.datasets.services.datasets import withdraw_dataset
from leaderboard.jobs.models import QueueName
from leaderboard.standings.queries.results import load_cells, load_predictions
from ner_core.packing import unpack_predictions
from tests.support import factories

WORDS = ["Mayor", "coach", "judge", "river", "table", "green"]


def get_ranks(person):
    return {row["name"]: row["rank"] for row in person.get_ranking("leaderboard")}


def get_own_row(person):
    return next(row for row in person.get_ranking("leaderboard") if row["mine"])


def compute_expected_f1(cells, all_datasets):
    """The weighted mean of each contributor's token F1 on (dataset, predicted labels) pairs."""
    entities, true_positives, errors = Counter(), Counter(), Counter()
    for dataset in all_datasets:
        entities[dataset.owner_id] += dataset.entity_count
    for dataset, predicted in cells:
        for pair in zip(dataset.corpus.labels.to_list(), predicted, strict=True):
            true_positives[dataset.owner_id] += pair == ("TITLE", "TITLE")
            errors[dataset.owner_id] += pair[0] != pair[1]
    sizes = sorted(min(45, count) for count in entities.values())
    typical = mean(sizes[1:-1] or sizes[:1])
    scores = [
        2 * true_positives[owner] / (2 * true_positives[owner] + errors[owner])
        for owner in true_positives
    ]
    weights = [min(1, entities[owner] / max(5, typical / 3)) for owner in true_positives]
    return fmean(scores, weights) if cells else None


def compute_expected_scores(predictions, owner, ranked_domains):
    all_datasets = list(Dataset.objects.all())
    cells = [(d, predictions[d.pk].to_list()) for d in all_datasets if d.owner_id != owner]
    by_domain = {
        name: compute_expected_f1(
            [cell for cell in cells if cell[0].domain.name == name],
            [dataset for dataset in all_datasets if dataset.domain.name == name],
        )
        for name in {dataset.domain.name for dataset in all_datasets}
    }
    if ranked_domains:
        return mean(by_domain[name] for name in ranked_domains), by_domain
    return compute_expected_f1(cells, all_datasets), by_domain


@pytest.mark.parametrize(
    ("min_contributors", "ranked_domains"),
    [(3, ["law", "sport"]), (9, [])],
    ids=["by domain", "pooled"],
)
def test_the_standings_agree_with_a_count_of_the_predictions(
    enrol_member, update_assignment, run_pending_jobs, min_contributors, ranked_domains
):
    update_assignment(min_domain_contributors=min_contributors, min_domain_entities=5)
    rng = random.Random(7)
    people = [enrol_member(f"z300000{n}") for n in range(4)]
    for owner, domain in [*((n % 4, "law") for n in range(6)), *((n, "sport") for n in range(3))]:
        words = [rng.choice(WORDS) + rng.choice(["*", ""]) for _ in range(rng.randint(4, 12))]
        people[owner].share_dataset(" ".join(words), domain=domain)
    people[3].share_dataset("coach* " + "river " * 400, domain="rare")
    for count, person in enumerate(people, start=1):
        person.submit_archive(factories.make_word_archive(*WORDS[:count]))
    run_pending_jobs()

    ids = set(Dataset.objects.values_list("id", flat=True))
    references = {
        s.dataset_id: unpack_predictions(s.predictions)[0] for s in ReferenceScore.objects.all()
    }
    for person in people:
        own = dict(load_predictions(person.member.submissions.get().evaluation_id, ids))
        f1, by_domain = compute_expected_scores(own, person.member.pk, ranked_domains)
        reference_f1, _ = compute_expected_scores(references, person.member.pk, ranked_domains)
        row = get_own_row(person)
        assert row["domains"] == pytest.approx(by_domain)
        assert (row["f1"], row["gap"]) == pytest.approx((f1, f1 - reference_f1))
        assert row["low"] <= row["f1"] <= row["high"]
        assert by_domain[row["worst_domain"]] == min(
            f for d, f in by_domain.items() if f is not None and d in (ranked_domains or by_domain)
        )


def test_a_tiny_or_an_empty_looking_dataset_weighs_no_more_than_another(
    enrol_member, student, run_pending_jobs
):
    for number in range(4):
        enrol_member(f"z300000{number}").share_dataset("Mayor* " + "river " * 30)
    enrol_member("z3000008").share_dataset("Zzz*")
    enrol_member("z3000009").share_dataset("Mayor* " + "Mayor " * 1999)
    student.submit_archive(factories.make_word_archive("Zzz"))
    run_pending_jobs()
    assert get_own_row(student)["f1"] == pytest.approx(1 / 6)


def test_a_partly_labelled_or_one_token_dataset_cannot_reverse_the_ranks(
    enrol_member, student, classmate, run_pending_jobs
):
    for number in range(3):
        enrol_member(f"z300000{number}").share_dataset(*["Sergeant* Lee met Mayor* Ito"] * 15)
    student.submit_archive(factories.make_word_archive("Sergeant", "Mayor"))
    classmate.submit_archive(factories.make_word_archive("Mayor"))
    enrol_member("z3000008").share_dataset("Sergeant* Lee spoke .", *["Sergeant Lee spoke ."] * 31)
    run_pending_jobs()
    assert (get_own_row(student)["rank"], get_own_row(classmate)["rank"]) == (1, 2)
    assert get_own_row(student)["f1"] == pytest.approx((3 + 0.1 * 2 / 33) / 3.1)
    before = get_own_row(student)["f1"]
    enrol_member("z3000009").share_dataset("Dr.*")
    run_pending_jobs()
    assert before - 0.07 < get_own_row(student)["f1"] < before


def test_later_f1_is_on_the_datasets_uploaded_since_the_submission(
    student, classmate, run_pending_jobs
):
    classmate.share_dataset("Mayor* one")
    student.submit_archive(factories.make_word_archive("Mayor"))
    run_pending_jobs()
    assert get_own_row(student)["later_f1"] is None
    classmate.share_dataset("Mayor* and judge*")
    run_pending_jobs()
    assert get_own_row(student)["later_f1"] == pytest.approx(2 / 3)


def test_the_gap_to_the_reference_is_marked_only_when_it_is_significant(
    enrol_member, student, classmate, run_pending_jobs
):
    for number in range(8):
        enrol_member(f"z300000{number}").share_dataset("a zork* met the Mayor*")
    student.submit_archive(factories.make_word_archive("zork", "Mayor"))
    classmate.submit_archive(factories.make_word_archive("Mayor"))
    run_pending_jobs()
    assert (get_own_row(student)["p_value"] < 0.05, get_own_row(classmate)["p_value"]) == (True, 1)
    assert all(mark in student.get_page("leaderboard/") for mark in ("+0.333 ▲", "+0.000 ≈"))


def test_rows_are_sorted_filtered_and_exported(
    student, classmate, tutor, lecturer, run_pending_jobs
):
    def get_names(query):
        return [
            row["owner__pseudonym"]
            for _, _, row, _ in tutor.browser.get(f"/a/titles/leaderboard/?{query}").context["rows"]
        ]

    student.browser.post("/a/titles/", {"pseudonym": "=1+1"})
    classmate.browser.post("/a/titles/", {"pseudonym": "Éowyn"})
    law = lecturer.share_dataset("a zork* sat", domain="law").domain_id
    student.share_dataset("a blip* ran and a blip* won", domain="@sport")
    student.submit_archive(factories.make_word_archive("nothing"))
    classmate.submit_archive(factories.make_word_archive("zork", "a"))
    run_pending_jobs()
    assert get_names(f"sort=-{law}")[0] == get_names(f"sort={law}")[-1] == "Éowyn"
    assert get_names(f"sort={law + 1}")[-1] == get_names(f"sort=-{law + 1}")[-1] == "=1+1"
    assert get_names("q=éOW&sort=nonsense") == ["Éowyn"]
    endpoint = "/api/v1/assignments/titles/leaderboard"
    assert student.api.get(f"{endpoint}?sort=law").json()["items"][-1]["name"] == "Éowyn"
    assert student.api.get(f"{endpoint}?sort=-law").json()["items"][0]["name"] == "Éowyn"
    assert student.api.get(f"{endpoint}?q=éOW").json()["count"] == 1
    heading, *rows = csv.reader(
        io.StringIO(student.get_page("leaderboard/export/").lstrip("\ufeff"))
    )
    assert heading[:4] + heading[-2:] == ["rank", "name", "kind", "token_f1", "'@sport", "law"]
    assert [row[1] for row in rows if row[0]] == ["Éowyn", "'=1+1"]


def test_my_row_is_a_link_away_when_it_is_on_another_page(
    enrol_member, lecturer, run_pending_jobs, monkeypatch
):
    for module in (http, templatetags):
        monkeypatch.setattr(module, "PAGE_SIZE", 2)
    lecturer.share_dataset("Mayor* coach* judge*")
    people = [enrol_member(f"z300000{count}") for count in range(4)]
    for count, person in enumerate(people):
        person.submit_archive(factories.make_word_archive(*WORDS[:count]))
    run_pending_jobs()
    assert 'href="?page=3#me"' in people[0].get_page("leaderboard/")
    assert 'id="me"' in people[0].get_page("leaderboard/?page=3")


def test_the_api_responses_match_their_schemas(
    student, classmate, lecturer, update_assignment, run_pending_jobs
):
    update_assignment(report_marks=0)
    classmate.share_dataset()
    student.submit_archive(factories.make_word_archive("Mayor"))
    run_pending_jobs()
    lecturer.release_marks()
    run_pending_jobs()
    for endpoint, schema in {
        "leaderboard": LeaderboardOut,
        "contest": ContestOut,
        "datasets": DatasetList,
    }.items():
        body = student.api.get(f"/api/v1/assignments/titles/{endpoint}").json()
        assert body["items"]
        assert schema.model_validate(body).model_dump(mode="json", exclude_unset=True) == body


def test_the_reference_and_staff_are_shown_but_take_no_rank(
    student, tutor, lecturer, run_pending_jobs
):
    lecturer.share_dataset()
    tutor.submit_archive(factories.make_word_archive("coach", "Captain", "Mayor"))
    student.submit_archive(factories.make_word_archive("Mayor"))
    run_pending_jobs()
    assert get_ranks(student) == {
        tutor.member.pseudonym: None,
        "Reference": None,
        student.member.pseudonym: 1,
    }


def test_nobody_is_ranked_on_their_own_datasets_alone(student, run_pending_jobs):
    student.share_dataset()
    student.submit_archive(factories.make_word_archive("Mayor"))
    run_pending_jobs()
    assert (get_own_row(student)["rank"], get_own_row(student)["f1"]) == (None, None)
    assert "once it has run on a classmate" in student.get_page("leaderboard/")


def test_a_failed_dataset_counts_as_finding_nothing(student, classmate, run_pending_jobs):
    classmate.share_dataset("Mayor* one two")
    classmate.share_dataset("Mayor* awkward two")
    student.submit_archive(
        factories.make_word_archive("Mayor", prelude="assert 'awkward' not in words")
    )
    run_pending_jobs()
    assert get_own_row(student)["f1"] == pytest.approx(2 / 3)
    assert "no result on 1 dataset," in student.get_page("leaderboard/")


def test_a_new_dataset_takes_no_rank_away_and_joins_when_all_have_run(
    student, classmate, run_pending_jobs
):
    classmate.share_dataset("Mayor* one")
    submission = student.submit_archive(factories.make_word_archive("Mayor"))
    run_pending_jobs()
    classmate.share_dataset("judge* one")
    run_pending_jobs(QueueName.REFERENCE, QueueName.STANDINGS)
    assert (get_own_row(student)["rank"], get_own_row(student)["f1"]) == (1, 1)
    assert "1 more will join" in student.get_page("leaderboard/")
    run_pending_jobs()
    assert get_own_row(student)["f1"] == pytest.approx(2 / 3)
    assert len(load_cells(submission.evaluations.get().pk)) == 2


def test_a_student_keeps_their_row_until_the_new_submission_is_evaluated(
    student, classmate, run_pending_jobs
):
    classmate.share_dataset("Mayor* and judge*")
    student.submit_archive(factories.make_word_archive("Mayor"))
    run_pending_jobs()
    student.submit_archive(factories.make_word_archive("Mayor", "judge"))
    run_pending_jobs(QueueName.SANDBOX)
    run_pending_jobs(QueueName.REFERENCE, QueueName.STANDINGS)
    assert get_own_row(student)["f1"] == pytest.approx(2 / 3)
    assert "Your row shows submission 1" in student.get_page("leaderboard/")
    run_pending_jobs()
    assert get_own_row(student)["f1"] == 1


def test_a_first_submission_shows_its_progress(student, classmate, run_pending_jobs):
    classmate.share_dataset()
    run_pending_jobs()
    student.submit_archive(factories.make_word_archive("Mayor"))
    run_pending_jobs(QueueName.SANDBOX)
    run_pending_jobs(QueueName.REFERENCE, QueueName.STANDINGS)
    assert "Run on 0 of 1 datasets" in student.get_page("leaderboard/")


def test_withdrawing_a_dataset_takes_it_out_of_every_score(student, classmate, run_pending_jobs):
    classmate.share_dataset("Mayor* one")
    hard = classmate.share_dataset("judge* one", domain="law")
    student.submit_archive(factories.make_word_archive("Mayor"))
    run_pending_jobs()
    withdraw_dataset(dataset=hard)
    run_pending_jobs()
    assert (get_own_row(student)["f1"], get_own_row(student)["domains"]) == (1, {"sport": 1})


def test_the_assignments_metric_decides_the_score(
    student, classmate, update_assignment, run_pending_jobs
):
    update_assignment(metric_name="span")
    classmate.share_dataset("Prime* Minister* and Mayor*")
    student.submit_archive(factories.make_word_archive("Minister", "Mayor"))
    run_pending_jobs()
    assert get_own_row(student)["f1"] == 0.5
    assert ">0.800<" in student.get_page("leaderboard/")


def test_a_pages_queries_do_not_grow_with_the_class(enrol_member, tutor, run_pending_jobs):
    def count_queries(numbers):
        for number in numbers:
            person = enrol_member(f"z40000{number:02}")
            person.share_dataset()
            person.submit_archive(factories.make_word_archive("Mayor"))
        run_pending_jobs(QueueName.SANDBOX)
        run_pending_jobs(QueueName.REFERENCE, QueueName.STANDINGS)
        counts = {}
        for page in ("leaderboard/", "contest/", "datasets/", "submissions/"):
            with CaptureQueriesContext(connection) as queries:
                tutor.get_page(page)
            counts[page] = len(queries)
        return counts

    small_class_counts = count_queries(range(2))
    assert count_queries(range(2, 8)) == small_class_counts
    assert (
        max(
            small_class_counts["leaderboard/"],
            small_class_counts["contest/"],
            small_class_counts["datasets/"],
        )
        <= 12
    )
