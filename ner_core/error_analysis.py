"""Classify a classifier's mistakes, and measure where classifiers disagree with gold labels."""

from collections.abc import Iterator, Sequence, Set
from enum import StrEnum
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ner_core.corpus import Column, Corpus, fold_case
from ner_core.schemes import find_spans

_CONTEXT_TOKENS = 8
_MAX_ENTITY_TOKENS = 16


class MistakeKind(StrEnum):
    MISSED_SEEN = "missed, seen in training"
    MISSED_UNSEEN = "missed, unseen"
    FALSE_SEEN = "false, seen in training"
    FALSE_UNSEEN = "false, unseen"
    BOUNDARY = "wrong boundary"
    TYPE = "wrong type"


class Mistake(NamedTuple):
    """A mistake at the span of the gold entity, or of the predicted one for a false positive."""

    kind: MistakeKind
    start: int
    end: int
    type: str
    # The predicted text for a wrong boundary, or the predicted type for a wrong type.
    found: str = ""


class Excerpt(NamedTuple):
    before: str
    text: str
    after: str


def build_vocabulary(corpus: Corpus) -> frozenset[str]:
    return frozenset(map(fold_case, corpus.tokens.values))


def find_mistakes(gold: Corpus, predicted: Corpus, known_words: Set[str]) -> Iterator[Mistake]:
    """Yield each `gold` entity without an exact match, and each prediction that overlaps none."""
    tokens = gold.tokens.to_list()
    gold_spans, predicted_spans = find_spans(gold), find_spans(predicted)
    gold_numbers = gold_spans.to_span_numbers(len(tokens)).tolist()
    predicted_numbers = predicted_spans.to_span_numbers(len(tokens)).tolist()

    def is_seen(start: int, end: int) -> bool:
        return all(fold_case(word) in known_words for word in tokens[start:end])

    for start, end, entity_type in gold_spans:
        span_number = next(filter(None, predicted_numbers[start:end]), 0)
        if not span_number:
            kind = MistakeKind.MISSED_SEEN if is_seen(start, end) else MistakeKind.MISSED_UNSEEN
            yield Mistake(kind, start, end, entity_type)
        elif (match := predicted_spans[span_number - 1])[:2] != (start, end):
            words = tokens[match[0] : min(match[1], match[0] + _MAX_ENTITY_TOKENS)]
            yield Mistake(MistakeKind.BOUNDARY, start, end, entity_type, " ".join(words))
        elif match[2] != entity_type:
            yield Mistake(MistakeKind.TYPE, start, end, entity_type, match[2])
    for start, end, entity_type in predicted_spans:
        if not any(gold_numbers[start:end]):
            kind = MistakeKind.FALSE_SEEN if is_seen(start, end) else MistakeKind.FALSE_UNSEEN
            yield Mistake(kind, start, end, entity_type)


def make_excerpt(corpus: Corpus, start: int, end: int) -> Excerpt:
    """Return the tokens from `start` up to `end`, with context from their sentence on each side."""
    next_index = int(np.searchsorted(corpus.offsets, start, side="right"))
    lower, upper = corpus.offsets[next_index - 1 : next_index + 1].tolist()
    first, last = max(lower, start - _CONTEXT_TOKENS), min(upper, end + _CONTEXT_TOKENS)
    ranges = range(first, start), range(start, end)[:_MAX_ENTITY_TOKENS], range(end, last)
    before, text, after = (" ".join(map(corpus.tokens.__getitem__, part)) for part in ranges)
    return Excerpt("… " * (first > lower) + before, text, after + " …" * (last < upper))


def compute_disagreement(gold: Column, predictions: Sequence[Column]) -> NDArray[np.float64]:
    """Return, for each token, the fraction of `predictions` that differ from its `gold` label."""
    rates: NDArray[np.float64] = np.mean(list(map(gold.mask_differences, predictions)), axis=0)
    return rates
