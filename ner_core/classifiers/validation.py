"""Training on parts of a corpus: cross-validation and learning curves."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ner_core.classifiers.features import extract_features
from ner_core.classifiers.interface import Learner, Model, Progress, ignore_progress, iter_steps
from ner_core.classifiers.linear import LinearModel
from ner_core.corpus import Column, Corpus, compute_offsets
from ner_core.errors import InputError, format_count
from ner_core.scoring import Scores, score

CURVE_FRACTIONS = (1 / 16, 1 / 8, 1 / 4, 1 / 2, 1)


def select(corpus: Corpus, sentences: NDArray[np.intp]) -> Corpus:
    """Return the sentences of `corpus` at the indices `sentences`, in order and with repeats."""
    lengths = np.diff(corpus.offsets)[sentences]
    offsets = compute_offsets(lengths.tolist())
    tokens = np.arange(offsets[-1]) + np.repeat(corpus.offsets[sentences] - offsets[:-1], lengths)
    columns = {name: column.take(tokens) for name, column in corpus.columns.items()}
    return Corpus.from_columns(offsets, columns)


def fit_sample(learner: Learner, sample: Corpus, progress: Progress) -> Model:
    """Fit `learner`, or return a constant model if `sample` has one label, as a small one may."""
    if sample.labels is None or len(sample.labels.count_values()) > 1:
        return learner.fit(sample, progress)
    extractor, _, labels, _ = extract_features(sample, ["any[0]"], {})
    zeros = np.zeros((extractor.size, 1), np.float32)
    return LinearModel(extractor, labels, zeros, zeros[0])


@dataclass(frozen=True)
class Folds:
    """A random partition of the sentences of `corpus` into `count` folds."""

    corpus: Corpus
    count: int
    seed: int = 0

    def __post_init__(self) -> None:
        if self.corpus.sentence_count < self.count:
            raise InputError(
                f"{self.count}-fold cross-validation needs {self.count} sentences or more, and the "
                f"training set has {format_count(self.corpus.sentence_count, 'sentence')}; "
                "separate the sentences with empty lines"
            )

    @property
    def of_sentences(self) -> NDArray[np.intp]:
        order = np.random.default_rng(self.seed).permutation(self.corpus.sentence_count)
        return order % self.count

    @property
    def of_tokens(self) -> NDArray[np.intp]:
        return np.repeat(self.of_sentences, np.diff(self.corpus.offsets))

    def split(self, fold: int) -> tuple[Corpus, Corpus]:
        """Return the training corpus and the held-out corpus of `fold`."""
        mask = self.of_sentences == fold
        return select(self.corpus, np.flatnonzero(~mask)), select(self.corpus, np.flatnonzero(mask))

    def trials(self, learner: Learner, progress: Progress) -> Iterator[tuple[Corpus, Corpus]]:
        """Yield each fold's gold corpus and its prediction by a model trained on the others."""
        for fold, step in iter_steps(range(self.count), progress):
            training, test = self.split(fold)
            yield test, fit_sample(learner, training, step).predict(test)

    def predict(self, learner: Learner, progress: Progress = ignore_progress) -> Corpus:
        """Return the whole corpus with out-of-fold labels."""
        joined = Column.from_columns(
            [t.require_labels() for _, t in self.trials(learner, progress)]
        )
        codes = np.empty_like(joined.codes)
        codes[np.argsort(self.of_tokens, kind="stable")] = joined.codes
        return self.corpus.with_labels(Column(joined.values, codes))


def cross_validate(
    learner: Learner,
    corpus: Corpus,
    *,
    folds: int = 5,
    seed: int = 0,
    progress: Progress = ignore_progress,
) -> list[Scores]:
    """Return the scores of `learner` on each held-out fold of `corpus`."""
    return [score(*trial) for trial in Folds(corpus, folds, seed).trials(learner, progress)]


def learning_curve(
    learner: Learner,
    training: Corpus,
    test: Corpus,
    shares: Sequence[float] = CURVE_FRACTIONS,
    *,
    seed: int = 0,
    progress: Progress = ignore_progress,
) -> dict[int, Scores]:
    """Return the scores on `test` by training token count, for nested samples of `training`."""
    order = np.random.default_rng(seed).permutation(training.sentence_count)
    sizes = sorted({max(1, round(share * len(order))) for share in shares})
    curve = {}
    for size, step in iter_steps(sizes, progress):
        sample = select(training, np.sort(order[:size]))
        curve[sample.token_count] = score(test, fit_sample(learner, sample, step).predict(test))
    return curve
