"""The trained linear tagger and its greedy decoder, which need only numpy."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from ner_core.classifiers.features import (
    FIRST_VALUE,
    LABEL,
    FeatureBlock,
    FeatureExtractor,
    Indices,
    Term,
    TokenWindow,
    needs_history,
    needs_pos,
    parse_template,
)
from ner_core.corpus import Column, Corpus, compute_offsets
from ner_core.packing import pack

Weights = NDArray[np.float32]
# Sentences are decoded in batches of about this many scores, which bounds the memory.
_SCORES_PER_BATCH = 4_000_000
_MAX_DENSE_WEIGHTS = 4_000_000


@dataclass(frozen=True, eq=False)
class SparseWeights:
    """Feature `i` has `values[starts[i]:starts[i + 1]]`, in the same slice of `columns`."""

    starts: NDArray[np.int32]
    columns: NDArray[np.unsignedinteger[Any]]
    values: NDArray[np.float16]

    def get_dense_rows(self, features: NDArray[np.int32], width: int) -> Weights:
        distinct, inverse = np.unique(features, return_inverse=True)
        lengths = self.starts[distinct + 1] - self.starts[distinct]
        row = np.repeat(np.arange(len(distinct)), lengths)
        indices = np.arange(len(row)) + (self.starts[distinct + 1] - np.cumsum(lengths))[row]
        dense = np.zeros((len(distinct), width), np.float32)
        dense[row, self.columns[indices]] = self.values[indices]
        return dense.take(inverse, axis=0)


@dataclass(frozen=True, eq=False)
class LinearModel:
    """Dense `weights` score each label, and sparse ones each pair of labels (one-vs-one).

    Pairs are in the order of `numpy.triu_indices`, and a positive score favours the second label.
    """

    extractor: FeatureExtractor
    labels: tuple[str, ...]
    weights: Weights | SparseWeights
    intercepts: Weights

    @property
    def uses_pos(self) -> bool:
        return any(map(needs_pos, self.extractor.keys))

    def predict(self, corpus: Corpus) -> Corpus:
        window = self.extractor.build_window(corpus)
        label_codes = window.get_codes(Term(LABEL, 0))
        static, dynamic = self._block_groups
        for offsets in _iter_batches(corpus.offsets, _SCORES_PER_BATCH // len(self.intercepts)):
            positions = window.positions[offsets[0] : offsets[-1]]
            scores = np.tile(self.intercepts, (len(positions), 1))
            self._add_scores(scores, static, window, positions)
            steps = _split_steps(offsets - offsets[0], self._backward) if dynamic else [slice(None)]
            for step in steps:
                step_positions, step_scores = positions[step], scores[step]
                self._add_scores(step_scores, dynamic, window, step_positions)
                label_codes[step_positions] = FIRST_VALUE + self.choose_labels(step_scores)
        codes = label_codes[window.positions] - np.int32(FIRST_VALUE)
        return corpus.with_labels(Column(self.labels, codes))

    def to_bytes(self) -> bytes:
        extractor = self.extractor
        header = {
            "kind": "linear",
            "labels": self.labels,
            "vocabularies": extractor.vocabularies,
            "templates": {template: len(keys) for template, keys in extractor.keys.items()},
            "word_lists": extractor.word_lists,
        }
        # Sorted keys compress well with delta encoding.
        deltas = np.diff(np.concatenate(list(extractor.keys.values())), prepend=0)
        weights = self.weights
        arrays = vars(weights) if isinstance(weights, SparseWeights) else {"weights": weights}
        return pack(header, {"key_steps": deltas, "intercepts": self.intercepts, **arrays})

    @classmethod
    def from_stored(cls, header: dict[str, Any], arrays: dict[str, NDArray[Any]]) -> Self:
        ends = compute_offsets(header["templates"].values())[1:-1]
        key_arrays = np.split(np.cumsum(arrays.pop("key_steps")), ends)
        keys = dict(zip(header["templates"], key_arrays, strict=True))
        extractor = FeatureExtractor(header["vocabularies"], keys, header["word_lists"])
        intercepts = arrays.pop("intercepts")
        weights = arrays["weights"] if "weights" in arrays else SparseWeights(**arrays)
        return cls(extractor, tuple(header["labels"]), weights, intercepts)

    @cached_property
    def _block_groups(self) -> tuple[list[FeatureBlock], list[FeatureBlock]]:
        """The feature blocks that are independent of predicted labels, and the others."""
        dynamic = [block for block in self.extractor.blocks if needs_history(block.template)]
        return [block for block in self.extractor.blocks if block not in dynamic], dynamic

    @cached_property
    def _backward(self) -> bool:
        return any(Term(LABEL, 1) in parse_template(template) for template in self.extractor.keys)

    @cached_property
    def _pair_signs(self) -> Weights:
        """A row for each pair: 1 for the label that a positive score favours, -1 for the other."""
        first, second = np.triu_indices(len(self.labels), 1)
        identity = np.eye(len(self.labels), dtype=np.float32)
        signs: Weights = identity[second] - identity[first]
        return signs

    @cached_property
    def _table(self) -> Weights | SparseWeights:
        """The weights, made dense for faster lookup if that takes little memory."""
        size, width = self.extractor.size, len(self.intercepts)
        if isinstance(self.weights, SparseWeights) and size * width <= _MAX_DENSE_WEIGHTS:
            return self.weights.get_dense_rows(np.arange(size, dtype=np.int32), width)
        return self.weights

    def _add_scores(
        self, scores: Weights, blocks: list[FeatureBlock], window: TokenWindow, positions: Indices
    ) -> None:
        for block in blocks:
            features = block.get_feature_ids(window, positions)
            if isinstance(self._table, SparseWeights):
                scores += self._table.get_dense_rows(features, len(self.intercepts))
            else:
                scores += self._table.take(features, axis=0)

    def choose_labels(self, scores: Weights) -> Indices:
        if isinstance(self.weights, SparseWeights):
            # Each pair casts a vote. The margins sum to less than one vote, so only break ties.
            margins = np.tanh(scores) / (2 * len(self.labels))
            scores = np.asarray((np.sign(scores) + margins) @ self._pair_signs, np.float32)
        best: Indices = scores.argmax(axis=1)
        return best


def _iter_batches(offsets: NDArray[np.int64], batch_size: int) -> Iterator[NDArray[np.int64]]:
    cuts = np.searchsorted(offsets, np.arange(0, offsets[-1], max(1, batch_size))).tolist()
    for first, last in pairwise(sorted({*cuts, len(offsets) - 1})):
        yield offsets[first : last + 1]


def _split_steps(offsets: NDArray[np.int64], backward: bool) -> Sequence[Indices | slice]:
    """Return the token indices of each decoding step: one token from every sentence."""
    lengths = np.diff(offsets)
    edges = np.repeat(offsets[1:] - 1 if backward else offsets[:-1], lengths)
    step = np.abs(np.arange(offsets[-1]) - edges)
    return np.split(np.argsort(step, kind="stable"), np.cumsum(np.bincount(step))[:-1])
