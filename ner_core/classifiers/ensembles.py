"""Ensemble learners: majority, weighted and genetic voting, and bagging."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ner_core.classifiers.catalogue import BAG_COUNT
from ner_core.classifiers.genetic import VoteFitness, select_members
from ner_core.classifiers.interface import (
    Learner,
    Model,
    Progress,
    ignore_progress,
    iter_steps,
    require_training_labels,
    scale_progress,
)
from ner_core.classifiers.models import VotingModel
from ner_core.classifiers.validation import Folds, fit_sample, select
from ner_core.corpus import Column, Corpus

FOLD_COUNT = 3


@dataclass(frozen=True)
class MajorityVote:
    members: Sequence[Learner]

    def fit(self, training: Corpus, progress: Progress = ignore_progress) -> VotingModel:
        return VotingModel(fit_each(self.members, training, progress))


@dataclass(frozen=True)
class WeightedVote:
    """A vote in which each member's weight is its mean F1 in cross-validation."""

    members: Sequence[Learner]
    seed: int = 0

    def fit(self, training: Corpus, progress: Progress = ignore_progress) -> VotingModel:
        gold, folds = require_training_labels(training), Folds(training, FOLD_COUNT, self.seed)
        predictions = held_out(self.members, folds, scale_progress(progress, 0, 2 / 3))
        weights = VoteFitness(predictions, gold, folds.of_tokens).weights.tolist()
        models = fit_each(self.members, training, scale_progress(progress, 2 / 3, 1))
        return VotingModel(models, tuple(weights))


@dataclass(frozen=True)
class GeneticVote:
    """A weighted vote of the subset of `members` with the best F1 in cross-validation."""

    members: Sequence[Learner]
    seed: int = 0

    def fit(self, training: Corpus, progress: Progress = ignore_progress) -> VotingModel:
        gold, folds = require_training_labels(training), Folds(training, FOLD_COUNT, self.seed)
        predictions = held_out(self.members, folds, scale_progress(progress, 0, 0.8))
        step = scale_progress(progress, 0.8, 0.82)
        selection = select_members(
            predictions, gold, folds.of_tokens, seed=self.seed, progress=step
        )
        selected = [self.members[index] for index in selection.members]
        models = fit_each(selected, training, scale_progress(progress, 0.82, 1))
        return VotingModel(models, selection.weights, selection=selection)


@dataclass(frozen=True)
class Bagging:
    """A majority vote of `bags` models, each trained on a bootstrap sample of the sentences."""

    learner: Learner
    bags: int = BAG_COUNT
    seed: int = 0

    def fit(self, training: Corpus, progress: Progress = ignore_progress) -> VotingModel:
        require_training_labels(training)
        size = training.sentence_count
        draws = np.random.default_rng(self.seed).integers(size, size=(self.bags, size))
        steps = iter_steps(list(draws), progress)
        return VotingModel(
            tuple(fit_sample(self.learner, select(training, draw), step) for draw, step in steps)
        )


def fit_each(members: Sequence[Learner], training: Corpus, progress: Progress) -> tuple[Model, ...]:
    return tuple(member.fit(training, step) for member, step in iter_steps(members, progress))


def held_out(members: Sequence[Learner], folds: Folds, progress: Progress) -> list[Column]:
    """Return each member's out-of-fold labels for the whole corpus of `folds`."""
    steps = iter_steps(members, progress)
    return [folds.predict(member, step).require_labels() for member, step in steps]
