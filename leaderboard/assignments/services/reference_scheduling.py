"""Queue the training of the staff's classifiers when the selection or the data changes."""

from leaderboard.assignments import queries
from leaderboard.assignments.models import (
    HIDDEN_TESTS,
    Assignment,
    Reference,
    ReferenceHiddenScore,
    ReferenceRole,
)
from leaderboard.jobs.models import JobName
from leaderboard.jobs.services import enqueue
from ner_core.classifiers.catalogue import DEFAULT_CLASSIFIER, PLAIN_CLASSIFIER


def enqueue_training(assignment: Assignment, reference: Reference) -> None:
    """Save `reference` if it is new, and queue the job that adds its missing model and scores."""
    if reference.pk is None:
        _save_reference(assignment, reference)
    if reference.archive_file:
        name = JobName.TRAIN_STAFF_ARCHIVE
    elif reference.role == ReferenceRole.REFERENCE:
        name = JobName.TRAIN_NEW_REFERENCE
    else:
        name = JobName.TRAIN_BUILT_IN
    enqueue(name, assignment.pk, reference.pk)


def enqueue_copy_checks(assignment: Assignment) -> None:
    """Queue the classifiers that students are likeliest to copy, for their hidden predictions."""
    required = {DEFAULT_CLASSIFIER, PLAIN_CLASSIFIER}
    if selected := queries.get_selected_reference(assignment):
        # The reference has secret noise, so its own predictions are not those of a copy.
        required.add(selected.classifier)
    existing = queries.get_comparison_classifiers(assignment).values_list("classifier", flat=True)
    for name in sorted(required - {"", *existing}):
        enqueue_training(assignment, Reference(role=ReferenceRole.COPY_CHECK, classifier=name))


def enqueue_initial_references(assignment: Assignment) -> None:
    """Queue every classifier. The default trains quickly, so it is active until another is."""
    selected = queries.get_selected_reference(assignment)
    default = _save_reference(assignment, Reference(classifier=DEFAULT_CLASSIFIER))
    enqueue(JobName.TRAIN_REFERENCE, assignment.pk, default.pk)
    if selected and not selected.is_public_model(DEFAULT_CLASSIFIER):
        enqueue_training(assignment, selected.make_untrained_copy())
    for baseline in assignment.get_references(ReferenceRole.BASELINE):
        enqueue_training(assignment, baseline)
    enqueue_copy_checks(assignment)


def retrain_references(assignment: Assignment) -> None:
    """Queue every classifier on a new training set. Meanwhile the old reference scores datasets."""
    selected = queries.get_selected_reference(assignment)
    baselines = list(assignment.get_references(ReferenceRole.BASELINE))
    queries.get_training_jobs(assignment).delete()
    assignment.jobs.filter(name=JobName.EVALUATE_BASELINE).delete()
    queries.get_comparison_classifiers(assignment).delete()
    assignment.references.update(is_outdated=True)
    for reference in (selected or Reference(classifier=DEFAULT_CLASSIFIER), *baselines):
        enqueue_training(assignment, reference.make_untrained_copy())
    enqueue_copy_checks(assignment)


def rescore_references(assignment: Assignment) -> None:
    """Queue the scoring of the existing models on a hidden test whose tokens have changed."""
    trained = queries.get_comparison_classifiers(assignment).exclude(model_file="")
    for reference in filter(None, (assignment.get_active_reference(), *trained)):
        enqueue_training(assignment, reference)


def delete_replaced_scores(assignment: Assignment) -> None:
    scores = ReferenceHiddenScore.objects.filter(reference__assignment=assignment)
    scores.exclude(test__in=[assignment.get_data(split) for split in HIDDEN_TESTS]).delete()


def clear_replaced_models(assignment: Assignment) -> None:
    """Blank older references' `model_file`. Cleanup deletes it later: a job may be using it."""
    if active := assignment.get_active_reference():
        references = assignment.get_references(ReferenceRole.REFERENCE)
        references.filter(pk__lt=active.pk).update(model_file="")


def copy_reference_settings(source: Assignment, *, target: Assignment) -> None:
    """Copy the reference and baselines of `source`, to be trained when the clone opens."""
    selected = source.get_active_reference() or queries.get_selected_reference(source)
    for reference in filter(None, (selected, *source.get_references(ReferenceRole.BASELINE))):
        _save_reference(target, reference.make_untrained_copy())


def _save_reference(assignment: Assignment, reference: Reference) -> Reference:
    reference.assignment, reference.environment = assignment, assignment.environment
    reference.save()
    return reference
