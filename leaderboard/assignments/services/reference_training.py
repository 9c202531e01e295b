"""Train and run the staff's classifiers: the reference, the baselines and the copy checks."""

from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager, nullcontext
from functools import lru_cache
from typing import Any

from django.db import transaction

from leaderboard.assignments.models import (
    HIDDEN_TESTS,
    DataSplit,
    Reference,
    ReferenceRole,
    StaffData,
)
from leaderboard.assignments.services import reference_scheduling, runner
from leaderboard.assignments.services.training import run_training
from leaderboard.common.scores import to_count_fields
from leaderboard.common.storage import load_file, save_with_rollback
from leaderboard.jobs.claims import Claim
from leaderboard.jobs.models import JobName
from leaderboard.jobs.services import enqueue
from ner_core.classifiers.interface import Model
from ner_core.classifiers.models import load
from ner_core.classifiers.training_process import TrainingRequest
from ner_core.classifiers.word_lists import read_word_lists
from ner_core.corpus import Corpus, join_corpora
from ner_core.errors import InputError
from ner_core.packing import pack_predictions
from ner_core.runner.archive import read_archive
from ner_core.scoring import score
from ner_core.task_data import read_test_set


def train_built_in(claim: Claim) -> None:
    """Train the job's classifier unless it has a model, and add its missing hidden-test scores."""
    reference = claim.job.get_reference()
    if reference.model_file:
        model, new_file = _load_model(reference.model_file), None
    else:
        try:
            result = run_training(claim, _create_training_request(reference))
        except InputError as error:
            return _reject_reference(claim, str(error))
        if result.perturbed_model and reference.has_only_public_inputs:
            _store_copy_check_model(claim, reference.classifier, result.model)
        model_bytes = result.perturbed_model or result.model
        model, new_file = load(model_bytes), save_with_rollback("references", model_bytes)
    predictions = {test: model.predict(test.corpus) for test in _get_unscored_tests(reference)}
    return _store_results(claim, reference, new_file, predictions)


def train_staff_archive(claim: Claim) -> None:
    """Train the job's archive once. It must pass both hidden tests, as marks are relative to it."""
    reference = claim.job.get_reference()
    archive_runner = runner.create_runner(claim, reference.environment)
    trained: bytes | None
    if reference.model_file:
        trained = runner.load_trained_directory(reference.model_file)
    else:
        report, trained = archive_runner.train(read_archive(load_file(reference.archive_file)))
        if trained is None:
            return _reject_reference(claim, report.message, report.log)
    predictions = {}
    for test in _get_unscored_tests(reference):
        report, predicted = archive_runner.test(trained, test.corpus)
        if predicted is None:
            return _reject_reference(claim, report.message, report.log)
        predictions[test] = predicted
    new_file = None if reference.model_file else runner.save_trained_directory(trained)
    return _store_results(claim, reference, new_file, predictions)


def load_predictor(reference: Reference, claim: Claim) -> Callable[[Corpus], Corpus]:
    if not reference.archive_file:
        return _load_model(reference.model_file).predict
    archive_runner = runner.create_runner(claim, reference.environment)
    trained = runner.load_trained_directory(reference.model_file)
    return lambda test: archive_runner.test(trained, test)[1] or runner.make_empty_prediction(test)


def compute_score_fields(gold: Corpus, predicted: Corpus) -> dict[str, Any]:
    return {"predictions": pack_predictions([predicted]), **to_count_fields(score(gold, predicted))}


def _create_training_request(reference: Reference) -> TrainingRequest:
    assignment = reference.assignment
    training = assignment.get_data(DataSplit.TRAINING).corpus
    if reference.private_data_file:
        data = load_file(reference.private_data_file)
        try:
            private = read_test_set(data, labels=assignment.labels, needs_pos=bool(training.pos))
        except InputError as error:
            raise InputError("The private training data was refused:", *error.problems) from None
        training = join_corpora([training, private.corpus])
    word_lists = reference.word_lists_file and read_word_lists(load_file(reference.word_lists_file))
    arguments = reference.classifier, training, word_lists or None
    if reference.role != ReferenceRole.REFERENCE:
        return TrainingRequest(*arguments)
    test_corpora = [assignment.get_data(split).corpus for split in HIDDEN_TESTS]
    return TrainingRequest(*arguments, assignment.reference_secret, test_corpora)


def _store_copy_check_model(claim: Claim, classifier: str, model_bytes: bytes) -> None:
    """Give the copy check of `classifier` the reference's unperturbed model, to train only once."""
    copy_checks = claim.assignment.get_references(ReferenceRole.COPY_CHECK)
    untrained = copy_checks.filter(classifier=classifier, model_file="")
    # Looked up before the claim is checked: a new training set ends the claim and replaces the row.
    if copy_check := untrained.first():
        claim.renew()
        claim.checkpoint()
        with save_with_rollback("references", model_bytes) as model_file, transaction.atomic():
            if untrained.filter(pk=copy_check.pk).update(model_file=model_file):
                reference_scheduling.enqueue_training(claim.assignment, copy_check)


def _get_unscored_tests(reference: Reference) -> list[StaffData]:
    scored_ids = set(reference.hidden_scores.values_list("test", flat=True))
    tests = map(reference.assignment.get_data, HIDDEN_TESTS)
    return [test for test in tests if test.pk not in scored_ids]


def _store_results(
    claim: Claim,
    reference: Reference,
    new_file: AbstractContextManager[str] | None,
    predictions: Mapping[StaffData, Corpus],
) -> None:
    """Finish the job: save the model file and the scores, and queue the jobs that use them."""
    scores = {test: compute_score_fields(test.corpus, predictions[test]) for test in predictions}
    with new_file or nullcontext(reference.model_file) as model_file, claim.finish_atomically():
        rows = Reference.objects.filter(pk=reference.pk)
        rows.update(model_file=model_file, problem="", log="")
        reference_scheduling.clear_replaced_models(reference.assignment)
        for test, fields in scores.items():
            reference.hidden_scores.create(test=test, **fields)
        if reference.role == ReferenceRole.REFERENCE:
            reference_scheduling.enqueue_copy_checks(reference.assignment)
            # This job queues RANK_LEADERBOARD when it ends.
            enqueue(JobName.SCORE_DATASETS, reference.assignment_id)
        if rows.filter(role=ReferenceRole.BASELINE).exists():
            enqueue(JobName.RANK_LEADERBOARD, reference.assignment_id)
        if rows.exclude(role=ReferenceRole.COPY_CHECK).exists():
            enqueue(JobName.RANK_CONTEST, reference.assignment_id)
        if reference.classifier and scores:
            enqueue(JobName.FLAG_COPIES, reference.assignment_id)


def _reject_reference(claim: Claim, problem: str, log: str = "") -> None:
    with claim.finish_atomically():
        Reference.objects.filter(pk=claim.job.get_reference().pk).update(problem=problem, log=log)


@lru_cache(maxsize=4)
def _load_model(model_file: str) -> Model:
    return load(load_file(model_file))
