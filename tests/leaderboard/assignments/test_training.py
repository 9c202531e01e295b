"""Training has its own queue and a memory limit."""

from datetime import timedelta

import pytest
from django.utils import timezone

from leaderboard.assignments.models import Assignment, DataSplit, ReferenceRole
from leaderboard.assignments.queries import get_reference_unavailable_reason
from leaderboard.assignments.services.baselines import add_baseline
from leaderboard.assignments.services.reference_selection import select_built_in_reference
from leaderboard.assignments.services.reference_training import train_built_in
from leaderboard.assignments.services.staff_data import create_assignment
from leaderboard.datasets.models import Dataset, PosTagger
from leaderboard.datasets.services.pos_tagging import fill_missing_pos_tags, predict_pos_tags
from leaderboard.jobs.claims import ClaimEnded, claim_next_job
from leaderboard.jobs.models import Job, JobName, QueueName
from leaderboard.jobs.registry import find_job_names
from ner_core.corpus import Corpus
from ner_core.errors import InputError
from tests.support import factories

OTHER_QUEUES = [queue for queue in QueueName if queue != QueueName.TRAINING]
MEMORY_ERROR = "needs more than the limit of 20 MB of memory. Upload a smaller training set"


def create_second_assignment(lecturer):
    assignment = Assignment(slug="second", title="Second", due_date="2999-01-01")
    texts = factories.TRAINING, factories.IN_DOMAIN, factories.OUT_OF_DOMAIN
    uploads = {key: factories.make_tsv(*text) for key, text in zip(DataSplit, texts, strict=True)}
    create_assignment(assignment=assignment, lecturer=lecturer.user, uploads=uploads)
    return assignment


def test_the_scoring_queue_runs_nothing_else():
    names = find_job_names(lambda job_type: job_type.queue == QueueName.REFERENCE)
    assert names == [JobName.SCORE_DATASETS, JobName.RESCORE_DATASETS]


def test_another_assignment_is_scored_while_training_runs(student, lecturer, run_pending_jobs):
    add_baseline(actor=lecturer.get_member(), classifier="window")
    run_pending_jobs()
    second = create_second_assignment(lecturer)
    run_pending_jobs(QueueName.LEARNING)
    assert claim_next_job(QueueName.TRAINING).job.name == JobName.TRAIN_REFERENCE
    student.share_dataset()
    run_pending_jobs(*OTHER_QUEUES)
    assert Dataset.objects.get().reference_scores
    assert {row["name"] for row in student.get_ranking("leaderboard")} == {"Reference", "Window"}
    assert not second.references.exclude(model_file="").exists()
    assert not PosTagger.objects.filter(training__assignment=second).exists()


def test_a_first_reference_preempts_a_baseline(assignment, lecturer, run_pending_jobs):
    add_baseline(actor=lecturer.get_member(), classifier="window")
    baseline_claim = claim_next_job(QueueName.TRAINING)
    second = create_second_assignment(lecturer)
    run_pending_jobs(QueueName.LEARNING)
    second.jobs.update(not_before=timezone.now() - timedelta(minutes=1))
    with pytest.raises(ClaimEnded):
        train_built_in(baseline_claim)
    baseline_claim.requeue()
    first_claim = claim_next_job(QueueName.TRAINING)
    assert (first_claim.job.name, first_claim.assignment) == (JobName.TRAIN_REFERENCE, second)
    train_built_in(first_claim)
    run_pending_jobs()
    assert assignment.references.get(role=ReferenceRole.BASELINE).hidden_scores.count() == 2


def test_a_training_set_past_the_limit_is_refused_until_the_lecturer_retries(
    lecturer, settings, run_pending_jobs
):
    settings.TRAINING_MEMORY_MB = 20
    second = create_second_assignment(lecturer)
    run_pending_jobs()
    assert MEMORY_ERROR in lecturer.browser.get("/a/second/staff/").text
    page = lecturer.browser.get("/a/second/staff/reference/").text
    assert page.count(MEMORY_ERROR) == 4  # The reference, two copy checks and the POS tagger.
    assert "NERBOARD_TRAINING_MEMORY_MB" in page

    tagged = factories.make_corpus("Mayor* Osei")
    untagged = Corpus(tagged.offsets, tagged.tokens, labels=tagged.labels)
    with pytest.raises(InputError, match="Give every token a POS tag"):
        fill_missing_pos_tags(untagged, second.get_data(DataSplit.TRAINING))
    assert not Job.objects.exists()

    settings.TRAINING_MEMORY_MB = 2048
    lecturer.browser.post("/a/second/staff/reference/", {"retry": ""})
    run_pending_jobs()
    assert get_reference_unavailable_reason(second) is None
    assert predict_pos_tags(untagged, second.get_data(DataSplit.TRAINING))
    assert "Train again" not in lecturer.browser.get("/a/second/staff/reference/").text


def test_a_refused_choice_or_baseline_leaves_the_reference_active(
    assignment, lecturer, settings, run_pending_jobs
):
    settings.TRAINING_MEMORY_MB = 20
    active_reference = assignment.get_active_reference()
    add_baseline(actor=lecturer.get_member(), classifier="window")
    run_pending_jobs()
    assert MEMORY_ERROR in lecturer.get_page("staff/")
    select_built_in_reference(actor=lecturer.get_member(), classifier="plain")
    run_pending_jobs()
    assert lecturer.get_page("staff/reference/").count(MEMORY_ERROR) == 2
    assert assignment.get_active_reference() == active_reference
    assert not Job.objects.exists()
