"""Search a labelled corpus for a phrase, and count the labels of its occurrences."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from ner_core.corpus import OUTSIDE, Column, Corpus
from ner_core.schemes import Entity, find_spans
from ner_core.search_keys import make_search_key

MIXED_LABEL = "partly labelled"


@dataclass(frozen=True, eq=False)
class Matches:
    """The indices of the matching sentences and tokens, and the occurrence count of each label."""

    sentences: list[int]
    tokens: frozenset[int] = frozenset()
    tally: tuple[tuple[str, int], ...] = ()


def _make_token_key(token: str) -> str:
    """Return a key for `token` under which "dr" matches "Dr." and "zurich" matches "Zürich"."""
    key = make_search_key(token)
    return key.rstrip(".") or key


class Concordance:
    def __init__(self, corpus: Corpus) -> None:
        self.corpus = corpus
        self.spans = find_spans(corpus)

    @cached_property
    def words(self) -> Column:
        return self.corpus.tokens.map(_make_token_key)

    @cached_property
    def types(self) -> Column:
        """The entity type of each token, or O."""
        names = Column.from_columns([Column.from_strings([OUTSIDE]), self.spans.types])
        return Column(
            names.values, names.codes[self.spans.to_span_numbers(self.corpus.token_count)]
        )

    @cached_property
    def phrases(self) -> Counter[tuple[tuple[str, ...], str]]:
        """The number of entities for each pair of token sequence and entity type."""
        tokens = self.corpus.tokens.to_list()
        return Counter((tuple(tokens[start:end]), name) for start, end, name in self.spans)

    def iter_entities(self, sentence_index: int) -> Iterator[Entity]:
        offset, next_offset = self.corpus.offsets[sentence_index : sentence_index + 2].tolist()
        for index in range(*self.spans.starts.searchsorted([offset, next_offset])):
            start, end, entity_type = self.spans[index]
            yield Entity(start - offset, end - offset, entity_type)

    def search(self, phrase: Sequence[str] = (), label: str | None = None) -> Matches:
        """Find the sentences in which `phrase` has `label`. An empty `phrase` matches any token."""
        if not phrase:
            if label is None:
                return Matches(list(range(self.corpus.sentence_count)))
            return Matches(self._get_sentences(np.flatnonzero(self.types.where(label.__eq__))))
        positions = self._find_phrase_starts(phrase)[:, None] + np.arange(len(phrase))
        codes = self.types.codes[positions]
        is_mixed = codes.min(axis=1) != codes.max(axis=1)
        names = (*self.types.values, MIXED_LABEL)
        labels = Column(names, np.where(is_mixed, len(names) - 1, codes[:, 0]))
        if label is not None:
            positions = positions[labels.where(label.__eq__)]
        return Matches(
            self._get_sentences(positions[:, 0]),
            frozenset(positions.ravel().tolist()),
            tuple(labels.count_values().items()),
        )

    def _find_phrase_starts(self, phrase: Sequence[str]) -> NDArray[np.intp]:
        first_word, *other_words = map(_make_token_key, phrase)
        starts = np.flatnonzero(self.words.where(first_word.__eq__))
        sentence_ends = self.corpus.offsets[self.corpus.get_sentence_indices(starts) + 1]
        starts = starts[starts + len(phrase) <= sentence_ends]
        for offset, word in enumerate(other_words, 1):
            starts = starts[self.words.where(word.__eq__)[starts + offset]]
        return starts

    def _get_sentences(self, positions: NDArray[np.intp]) -> list[int]:
        indices: list[int] = np.unique(self.corpus.get_sentence_indices(positions)).tolist()
        return indices
