"""Detect a test set that copies the training set, or that is only partly labelled."""

import numpy as np
from numpy.typing import NDArray

from ner_core.corpus import Corpus
from ner_core.overlap import hash_sentences
from ner_core.schemes import find_spans

MIN_UNLABELLED_COUNT = 5
MIN_UNLABELLED_FRACTION = 0.4


def is_mostly_copied(corpus: Corpus, source_hashes: NDArray[np.uint64]) -> bool:
    """Return whether over half of the tokens or entities are in sentences of `source_hashes`.

    Entities are counted as well, since padding a copy with text that has none leaves its F1 as is.
    """
    is_copied = np.isin(hash_sentences(corpus), source_hashes)
    by_token = np.repeat(is_copied, np.diff(corpus.offsets))
    by_entity = by_token[find_spans(corpus).starts]
    return any(2 * flags.sum() > len(flags) for flags in (by_token, by_entity))


def find_unlabelled_entities(gold: Corpus, predicted: Corpus) -> NDArray[np.bool_]:
    """Return, for each `predicted` entity, whether `gold` labels none of its tokens.

    A wrong boundary or type does not count, since a classifier makes those on any new domain.
    """
    spans = find_spans(predicted)
    is_labelled = find_spans(gold).to_span_numbers(gold.token_count) > 0
    labelled_before = np.concatenate([[0], np.cumsum(is_labelled)])
    is_unlabelled: NDArray[np.bool_] = labelled_before[spans.starts] == labelled_before[spans.ends]
    return is_unlabelled


def is_partly_labelled(gold: Corpus, predicted: Corpus) -> bool:
    """Return whether many `predicted` entities lie wholly on tokens that `gold` does not label."""
    is_unlabelled = find_unlabelled_entities(gold, predicted)
    threshold = max(MIN_UNLABELLED_COUNT, MIN_UNLABELLED_FRACTION * len(is_unlabelled))
    return bool(is_unlabelled.sum() >= threshold)
