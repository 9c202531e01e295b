"""A genetic search over stored predictions for the members with the best weighted vote."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from ner_core.classifiers.interface import Progress, ignore_progress, iter_steps
from ner_core.classifiers.voting import (
    NO_ENTITY,
    NO_VOTE,
    VoteMatrix,
    compute_winners,
    encode_votes,
    quantise_weights,
)
from ner_core.corpus import Column, Corpus
from ner_core.scoring import count_by_sentence

Chromosomes = NDArray[np.bool_]
Floats = NDArray[np.float64]


@dataclass(frozen=True)
class MemberSelection:
    """A search result: `members` are indices into the predictions, with matching `weights`."""

    members: tuple[int, ...]
    weights: tuple[float, ...]
    best_by_generation: tuple[float, ...]
    last_population: tuple[float, ...]

    @property
    def fitness(self) -> float:
        return self.best_by_generation[-1]


class VoteFitness:
    """Mean token F1 over folds. Tokens with equal votes and gold label are voted on only once."""

    def __init__(
        self, predictions: Sequence[Column], gold: Column, folds: NDArray[np.intp] | None = None
    ) -> None:
        self._labels, votes = encode_votes([*predictions, gold])
        patterns = np.ascontiguousarray(votes.T).view(f"V{votes.itemsize * len(votes)}")
        _, first, self._pattern = np.unique(
            patterns.ravel(), return_index=True, return_inverse=True
        )
        _, self._fold = np.unique(
            np.zeros(len(gold)) if folds is None else folds, return_inverse=True
        )
        self._counts = np.zeros((len(first), self._fold.max() + 1))
        np.add.at(self._counts, (self._pattern, self._fold), 1)
        self._votes = np.ascontiguousarray(votes[:-1, first])
        self._gold = votes[-1, first]

    @cached_property
    def weights(self) -> Floats:
        return self._compute_mean_f1(self._votes)

    def __call__(self, chromosomes: Chromosomes) -> Floats:
        weights = chromosomes * quantise_weights(self.weights)
        voted = self._compute_mean_f1(compute_winners(self._votes, weights, len(self._labels)))
        return np.where(chromosomes.any(axis=1), voted, 0)

    def _compute_mean_f1(self, predicted: VoteMatrix) -> Floats:
        """Return the mean F1 of each row of `predicted`, over the folds in which F1 is defined."""
        tp, denominator = self._count_outcomes(predicted)
        total = (2 * tp / np.maximum(denominator, 1)).sum(axis=1)
        mean: Floats = total / np.maximum(1, np.count_nonzero(denominator, axis=1))
        return mean

    def _count_outcomes(self, predicted: VoteMatrix) -> tuple[Floats, Floats]:
        """Return TP and 2 TP + FP + FN by row and fold, ignoring tokens with no vote."""
        voted, positive = predicted != NO_VOTE, predicted > NO_ENTITY
        tp = (positive & (predicted == self._gold)) @ self._counts
        return tp, positive @ self._counts + (voted & (self._gold != NO_ENTITY)) @ self._counts


class SpanFitness(VoteFitness):
    """Mean span F1 over folds, scoring only segments with a gold or predicted entity."""

    def __init__(
        self,
        predictions: Sequence[Column],
        gold: Column,
        folds: NDArray[np.intp] | None,
        offsets: NDArray[np.int64],
    ) -> None:
        super().__init__(predictions, gold, folds)
        has_entity = np.maximum(self._gold, self._votes.max(axis=0)) > NO_ENTITY
        tokens = np.flatnonzero(has_entity[self._pattern])
        starts = np.flatnonzero((np.diff(tokens, prepend=-2) > 1) | np.isin(tokens, offsets))
        self._segment_patterns = self._pattern[tokens]
        self._offsets = np.append(starts, len(tokens))
        self._in_fold = np.eye(self._counts.shape[1])[self._fold[tokens[starts]]]

    def _count_outcomes(self, predicted: VoteMatrix) -> tuple[Floats, Floats]:
        gold = np.where(predicted == NO_VOTE, NO_ENTITY, self._gold)
        pairs = zip(map(self._to_segments, gold), map(self._to_segments, predicted), strict=True)
        tp, fp, fn = np.stack(
            [count_by_sentence(*pair)[:, 1].T @ self._in_fold for pair in pairs], axis=1
        )
        return tp, 2 * tp + fp + fn

    def _to_segments(self, by_pattern: VoteMatrix) -> Corpus:
        codes = np.maximum(by_pattern, NO_ENTITY).astype(np.int32)[self._segment_patterns]
        labels = Column(self._labels, codes)
        return Corpus(self._offsets, labels, labels=labels)


def select_members(
    predictions: Sequence[Column],
    gold: Column,
    folds: NDArray[np.intp] | None = None,
    *,
    span_offsets: NDArray[np.int64] | None = None,
    population: int = 100,
    generations: int = 50,
    seed: int = 0,
    progress: Progress = ignore_progress,
) -> MemberSelection:
    """Select the `predictions` whose vote, weighted by each one's mean F1, best matches `gold`.

    `folds` holds each token's fold. F1 is by token, or by span given the sentences' `span_offsets`.
    """
    if span_offsets is None:
        fitness = VoteFitness(predictions, gold, folds)
    else:
        fitness = SpanFitness(predictions, gold, folds, span_offsets)
    rng = np.random.default_rng(seed)
    chromosomes = _create_population(fitness.weights, population, rng)
    scores = fitness(chromosomes)
    best, history = chromosomes[scores.argmax()], [float(scores.max())]
    for _ in iter_steps(range(generations), progress):
        chromosomes = _make_offspring(chromosomes, scores, rng)
        scores = fitness(chromosomes)
        if scores.max() > history[-1]:
            best = chromosomes[scores.argmax()]
        history.append(max(history[-1], float(scores.max())))
    members, weights = np.flatnonzero(best).tolist(), fitness.weights[best].tolist()
    return MemberSelection(tuple(members), tuple(weights), tuple(history), tuple(scores.tolist()))


def _create_population(weights: Floats, size: int, rng: np.random.Generator) -> Chromosomes:
    """Return random chromosomes, a tenth of them seeded with the top 1, ..., all members.

    With hundreds of members, random sampling alone would never try a small, strong subset.
    """
    chromosomes = rng.random((size, len(weights))) < 0.5
    ranks = np.argsort(np.argsort(-weights, kind="stable"))
    top_counts = np.geomspace(1, len(weights), max(1, size // 10)).round()
    chromosomes[: len(top_counts)] = ranks < top_counts[:, None]
    return chromosomes


def _make_offspring(parents: Chromosomes, scores: Floats, rng: np.random.Generator) -> Chromosomes:
    size, length = parents.shape
    # F1 values are close together, so roulette-wheel selection uses the margin over the worst.
    margins = scores - scores[scores > 0].min(initial=1)
    shares = np.maximum(margins, 0) + 1e-9
    pairs = rng.choice(size, ((size + 1) // 2, 2), p=shares / shares.sum())

    # Srinivas and Patnaik: parents below the mean always cross, and the fittest never do.
    shortfall = scores.max() - scores[pairs].max(axis=1)
    crosses = rng.random(len(pairs)) * (scores.max() - scores.mean()) <= shortfall
    points = np.where(crosses, rng.integers(1, max(2, length), len(pairs)), length)
    head = np.arange(length) < points[:, None]
    first, second = parents[pairs[:, 0]], parents[pairs[:, 1]]
    children = np.concatenate([np.where(head, first, second), np.where(head, second, first)])[:size]
    mutated: Chromosomes = children ^ (rng.random((size, length)) < 1 / max(2, length))
    return mutated
