"""A corpus in memory: columns of tokens, POS tags and labels, with sentence offsets."""

import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain, compress, count, islice, pairwise

import numpy as np
from numpy.typing import NDArray

OUTSIDE = "O"


def make_code_table() -> defaultdict[str, int]:
    """Return a mapping that assigns the next integer code to a string on its first lookup."""
    return defaultdict(count().__next__)


def to_nfc(text: str) -> str:
    """Return `text` in NFC for comparison, since a letter such as é has two Unicode encodings."""
    return unicodedata.normalize("NFC", text)


def fold_case(text: str) -> str:
    return to_nfc(text).casefold()


def compute_offsets(lengths: Iterable[int]) -> NDArray[np.int64]:
    return np.cumsum([0, *lengths], dtype=np.int64)


@dataclass(frozen=True, eq=False)
class Column:
    """Dictionary-encoded strings, so that work is done once per value and gathered by `codes`."""

    values: tuple[str, ...]
    codes: NDArray[np.int32]

    @classmethod
    def from_strings(cls, strings: Iterable[str]) -> Column:
        code_table = make_code_table()
        codes = np.fromiter(map(code_table.__getitem__, strings), np.int32)
        return cls(tuple(code_table), codes)

    @classmethod
    def from_columns(cls, columns: Sequence[Column]) -> Column:
        merged = cls.from_strings(chain.from_iterable(column.values for column in columns))
        starts = compute_offsets(len(column.values) for column in columns)
        codes = [merged.codes[start:][c.codes] for start, c in zip(starts, columns, strict=False)]
        return cls(merged.values, np.concatenate(codes))

    def mask_differences(self, other: Column) -> NDArray[np.bool_]:
        own_codes, other_codes = np.split(Column.from_columns([self, other]).codes, 2)
        mask: NDArray[np.bool_] = own_codes != other_codes
        return mask

    def map(self, function: Callable[[str], str]) -> Column:
        """Apply `function` once to each distinct value."""
        mapped = Column.from_strings(map(function, self.values))
        return Column(mapped.values, mapped.codes[self.codes])

    def where(self, predicate: Callable[[str], object]) -> NDArray[np.bool_]:
        """Return the mask of positions that satisfy `predicate`, calling it once per value."""
        return np.fromiter(map(predicate, self.values), np.bool_, len(self.values))[self.codes]

    def compact(self) -> Column:
        """Return an equal column without the values that no position uses."""
        is_used = np.bincount(self.codes, minlength=len(self.values)) > 0
        values = tuple(compress(self.values, is_used.tolist()))
        return Column(values, (np.cumsum(is_used, dtype=np.int32) - 1)[self.codes])

    def take(self, positions: NDArray[np.intp | np.bool_] | slice) -> Column:
        return Column(self.values, self.codes[positions]).compact()

    def count_values(self) -> dict[str, int]:
        """Return the frequency of each value that occurs, most frequent first."""
        frequencies = np.bincount(self.codes, minlength=len(self.values)).tolist()
        pairs = sorted(zip(self.values, frequencies, strict=True), key=lambda pair: -pair[1])
        return {value: frequency for value, frequency in pairs if frequency}

    def to_list(self) -> list[str]:
        strings: list[str] = np.array(self.values, dtype=object)[self.codes].tolist()
        return strings

    def __getitem__(self, position: int) -> str:
        return self.values[int(self.codes[position])]

    def __len__(self) -> int:
        return len(self.codes)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Column) and self.to_list() == other.to_list()


@dataclass(frozen=True, eq=False)
class Corpus:
    """Sentence `i` is the tokens from `offsets[i]` up to `offsets[i + 1]`."""

    offsets: NDArray[np.int64]
    tokens: Column
    pos: Column | None = None
    labels: Column | None = None

    @classmethod
    def from_sentences(cls, sentences: Iterable[Sequence[Sequence[str]]]) -> Corpus:
        """Build a corpus from `sentences` of (token, POS, label) rows, without validating them."""
        lengths = []
        tokens, pos, labels = list[str](), list[str](), list[str]()
        for rows in sentences:
            lengths.append(len(rows))
            for token, tag, label in rows:
                tokens.append(token)
                pos.append(tag)
                labels.append(label)
        return cls(
            compute_offsets(lengths),
            Column.from_strings(tokens),
            Column.from_strings(pos),
            Column.from_strings(labels),
        )

    @classmethod
    def from_columns(cls, offsets: NDArray[np.int64], columns: Mapping[str, Column]) -> Corpus:
        """Build a corpus from `columns`, which are keyed as in the `columns` property."""
        return cls(offsets, columns["token"], columns.get("pos"), columns.get("label"))

    @classmethod
    def from_tokens(cls, sentences: Sequence[Sequence[str]]) -> Corpus:
        return cls(
            compute_offsets(map(len, sentences)),
            Column.from_strings(chain.from_iterable(sentences)),
        )

    def split_by_sentence(self, column: Column) -> list[list[str]]:
        strings = column.to_list()
        return [strings[start:end] for start, end in pairwise(self.offsets.tolist())]

    def get_sentence_indices(self, positions: NDArray[np.intp]) -> NDArray[np.intp]:
        return np.searchsorted(self.offsets, positions, side="right") - 1

    @property
    def sentence_count(self) -> int:
        return len(self.offsets) - 1

    @property
    def token_count(self) -> int:
        return len(self.tokens)

    @property
    def columns(self) -> dict[str, Column]:
        """The columns that are present, keyed by their names in file headers."""
        by_name = {"token": self.tokens, "pos": self.pos, "label": self.labels}
        return {name: column for name, column in by_name.items() if column is not None}

    def require_labels(self) -> Column:
        if self.labels is None:
            raise ValueError("this corpus has no labels")
        return self.labels

    def locate_token(self, position: int | np.integer) -> str:
        """Return the 1-based sentence and token numbers of `position`, for use in a message."""
        sentence = int(np.searchsorted(self.offsets, position, side="right"))
        return f"sentence {sentence}, token {position - self.offsets[sentence - 1] + 1}"

    def with_labels(self, labels: Column | None) -> Corpus:
        return replace(self, labels=labels)

    def iter_sentences(self) -> Iterator[list[tuple[str, ...]]]:
        """Yield each sentence as a list of rows, with a value for each column that is present."""
        rows = zip(*(column.to_list() for column in self.columns.values()), strict=True)
        return (list(islice(rows, length)) for length in np.diff(self.offsets).tolist())

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, Corpus)
            and np.array_equal(self.offsets, other.offsets)
            and (self.tokens, self.pos, self.labels) == (other.tokens, other.pos, other.labels)
        )


def join_corpora(corpora: Sequence[Corpus]) -> Corpus:
    """Concatenate `corpora`, keeping the columns that all of them have."""
    lengths = np.concatenate([np.diff(corpus.offsets) for corpus in corpora])
    names = [name for name in corpora[0].columns if all(name in c.columns for c in corpora)]
    joined = {
        name: Column.from_columns([corpus.columns[name] for corpus in corpora]) for name in names
    }
    return Corpus.from_columns(compute_offsets(lengths.tolist()), joined)
