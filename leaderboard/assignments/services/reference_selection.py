"""Select the reference. The active one stays until a worker has trained the new one.

A choice that would change existing marks is only proposed, until a lecturer activates it.
"""

from contextlib import ExitStack

from django.core.files.base import File
from django.db import transaction

from leaderboard.assignments import deadlines, queries
from leaderboard.assignments.models import (
    HIDDEN_TESTS,
    Assignment,
    DataSplit,
    Member,
    Reference,
    ReferenceRole,
)
from leaderboard.assignments.services import reference_scheduling
from leaderboard.assignments.services.audit import log_action
from leaderboard.common.storage import save_with_rollback
from leaderboard.jobs.models import JobName
from leaderboard.jobs.services import enqueue
from ner_core.classifiers import catalogue
from ner_core.classifiers.word_lists import read_word_lists
from ner_core.errors import InputError
from ner_core.runner.archive import read_archive


def select_built_in_reference(
    *,
    actor: Member,
    classifier: str,
    word_lists: bytes | None = None,
    private_data: bytes | File[bytes] | None = None,
    keep_additions: bool = False,
) -> None:
    """Select `classifier`. With `keep_additions`, an omitted file is the previous choice's."""
    catalogue.get_catalogue_entry(classifier)
    if word_lists is not None:
        read_word_lists(word_lists)
    reference = Reference(classifier=classifier)
    uploads = {"word_lists_file": word_lists, "private_data_file": private_data}
    with ExitStack() as stack:
        for field, data in uploads.items():
            if data is not None:
                setattr(reference, field, stack.enter_context(save_with_rollback("private", data)))
        with transaction.atomic():
            if keep_additions and (previous := queries.get_selected_reference(actor.assignment)):
                for field in uploads:
                    setattr(reference, field, getattr(reference, field) or getattr(previous, field))
            baselines = actor.assignment.get_references(ReferenceRole.BASELINE)
            if any(reference.is_public_model(baseline.classifier) for baseline in baselines):
                raise InputError(
                    f'"{reference.title}" is a baseline, so students would know the reference by '
                    "its nearly equal scores. Add word lists or private data, or choose another."
                )
            _select_reference(actor, reference)


def select_archive_reference(*, actor: Member, archive: bytes) -> None:
    read_archive(archive)
    with save_with_rollback("archives", archive) as archive_file, transaction.atomic():
        _select_reference(actor, Reference(archive_file=archive_file))


@transaction.atomic
def resolve_proposal(*, actor: Member, reference_id: int, adopt: bool) -> None:
    """Activate the proposed reference if `adopt` is true, or else discard it."""
    assignment, reference = actor.assignment, queries.get_proposed_reference(actor.assignment)
    if reference is None or reference.pk != reference_id:
        raise InputError("That choice is no longer waiting: it was replaced, applied or discarded.")
    if adopt:
        assignment.references.filter(pk=reference.pk).update(is_proposed=False)
        reference_scheduling.clear_replaced_models(assignment)
        enqueue(JobName.SCORE_DATASETS, assignment.pk)
        enqueue(JobName.RANK_CONTEST, assignment.pk)
        _log_selection(actor, reference)
    else:
        discard_proposal(assignment)
        reference_scheduling.enqueue_copy_checks(assignment)


def discard_proposal(assignment: Assignment) -> None:
    assignment.references.filter(is_proposed=True).delete()


@transaction.atomic
def retry_refused_training(*, actor: Member) -> None:
    """Queue the rejected reference, baselines, copy checks and POS tagger again."""
    assignment = actor.assignment
    deadlines.raise_if_not_open(assignment)
    if rejected := queries.get_failed_reference(assignment):
        if rejected.model_file:
            _retry_training(rejected)
        else:
            # As a new choice, since marks that it would change may have appeared meanwhile.
            _select_reference(actor, rejected.make_untrained_copy())
    for reference in queries.get_comparison_classifiers(assignment).exclude(problem=""):
        _retry_training(reference)
    training = assignment.staff_data.filter(pk=assignment.get_data(DataSplit.TRAINING).pk)
    if training.exclude(pos_tagger_problem="").update(pos_tagger_problem=""):
        enqueue(JobName.TRAIN_POS_TAGGER, assignment.pk)


def _retry_training(reference: Reference) -> None:
    Reference.objects.filter(pk=reference.pk).update(problem="", log="")
    reference_scheduling.enqueue_training(reference.assignment, reference)


def _select_reference(actor: Member, reference: Reference) -> None:
    assignment = actor.assignment
    deadlines.raise_if_not_open(assignment)
    # An earlier choice may take an hour to train, and this one supersedes it anyway.
    untrained = assignment.references.filter(role=ReferenceRole.REFERENCE, model_file="")
    jobs = queries.get_training_jobs(assignment).exclude(name=JobName.TRAIN_REFERENCE)
    jobs.filter(reference__in=untrained).delete()
    discard_proposal(assignment)
    if assignment.staff_data.filter(data_split__in=HIDDEN_TESTS, run__isnull=False).exists():
        reference.is_proposed = not queries.get_reference_unavailable_reason(assignment)
    reference_scheduling.enqueue_training(assignment, reference)
    reference_scheduling.enqueue_copy_checks(assignment)
    if not reference.is_proposed:
        _log_selection(actor, reference)


def _log_selection(actor: Member, reference: Reference) -> None:
    log_action(actor, f"Chose as the reference: {reference.description}")
