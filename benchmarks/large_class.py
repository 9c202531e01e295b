"""A generated class of 600 students and 6,000 datasets in 50 domains, with a full leaderboard.

The datasets and the reference's scores are real. The students' results are synthetic, and stored
as workers would store them, since running 600 real testers would take a day.
"""

from collections.abc import Callable
from datetime import date
from itertools import cycle

import numpy as np
from django.db import transaction
from django.utils import timezone

from benchmarks.corpora import generate_corpus, with_two_labels
from leaderboard.accounts.models import User
from leaderboard.assignments.models import Assignment, DataSplit, Member, Role
from leaderboard.assignments.services.baselines import add_baseline
from leaderboard.assignments.services.members import add_members
from leaderboard.assignments.services.reference_training import compute_score_fields
from leaderboard.assignments.services.staff_data import create_assignment
from leaderboard.common import storage
from leaderboard.datasets.models import Dataset, Domain
from leaderboard.datasets.services.datasets import index_sentences
from leaderboard.jobs.models import JobName
from leaderboard.jobs.services import enqueue
from leaderboard.standings.aggregation import DatasetInfo
from leaderboard.standings.cells import CELL_DTYPE
from leaderboard.standings.models import EvaluationProgress, ResultBatch, pack_ids
from leaderboard.standings.queries.results import load_rankable_datasets
from leaderboard.submissions.models import ROUND_COUNT, Evaluation, Run, Submission
from ner_core import formats
from ner_core.classifiers.catalogue import PLAIN_CLASSIFIER
from ner_core.corpus import Column, Corpus
from ner_core.overlap import hash_sentences
from ner_core.packing import pack_corpus, pack_predictions
from ner_core.schemes import find_spans

STUDENT_COUNT, DATASET_COUNT, DOMAIN_COUNT = 600, 6000, 50
DATASET_TOKENS, TRAINING_TOKENS, HIDDEN_TOKENS = 1000, 50_000, 10_000
# Each tester makes different errors, so that the ensemble search is realistic.
_TESTER_COUNT = 30
_BATCH_SIZE = TRAINING_TOKENS // DATASET_TOKENS


def generate_dataset(number: int) -> Corpus:
    return with_two_labels(generate_corpus(DATASET_TOKENS, seed=100 + number))


def create_class(run_jobs: Callable[[], None]) -> Assignment:
    assignment = Assignment(slug="large", title="Large", due_date=date(2999, 1, 1))
    assignment.dataset_limit = assignment.upload_limit = 100
    assignment.report_marks = 0
    sizes = TRAINING_TOKENS, HIDDEN_TOKENS, HIDDEN_TOKENS
    corpora = (with_two_labels(generate_corpus(size, seed)) for seed, size in enumerate(sizes))
    uploads = {p: formats.write(c, "tsv") for p, c in zip(DataSplit, corpora, strict=True)}
    create_assignment(
        assignment=assignment, lecturer=User.objects.create_user("a"), uploads=uploads
    )
    run_jobs()
    people = dict.fromkeys((f"z{number:07}" for number in range(STUDENT_COUNT)), "")
    students = add_members(assignment=assignment, people=people, role=Role.STUDENT)
    add_baseline(actor=get_lecturer(assignment), classifier=PLAIN_CLASSIFIER)
    _share_datasets(assignment, students)
    run_jobs()
    _generate_results(assignment, students)
    run_jobs()
    assignment.refresh_from_db()
    return assignment


def get_lecturer(assignment: Assignment) -> Member:
    return Member.objects.get(assignment=assignment, role=Role.LECTURER)


@transaction.atomic
def _share_datasets(assignment: Assignment, students: list[Member]) -> None:
    rng = np.random.default_rng(0)
    names = (f"domain {number}" for number in range(DOMAIN_COUNT))
    domains = Domain.objects.bulk_create(
        Domain(assignment=assignment, name=n, folded_name=n) for n in names
    )
    for number in range(DATASET_COUNT):
        corpus, (slot, owner) = generate_dataset(number), divmod(number, STUDENT_COUNT)
        row = Dataset(
            assignment=assignment, owner=students[owner], slot=slot + 1, upload_number=slot + 1
        )
        row.name = row.folded_text = f"dataset {number}"
        row.domain, row.entity_count = domains[rng.integers(DOMAIN_COUNT)], len(find_spans(corpus))
        row.set_corpus_statistics(corpus)
        with storage.save_with_rollback("datasets", pack_corpus(corpus)) as row.corpus_file:
            row.save()
        index_sentences(row, hash_sentences(corpus))
    enqueue(JobName.SCORE_DATASETS, assignment.pk)


@transaction.atomic
def _generate_results(assignment: Assignment, students: list[Member]) -> None:
    rng, datasets = np.random.default_rng(1), load_rankable_datasets(assignment)
    starts = range(0, DATASET_COUNT, _BATCH_SIZE)
    batches = [[generate_dataset(n) for n in range(s, s + _BATCH_SIZE)] for s in starts]
    tester_predictions = [
        [
            pack_predictions([add_label_noise(corpus, 0.9, rng) for corpus in batch])
            for batch in batches
        ]
        for _ in range(_TESTER_COUNT)
    ]
    tests = [assignment.get_data(data_split) for data_split in DataSplit]
    for student, labels in zip(students, cycle(tester_predictions)):
        recall = rng.uniform(0.4, 0.9)
        submission = Submission(owner=student, number=1, received_at=timezone.now(), verdict="ok")
        submission.save()
        evaluation = Evaluation.objects.create(
            submission=submission, environment=assignment.environment
        )
        Submission.objects.filter(pk=submission.pk).update(evaluation=evaluation)
        EvaluationProgress.objects.create(
            evaluation=evaluation, evaluated_ids=pack_ids(datasets["id"])
        )
        cells = _generate_cells(datasets, recall, rng)
        ResultBatch.objects.bulk_create(
            ResultBatch(
                evaluation=evaluation,
                cells=cells[s : s + _BATCH_SIZE].tobytes(),
                predictions=packed,
            )
            for s, packed in zip(starts, labels, strict=True)
        )
        for test in tests[1:]:
            fields = compute_score_fields(test.corpus, add_label_noise(test.corpus, recall, rng))
            run = {"test": test, "verdict": "ok", "warnings": [], "programs": [], **fields}
            Run.objects.bulk_create(
                Run(evaluation=evaluation, round=n + 1, **run) for n in range(ROUND_COUNT)
            )
    enqueue(JobName.RANK_LEADERBOARD, assignment.pk)
    enqueue(JobName.RANK_CONTEST, assignment.pk)


def _generate_cells(datasets: DatasetInfo, recall: float, rng: np.random.Generator) -> DatasetInfo:
    gold = datasets["reference"][..., 0] + datasets["reference"][..., 2]
    correct = rng.binomial(gold, recall)
    cells = np.zeros(len(datasets), CELL_DTYPE)
    cells["dataset"] = datasets["id"]
    cells["counts"] = np.stack([correct, rng.poisson(gold * (1 - recall)), gold - correct], axis=-1)
    return cells


def add_label_noise(corpus: Corpus, recall: float, rng: np.random.Generator) -> Corpus:
    labels = corpus.require_labels()
    flipped = rng.random(len(labels)) < (1 - recall) / 5
    return corpus.with_labels(Column(labels.values, labels.codes ^ flipped))
