"""Evaluate the unmodified starter kit on first request, and compute the marks it would earn."""

from dataclasses import dataclass
from decimal import Decimal

from leaderboard.assignments.models import HIDDEN_TESTS, Assignment, DataSplit
from leaderboard.assignments.queries import get_reference_unavailable_reason
from leaderboard.assignments.services.runner import create_runner, make_empty_prediction
from leaderboard.common.scores import to_count_fields
from leaderboard.jobs.claims import Claim
from leaderboard.jobs.models import JobName
from leaderboard.jobs.services import enqueue
from leaderboard.marking.calculation import compute_exact_f1, compute_test_marks, round_mark
from leaderboard.marking.models import StarterKitScore
from leaderboard.marking.queries.hidden_results import get_reference_outcome
from ner_core.runner.archive import Archive
from ner_core.runner.starter import read_starter_files
from ner_core.scoring import score


@dataclass(frozen=True)
class StarterKitResult:
    test: str
    f1: float
    reference_f1: float
    marks: Decimal


def get_or_enqueue_starter_kit_results(assignment: Assignment) -> list[StarterKitResult]:
    """Return the results on the active data, or enqueue the evaluation and return []."""
    reference = get_reference_outcome(assignment)
    if reference is None or get_reference_unavailable_reason(assignment):
        return []
    training, *tests = map(assignment.get_data, DataSplit)
    stored = StarterKitScore.objects.filter(training=training, test__in=tests)
    scores = {row.test_id: row.scores for row in stored}
    if len(scores) < len(tests):
        if not assignment.jobs.filter(name=JobName.EVALUATE_STARTER_KIT).exists():
            enqueue(JobName.EVALUATE_STARTER_KIT, assignment.pk)
        return []
    results = []
    for test in tests:
        f1 = compute_exact_f1(assignment, scores[test.pk])
        target = compute_exact_f1(assignment, reference.best[test.data_split].scores)
        marks = round_mark(compute_test_marks(assignment, f1, target))
        results.append(StarterKitResult(str(test), float(f1), float(target), marks))
    return results


def evaluate_starter_kit(claim: Claim) -> None:
    assignment = claim.assignment
    training = assignment.get_data(DataSplit.TRAINING)
    runner = create_runner(claim, assignment.environment)
    _, trained = runner.train(Archive(read_starter_files(), ()))
    rows = []
    for test in map(assignment.get_data, HIDDEN_TESTS):
        predicted = runner.test(trained, test.corpus)[1] if trained else None
        scores = score(test.corpus, predicted or make_empty_prediction(test.corpus))
        rows.append(StarterKitScore(training=training, test=test, **to_count_fields(scores)))
    with claim.finish_atomically():
        StarterKitScore.objects.bulk_create(rows)
