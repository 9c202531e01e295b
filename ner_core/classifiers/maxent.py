"""A maximum-entropy tagger: scikit-learn's logistic regression on any templates."""

import warnings
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression

from ner_core.classifiers.attributes import LIST_PREFIX
from ner_core.classifiers.features import NO_FEATURE, Examples, expand_window, extract_features
from ner_core.classifiers.interface import Progress, ignore_progress, require_training_labels
from ner_core.classifiers.linear import LinearModel
from ner_core.classifiers.word_lists import WordLists
from ner_core.corpus import Corpus

# Without `max_iter`, ten times the text takes three times the iterations, for no better accuracy.
LBFGS_OPTIONS: dict[str, object] = {"solver": "lbfgs", "tol": 1e-6, "max_iter": 100}
_MAX_LBFGS_LABELS = 4
WINDOW_TEMPLATES = (
    *expand_window("lower", -2, -1, 0, 1, 2),
    *expand_window("shape", -1, 0, 1),
    *("stem[0]", "prefix3[0]", "prefix5[0]", "suffix2[0]", "suffix3[0]", "suffix4[0]"),
    *expand_window("pos", -2, -1, 0, 1, 2),
    *expand_window("pos2", -2, -1, 0, 1, 2),
)


@dataclass(frozen=True)
class MaxEnt:
    """Many labels are fitted with `passes` epochs of SAGA, which beats L-BFGS in half the time."""

    templates: tuple[str, ...] = WINDOW_TEMPLATES
    word_lists: WordLists = field(default_factory=dict)
    inverse_regularisation: float = 10.0
    least_count: int = 1
    passes: int = 20
    seed: int = 0

    def with_lists(self, lists: WordLists) -> MaxEnt:
        """Return a copy with features for a token, or a neighbour, being in each of `lists`."""
        added = (t for name in lists for t in expand_window(LIST_PREFIX + name, -1, 0, 1))
        merged = {**self.word_lists, **lists}
        return replace(self, templates=(*self.templates, *added), word_lists=merged)

    def fit(self, training: Corpus, progress: Progress = ignore_progress) -> LinearModel:
        require_training_labels(training)
        progress(0)
        examples = extract_features(
            training, self.templates, self.word_lists, min_count=self.least_count
        )
        progress(0.2)
        model = self.fit_examples(examples)
        progress(1)
        return model

    def fit_examples(
        self, examples: Examples, counts: NDArray[np.float64] | None = None
    ) -> LinearModel:
        extractor, features, labels, targets = examples
        use_saga = len(labels) > _MAX_LBFGS_LABELS
        solver = {"solver": "saga", "max_iter": self.passes} if use_saga else LBFGS_OPTIONS
        estimator = LogisticRegression(
            alpha=1 / self.inverse_regularisation, random_state=self.seed, **solver
        )
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            estimator.fit(_encode_one_hot(features, extractor.size), targets, counts)

        weights, intercepts = estimator.coef_.T, estimator.intercept_
        if len(labels) == 2:
            # For two labels, scikit-learn stores only the second's score relative to the first.
            weights, intercepts = np.pad(weights, ((0, 0), (1, 0))), np.pad(intercepts, (1, 0))
        if use_saga:
            # SAGA is no more precise than this, which compresses well. Adding 0 turns -0 into 0.
            weights = np.round(weights * 128) / 128 + 0.0
        weights = np.ascontiguousarray(weights, np.float32)
        return LinearModel(extractor, labels, weights, intercepts.astype(np.float32))


def _encode_one_hot(features: NDArray[np.int32], width: int) -> sparse.csr_array:
    present = features != NO_FEATURE
    columns = features[present]
    starts = np.concatenate([[0], present.sum(axis=1).cumsum()]).astype(np.int32)
    ones = np.ones(len(columns), np.float32)
    return sparse.csr_array((ones, columns, starts), shape=(len(features), width))
