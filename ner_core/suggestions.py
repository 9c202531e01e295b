"""Suggest entities in new text by dictionary lookup in a training set, without a model."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

import numpy as np

from ner_core.corpus import OUTSIDE, fold_case
from ner_core.schemes import Entity

if TYPE_CHECKING:
    from ner_core.concordance import Concordance


_MAX_PHRASE_TOKENS = 12


class EntitySuggester:
    def __init__(self, training: Concordance) -> None:
        # Most frequent last, so that it wins if a phrase has several types.
        self._phrase_types = {
            tuple(map(fold_case, phrase)): entity_type
            for (phrase, entity_type), _ in reversed(training.phrases.most_common())
        }
        self._first_words = {phrase[0] for phrase in self._phrase_types}
        tokens = training.corpus.tokens
        votes = np.where(training.types.where(OUTSIDE.__eq__), -1, 1)
        balance = np.bincount(tokens.codes, votes, len(tokens.values))
        # Words that are mostly labelled O. Case-sensitive: "General" may be a title, "general" not.
        self._non_entities = {tokens.values[code] for code in np.flatnonzero(balance < 0).tolist()}

    def find_entities(self, tokens: Sequence[str]) -> Iterator[Entity]:
        """Yield the longest training phrases that match `tokens`, one sentence, left to right."""
        words, previous_end = tuple(map(fold_case, tokens)), 0
        for start, word in enumerate(words):
            if start < previous_end or word not in self._first_words:
                continue
            min_end = start + (2 if tokens[start] in self._non_entities else 1)
            for end in range(min(len(words), start + _MAX_PHRASE_TOKENS), min_end - 1, -1):
                if (entity_type := self._phrase_types.get(words[start:end])) is not None:
                    yield Entity(start, end, entity_type)
                    previous_end = end
                    break
