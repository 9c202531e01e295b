"""Find the tokens that a format cannot hold, and write a corpus without their sentences.

The patterns here are fast enough to check every upload. Reading a file back remains the authority:
a property test keeps the two in agreement, and `write_compatible` verifies its result.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ner_core.corpus import Corpus, compute_offsets
from ner_core.errors import InputError, format_list, quote
from ner_core.formats.formulas import contains_formula
from ner_core.formats.grid import DOCUMENT_MARKER
from ner_core.formats.writing import WRITERS, read_back

# These have no way to mark a cell as text, and escaping would change the token.
SPREADSHEET_FORMATS = ("tsv", "csv")
FORMULA_REASON = "a spreadsheet would run it as a formula"

_LINE_BREAK = r"[\r\n]"
_PADDING = r"\A | \Z"
_WHITESPACE = r"[ \t\r\n]"
_MARKER_TOKEN = rf"\A{DOCUMENT_MARKER}\Z"
# Indistinguishable from a cell that a spreadsheet has quoted.
_QUOTED_CELL = r'\A"(?=.*[",;].)(?:[^"]|"")*+"\Z'
_UNSUPPORTED_VALUES = {
    "tsv": rf"\t|{_LINE_BREAK}|{_PADDING}|{_QUOTED_CELL}",
    "conll": _WHITESPACE,
    "conllu": rf"\t|{_LINE_BREAK}",
    "slashes": _WHITESPACE,
    "csv": rf"{_LINE_BREAK}|{_PADDING}",
    "xlsx": rf"{_PADDING}|\A<r>(?s:.*)</r>\Z",
}
_UNSUPPORTED_TAGS = _UNSUPPORTED_VALUES | {"slashes": rf"{_WHITESPACE}|/"}
_UNSUPPORTED_TOKENS = _UNSUPPORTED_VALUES | {
    format: rf"{_UNSUPPORTED_VALUES[format]}|{_MARKER_TOKEN}" for format in ("tsv", "conll")
}


@dataclass(frozen=True)
class Incompatibility:
    """A value that a format cannot hold, with the position of its token in the corpus."""

    position: int
    value: str
    reason: str


def find_formulas(corpus: Corpus, format: str) -> Iterator[Incompatibility]:
    """Yield the values that a spreadsheet would evaluate in a file of `format`, by column."""
    if format in SPREADSHEET_FORMATS:
        for column in corpus.columns.values():
            for position in np.flatnonzero(column.where(contains_formula)).tolist():
                yield Incompatibility(position, column[position], FORMULA_REASON)


def find_incompatibilities(corpus: Corpus, format: str) -> list[Incompatibility]:
    """Return one entry for each token that `format` cannot hold, in corpus order."""
    if WRITERS[format].is_lossless:
        return []
    by_position = {formula.position: formula for formula in find_formulas(corpus, format)}
    for name, column in corpus.columns.items():
        patterns = _UNSUPPORTED_TOKENS if name == "token" else _UNSUPPORTED_TAGS
        for position in np.flatnonzero(column.where(re.compile(patterns[format]).search)).tolist():
            reason = _describe_value(column[position])
            by_position.setdefault(position, Incompatibility(position, column[position], reason))
    return [by_position[position] for position in sorted(by_position)]


def describe_incompatibilities(corpus: Corpus) -> list[str]:
    """Return notes for the owner of `corpus`: which download formats cannot hold which tokens."""
    titles: dict[Incompatibility, list[str]] = {}
    for format, writer in WRITERS.items():
        for item in find_incompatibilities(corpus, format):
            titles.setdefault(item, []).append(writer.title)
    groups: dict[tuple[str, str], list[Incompatibility]] = {}
    for item in sorted(titles, key=lambda entry: entry.position):
        groups.setdefault((", ".join(titles[item]), item.reason), []).append(item)
    notes = []
    for (formats, reason), group in groups.items():
        examples = [
            f"{quote(item.value)} ({corpus.locate_token(item.position)})" for item in group[:5]
        ]
        notes.append(
            f"{format_list(examples, total=len(group))} cannot be downloaded as {formats}: "
            f"{reason}. A merged download in such a format omits the sentence. "
            f"{get_alternatives(reason)}"
        )
    return notes


def get_alternatives(reason: str) -> str:
    """Return a sentence that names the formats which hold a value refused for `reason`."""
    if reason == FORMULA_REASON:
        return "It stays text in the Excel workbook, JSON or a pickle."
    return "JSON and pickle hold every token."


def write_compatible(corpus: Corpus, format: str) -> tuple[bytes | None, list[Incompatibility]]:
    """Write the sentences that `format` can hold, and return the cause of each omitted one.

    The content is None if every sentence is omitted.
    """
    writer = WRITERS[format]
    if writer.is_lossless:
        return writer.encode(corpus), []
    omitted: dict[int, Incompatibility] = {}
    for item in find_incompatibilities(corpus, format):
        omitted.setdefault(int(corpus.offsets.searchsorted(item.position, "right")) - 1, item)
    content, leading_count = None, 1
    while len(omitted) < corpus.sentence_count:
        is_kept = np.ones(corpus.sentence_count, np.bool_)
        is_kept[list(omitted)] = False
        subset = _select_sentences(corpus, is_kept)
        encoded = writer.encode(subset)
        changed = _find_changed_sentences(subset, encoded)
        if changed is None:
            # The reader detects the format from the start of a file, so the cause is there.
            changed = dict.fromkeys(range(min(leading_count, subset.sentence_count)), 0)
            leading_count *= 2
            reason = "a file that starts with this sentence is misread"
        elif changed:
            reason = "it would be read back differently"
        else:
            content = encoded
            break
        kept_indices = np.flatnonzero(is_kept).tolist()
        for index, token_index in changed.items():
            sentence = kept_indices[index]
            position = int(corpus.offsets[sentence]) + token_index
            omitted[sentence] = Incompatibility(position, corpus.tokens[position], reason)
    return content, [omitted[index] for index in sorted(omitted)]


def _find_changed_sentences(corpus: Corpus, content: bytes) -> dict[int, int] | None:
    """Map each sentence that `content` lacks to the index of its first changed token.

    Return None if the file as a whole is misread.
    """
    try:
        copy = read_back(content)
    except InputError:
        return None
    if copy == corpus:
        return {}
    original, copied = (list(map(tuple, c.iter_sentences())) for c in (corpus, copy))
    if original == copied:
        return {}
    sentences, rows = set(copied), {row for sentence in copied for row in sentence}
    changed = {
        index: next((offset for offset, row in enumerate(sentence) if row not in rows), 0)
        for index, sentence in enumerate(original)
        if sentence not in sentences
    }
    return changed if 0 < len(changed) < len(original) else None


def _select_sentences(corpus: Corpus, is_selected: NDArray[np.bool_]) -> Corpus:
    lengths = np.diff(corpus.offsets)
    token_mask = np.repeat(is_selected, lengths)
    columns = {name: column.take(token_mask) for name, column in corpus.columns.items()}
    return Corpus.from_columns(compute_offsets(lengths[is_selected].tolist()), columns)


def _describe_value(value: str) -> str:
    if re.search(r"[\t\r\n]", value):
        return "it contains a tab or a line break"
    return "it contains a space" if " " in value else "it conflicts with the format's syntax"
