"""Token and span scores. Only counts are stored; precision, recall and F1 are derived."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from statistics import fmean

import numpy as np
from numpy.typing import NDArray

from ner_core.corpus import OUTSIDE, Column, Corpus, compute_offsets, make_code_table
from ner_core.errors import InputError, format_count
from ner_core.schemes import Spans, find_label_spans

LabelLists = Sequence[Sequence[str]]
_Codes = NDArray[np.int32]
_Indices = NDArray[np.intp]


@dataclass(frozen=True)
class Score:
    tp: int = 0
    fp: int = 0
    fn: int = 0

    @property
    def precision(self) -> float:
        return _compute_ratio(self.tp, self.tp + self.fp)

    @property
    def recall(self) -> float:
        return _compute_ratio(self.tp, self.tp + self.fn)

    @property
    def f1(self) -> float:
        # A single division of integers, so that equal ratios give equal floats and tie exactly.
        return _compute_ratio(2 * self.tp, 2 * self.tp + self.fp + self.fn)

    def as_dict(self) -> dict[str, float]:
        return {
            name: getattr(self, name) for name in ("tp", "fp", "fn", "precision", "recall", "f1")
        }

    def __add__(self, other: Score) -> Score:
        return Score(self.tp + other.tp, self.fp + other.fp, self.fn + other.fn)


@dataclass(frozen=True)
class Scores:
    token: Score
    span: Score

    def as_dict(self) -> dict[str, dict[str, float]]:
        return {"token": self.token.as_dict(), "span": self.span.as_dict()}


@dataclass(frozen=True)
class MacroAverage:
    precision: float
    recall: float
    f1: float


@dataclass(frozen=True)
class ScoreBreakdown:
    """A token score for each label and a span score for each type, in gold or predicted."""

    token: Mapping[str, Score]
    span: Mapping[str, Score]

    @property
    def micro(self) -> Scores:
        return Scores(sum(self.token.values(), Score()), sum(self.span.values(), Score()))


def score(gold: Corpus, predicted: Corpus) -> Scores:
    return score_by_label(gold, predicted).micro


def score_by_label(gold: Corpus, predicted: Corpus) -> ScoreBreakdown:
    check_aligned(gold.offsets, predicted.offsets)
    return _score_labels(_join_labels(gold, predicted), gold.offsets)


def count_by_sentence(gold: Corpus, predicted: Corpus) -> NDArray[np.int64]:
    """Return counts indexed by sentence, then by token or span, then by tp, fp or fn."""
    check_aligned(gold.offsets, predicted.offsets)
    labels = _join_labels(gold, predicted)
    gold_codes, predicted_codes = np.split(labels.codes, 2)
    is_gold, is_predicted = np.split(labels.where(lambda label: label != OUTSIDE), 2)
    gold_spans, predicted_spans, exact = _match_spans(labels, gold.offsets)
    masks = is_gold & (gold_codes == predicted_codes), is_predicted, is_gold
    starts = predicted_spans.starts[exact], predicted_spans.starts, gold_spans.starts
    positions = *map(np.flatnonzero, masks), *starts
    totals = np.stack([np.diff(array.searchsorted(gold.offsets)) for array in positions], axis=1)
    counts = totals.reshape(-1, 2, 3).astype(np.int64)
    counts[..., 1:] -= counts[..., :1]
    return counts


def score_lists(gold: LabelLists, predicted: LabelLists) -> ScoreBreakdown:
    """Score sentences that are plain lists of labels."""
    offsets = compute_offsets(map(len, gold))
    check_aligned(offsets, compute_offsets(map(len, predicted)))
    return _score_labels(_encode_labels([*gold, *predicted]), offsets)


def macro(scores: Iterable[Score]) -> MacroAverage:
    """Return the unweighted means of the precision, recall and F1 of `scores`."""
    rates = [(item.precision, item.recall, item.f1) for item in scores] or [(0.0, 0.0, 0.0)]
    return MacroAverage(*map(fmean, zip(*rates, strict=True)))


def check_aligned(test_offsets: NDArray[np.int64], result_offsets: NDArray[np.int64]) -> None:
    """Raise InputError unless the result has the same sentence lengths as the test."""
    expected, actual = np.diff(test_offsets), np.diff(result_offsets)
    common_count = min(len(expected), len(actual))
    mismatches = np.flatnonzero(expected[:common_count] != actual[:common_count])
    problems = []
    if len(expected) != len(actual):
        problems.append(
            f"the result has {format_count(len(actual), 'sentence')} where the test has "
            f"{len(expected):,}; give one sentence for each of the test's, in order"
        )
    if len(mismatches):
        index = mismatches[0]
        problems.append(
            f"sentence {index + 1} has {format_count(actual[index], 'token')} in the result and "
            f"{expected[index]:,} in the test; label every token, and add or drop none"
        )
    elif problems:
        status = "missing" if len(actual) < len(expected) else "extra"
        problems.append(f"sentence {common_count + 1} is the first that is {status}")
    if problems:
        raise InputError(*problems)


def _score_labels(labels: Column, offsets: NDArray[np.int64]) -> ScoreBreakdown:
    """Score `labels`: the gold labels followed by the predicted ones, so that they share codes."""
    gold, predicted = np.split(labels.codes, 2)
    by_label = _count_by_name(labels.values, gold, predicted, gold[gold == predicted])
    by_label.pop(OUTSIDE, None)

    gold_spans, predicted_spans, exact = _match_spans(labels, offsets)
    types, codes = gold_spans.types, predicted_spans.types.codes
    return ScoreBreakdown(by_label, _count_by_name(types.values, types.codes, codes, codes[exact]))


def _encode_labels(sentences: LabelLists) -> Column:
    """Encode `sentences` through `bytes`, which is a third faster than `np.fromiter`."""
    code_table = make_code_table()
    try:
        codes = bytes(map(code_table.__getitem__, chain.from_iterable(sentences)))
    except ValueError:  # There are more than 256 labels.
        return Column.from_strings(chain.from_iterable(sentences))
    return Column(tuple(code_table), np.frombuffer(codes, np.uint8).astype(np.int32))


def _join_labels(gold: Corpus, predicted: Corpus) -> Column:
    return Column.from_columns([gold.require_labels(), predicted.require_labels()]).compact()


def _match_spans(labels: Column, offsets: NDArray[np.int64]) -> tuple[Spans, Spans, _Indices]:
    """Return the gold spans, the predicted spans, and the indices of the exact predictions."""
    gold, predicted = (
        find_label_spans(Column(labels.values, half), offsets) for half in np.split(labels.codes, 2)
    )
    gold_index_by_start = np.full(offsets[-1], -1)
    gold_index_by_start[gold.starts] = np.arange(len(gold))
    gold_indices = gold_index_by_start[predicted.starts]
    candidates = np.flatnonzero(gold_indices >= 0)
    gold_indices = gold_indices[candidates]
    is_same_end = gold.ends[gold_indices] == predicted.ends[candidates]
    is_same_type = gold.types.codes[gold_indices] == predicted.types.codes[candidates]
    return gold, predicted, candidates[is_same_end & is_same_type]


def _count_by_name(
    names: Sequence[str], gold: _Codes, predicted: _Codes, correct: _Codes
) -> dict[str, Score]:
    counts = (np.bincount(c, minlength=len(names)).tolist() for c in (correct, predicted, gold))
    return {
        name: Score(tp=tp, fp=predicted_count - tp, fn=gold_count - tp)
        for name, tp, predicted_count, gold_count in sorted(zip(names, *counts, strict=True))
        if predicted_count or gold_count
    }


def _compute_ratio(numerator: int, denominator: int) -> float:
    return numerator / denominator if denominator else 0.0
