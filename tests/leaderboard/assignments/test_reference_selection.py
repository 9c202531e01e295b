import io

import pytest

from leaderboard.assignments.models import DataSplit
from leaderboard.assignments.queries import get_reference_unavailable_reason, get_selected_reference
from leaderboard.datasets.models import Dataset
from leaderboard.datasets.services import reference_scoring
from leaderboard.datasets.services.reference_scoring import score_datasets
from leaderboard.jobs.claims import claim_next_job
from leaderboard.jobs.models import JobName, JobState, QueueName
from ner_core.classifiers.learners import learner
from ner_core.corpus import join_corpora
from ner_core.scoring import score
from tests.support import factories
from tests.support.staff_data import replace_staff_data

REFERENCE_URL = "/a/titles/staff/reference/"


def select_archive(lecturer, archive):
    return lecturer.browser.post(
        REFERENCE_URL, {"form": "own", "archive": io.BytesIO(archive)}, follow=True
    )


def select_built_in(lecturer, classifier, **fields):
    fields = {name: io.BytesIO(v) if isinstance(v, bytes) else v for name, v in fields.items()}
    data = {"form": "built_in", "classifier": classifier, **fields}
    return lecturer.browser.post(REFERENCE_URL, data, follow=True)


def add_baseline(lecturer, classifier):
    return lecturer.browser.post(
        REFERENCE_URL, {"form": "baseline", "classifier": classifier}, follow=True
    )


def get_baseline_rows(person, ranking="leaderboard"):
    return {row["name"]: row for row in person.get_ranking(ranking) if row["kind"] == "baseline"}


def get_reference_f1(person, ranking):
    return next(row["f1"] for row in person.get_ranking(ranking) if row["name"] == "Reference")


def test_a_staff_archive_becomes_the_reference_everywhere(student, lecturer, run_pending_jobs):
    student.share_dataset("The coach* and the umpire*")
    run_pending_jobs()
    assert (
        "Training: Your own archive"
        in select_archive(lecturer, factories.make_word_archive("coach", "Judge")).text
    )
    run_pending_jobs()
    student.share_dataset("A coach* ran")
    run_pending_jobs()
    assert [d.reference_scores.token.f1 for d in Dataset.objects.order_by("id")] == [2 / 3, 1]
    assert get_reference_f1(lecturer, "contest") == 0.5
    assert get_reference_f1(student, "leaderboard") == 0.8
    assert "The reference: Your own archive" in lecturer.get_page("staff/reference/")


def test_a_score_that_is_being_recomputed_is_shown_as_pending(
    student, lecturer, run_pending_jobs, monkeypatch
):
    monkeypatch.setattr(reference_scoring, "_MAX_BATCH_SECONDS", 0)
    first, second = student.share_dataset(), student.share_dataset()
    run_pending_jobs()
    select_archive(lecturer, factories.make_word_archive("coach"))
    run_pending_jobs(QueueName.SANDBOX)
    score_datasets(claim_next_job(QueueName.REFERENCE))
    assert "0.500" in student.get_page(f"datasets/{first.pk}/")
    assert "Scoring" in student.get_page(f"datasets/{second.pk}/")
    assert "Updating" in student.get_page("leaderboard/")


def test_an_archive_that_fails_a_hidden_test_leaves_the_reference_as_it_was(
    lecturer, run_pending_jobs
):
    before = get_reference_f1(lecturer, "contest")
    select_archive(
        lecturer, factories.make_word_archive(prelude="assert 'Judge' not in words, 'no judges'")
    )
    run_pending_jobs()
    page = lecturer.get_page("staff/reference/")
    assert "no judges" in page
    assert "The reference: Default reference" in page
    assert get_reference_f1(lecturer, "contest") == before


def test_a_dataset_that_the_reference_fails_on_gets_an_empty_prediction(
    student, lecturer, run_pending_jobs
):
    select_archive(
        lecturer, factories.make_word_archive("Mayor", prelude="assert 'coach' not in words")
    )
    run_pending_jobs()
    student.share_dataset()
    run_pending_jobs()
    assert Dataset.objects.get().reference_scores.token.fn == 3


def test_the_last_choice_wins_whichever_is_trained_first(assignment, lecturer, run_pending_jobs):
    select_archive(lecturer, factories.make_word_archive("Judge", "clerk", "Mayor"))
    select_built_in(lecturer, "plain")
    run_pending_jobs(QueueName.TRAINING)
    run_pending_jobs()
    assert assignment.get_active_reference().classifier == "plain"


def test_a_staff_archive_is_trained_again_on_new_data(assignment, lecturer, run_pending_jobs):
    select_archive(lecturer, factories.make_word_archive("Judge"))
    run_pending_jobs()
    first = assignment.get_active_reference()
    training, test = factories.make_pickle(*factories.SPORT), factories.make_pickle("Judge* Ito")
    replace_staff_data(lecturer, run_pending_jobs, training=training, out_of_domain=test)
    assert assignment.get_active_reference() != first
    assert assignment.get_active_reference().archive_file == first.archive_file
    assert get_reference_f1(lecturer, "contest") == 1


def test_an_archive_that_fails_a_new_hidden_test_blocks_the_marks(
    assignment, lecturer, run_pending_jobs
):
    select_archive(
        lecturer,
        factories.make_word_archive("Judge", prelude="assert 'Ito' not in words, 'no Ito'"),
    )
    run_pending_jobs()
    replace_staff_data(
        lecturer, run_pending_jobs, out_of_domain=factories.make_pickle("Judge* Ito")
    )
    assert "no Ito" in lecturer.get_page("staff/reference/")
    assert "no score on the new hidden test" in lecturer.get_page("staff/")
    select_built_in(lecturer, "plain")
    run_pending_jobs()
    assert get_reference_unavailable_reason(assignment) is None


def test_a_bad_archive_is_rejected_immediately(assignment, lecturer):
    assert "not a readable" in select_archive(lecturer, b"junk").text
    assert get_selected_reference(assignment) == assignment.get_active_reference()


def test_a_slow_reference_delays_no_score_and_is_never_named(
    assignment, student, classmate, lecturer, run_pending_jobs
):
    select_built_in(lecturer, "svm-vote-iob2-uniform")
    classmate.share_dataset()
    student.submit_archive(factories.make_word_archive("coach"))
    for queue in [QueueName.REFERENCE, QueueName.SANDBOX, QueueName.STANDINGS] * 8:
        run_pending_jobs(queue)
    assert [row["f1"] for row in student.get_ranking("leaderboard") if row["mine"]] == [0.5]
    assert "Updating" not in student.get_page("leaderboard/")
    assert assignment.get_active_reference().classifier == "reference"
    run_pending_jobs()
    assert Dataset.objects.get().reference_score.reference.classifier == "svm-vote-iob2-uniform"
    for page in ("", "leaderboard/", "leaderboard/export/", "contest/", "datasets/"):
        assert "SVM vote" not in student.get_page(page)


def test_private_data_and_word_lists_train_only_the_reference(
    assignment, student, lecturer, run_pending_jobs
):
    student.share_dataset("the zorp* spoke", "the blick* spoke", "the wug spoke")
    private = factories.make_tsv(*["the zorp* spoke", "the dax spoke", "the fep spoke"] * 10)
    select_built_in(lecturer, "plain", private_data=private)
    run_pending_jobs()
    assert Dataset.objects.get().reference_scores.token.tp == 1
    select_built_in(lecturer, "plain", word_lists=b"zorp\r\nblick\r\n", keep_additions="on")
    run_pending_jobs()
    assert Dataset.objects.get().reference_scores.token.f1 == 1
    assert "with your word lists and private data" in lecturer.get_page("staff/reference/")
    assert "zorp" not in student.get_page("training/?format=tsv")


def test_bad_additions_are_explained_and_leave_the_reference_as_it_was(
    assignment, lecturer, run_pending_jobs
):
    before = assignment.get_active_reference()
    assert "has no entries" in select_built_in(lecturer, "plain", word_lists=b"# none").text
    select_built_in(lecturer, "plain", private_data=b"Dr\tNNP\tTITEL\n")
    run_pending_jobs()
    assert "line 1: unknown label" in lecturer.get_page("staff/reference/")
    assert "was not applied" in lecturer.get_page("staff/")
    assert assignment.get_active_reference() == before


def test_a_baseline_is_an_unranked_row_until_it_is_removed(
    assignment, student, classmate, lecturer, run_pending_jobs
):
    select_archive(lecturer, factories.make_word_archive("Judge", "coach"))
    first = classmate.share_dataset()
    student.submit_archive(factories.make_word_archive("nothing"))
    add_baseline(lecturer, "window")
    run_pending_jobs()
    second = classmate.share_dataset("Senator* Vale met the umpire*")
    run_pending_jobs()
    model = learner("window").fit(assignment.get_data(DataSplit.TRAINING).corpus)
    joined = join_corpora([first.corpus, second.corpus])
    row = get_baseline_rows(student)["Window"]
    assert (row["rank"], row["f1"]) == (
        None,
        pytest.approx(score(joined, model.predict(joined)).token.f1),
    )
    assert row["gap"] == pytest.approx(row["f1"] - get_reference_f1(student, "leaderboard"))
    assert [row["rank"] for row in student.get_ranking("leaderboard") if row["mine"]] == [1]
    assert 'Window <span class="tag">baseline</span>' in student.get_page("leaderboard/")
    assert ",Window,baseline," in student.get_page("leaderboard/export/")
    hidden = assignment.get_data(DataSplit.OUT_OF_DOMAIN).corpus
    assert (
        get_baseline_rows(lecturer, "contest")["Window"]["f1"]
        == score(hidden, model.predict(hidden)).token.f1
    )

    # With a suffix, since a dataset that copies the training set is not ranked.
    texts = [f"{text} today" for text in (*factories.SPORT, "Senator* Vale met the umpire*")]
    replace_staff_data(lecturer, run_pending_jobs, training=factories.make_pickle(*texts))
    assert get_baseline_rows(student)["Window"]["f1"] == 1
    lecturer.browser.post(REFERENCE_URL, {"remove": "window"})
    run_pending_jobs()
    assert get_baseline_rows(student) == get_baseline_rows(lecturer, "contest") == {}


def test_no_baseline_reveals_the_reference(student, lecturer, run_pending_jobs):
    student.share_dataset()
    assert "is the reference" in add_baseline(lecturer, "reference").text
    add_baseline(lecturer, "plain")
    assert "is a baseline" in select_built_in(lecturer, "plain").text
    select_built_in(lecturer, "plain", word_lists=b"unheardof")
    run_pending_jobs()
    assert "its scores would identify the reference" in lecturer.get_page("staff/reference/")
    assert get_baseline_rows(student) == get_baseline_rows(lecturer, "contest") == {}


def test_a_choice_whose_job_failed_is_not_shown_as_active(assignment, lecturer):
    select_built_in(lecturer, "genetic")
    assignment.jobs.filter(name=JobName.TRAIN_NEW_REFERENCE).update(state=JobState.FAILED)
    assert "was not applied" in lecturer.get_page("staff/")
    assert "Training ended in a system error" in lecturer.get_page("staff/reference/")
    select_built_in(lecturer, "plain")
    assert not assignment.jobs.filter(state=JobState.FAILED).exists()
