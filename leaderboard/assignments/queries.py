"""Queries on an assignment's members, staff data, reference and baselines."""

from collections.abc import Iterator

import numpy as np
from django.db.models import Prefetch, Q, QuerySet

from leaderboard.assignments.models import (
    HIDDEN_TESTS,
    Assignment,
    DataSplit,
    Reference,
    ReferenceHiddenScore,
    ReferenceRole,
    StaffData,
)
from leaderboard.jobs.models import JobName, JobQuerySet
from ner_core.classifiers.perturbation import MAX_F1_CHANGE, compute_f1_change
from ner_core.scoring import Scores

TRAINING_JOBS = (
    *(JobName.TRAIN_REFERENCE, JobName.TRAIN_NEW_REFERENCE),
    *(JobName.TRAIN_STAFF_ARCHIVE, JobName.TRAIN_BUILT_IN),
)


def get_training_jobs(assignment: Assignment) -> JobQuerySet:
    return assignment.jobs.filter(name__in=TRAINING_JOBS)


def get_selected_reference(assignment: Assignment) -> Reference | None:
    """Return the latest choice that is training or trained, or else the latest choice.

    So it is the proposed or the active one, or before the assignment opens, the one to train.
    """
    references = assignment.get_references(ReferenceRole.REFERENCE)
    in_training = Q(pk__in=get_training_jobs(assignment).values("reference"))
    return references.filter(in_training | ~Q(model_file="")).last() or references.last()


def get_proposed_reference(assignment: Assignment) -> Reference | None:
    """Return the trained choice that a lecturer has yet to activate or discard."""
    return assignment.references.filter(is_proposed=True).exclude(model_file="").first()


def get_failed_reference(assignment: Assignment) -> Reference | None:
    """Return the latest choice of reference, if it was rejected."""
    latest = assignment.get_references(ReferenceRole.REFERENCE).last()
    return latest if latest and latest.problem else None


def get_reference_unavailable_reason(assignment: Assignment) -> str | None:
    """Return why marks cannot be computed against the active reference, or None."""
    reference = assignment.get_active_reference()
    if reference is None:
        return "No reference has been trained yet."
    if reference.is_outdated:
        return "The reference has yet to be trained on the new training set."
    if reference.hidden_scores.count() < len(HIDDEN_TESTS):
        return "The reference has no score on the new hidden test."
    return None


def get_comparison_classifiers(assignment: Assignment) -> QuerySet[Reference]:
    """Return the baselines and the copy-check classifiers."""
    return assignment.references.exclude(role=ReferenceRole.REFERENCE).order_by("id")


def get_visible_baselines(assignment: Assignment) -> list[Reference]:
    """Return the scored baselines whose `hidden_scores` (prefetched) keep the reference secret."""
    scores = ReferenceHiddenScore.objects.select_related("test").defer("predictions")
    baselines = assignment.get_references(ReferenceRole.BASELINE)
    baselines = baselines.prefetch_related(Prefetch("hidden_scores", scores))
    scored = [baseline for baseline in baselines if len(_get_scores(baseline)) == len(HIDDEN_TESTS)]
    reference = assignment.get_active_reference() if scored else None
    if reference is None or len(reference_scores := _get_scores(reference)) < len(HIDDEN_TESTS):
        return []

    def is_like_reference(baseline: Reference) -> bool:
        scores = _get_scores(baseline)
        if baseline.classifier != reference.classifier or scores.keys() != reference_scores.keys():
            return scores == reference_scores
        # The secret noise alone changes the same classifier's F1 by up to MAX_F1_CHANGE.
        changes = (compute_f1_change(scores[test], reference_scores[test]) for test in scores)
        return max(changes) <= MAX_F1_CHANGE

    return [baseline for baseline in scored if not is_like_reference(baseline)]


def _get_scores(reference: Reference) -> dict[int, Scores]:
    return {row.test_id: row.scores for row in reference.hidden_scores.all()}


NOT_LOGGED_IN = Q(is_active=True) & (Q(user__last_login=None) | Q(has_joined=False))


def get_auxiliary_problems(assignment: Assignment) -> list[str]:
    """Return why the POS tagger or a copy check was not trained, each with its consequence."""
    if not assignment.labels:
        return []
    problems = [
        f'Predictions are not compared with "{check.title}" to find copies. {check.problem}'
        for check in assignment.get_references(ReferenceRole.COPY_CHECK).exclude(problem="")
    ]
    if problem := assignment.get_data(DataSplit.TRAINING).pos_tagger_problem:
        problems.append(f"Datasets without POS tags are refused. {problem}")
    return problems


def get_overlap_warnings(training: StaffData, *tests: StaffData) -> Iterator[str]:
    """Yield a warning for each of `tests` that shares sentences with `training`."""
    training_hashes = training.load_sentence_hashes()
    for test in tests:
        if len(indexes := np.flatnonzero(np.isin(test.load_sentence_hashes(), training_hashes))):
            yield (
                f"{len(indexes):,} of the {test.sentence_count:,} sentences of the "
                f"{str(test).lower()} {'is' if len(indexes) == 1 else 'are'} also in the training "
                f"set, which rewards memorising. The first is sentence {indexes[0] + 1:,}."
            )
