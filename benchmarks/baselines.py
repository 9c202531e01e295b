"""Baselines for the `window` classifier: the same features, extracted token by token."""

import warnings
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Self

import numpy as np
import pycrfsuite
from sklearn.exceptions import ConvergenceWarning
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression

from ner_core.classifiers.attributes import get_word_shape
from ner_core.classifiers.maxent import LBFGS_OPTIONS, MaxEnt

# Each row is a token, its POS tag and its label.
Sentences = Sequence[Sequence[tuple[str, ...]]]
_PADDING = ["", ""]


def extract_features(sentence: Sequence[tuple[str, ...]]) -> list[list[str]]:
    words = [*_PADDING, *(row[0].lower() for row in sentence), *_PADDING]
    shapes = [*_PADDING, *(get_word_shape(row[0]) for row in sentence), *_PADDING]
    tags = [*_PADDING, *(row[1] for row in sentence), *_PADDING]
    groups = [tag[:2] for tag in tags]
    return [
        [
            *(f"w-2={words[i - 2]}", f"w-1={words[i - 1]}", f"w={word}"),
            *(f"w+1={words[i + 1]}", f"w+2={words[i + 2]}"),
            *(f"s-1={shapes[i - 1]}", f"s={shapes[i]}", f"s+1={shapes[i + 1]}"),
            f"stem={word.rstrip('.').removesuffix('s')}",
            *(f"p3={word[:3]}", f"p5={word[:5]}"),
            *(f"x2={word[-2:]}", f"x3={word[-3:]}", f"x4={word[-4:]}"),
            *(f"t-2={tags[i - 2]}", f"t-1={tags[i - 1]}", f"t={tags[i]}"),
            *(f"t+1={tags[i + 1]}", f"t+2={tags[i + 2]}"),
            *(f"k-2={groups[i - 2]}", f"k-1={groups[i - 1]}", f"k={groups[i]}"),
            *(f"k+1={groups[i + 1]}", f"k+2={groups[i + 2]}"),
        ]
        for i, word in enumerate(words[2:-2], 2)
    ]


class DictPipeline:
    """A dictionary for each token, then DictVectorizer, then the solver that `MaxEnt` uses."""

    def fit(self, sentences: Sentences) -> Self:
        self._vectorizer = DictVectorizer(dtype=np.float32, sort=False)
        matrix = self._vectorizer.fit_transform(self._make_feature_dicts(sentences))
        self._learner = LogisticRegression(alpha=1 / MaxEnt.inverse_regularisation, **LBFGS_OPTIONS)
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            self._learner.fit(matrix, [row[2] for sentence in sentences for row in sentence])
        return self

    def tag(self, sentences: Sentences) -> list[str]:
        matrix = self._vectorizer.transform(self._make_feature_dicts(sentences))
        labels: list[str] = self._learner.predict(matrix).tolist()
        return labels

    def _make_feature_dicts(self, sentences: Sentences) -> list[dict[str, int]]:
        return [dict.fromkeys(names, 1) for rows in sentences for names in extract_features(rows)]


class Crf:
    """python-crfsuite, trained by L-BFGS with L1 and L2 penalties."""

    def fit(self, sentences: Sentences) -> Self:
        trainer = pycrfsuite.Trainer("lbfgs", {"c1": 0.1, "c2": 0.1, "max_iterations": 100}, False)
        for sentence in sentences:
            trainer.append(extract_features(sentence), [row[2] for row in sentence])
        self._tagger = pycrfsuite.Tagger()
        with TemporaryDirectory() as directory:
            path = str(Path(directory) / "model")
            trainer.train(path)
            self._tagger.open(path)
        return self

    def tag(self, sentences: Sentences) -> list[str]:
        return [label for rows in sentences for label in self._tagger.tag(extract_features(rows))]
