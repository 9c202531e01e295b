"""Detect a file's format from its content, then read and validate it."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass

from ner_core.corpus import Corpus
from ner_core.errors import InputError
from ner_core.formats import columns, conllu, json_format, nested_lists, pickles, slashes, xlsx
from ner_core.formats.column_detection import is_column_file
from ner_core.formats.corpus_builder import build_corpus
from ner_core.formats.gc_control import pause_gc
from ner_core.formats.limits import STAFF_LIMITS, FileLimits
from ner_core.formats.options import ReadOptions
from ner_core.formats.python_literal import is_bracketed, to_json
from ner_core.formats.table import Table
from ner_core.formats.text import decode, get_sample_lines, split_lines
from ner_core.schemes import Scheme

_SAMPLE_CHARACTERS = 100_000
_UNSUPPORTED_SIGNATURES = {
    b"%PDF-": "a PDF document",
    b"{\\rtf": "a rich-text document",
    b"\xd0\xcf\x11\xe0": "an old or password-protected Office file",
    b"\x1f\x8b": "a gzip archive",
    b"\xfd7zXZ": "an xz archive",
    b"7z\xbc\xaf": "a 7-Zip archive",
    b"Rar!\x1a": "a RAR archive",
    b"\x93NUMPY": "a numpy .npy file",
    b"\x89PNG": "an image",
    b"\xff\xd8\xff": "an image",
    b"<?xml": "an XML document",
    b"<!DOCTYPE html": "a web page",
    b"<!doctype html": "a web page",
}


@dataclass(frozen=True)
class ParsedCorpus:
    """A corpus, the name of its source format, and notes on what was fixed or skipped."""

    corpus: Corpus
    format: str
    notes: tuple[str, ...] = ()


def read(
    data: bytes,
    *,
    labels: Sequence[str] | None = None,
    limits: FileLimits = STAFF_LIMITS,
    mapping: Mapping[str, str] | None = None,
    scheme: Scheme | None = None,
    columns: Mapping[str, int] | None = None,
    skip_broken: bool = False,
    repair: bool = True,
    needs_labels: bool = True,
) -> ParsedCorpus:
    """Read a corpus in any format, or raise an InputError with every problem found.

    labels: the file must be labelled, and is converted to this set's spelling and scheme.
    mapping: labels or types to rename first, such as {"PERSON": "PER", "MISC": "O"}.
    scheme: the scheme to convert to, where no label set decides it.
    columns: the index of each role, such as {"token": 0, "label": -1}, instead of detection.
    skip_broken: skip rows with a missing or invalid cell, instead of rejecting the file.
    repair: False leaves sequences as they are, neither repaired nor converted, as scoring needs.
    needs_labels: False also accepts a file with no labels, even if `labels` are given.
    """
    if (labels is not None) + (scheme is not None) + (not repair) > 1:
        raise ValueError("labels, scheme and repair=False each decide the scheme; give only one")
    if columns is not None and not {"token"} <= set(columns) <= {"token", "pos", "label"}:
        raise ValueError("columns must name the token, and may name the pos and the label")
    label_tuple = None if labels is None else tuple(labels)
    options = ReadOptions(
        label_tuple, limits, mapping or {}, scheme, columns, skip_broken, repair, needs_labels
    )
    limits.check_bytes(len(data))
    notes: list[str] = []
    with pause_gc():
        name, table = _read_table(data, options, notes)
    corpus = build_corpus(table, options)
    return ParsedCorpus(corpus, name, (*notes, *table.notes))


def read_plain_text(data: bytes, notes: list[str], labels: Sequence[str] = ()) -> str | None:
    """Return the text of `data` if it is plain prose, or None if it is a format for `read`."""
    if pickles.is_pickle(data) or data.startswith((xlsx.SIGNATURE, *_UNSUPPORTED_SIGNATURES)):
        return None
    content = decode(data, notes)
    sample = get_sample_lines(content[:_SAMPLE_CHARACTERS].split("\n"))
    if is_bracketed(content) or conllu.is_conllu(sample) or slashes.is_slash_tagged(sample):
        return None
    return None if is_column_file(sample, labels) else content


def _read_table(data: bytes, options: ReadOptions, notes: list[str]) -> tuple[str, Table]:
    if pickles.is_pickle(data):
        return "pickle", nested_lists.read(pickles.load(data, options.limits), options.limits)
    if data.startswith(xlsx.SIGNATURE):
        return "Excel workbook", xlsx.read(data, options)
    for signature, kind in _UNSUPPORTED_SIGNATURES.items():
        if data.startswith(signature):
            raise InputError(
                f"the file is {kind}; save the sentences as a pickle, plain text, CSV or XLSX"
            )

    content = decode(data, notes)
    if not content or content.isspace():
        raise InputError("the file is empty; save the sentences in it, and try again")
    if is_bracketed(content):
        return _read_bracketed(content, options.limits)
    lines = split_lines(content, options.limits)
    sample = get_sample_lines(lines)
    if conllu.is_conllu(sample):
        return "CoNLL-U", conllu.read(lines, options.limits)
    if slashes.is_slash_tagged(sample):
        return "word/tag lines", slashes.read(lines, sample, options.limits)
    separator = columns.find_separator(sample)
    return columns.FORMAT_NAMES[separator], columns.read(lines, separator, options)


def _read_bracketed(content: str, limits: FileLimits) -> tuple[str, Table]:
    json_format.check_brackets(content, limits)
    with suppress(json_format.JsonSyntaxError):
        is_json_lines, table = json_format.read(content, limits)
        return "JSON Lines" if is_json_lines else "JSON", table
    return "printed Python list", json_format.read(to_json(content, limits), limits)[1]
