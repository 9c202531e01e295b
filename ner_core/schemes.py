"""Tagging schemes: decode labels into spans, and encode spans as labels in any scheme.

Spans are found as conlleval finds them, so no sequence is illegal: `I-PER` after `O` opens a span.
A bare label such as `TITLE` acts as `I-TITLE`, which makes each run of it one span.
"""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ner_core.corpus import OUTSIDE, Column, Corpus


class Scheme(StrEnum):
    BARE = "bare"
    IOB1 = "IOB1"
    IOB2 = "IOB2"
    IOE1 = "IOE1"
    IOE2 = "IOE2"
    IOBES = "IOBES"

    @property
    def prefixes(self) -> tuple[str, ...]:
        return _PREFIXES[self]


_PREFIXES = {
    Scheme.BARE: ("",),
    Scheme.IOB1: ("B", "I"),
    Scheme.IOB2: ("B", "I"),
    Scheme.IOE1: ("I", "E"),
    Scheme.IOE2: ("I", "E"),
    Scheme.IOBES: ("B", "I", "E", "S"),
}
# BILOU is IOBES with L for E and U for S.
_CANONICAL_PREFIXES = {"B-": "B", "I-": "I", "E-": "E", "S-": "S", "L-": "E", "U-": "S"}
_ALL_PREFIXES = ("", "B", "I", "E", "S")
_UNTYPED_LABELS = frozenset({*"BIES", OUTSIDE})


class Tag(NamedTuple):
    """A parsed label. `O` and bare labels have no prefix; a lone `B` has no type."""

    prefix: str
    type: str

    def __str__(self) -> str:
        return "-".join(filter(None, self))


def split_label(label: str) -> Tag:
    if len(label) > 2 and label[:2] in _CANONICAL_PREFIXES:
        return Tag(_CANONICAL_PREFIXES[label[:2]], label[2:])
    return Tag("", label)


def split_labels(labels: Collection[str]) -> list[Tag]:
    """Parse `labels`. A lone `B` or `S` is a prefix if none has a type, and otherwise a type."""
    if _UNTYPED_LABELS.issuperset(labels):
        return [Tag("", label) if label == OUTSIDE else Tag(label, "") for label in labels]
    return [split_label(label) for label in labels]


def get_bare_types(tags: Iterable[Tag]) -> set[str]:
    """Return the types that never have a prefix in `tags`."""
    distinct = set(tags)
    return {tag.type for tag in distinct} - {tag.type for tag in distinct if tag.prefix}


class Entity(NamedTuple):
    """The tokens from `start` up to `end`, indexed within their sentence."""

    start: int
    end: int
    type: str


@dataclass(frozen=True, eq=False)
class Spans:
    """Span `i` is the tokens from `starts[i]` up to `ends[i]`, indexed in the whole corpus."""

    starts: NDArray[np.intp]
    ends: NDArray[np.intp]
    types: Column

    def __len__(self) -> int:
        return len(self.starts)

    def __iter__(self) -> Iterator[tuple[int, int, str]]:
        return zip(self.starts.tolist(), self.ends.tolist(), self.types.to_list(), strict=True)

    def __getitem__(self, index: int) -> tuple[int, int, str]:
        return int(self.starts[index]), int(self.ends[index]), self.types[index]

    def to_span_numbers(self, token_count: int) -> NDArray[np.intp]:
        """Return the 1-based number of the span that contains each token, or 0 outside spans."""
        deltas, numbers = np.zeros(token_count + 1, np.intp), np.arange(1, len(self) + 1)
        deltas[self.starts] += numbers
        deltas[self.ends] -= numbers
        return np.cumsum(deltas[:-1])


class _SpanMasks:
    """The type of each token, and masks of the tokens that are inside, first or last in a span."""

    def __init__(self, labels: Column, offsets: NDArray[np.int64]) -> None:
        tags = split_labels(labels.values)
        # Cast once, or numpy would cast for each lookup below.
        codes = labels.codes.astype(np.intp)

        def make_mask(label_flags: Iterable[bool]) -> NDArray[np.bool_]:
            return np.fromiter(label_flags, np.bool_, len(tags))[codes]

        types = Column.from_strings(tag.type for tag in tags)
        self.types = Column(types.values, types.codes[codes])
        self.inside = make_mask(label != OUTSIDE for label in labels.values)
        is_start = make_mask(tag.prefix in ("B", "S") for tag in tags)
        is_end = make_mask(tag.prefix in ("E", "S") for tag in tags)

        # Element i of `same_type` and `same_span` compares token i - 1 with token i.
        self.same_type = np.zeros(len(codes) + 1, np.bool_)
        self.same_type[1:-1] = self.types.codes[1:] == self.types.codes[:-1]
        self.same_type[1:-1] &= self.inside[1:] & self.inside[:-1]
        self.same_type[offsets] = False
        same_span = self.same_type.copy()
        same_span[1:-1] &= ~(is_start[1:] | is_end[:-1])

        self.first = self.inside & ~same_span[:-1]
        self.last = self.inside & ~same_span[1:]

    def compute_prefixes(self, scheme: Scheme) -> NDArray[np.intp]:
        """Return the prefix of each token in `scheme`, as an index into `_ALL_PREFIXES`."""
        masks_by_prefix = {
            Scheme.BARE: {"": self.inside},
            Scheme.IOB1: {"B": self.first & self.same_type[:-1]},
            Scheme.IOB2: {"B": self.first},
            Scheme.IOE1: {"E": self.last & self.same_type[1:]},
            Scheme.IOE2: {"E": self.last},
            Scheme.IOBES: {"B": self.first, "E": self.last, "S": self.first & self.last},
        }[scheme]
        prefixes = np.zeros(len(self.inside), np.intp)
        for prefix, mask in ({"I": self.inside} | masks_by_prefix).items():
            prefixes[mask] = _ALL_PREFIXES.index(prefix)
        return prefixes


def find_spans(corpus: Corpus) -> Spans:
    return find_label_spans(corpus.require_labels(), corpus.offsets)


def find_label_spans(labels: Column, offsets: NDArray[np.int64]) -> Spans:
    masks = _SpanMasks(labels, offsets)
    starts = np.flatnonzero(masks.first)
    types = Column(masks.types.values, masks.types.codes[starts])
    return Spans(starts, np.flatnonzero(masks.last) + 1, types)


def convert(corpus: Corpus, scheme: Scheme, *, bare: Collection[str] = ()) -> Corpus:
    """Return `corpus` with its spans encoded in `scheme`. The types in `bare` get no prefix.

    Bare labels cannot separate two adjacent spans of one type, so those merge.
    """
    masks = _SpanMasks(corpus.require_labels(), corpus.offsets)
    prefixes = masks.compute_prefixes(scheme)
    prefixes[masks.types.where(lambda name: name in bare)] = 0
    label_table = Column.from_strings(
        # A span with no type still needs some label.
        str(Tag(prefix, name)) or "I"
        for name in masks.types.values
        for prefix in _ALL_PREFIXES
    )
    codes = label_table.codes[masks.types.codes * len(_ALL_PREFIXES) + prefixes]
    return corpus.with_labels(Column(label_table.values, codes).compact())


def detect_scheme(corpus: Corpus) -> Scheme:
    """Return the scheme that the labels of `corpus` follow, tolerating annotation errors."""
    labels = corpus.require_labels().compact()
    tags = dict(zip(labels.values, split_labels(labels.values), strict=True))
    prefixes = {tag.prefix for tag in tags.values()} - {""}
    if not prefixes:
        return Scheme.BARE
    if "S" in prefixes or {"B", "E"} <= prefixes:
        return Scheme.IOBES

    masks = _SpanMasks(labels, corpus.offsets)
    if "E" in prefixes:
        edge_prefix, sparse_scheme, full_scheme = "E", Scheme.IOE1, Scheme.IOE2
        is_edge = masks.last & ~masks.same_type[1:]
    else:
        edge_prefix, sparse_scheme, full_scheme = "B", Scheme.IOB1, Scheme.IOB2
        is_edge = masks.first & ~masks.same_type[:-1]
    marked = np.count_nonzero(is_edge & labels.where(lambda x: tags[x].prefix == edge_prefix))
    unmarked = np.count_nonzero(is_edge & labels.where(lambda x: tags[x].prefix == "I"))
    # Annotators often omit a B or E and seldom add a needless one, so the test is asymmetric.
    return sparse_scheme if unmarked > 10 * marked else full_scheme
