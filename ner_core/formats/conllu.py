"""CoNLL-U. The POS tag is XPOS, or else UPOS; the label is `NER=` in the last column."""

import re
from collections.abc import Iterator

from ner_core.corpus import OUTSIDE, Corpus
from ner_core.errors import format_count
from ner_core.formats.limits import FileLimits
from ner_core.formats.table import Table

_FIELD_COUNT = 10
_ID, _FORM, _UPOS, _XPOS, _MISC = 0, 1, 3, 4, 9
_EMPTY_FIELD = "_"
_WORD_LINE = re.compile(r"[0-9][0-9.-]*(?:\t[^\t]*){5}\t(?:[0-9]+|_)(?:\t[^\t]*){3}\t*")
_NON_WORD_ID = re.compile(r"[0-9]+[-.][0-9]+")
_LABEL = re.compile(r"(?:^|\|)(?:NER?|name|label)=([^|]*)", re.IGNORECASE)


def is_conllu(sample: list[str]) -> bool:
    rows = [line for line in sample if not line.startswith("#")]
    return 2 * sum(bool(_WORD_LINE.fullmatch(line)) for line in rows) > len(rows)


def read(lines: list[str], limits: FileLimits) -> Table:
    pos_field, has_labels = _detect_fields(lines, limits)
    table = Table(limits)
    table.header = ["token", *["pos"] * (pos_field is not None), *["label"] * has_labels]
    table.width = len(table.header)
    skipped = unlabelled = 0
    for number, fields in _iter_rows(lines):
        if not fields:
            table.end_sentence()
        elif len(fields) != _FIELD_COUNT:
            width = format_count(len(fields), "column")
            table.reject_row(number, f" has {width} where CoNLL-U has 10; write _ in any empty one")
        elif _NON_WORD_ID.fullmatch(fields[_ID]):
            skipped += 1
        else:
            if fields[_ID] == "1":
                table.end_sentence()
            row = [fields[_FORM]] if pos_field is None else [fields[_FORM], fields[pos_field]]
            if has_labels:
                match = _LABEL.search(fields[_MISC])
                unlabelled += match is None
                row.append(match[1] if match else OUTSIDE)
            table.add_row(number, row)
    if skipped:
        table.notes.append(
            f"skipped {format_count(skipped, 'line')} of multiword tokens or empty nodes"
        )
    if unlabelled:
        table.notes.append(
            f'gave the label "O" to {format_count(unlabelled, "token")} with no NER='
        )
    return table


def _iter_rows(lines: list[str]) -> Iterator[tuple[int, list[str]]]:
    for number, line in enumerate(lines, 1):
        if not line.startswith("#"):
            content = line.rstrip(" \t")
            yield number, content.split("\t", 2 * _FIELD_COUNT) if content else []


def _detect_fields(lines: list[str], limits: FileLimits) -> tuple[int | None, bool]:
    """Return the index of the field with POS tags, if any, and whether any word has a label."""
    has_upos = has_xpos = has_labels = False
    words = (f for _, f in _iter_rows(lines) if len(f) == _FIELD_COUNT and f[_ID].isdecimal())
    for count, fields in enumerate(words, 1):
        limits.check_tokens(count)
        has_upos = has_upos or fields[_UPOS] != _EMPTY_FIELD
        has_xpos = has_xpos or fields[_XPOS] != _EMPTY_FIELD
        has_labels = has_labels or bool(_LABEL.search(fields[_MISC]))
        if has_xpos and has_labels:
            break
    return _XPOS if has_xpos else _UPOS if has_upos else None, has_labels


def write(corpus: Corpus) -> bytes:
    lines = []
    for sentence, rows in enumerate(corpus.iter_sentences(), 1):
        lines.append(f"# sent_id = {sentence}")
        for number, row in enumerate(rows, 1):
            pos = _EMPTY_FIELD if corpus.pos is None else row[1]
            misc = _EMPTY_FIELD if corpus.labels is None else f"NER={row[-1]}"
            lines.append(f"{number}\t{row[0]}\t_\t_\t{pos}\t_\t_\t_\t_\t{misc}")
        lines.append("")
    return "\n".join([*lines, ""]).encode()
