"""Read sentences from nested lists or records, as loaded from a pickle or JSON."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import chain, islice
from typing import Any, TypeGuard

from ner_core.errors import (
    MAX_PROBLEMS,
    InputError,
    format_count,
    format_list,
    quote,
    truncate_text,
)
from ner_core.formats.column_roles import get_role
from ner_core.formats.limits import FileLimits
from ner_core.formats.table import SAMPLE_ROWS, Table, find_modal_width

_SENTENCE_STRIDE = 2**32
_MAX_ITEMS = 12
_MAX_KEYS = 32
_EXAMPLE = '[[("Dr.", "NNP", "TITLE"), ("Lee", "NNP", "O")], ...]'


def is_list(value: object) -> TypeGuard[Sequence[Any]]:
    return isinstance(value, (list, tuple))


def format_value(value: object, depth: int = 2) -> str:
    """Return a short `repr` of `value`, in bounded time even if it is large, deep or circular."""
    if isinstance(value, str):
        return quote(value)
    if is_list(value):
        items = [format_value(item, depth - 1) for item in value[:4]] if depth else []
        inner = ", ".join(items + ["..."] * (len(value) > len(items)))
        return f"({inner})" if isinstance(value, tuple) else f"[{inner}]"
    if isinstance(value, dict):
        keys = [truncate_text(key) for key in islice(value, 6)]
        return f"a record with the keys {format_list(keys)}"
    if isinstance(value, int) and value.bit_length() > 64:
        return "a huge number"
    return truncate_text(repr(value[:50] if isinstance(value, bytes) else value))


def to_text(value: object) -> str | None:
    """Return `value` as a string, or None. Bytes are decoded: Python 2 wrote strings as bytes."""
    if isinstance(value, bytes):
        try:
            return value.decode()
        except UnicodeDecodeError:
            return None
    return value if isinstance(value, str) else None


def read(value: object, limits: FileLimits, lines: Sequence[int] = ()) -> Table:
    """Return the table of `value`. `lines` has each sentence's line number, for JSON Lines."""
    table = Table(limits, partial(_format_location, lines))
    sentences = _extract_sentences(value, table)
    if len(sentences) > limits.get_budget(1):
        raise limits.make_budget_error("sentences")
    reader = _SentenceReader(table)
    if not any(isinstance(first, dict) for first in sentences[:1]):
        reader.infer_width(sentences)
    for number, sentence in enumerate(sentences, 1):
        reader.add_sentence(number * _SENTENCE_STRIDE, sentence)
    if reader.empty_count:
        table.notes.append(f"skipped {format_count(reader.empty_count, 'empty sentence')}")
    return table


def _format_location(lines: Sequence[int], location: int) -> str:
    sentence, token = divmod(location, _SENTENCE_STRIDE)
    prefix = f"line {lines[sentence - 1]}" if lines else f"sentence {sentence}"
    return f"{prefix}, token {token}" if token else prefix


def _extract_sentences(value: object, table: Table) -> Sequence[object]:
    if isinstance(value, dict):
        lists = {key: item for key, item in value.items() if is_list(item)}
        token_key = next((key for key in lists if get_role(key) == "token"), None)
        if token_key is not None:
            if not any(map(is_list, lists[token_key][:1])):
                return [value]
            return _transpose_to_records(lists, table.limits)
        if len(lists) == 1:
            [(key, value)] = lists.items()
            table.notes.append(f"read the sentences under the key {quote(key)}")
    if not is_list(value):
        raise InputError(f"the file holds {format_value(value)}, where a list of sentences belongs")
    if value and not any(map(_is_sentence_like, value[:SAMPLE_ROWS])):
        raise InputError(
            f"the file holds {format_value(value)}, which is not nested as a list of sentences, "
            f"each a list of tokens with their tags; write it like {_EXAMPLE}"
        )
    return value


def _transpose_to_records(lists: dict[str, Sequence[Any]], limits: FileLimits) -> list[object]:
    """Convert {"tokens": [sentence, ...], "labels": [sentence, ...]} to one record per sentence."""
    named = {key: column for key, column in lists.items() if get_role(key)}
    lengths = set(map(len, named.values()))
    if len(lengths) > 1 or len(named) > _MAX_ITEMS:
        raise InputError(
            f"the lists under {format_list(list(map(quote, named)))} differ in length; give each "
            "one item per sentence"
        )
    limits.check_tokens(lengths.pop())
    return [dict(zip(named, items, strict=True)) for items in zip(*named.values(), strict=True)]


def _is_sentence_like(value: object) -> bool:
    if isinstance(value, dict):
        return any(map(is_list, islice(value.values(), _MAX_KEYS)))
    return is_list(value) and (not value or isinstance(value[0], list | tuple | dict))


class _SentenceReader:
    def __init__(self, table: Table) -> None:
        self.table = table
        self._reject_row = table.reject_row
        self.empty_count = 0
        self._decoded: dict[bytes, str | None] = {}

    def infer_width(self, sentences: Sequence[object]) -> None:
        """Set the table's width from a sample, so that a malformed first token is reported."""
        rows = islice(chain.from_iterable(filter(is_list, sentences)), SAMPLE_ROWS)
        self.table.width = find_modal_width(len(row) for row in rows if is_list(row))
        if self.table.width > _MAX_ITEMS:
            raise InputError(
                f"each token has {self.table.width:,} items, which is too many; write the file "
                f"like {_EXAMPLE}"
            )

    def add_sentence(self, location: int, sentence: object) -> None:
        if isinstance(sentence, dict):
            sentence = self._extract_rows(location, sentence)
            if sentence is None:
                return
        if not is_list(sentence):
            self._reject_value(location, sentence, "a list of tokens belongs")
        elif not sentence:
            self.empty_count += 1
        else:
            self.table.check_token_limit(len(sentence))
            locations = range(location + 1, location + 1 + len(sentence))
            if self._has_only_strings(sentence):
                self.table.add_sentence(locations, sentence)
            else:
                for row_location, row in zip(locations, sentence, strict=True):
                    self._add_row(row_location, row)
                self.table.end_sentence()

    def _has_only_strings(self, rows: Sequence[Any]) -> bool:
        return (
            set(map(type, rows)) <= {tuple, list}
            and set(map(len, rows)) == {self.table.width}
            and set(map(type, chain.from_iterable(rows))) == {str}
        )

    def _extract_rows(self, location: int, record: dict[str, Any]) -> Sequence[object] | None:
        lists = {k: v for k, v in islice(record.items(), _MAX_KEYS) if is_list(v)}
        if len(lists) == 1:
            [values] = lists.values()
            conflicts_with_header = self.table.header and values and is_list(values[0])
            if _is_sentence_like(values) and not conflicts_with_header:
                if not self.table.width:
                    self.infer_width([values])
                return values
        columns = self._select_values(location, lists)
        if columns is None:
            return None
        if len(set(map(len, columns))) > 1:
            sizes = (f"{len(lists[key]):,} under {quote(key)}" for key in self.table.header)
            self._reject_row(location, f" has {', '.join(sizes)}; give each one item per token")
            return None
        self.table.check_token_limit(len(columns[0]))
        return list(zip(*columns, strict=True))

    def _select_values(self, location: int, record: dict[str, Any]) -> list[Any] | None:
        """Return the values of `record` for the first record's keys, or None if it is rejected."""
        if not self.table.header:
            keys = list(islice(record, _MAX_KEYS))
            if self.table.width or "token" not in map(get_role, keys):
                raise InputError(
                    f"{self.table.describe(location)}: found {format_value(record)}; write every "
                    'sentence alike, as a list of tokens or with lists under "tokens" and "labels"'
                )
            self.table.header = [key for key in keys if get_role(key)][:_MAX_ITEMS]
            self.table.width = len(self.table.header)
            self.table.unused = [quote(key) for key in keys if not get_role(key)]
        if missing := [key for key in self.table.header if key not in record]:
            self._reject_row(location, f" lacks {quote(missing[0])}, which the first has; add it")
            return None
        if len(record) > self.table.width + len(self.table.unused):
            extra = (k for k in islice(record, _MAX_KEYS) if k not in self.table.header)
            if key := next(filter(get_role, extra), None):
                self._reject_row(location, f" has {quote(key)}, which the first lacks; add it")
                return None
        return [record[key] for key in self.table.header]

    def _add_row(self, location: int, row: object) -> None:
        if isinstance(row, dict):
            row = self._select_values(location, row)
            if row is None:
                return
        if not is_list(row) or not row:
            self._reject_value(location, row, "a token with its tags belongs")
        elif len(row) != self.table.width:
            self._reject_row(
                location,
                f" has {format_count(len(row), 'item')} where the others have {self.table.width}: "
                f"{self._format_value(row)}; give every token the same items",
            )
        elif len(cells := list(self._iter_cells(row))) == len(row):
            self.table.add_row(location, cells)
        else:
            self._reject_value(location, row[len(cells)], "text belongs; make it a string")

    def _iter_cells(self, row: Sequence[object]) -> Iterator[str]:
        """Yield the items of `row` as text, stopping at the first that is not text."""
        for index, item in enumerate(row):
            if isinstance(item, bytes):
                # A pickle can repeat one long string at no cost, so decode it only once.
                if item not in self._decoded:
                    self._decoded[item] = to_text(item)
                item = self._decoded[item]
            elif type(item) is int and abs(item) < 10**9 and not self._is_token(index):
                item = str(item)  # A tag may be a class number.
            if not isinstance(item, str):
                return
            yield item

    def _is_token(self, index: int) -> bool:
        """Return whether `index` is the token column, where a number has lost its spelling."""
        return get_role(self.table.header[index]) == "token" if self.table.header else index == 0

    def _reject_value(self, location: int, value: object, expectation: str) -> None:
        self._reject_row(location, f": found {self._format_value(value)} where {expectation}")

    def _format_value(self, value: object) -> str:
        """Format `value`, unless the problem is past the maximum and so is only counted."""
        return format_value(value, 1) if len(self.table.problems) <= MAX_PROBLEMS else "..."
