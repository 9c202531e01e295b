"""Replacing the data of an open assignment."""

import io
import pickle
import re

import pytest
from django.utils import timezone

from leaderboard.assignments.models import Assignment, DataChange, DataChangeStage, DataSplit
from leaderboard.assignments.queries import get_reference_unavailable_reason
from leaderboard.assignments.services.staff_data import create_assignment
from leaderboard.datasets.models import Dataset
from leaderboard.jobs.claims import ClaimEnded, claim_next_job
from leaderboard.jobs.models import Job, JobName, QueueName
from leaderboard.jobs.registry import get_setup_job_names
from leaderboard.staff.services.cloning import clone_assignment
from leaderboard.submissions.models import Run
from leaderboard.submissions.services.evaluation import run_hidden_round
from tests.support import factories
from tests.support.staff_data import (
    STAFF_DATA_PATH,
    confirm_data_change,
    replace_staff_data,
    upload_staff_data,
)

# As factories.OUT_OF_DOMAIN, but the clerk is no longer a title.
CORRECTED = "Judge* Hiddenoutofdomain told the clerk and the Mayor* to rise"
# Labels as a title each word that is one in the training set.
LEARNING_ARCHIVE = factories.make_archive(
    factories.make_word_tester(prelude="titles = pickle.load(open(sys.argv[2], 'rb'))"),
    trainer="import pickle, sys\n"
    "rows = sum(pickle.load(open(sys.argv[1], 'rb')), [])\n"
    "pickle.dump({w for w, _, label in rows if label != 'O'}, open(sys.argv[2], 'wb'))\n",
)


def get_contest_f1(lecturer, person=None):
    name = person.member.pseudonym if person else "Reference"
    return next(row["f1"] for row in lecturer.get_ranking("contest") if row["name"] == name)


def get_scored_tests(submission):
    return {run.test for run in submission.runs.exclude(test__data_split=DataSplit.TRAINING)}


def get_active_tests(assignment):
    return {assignment.get_data(DataSplit.IN_DOMAIN), assignment.get_data(DataSplit.OUT_OF_DOMAIN)}


def test_corrected_labels_are_previewed_and_then_rescored_without_a_run(
    assignment, student, classmate, lecturer, run_pending_jobs
):
    first = student.submit_archive(factories.make_word_archive("Judge", "clerk"))
    classmate.submit_archive(factories.make_word_archive("Judge", "Mayor"))
    run_pending_jobs()
    runs, references = set(Run.objects.all()), set(assignment.references.all())
    upload_staff_data(lecturer, out_of_domain=factories.make_tsv(CORRECTED))
    run_pending_jobs()
    page = lecturer.get_page("staff/data/")
    assert "1 label changed" in page
    assert "<mark>clerk</mark>" in page
    assert "changes for 2 of 2 active submissions" in page
    assert all(value in page for value in ("-0.3000", "+0.2000", "1 to 2"))
    assert get_contest_f1(lecturer, student) == get_contest_f1(lecturer, classmate) == 0.8
    assert assignment.get_data(DataSplit.OUT_OF_DOMAIN).number == 1

    confirm_data_change(lecturer, reason="A clerk is no title")
    assert assignment.jobs.filter(name__in=get_setup_job_names()).exists()
    run_pending_jobs()
    assert (get_contest_f1(lecturer, student), get_contest_f1(lecturer, classmate)) == (0.5, 1)
    assert (set(Run.objects.all()), set(assignment.references.all())) == (runs, references)
    assert get_scored_tests(first) == get_active_tests(assignment)
    scores = {row.test: row.scores for row in assignment.get_active_reference().hidden_scores.all()}
    corrected = scores[assignment.get_data(DataSplit.OUT_OF_DOMAIN)].token
    assert (set(scores), corrected.tp + corrected.fn) == (get_active_tests(assignment), 2)
    entry = assignment.log.last()
    assert entry.action == "Corrected the labels of the out-of-domain hidden test, making version 2"
    assert entry.reason == "A clerk is no title"


def test_a_round_that_is_running_at_activation_cannot_store_scores_on_the_old_labels(
    assignment, student, lecturer, run_pending_jobs, monkeypatch
):
    upload_staff_data(lecturer, out_of_domain=factories.make_tsv(CORRECTED))
    run_pending_jobs()
    submission = student.submit_archive(factories.make_word_archive("Judge", "clerk"))
    run_pending_jobs(QueueName.SANDBOX)
    run_pending_jobs(QueueName.STANDINGS)
    # The first round ends after the preview was made, and the change is applied during the second.
    run_hidden_round(claim_next_job(QueueName.SANDBOX))
    run_pending_jobs(QueueName.STANDINGS)
    claim = claim_next_job(QueueName.SANDBOX)
    finish_atomically = claim.finish_atomically

    def apply_change_and_finish():
        confirm_data_change(lecturer)
        run_pending_jobs(QueueName.STANDINGS)
        return finish_atomically()

    monkeypatch.setattr(claim, "finish_atomically", apply_change_and_finish)
    with pytest.raises(ClaimEnded):
        run_hidden_round(claim)
    run_pending_jobs()
    assert get_scored_tests(submission) == get_active_tests(assignment)
    rounds = submission.runs.filter(test__data_split=DataSplit.OUT_OF_DOMAIN)
    assert [run.scores.token.f1 for run in rounds] == [0.5] * 3


def test_a_hidden_test_with_other_text_reruns_the_hidden_rounds_alone_even_after_a_release(
    assignment, student, lecturer, update_assignment, run_pending_jobs
):
    submission = student.submit_archive(factories.make_word_archive("Judge", "clerk"))
    run_pending_jobs()
    update_assignment(released_at=timezone.now())
    practice, reference = submission.runs.earliest("id"), assignment.get_active_reference()
    upload_staff_data(
        lecturer, out_of_domain=factories.make_tsv("Judge* Ito", factories.TRAINING[3])
    )
    run_pending_jobs()
    page = lecturer.get_page("staff/data/")
    assert "3, each on both tests" in page
    assert "1 of the 2 sentences of the out-of-domain hidden test is also in the training" in page

    confirm_data_change(lecturer)
    run_pending_jobs(QueueName.STANDINGS)
    assert not get_scored_tests(submission)
    assert "no score on the new hidden test" in get_reference_unavailable_reason(assignment)
    run_pending_jobs()
    assert get_scored_tests(submission) == get_active_tests(assignment)
    assert submission.runs.latest("id").scores.token.f1 == 1
    assert submission.runs.earliest("id") == practice
    assert Run.objects.count() == 1 + 6 + 6
    assert assignment.get_active_reference().model_file == reference.model_file
    assert get_reference_unavailable_reason(assignment) is None


def test_a_new_training_set_reruns_everything_and_keeps_the_leaderboard_meanwhile(
    assignment, student, classmate, lecturer, run_pending_jobs
):
    def get_leaderboard_f1():
        return next(row["f1"] for row in student.get_ranking("leaderboard") if row["mine"])

    classmate.share_dataset("The coach* met Mayor* Osei")
    student.submit_archive(LEARNING_ARCHIVE)
    run_pending_jobs()
    assert (get_leaderboard_f1(), get_contest_f1(lecturer, student)) == (pytest.approx(2 / 3), 0.5)
    training = (*factories.TRAINING, "The coach* and the clerk* met Judge* Ito")
    upload_staff_data(lecturer, training=factories.make_tsv(*training))
    run_pending_jobs()
    assert "<dt>Practice runs</dt><dd>1</dd>" in lecturer.get_page("staff/data/")
    assert assignment.get_data(DataSplit.TRAINING).sentence_count == 5

    confirm_data_change(lecturer)
    run_pending_jobs(QueueName.STANDINGS)
    assert get_leaderboard_f1() == pytest.approx(2 / 3)
    assert "new training set" in get_reference_unavailable_reason(assignment)
    assert assignment.jobs.filter(name=JobName.TRAIN_POS_TAGGER).exists()
    run_pending_jobs()
    assert (get_leaderboard_f1(), get_contest_f1(lecturer, student)) == (1, 1)
    assert get_reference_unavailable_reason(assignment) is None
    assert Dataset.objects.get().reference_score.reference == assignment.get_active_reference()
    assert assignment.get_data(DataSplit.IN_DOMAIN).number == 1
    downloaded = student.browser.get("/a/titles/training/").content
    assert pickle.loads(downloaded) == factories.make_sentences(*training)


def test_other_labels_need_tests_to_match_and_exclude_the_datasets_that_do_not(
    assignment, student, lecturer, run_pending_jobs
):
    def make_role_tsv(texts):
        return factories.make_tsv(*texts).replace(b"TITLE", b"ROLE")

    dataset = student.share_dataset()
    upload_staff_data(lecturer, training=make_role_tsv(factories.TRAINING))
    run_pending_jobs()
    assert "unknown label &quot;TITLE&quot;" in lecturer.get_page("staff/data/")
    upload_staff_data(
        lecturer,
        in_domain=make_role_tsv(factories.IN_DOMAIN),
        out_of_domain=make_role_tsv(factories.OUT_OF_DOMAIN),
    )
    run_pending_jobs()
    page = lecturer.get_page("staff/data/")
    assert "Removed: <code>TITLE</code>" in page
    assert "1 dataset will be excluded" in page
    confirm_data_change(lecturer)
    run_pending_jobs()
    assignment.refresh_from_db()
    dataset.refresh_from_db()
    assert assignment.labels == ["ROLE", "O"]
    assert "a label that the new training set lacks" in dataset.exclusion_reason
    assert get_contest_f1(lecturer) > 0


def test_hidden_tests_follow_a_training_set_into_its_scheme(assignment, lecturer, run_pending_jobs):
    training = b"Prime\tNNP\tB-TITLE\nMinister\tNNP\tI-TITLE\nspoke\tVB\tO\n"
    replace_staff_data(lecturer, run_pending_jobs, training=training)
    labels = assignment.get_data(DataSplit.IN_DOMAIN).corpus.labels.to_list()
    assert labels == ["B-TITLE", "O", "O", "B-TITLE", "O"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"Dr\tNNP\tTITEL\n", "line 1: unknown label"),
        (factories.make_pickle(*factories.IN_DOMAIN), "the same as the active data"),
    ],
)
def test_a_refused_file_changes_nothing(assignment, lecturer, run_pending_jobs, content, message):
    before = get_active_tests(assignment)
    upload_staff_data(lecturer, in_domain=content)
    run_pending_jobs()
    assert message in lecturer.get_page("staff/data/")
    assert "was not applied" in lecturer.get_page("staff/")
    assert confirm_data_change(lecturer).status_code == 400
    assert get_active_tests(assignment) == before
    assert not Job.objects.exists()


def skip_broken_rows(lecturer, slug="titles"):
    page = f"/a/{slug}/staff/data/"
    version_ids = re.findall(r'name="version_id" value="(\d+)"', lecturer.browser.get(page).text)
    return [lecturer.browser.post(page, {"version_id": pk}).status_code for pk in version_ids]


def test_broken_rows_are_left_out_when_the_lecturer_says_so_and_in_a_clone(
    lecturer, run_pending_jobs
):
    content = factories.make_tsv(*factories.TRAINING) + b"\tNN\tO\n"
    source = Assignment(slug="published", title="Published", due_date="2030-01-01")
    create_assignment(
        assignment=source, lecturer=lecturer.user, uploads=dict.fromkeys(DataSplit, content)
    )
    # The tests are read only once the training set has given the labels.
    for refused_count in (1, 2, 0):
        run_pending_jobs()
        assert skip_broken_rows(lecturer, "published") == [302] * refused_count
    clone = Assignment(slug="clone", title="Clone", due_date="2031-01-01")
    clone_assignment(assignment=clone, source=source, lecturer=lecturer.user)
    run_pending_jobs()
    for version in (*map(source.get_data, DataSplit), *map(clone.get_data, DataSplit)):
        assert version.corpus == factories.make_corpus(*factories.TRAINING)
        assert version.notes == ["skipped 1 broken row: line 31"]


def test_a_replacement_without_its_broken_rows_is_previewed_like_any_other(
    lecturer, run_pending_jobs
):
    upload_staff_data(lecturer, in_domain=b"Dr\tNNP\tTITEL\n\tNN\tO\n")
    run_pending_jobs()
    assert skip_broken_rows(lecturer) == []
    upload_staff_data(lecturer, in_domain=b"Dr\tNNP\tTITLE\n\tNN\tO\n")
    run_pending_jobs()
    refused = DataChange.objects.latest("id").versions.get()
    assert skip_broken_rows(lecturer) == [302]
    assert (
        "no longer waiting"
        in lecturer.browser.post(STAFF_DATA_PATH, {"version_id": refused.pk}).text
    )
    run_pending_jobs()
    assert "<button>Apply</button>" in lecturer.get_page("staff/data/")


def test_only_the_change_that_was_previewed_can_be_confirmed(
    assignment, lecturer, run_pending_jobs
):
    before = get_active_tests(assignment)
    upload_staff_data(lecturer, out_of_domain=factories.make_tsv(CORRECTED))
    run_pending_jobs()
    previewed = DataChange.objects.get()
    upload_staff_data(lecturer, in_domain=factories.make_tsv("Mayor* Other"))
    run_pending_jobs()
    assert "no longer waiting" in confirm_data_change(lecturer, previewed).text
    assert DataChange.objects.get(stage=DataChangeStage.PREVIEWED).versions.count() == 2
    confirm_data_change(lecturer)
    confirm_data_change(lecturer, discard="")
    run_pending_jobs()
    assert get_active_tests(assignment) == before
    assert not assignment.log.exists()


def test_staff_download_each_version_that_has_been_active(
    assignment, lecturer, tutor, run_pending_jobs
):
    first = assignment.get_data(DataSplit.OUT_OF_DOMAIN)
    replace_staff_data(lecturer, run_pending_jobs, out_of_domain=factories.make_tsv(CORRECTED))
    second = assignment.get_data(DataSplit.OUT_OF_DOMAIN)
    for version, texts in ((first, factories.OUT_OF_DOMAIN), (second, [CORRECTED])):
        url = f"/a/titles/staff/data/{version.pk}/"
        assert url in tutor.get_page("staff/data/")
        assert pickle.loads(tutor.browser.get(url).content) == factories.make_sentences(*texts)
    file = {"training": io.BytesIO(b"Dr NNP TITLE")}
    assert tutor.browser.post("/a/titles/staff/data/", file).status_code == 403
