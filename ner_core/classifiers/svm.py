"""Chunking with pairwise SVMs, and voting over tagging schemes (Kudo and Matsumoto, 2001).

On binary features the kernel (x·y + 1)² is the dot product of vectors that hold 1, √3 for each
feature, and √2 for each pair of features. So a linear SVM on those gives the same classifier.
"""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import combinations
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning
from sklearn.svm import LinearSVC

from ner_core.classifiers.attributes import LIST_PREFIX
from ner_core.classifiers.catalogue import VOTING_SCHEMES, Weighting
from ner_core.classifiers.ensembles import FOLD_COUNT
from ner_core.classifiers.features import (
    LABEL,
    Examples,
    expand_window,
    extract_features,
    parse_template,
)
from ner_core.classifiers.interface import (
    Progress,
    ignore_progress,
    iter_steps,
    require_training_labels,
    scale_progress,
)
from ner_core.classifiers.linear import LinearModel, SparseWeights
from ner_core.classifiers.models import LabelFormat, VotingModel
from ner_core.classifiers.validation import Folds
from ner_core.classifiers.word_lists import WordLists
from ner_core.corpus import OUTSIDE, Corpus
from ner_core.schemes import Scheme, convert, detect_scheme, get_bare_types, split_labels

# Training stops when no margin violates its optimality condition by more than this.
_TOLERANCE = 0.05
# The VC bound holds with probability 1 minus this.
_VC_DELTA = 0.01


class TrainedSystem(NamedTuple):
    """A trained SVM system, with two upper bounds on its error rate."""

    model: VotingModel
    vc_bound: float
    leave_one_out_bound: float


@dataclass(frozen=True)
class Svm:
    """A one-vs-one SVM chunker. Unlike SVC, its LinearSVC penalises the intercept.

    A large `intercept_scaling` removes the difference, but is several times slower and no better.
    """

    scheme: Scheme = Scheme.IOB2
    backward: bool = False
    word_lists: WordLists = field(default_factory=dict)
    inverse_regularisation: float = 1.0
    intercept_scaling: float = 1.0
    seed: int = 0

    def fit(self, training: Corpus, progress: Progress = ignore_progress) -> VotingModel:
        return self.train(training, progress).model

    def train(self, training: Corpus, progress: Progress = ignore_progress) -> TrainedSystem:
        linear, *bounds = self.fit_examples(self.extract_examples(training), progress)
        return TrainedSystem(
            VotingModel((linear,), spelling=detect_label_format(training)), *bounds
        )

    def fit_examples(
        self, examples: Examples, progress: Progress = ignore_progress
    ) -> tuple[LinearModel, float, float]:
        """Return the model, its VC bound (a sample-weighted mean over pairs) and its LOO bound."""
        pairs = list(combinations(range(len(examples.labels)), 2))
        is_support = np.zeros(len(examples.targets), np.bool_)
        fitted = []
        for (first, second), _ in iter_steps(pairs, progress):
            rows = np.flatnonzero((examples.targets == first) | (examples.targets == second))
            fitted.append(self._fit_pair(examples, rows, examples.targets[rows] == second))
            is_support[fitted[-1].support] = True

        table = sparse.vstack([pair.weights for pair in fitted]).tocsc()
        columns = table.indices.astype(np.min_scalar_type(len(pairs)))
        weights = SparseWeights(table.indptr, columns, table.data.astype(np.float16))
        intercepts = np.array([pair.intercept for pair in fitted], np.float32)
        linear = LinearModel(examples.extractor, examples.labels, weights, intercepts)
        sample_counts = [pair.sample_count for pair in fitted]
        vc_bound = np.average([pair.vc_bound for pair in fitted], weights=sample_counts)
        return linear, float(vc_bound), float(is_support.mean())

    def extract_examples(self, training: Corpus) -> Examples:
        unigrams = (
            *expand_window("word", -2, -1, 0, 1, 2),
            *expand_window("pos", -2, -1, 0, 1, 2),
            *expand_window(LABEL, *((1, 2) if self.backward else (-1, -2))),
            *(f"{LIST_PREFIX}{name}[0]" for name in self.word_lists),
        )
        templates = (*unigrams, *map(" ".join, combinations(unigrams, 2)))
        # Where every token has a bare label, as with POS tags, there are no spans to mark.
        bare = (
            ()
            if OUTSIDE in require_training_labels(training).count_values()
            else detect_label_format(training).bare
        )
        converted = convert(training, self.scheme, bare=bare)
        require_training_labels(converted)
        return extract_features(converted, templates, self.word_lists)

    def _fit_pair(
        self, examples: Examples, rows: NDArray[np.intp], is_positive: NDArray[np.bool_]
    ) -> PairwiseClassifier:
        matrix, features, scales = compute_feature_map(examples, rows)
        estimator = LinearSVC(
            C=self.inverse_regularisation,
            loss="hinge",
            dual=True,
            intercept_scaling=self.intercept_scaling,
            tol=_TOLERANCE,
            random_state=self.seed,
        )
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            estimator.fit(matrix, is_positive)
        [normal], [intercept] = estimator.coef_, estimator.intercept_
        margins = (matrix @ normal + intercept) * np.where(is_positive, 1, -1)

        used = np.flatnonzero(np.abs(normal) > 1e-9)
        values = (normal * scales)[used].astype(np.float32)
        weights = sparse.csr_array(
            (values, features[used], np.array([0, len(used)], np.int32)),
            shape=(1, examples.extractor.size),
        )
        # Every sample has a feature in every block, so all are equally far from the origin.
        squared_diameter = 1 + np.square(matrix.data[: matrix.indptr[1]]).sum()
        dimension = min(squared_diameter * (normal @ normal) / 4, len(normal)) + 1
        bound = _compute_vc_bound(dimension, len(rows), error=float(np.mean(margins <= 0)))
        support = rows[margins < 1 + _TOLERANCE]
        return PairwiseClassifier(weights, intercept, support, len(rows), bound)


class PairwiseClassifier(NamedTuple):
    weights: sparse.csr_array
    intercept: float
    support: NDArray[np.intp]
    sample_count: int
    vc_bound: float


def compute_feature_map(
    examples: Examples, rows: NDArray[np.intp]
) -> tuple[sparse.csr_array, NDArray[np.int32], NDArray[np.float64]]:
    """Return the kernel's vectors without the constant 1, and each column's feature and scale."""
    blocks, features = examples.extractor.blocks, examples.features[rows].ravel()
    columns = np.zeros(examples.extractor.size, np.int32)
    columns[features] = 1
    used = np.flatnonzero(columns).astype(np.int32)
    columns[used] = np.arange(len(used))
    scales = np.sqrt([3 if len(parse_template(block.template)) == 1 else 2 for block in blocks])
    starts = np.arange(0, len(features) + 1, len(blocks), dtype=np.int32)
    matrix = sparse.csr_array(
        (np.tile(scales, len(rows)), columns.take(features), starts), shape=(len(rows), len(used))
    )
    block_indices = np.searchsorted([block.start for block in blocks], used, side="right") - 1
    return matrix, used, scales[block_indices]


def _compute_vc_bound(dimension: float, sample_count: int, *, error: float) -> float:
    dimension = min(dimension, sample_count)
    capacity = dimension * (np.log(2 * sample_count / dimension) + 1) - np.log(_VC_DELTA / 4)
    return min(1.0, error + float(np.sqrt(capacity / sample_count)))


def detect_label_format(training: Corpus) -> LabelFormat:
    tags = split_labels(require_training_labels(training).count_values())
    return LabelFormat(detect_scheme(training), tuple(sorted(get_bare_types(tags))))


def create_svm_systems(word_lists: WordLists, seed: int) -> list[Svm]:
    return [
        Svm(scheme, backward, word_lists, seed=seed)
        for scheme in VOTING_SCHEMES
        for backward in (False, True)
    ]


def compute_weight(
    system: Svm, trained: TrainedSystem, training: Corpus, weighting: Weighting, progress: Progress
) -> float:
    match weighting:
        case Weighting.UNIFORM:
            return 1
        case Weighting.VC_BOUND:
            return 1 - trained.vc_bound
        case Weighting.LEAVE_ONE_OUT:
            return 1 - trained.leave_one_out_bound
        case Weighting.CROSS_VALIDATION:
            folds = Folds(training, FOLD_COUNT, system.seed)
            gold, predicted = (
                convert(corpus, system.scheme).require_labels()
                for corpus in (training, folds.predict(system, progress))
            )
            correct, fold = ~gold.mask_differences(predicted), folds.of_tokens
            return float(np.mean(np.bincount(fold, correct) / np.bincount(fold)))


@dataclass(frozen=True)
class SvmVote:
    """A token-level vote of `systems`, whose predictions are first converted to `scheme`."""

    systems: Sequence[Svm]
    scheme: Scheme = Scheme.IOB2
    weighting: Weighting = Weighting.VC_BOUND

    def fit(self, training: Corpus, progress: Progress = ignore_progress) -> VotingModel:
        share = 1 / 3 if self.weighting is Weighting.CROSS_VALIDATION else 1
        models, weights = [], []
        for system, step in iter_steps(self.systems, progress):
            trained = system.train(training, scale_progress(step, 0, share))
            models.append(trained.model)
            weight_step = scale_progress(step, share, 1)
            weights.append(compute_weight(system, trained, training, self.weighting, weight_step))
        return VotingModel(
            tuple(models), tuple(weights), detect_label_format(training), self.scheme
        )
