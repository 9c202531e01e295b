"""Add and remove baselines: unranked built-in classifiers for students to compare with."""

from django.db import transaction

from leaderboard.assignments import deadlines, queries
from leaderboard.assignments.models import Member, Reference, ReferenceRole
from leaderboard.assignments.services import reference_scheduling
from leaderboard.assignments.services.audit import log_action
from leaderboard.assignments.services.reranking import enqueue_reranking
from ner_core.classifiers import catalogue
from ner_core.errors import InputError


@transaction.atomic
def add_baseline(*, actor: Member, classifier: str) -> None:
    assignment, title = actor.assignment, catalogue.get_catalogue_entry(classifier).title
    deadlines.raise_if_not_open(assignment)
    for reference in assignment.get_active_reference(), queries.get_selected_reference(assignment):
        if reference and reference.is_public_model(classifier):
            raise InputError(
                f'"{title}" is the reference, and a row with nearly the same scores would tell '
                "students so. Choose another."
            )
    existing = queries.get_comparison_classifiers(assignment).filter(classifier=classifier)
    baseline = existing.first() or Reference(classifier=classifier)
    baseline.role = ReferenceRole.BASELINE
    existing.update(role=ReferenceRole.BASELINE, problem="")
    reference_scheduling.enqueue_training(assignment, baseline)
    log_action(actor, f"Added the baseline {title}")


@transaction.atomic
def remove_baseline(*, actor: Member, classifier: str) -> None:
    """Remove the baseline. A trained one stays as a copy check: students may have copied it."""
    assignment = actor.assignment
    deadlines.raise_if_not_open(assignment)
    for baseline in assignment.get_references(ReferenceRole.BASELINE).filter(classifier=classifier):
        if baseline.model_file:
            assignment.references.filter(pk=baseline.pk).update(role=ReferenceRole.COPY_CHECK)
        else:
            baseline.delete()
        log_action(actor, f"Removed the baseline {baseline.title}")
    reference_scheduling.enqueue_copy_checks(assignment)
    enqueue_reranking(assignment.pk)
