"""Datasets are batched into one tester run only where that changes no score."""

from datetime import timedelta

import pytest
from django.db.models import F
from django.utils import timezone

from leaderboard.datasets.models import Dataset
from leaderboard.jobs.models import Job, JobName, QueueName
from leaderboard.standings.models import CpuUsage
from leaderboard.standings.queries.results import load_cells
from leaderboard.standings.services import batch_evaluation, updates
from ner_core.runner.protocol import Runner
from tests.support import factories
from tests.support.staff_data import replace_staff_data

# Nothing is found once "Mayor" has occurred three times in the file.
WHOLE_FILE_STATISTICS = "titles = titles if words.count('Mayor') < 3 else set()"


@pytest.fixture
def share_datasets(classmate, update_assignment):
    """Datasets of three tokens, so eight fit in a run the size of the training set."""
    update_assignment(dataset_limit=100, upload_limit=100)

    def share_many(count, text="Mayor* and judge*"):
        return [classmate.share_dataset(text) for _ in range(count)]

    return share_many


@pytest.fixture
def run_sizes(monkeypatch):
    """How many datasets each tester run for the leaderboard has had."""
    sizes, original_test = [], Runner.test

    def record_size(self, trained, test):
        if test.token_count == 3 * test.sentence_count:
            sizes.append(test.sentence_count)
        return original_test(self, trained, test)

    monkeypatch.setattr(Runner, "test", record_size)
    return sizes


def get_cells(submission):
    return load_cells(submission.evaluations.get().pk)


def get_true_positives(submission):
    return get_cells(submission)["counts"][:, 0, 0].tolist()


def get_own_row(person):
    return next(row for row in person.get_ranking("leaderboard") if row["mine"])


def test_runs_are_no_larger_than_the_training_set_and_no_cell_is_run_twice(
    student, share_datasets, run_pending_jobs, run_sizes
):
    share_datasets(20)
    submission = student.submit_archive(factories.make_word_archive("Mayor"))
    run_pending_jobs()
    assert run_sizes == [8, 1, 1, 1, 8, 4]
    share_datasets(2)
    run_pending_jobs()
    assert run_sizes[6:] == [2]
    assert get_cells(submission)["counts"][:, 0].tolist() == [[1, 0, 1]] * 22


def test_a_tester_that_uses_whole_file_statistics_runs_alone(
    student, share_datasets, run_pending_jobs, run_sizes
):
    share_datasets(10)
    submission = student.submit_archive(
        factories.make_word_archive("Mayor", prelude=WHOLE_FILE_STATISTICS)
    )
    run_pending_jobs()
    assert get_true_positives(submission) == [1] * 10
    assert run_sizes == [8] + [1] * 11


def test_batched_cells_are_rerun_when_a_larger_batch_shows_them_unsound(
    student, share_datasets, run_pending_jobs
):
    for _ in range(4):
        share_datasets(1, "Mayor*")
    prelude = "titles = titles if len(words) < 20 else set()"
    submission = student.submit_archive(factories.make_word_archive("Mayor", prelude=prelude))
    run_pending_jobs()
    assert get_cells(submission)["joined"].any()
    share_datasets(8)
    run_pending_jobs()
    assert get_true_positives(submission) == [1] * 12
    assert not get_cells(submission)["joined"].any()


def test_a_tester_that_is_only_random_is_still_batched(
    student, classmate, lecturer, update_assignment, run_pending_jobs
):
    replace_staff_data(
        lecturer, run_pending_jobs, training=factories.make_pickle(*factories.TRAINING * 20)
    )
    for _ in range(8):
        classmate.share_dataset(" ".join(f"w{n}*" for n in range(60)))
    prelude = "import random; titles = {word for word in set(words) if random.random() < 0.5}"
    submission = student.submit_archive(factories.make_word_archive(prelude=prelude))
    run_pending_jobs()
    assert get_cells(submission)["joined"].sum() == 7


@pytest.mark.parametrize("slice_seconds", [5, 0], ids=["one job", "one run per job"])
def test_one_failing_dataset_fails_only_its_own_cell(
    student, share_datasets, run_pending_jobs, monkeypatch, slice_seconds
):
    monkeypatch.setattr(batch_evaluation, "_TIME_SLICE_SECONDS", slice_seconds)
    share_datasets(10), share_datasets(1, "Mayor* and awkward*"), share_datasets(5)
    submission = student.submit_archive(
        factories.make_word_archive("Mayor", prelude="assert 'awkward' not in words")
    )
    run_pending_jobs()
    assert get_cells(submission)["failed"].tolist() == [False] * 10 + [True] + [False] * 5
    assert get_true_positives(submission) == [1] * 10 + [0] + [1] * 5


def test_work_for_a_replaced_submission_is_dropped(student, share_datasets, run_pending_jobs):
    share_datasets(2)
    replaced = student.submit_archive(factories.make_word_archive("Mayor"))
    run_pending_jobs(QueueName.REFERENCE, QueueName.STANDINGS)
    run_pending_jobs(QueueName.SANDBOX)
    run_pending_jobs(QueueName.STANDINGS)
    assert Job.objects.filter(name=JobName.LEADERBOARD_RUN, submission=replaced).exists()
    student.submit_archive(factories.make_word_archive("judge"))
    run_pending_jobs()
    assert len(get_cells(replaced)) == 0


def test_a_member_out_of_cpu_time_blocks_no_update_and_continues_tomorrow(
    student, enrol_member, share_datasets, run_pending_jobs
):
    share_datasets(1)
    other = enrol_member("z3333333")
    for person in (student, other):
        person.submit_archive(factories.make_word_archive("Mayor", "judge"))
    run_pending_jobs()
    assert CpuUsage.objects.filter(member=student.member, seconds__gt=0).update(seconds=1800)
    share_datasets(1, "zork* and blip*")
    run_pending_jobs()
    assert (get_own_row(other)["f1"], get_own_row(student)["f1"]) == (pytest.approx(2 / 3), 1)
    page = student.get_page("leaderboard/")
    assert "It continues tomorrow" in page
    assert "Not yet run on 1 of the datasets" in page

    scheduled_job = Job.objects.get(name=JobName.SCHEDULED_RANKING)
    assert f"{scheduled_job.not_before.astimezone(scheduled_job.assignment.zone):%H:%M}" == "00:00"
    CpuUsage.objects.update(day=F("day") - timedelta(days=1))
    Job.objects.update(not_before=timezone.now())
    run_pending_jobs()
    assert get_own_row(student)["f1"] == get_own_row(other)["f1"]


def test_a_row_that_is_being_replaced_blocks_no_update(student, share_datasets, run_pending_jobs):
    share_datasets(1)
    student.submit_archive(factories.make_word_archive("Mayor", "judge"))
    run_pending_jobs()
    student.submit_archive(factories.make_word_archive("Mayor"))
    run_pending_jobs(QueueName.SANDBOX)
    share_datasets(1, "zork* and blip*")
    run_pending_jobs(QueueName.REFERENCE, QueueName.STANDINGS)
    assert "Ranked on 2 datasets" in student.get_page("leaderboard/")
    assert (get_own_row(student)["rank"], get_own_row(student)["f1"]) == (1, 1)


def test_only_the_last_two_ranked_submissions_keep_their_cells(
    student, share_datasets, run_pending_jobs
):
    share_datasets(1)
    submissions = []
    for _ in range(3):
        submissions.append(student.submit_archive(factories.make_word_archive("Mayor")))
        run_pending_jobs()
    assert [len(get_cells(submission)) for submission in submissions] == [0, 1, 1]


@pytest.fixture
def large_class(student, share_datasets, update_assignment, run_pending_jobs, monkeypatch):
    monkeypatch.setattr(updates, "SMALL_CLASS_SIZE", 0)
    update_assignment(update_min_datasets=3)
    share_datasets(1)
    student.submit_archive(factories.make_word_archive("Mayor"))
    run_pending_jobs()


@pytest.mark.usefixtures("large_class")
def test_in_a_large_class_an_update_waits_for_enough_datasets(
    student, share_datasets, run_pending_jobs
):
    share_datasets(2)
    run_pending_jobs()
    page = student.get_page("leaderboard/")
    assert "Ranked on 1 dataset, as of" in page
    assert "2 more will join" in page
    assert "hx-trigger" not in page
    share_datasets(1)
    run_pending_jobs()
    assert "Ranked on 4 datasets" in student.get_page("leaderboard/")


@pytest.mark.usefixtures("large_class")
def test_a_single_dataset_joins_after_some_hours(student, share_datasets, run_pending_jobs):
    (dataset,) = share_datasets(1)
    run_pending_jobs()
    scheduled_job = Job.objects.get(name=JobName.SCHEDULED_RANKING)
    assert abs(scheduled_job.not_before - dataset.created_at - timedelta(hours=6)) < timedelta(
        seconds=1
    )
    Dataset.objects.update(created_at=F("created_at") - timedelta(hours=6))
    Job.objects.update(not_before=timezone.now())
    run_pending_jobs()
    assert "Ranked on 2 datasets" in student.get_page("leaderboard/")


@pytest.mark.usefixtures("large_class")
def test_a_corrected_dataset_is_ranked_until_its_new_version_joins(
    student, classmate, update_assignment, run_pending_jobs
):
    for text in ("zork* and judge*", "Mayor* and judge"):
        classmate.share_dataset(text, corrects=Dataset.objects.filter_active().get())
        run_pending_jobs()
        assert get_own_row(student)["f1"] == pytest.approx(2 / 3)
    update_assignment(update_min_datasets=1)
    Job.objects.update(not_before=timezone.now())
    run_pending_jobs()
    assert (get_own_row(student)["f1"], get_own_row(student)["later_f1"]) == (1, None)
    assert "Ranked on 1 dataset," in student.get_page("leaderboard/")
