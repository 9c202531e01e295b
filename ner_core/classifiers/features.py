"""Feature extraction: from templates over a window of tokens to feature ids.

A template such as `lower[0] pos[1]` joins attributes of the token and of its neighbours, and gives
each token at most one feature. The attribute `label` holds the labels predicted so far.
"""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property
from itertools import repeat
from math import prod
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ner_core.classifiers.attributes import Attribute, Attributes, Lexicon, depends_on_pos
from ner_core.classifiers.word_lists import WordLists
from ner_core.corpus import Corpus

LABEL = "label"
# Attribute codes: a missing or unseen value, padding outside the sentence, then the vocabulary.
UNKNOWN, PADDING, FIRST_VALUE = range(3)
NO_FEATURE = 0
# The maximum shift in a template, and therefore the width of the padding between sentences.
_MAX_SHIFT = 3
_MAX_TABLE_SIZE = 1 << 18
_TERM = re.compile(r" ?([^\[]+)\[(-?\d)\]")

Indices = NDArray[np.intp]


class Term(NamedTuple):
    attribute: str
    shift: int


@cache
def parse_template(template: str) -> tuple[Term, ...]:
    terms = tuple(Term(name, int(shift)) for name, shift in _TERM.findall(template))
    if _TERM.sub("", template) or not terms or any(abs(term.shift) > _MAX_SHIFT for term in terms):
        raise ValueError(f"{template!r} is not like 'lower[0] pos[-1]', within {_MAX_SHIFT} tokens")
    return terms


def expand_window(attribute: str, *shifts: int) -> tuple[str, ...]:
    return tuple(f"{attribute}[{shift}]" for shift in shifts)


def expand_affixes(**max_lengths: int) -> list[str]:
    return [f"{side}{n}[0]" for side, length in max_lengths.items() for n in range(1, length + 1)]


def needs_history(template: str) -> bool:
    return any(term.attribute == LABEL for term in parse_template(template))


def needs_pos(template: str) -> bool:
    return any(depends_on_pos(term.attribute) for term in parse_template(template))


class TokenWindow:
    """Attribute codes with padding between sentences, so that a neighbour takes one lookup."""

    def __init__(self, offsets: NDArray[np.int64]) -> None:
        lengths = np.diff(offsets)
        gaps = np.repeat(np.arange(len(lengths)) * _MAX_SHIFT, lengths)
        self.positions: Indices = np.arange(offsets[-1], dtype=np.intp) + gaps
        self._length = int(offsets[-1]) + _MAX_SHIFT * (len(lengths) + 1)
        self._codes: dict[str, NDArray[np.int32]] = {}

    def add(self, attribute: str, codes: NDArray[np.int32] | int) -> None:
        self._codes[attribute] = np.full(self._length, PADDING, np.int32)
        self.get_codes(Term(attribute, 0))[self.positions] = codes

    def get_codes(self, term: Term) -> NDArray[np.int32]:
        """Return the codes of `term`, to be indexed by `positions`."""
        return self._codes[term.attribute][_MAX_SHIFT + term.shift :]


@dataclass(frozen=True, eq=False)
class FeatureBlock:
    """A template's features. Each has a key made of its terms' codes, and an id from `start` on."""

    template: str
    sizes: tuple[int, ...]
    keys: NDArray[np.int64]
    start: int

    def get_feature_ids(self, window: TokenWindow, positions: Indices) -> NDArray[np.int32]:
        keys = _compute_keys(self.template, self.sizes, window, positions)
        return self._search(keys) if self._table is None else self._table.take(keys)

    @cached_property
    def _table(self) -> NDArray[np.int32] | None:
        if prod(self.sizes) > _MAX_TABLE_SIZE:
            return None
        table = np.full(prod(self.sizes), NO_FEATURE, np.int32)
        table[self.keys] = self.start + np.arange(len(self.keys))
        return table

    @cached_property
    def _key_filter(self) -> NDArray[np.bool_]:
        """A bitmap of the low bits of `keys`, which rejects most absent keys without a search."""
        bitmap = np.zeros(_MAX_TABLE_SIZE, np.bool_)
        bitmap[self.keys & (_MAX_TABLE_SIZE - 1)] = True
        return bitmap

    def _search(self, keys: NDArray[np.int64]) -> NDArray[np.int32]:
        candidates = np.flatnonzero(self._key_filter.take(keys & (_MAX_TABLE_SIZE - 1)))
        index = np.searchsorted(self.keys, keys[candidates])
        found = self.keys.take(index, mode="clip") == keys[candidates]
        feature_ids = np.full(len(keys), NO_FEATURE, np.int32)
        feature_ids[candidates[found]] = self.start + index[found]
        return feature_ids


@dataclass(frozen=True, eq=False)
class FeatureExtractor:
    """The features seen in a training set, with ids from 1."""

    vocabularies: Mapping[str, Sequence[str]]
    keys: Mapping[str, NDArray[np.int64]]
    word_lists: WordLists = field(default_factory=dict)

    @cached_property
    def blocks(self) -> list[FeatureBlock]:
        starts = np.cumsum([1, *map(len, self.keys.values())]).tolist()
        return [
            FeatureBlock(template, _get_sizes(template, self.vocabularies), keys, start)
            for (template, keys), start in zip(self.keys.items(), starts, strict=False)
            if len(keys)
        ]

    @property
    def size(self) -> int:
        return 1 + sum(map(len, self.keys.values()))

    def build_window(self, corpus: Corpus) -> TokenWindow:
        """Encode the attributes of `corpus`, with every label set to `UNKNOWN`."""
        attributes = Attributes(corpus, self._lexicon)
        window = TokenWindow(corpus.offsets)
        for name, code_table in self._code_tables.items():
            window.add(name, UNKNOWN if name == LABEL else _encode(attributes[name], code_table))
        return window

    @cached_property
    def _lexicon(self) -> Lexicon:
        return Lexicon(self.word_lists)

    @cached_property
    def _code_tables(self) -> dict[str, dict[str | None, int]]:
        return {name: _make_code_table(values) for name, values in self.vocabularies.items()}


class Examples(NamedTuple):
    """An encoded training set. `features` has a row for each token and a column for each block."""

    extractor: FeatureExtractor
    features: NDArray[np.int32]
    labels: tuple[str, ...]
    targets: NDArray[np.int32]


def extract_features(
    training: Corpus, templates: Iterable[str], word_lists: WordLists, *, min_count: int = 1
) -> Examples:
    """Encode `training` with the features that occur at least `min_count` times."""
    templates = [t for t in templates if training.pos is not None or not needs_pos(t)]
    gold = training.require_labels()
    labels = tuple(sorted(gold.count_values()))
    attributes = Attributes(training, Lexicon(word_lists))
    attributes[LABEL] = Attribute.from_column(gold)

    vocabularies: dict[str, Sequence[str]] = {}
    window = TokenWindow(training.offsets)
    names = (term.attribute for template in templates for term in parse_template(template))
    for name in dict.fromkeys([LABEL, *names]):
        values = sorted({value for value in attributes[name].values if value is not None})
        vocabularies[name] = labels if name == LABEL else values
        window.add(name, _encode(attributes[name], _make_code_table(vocabularies[name])))

    keys = {}
    for template in templates:
        sizes = _get_sizes(template, vocabularies)
        token_keys = _compute_keys(template, sizes, window, window.positions)
        unique, counts = np.unique(token_keys, return_counts=True)
        is_known = np.all(np.array(np.unravel_index(unique, sizes)) != UNKNOWN, axis=0)
        keys[template] = unique[is_known & (counts >= min_count)]

    extractor = FeatureExtractor(vocabularies, keys, word_lists)
    features = np.empty((training.token_count, len(extractor.blocks)), np.int32)
    for column, block in enumerate(extractor.blocks):
        features[:, column] = block.get_feature_ids(window, window.positions)
    targets = window.get_codes(Term(LABEL, 0))[window.positions] - np.int32(FIRST_VALUE)
    return Examples(extractor, features, labels, targets)


def _get_sizes(template: str, vocabularies: Mapping[str, Sequence[str]]) -> tuple[int, ...]:
    return tuple(FIRST_VALUE + len(vocabularies[name]) for name, _ in parse_template(template))


def _compute_keys(
    template: str, sizes: Sequence[int], window: TokenWindow, positions: Indices
) -> NDArray[np.int64]:
    first, *other_terms = parse_template(template)
    keys = window.get_codes(first).take(positions).astype(np.int64)
    for term, size in zip(other_terms, sizes[1:], strict=True):
        keys *= size
        keys += window.get_codes(term).take(positions)
    return keys


def _make_code_table(values: Sequence[str]) -> dict[str | None, int]:
    return {value: code for code, value in enumerate(values, FIRST_VALUE)}


def _encode(attribute: Attribute, code_table: Mapping[str | None, int]) -> NDArray[np.int32]:
    codes = map(code_table.get, attribute.values, repeat(UNKNOWN))
    return np.fromiter(codes, np.int32, len(attribute.values)).take(attribute.codes)
