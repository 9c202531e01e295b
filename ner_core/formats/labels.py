"""Convert a file's labels to an assignment's spelling and scheme, and note the changes."""

import re
from collections.abc import Collection, Mapping, Sequence
from difflib import get_close_matches

import numpy as np

from ner_core import schemes
from ner_core.corpus import OUTSIDE, Column, Corpus
from ner_core.errors import (
    MAX_PROBLEMS,
    InputError,
    format_count,
    format_list,
    quote,
    truncate_text,
)
from ner_core.formats.options import ReadOptions
from ner_core.formats.table import Table
from ner_core.schemes import Scheme, Tag, get_bare_types, split_label, split_labels

HEADER_HINT = "if it is a title, remove it; if a header, name the columns token, pos and label"


def infer_label_set(corpus: Corpus) -> tuple[str, ...]:
    """Return the labels of an assignment trained on `corpus`, with every prefix of each type.

    A label set cannot distinguish IOB1 from IOB2, nor IOE1 from IOE2. It always implies the
    latter, so the training set must also be read again with it.
    """
    if corpus.labels is None:
        raise InputError("the file has no labels; a training set needs one for each token")
    tags = split_labels(corpus.labels.compact().values)
    bare, prefixes = get_bare_types(tags), schemes.detect_scheme(corpus).prefixes
    labels = [
        str(Tag(prefix, name))
        for name in sorted({tag.type for tag in tags} - {OUTSIDE})
        for prefix in (("",) if name in bare else prefixes)
    ]
    return (*labels, OUTSIDE)


def describe_unknown_label(label: str, allowed: Sequence[str]) -> str:
    by_upper = {name.upper(): name for name in allowed}
    if matches := get_close_matches(OUTSIDE if label == "0" else label[:40].upper(), by_upper, 1):
        return f"unknown label {quote(label)}; did you mean {quote(by_upper[matches[0]])}?"
    choices = format_list(list(map(truncate_text, allowed)), limit=12)
    return f"unknown label {quote(label)}; use one of {choices}"


def normalize_labels(labels: Column, table: Table, options: ReadOptions) -> Column:
    """Apply `options.mapping` and fix letter case. Report unknown labels to `table`."""
    mapped = labels.map(lambda label: _map_label(label, options.mapping))
    _note_changes("mapped", labels, mapped, table)
    if options.labels is None:
        fixed = _fix_obvious_case(mapped)
        _check_without_label_set(fixed, table)
    else:
        normalizer = LabelNormalizer(options.labels)
        spellings = {label: normalizer.normalize(label) for label in mapped.values}
        fixed = mapped.map(lambda label: spellings[label] or label)
        unknown = mapped.where(lambda label: label and not spellings[label])
        _report_unknown(mapped, np.flatnonzero(unknown).tolist(), table, options.labels)
    _note_changes("fixed the letter case of", mapped, fixed, table)
    return fixed


def normalize_scheme(corpus: Corpus, options: ReadOptions, notes: list[str]) -> Corpus:
    """Repair ill-formed label sequences, then convert to the scheme that `options` specifies."""
    if not options.repair:
        return corpus
    source = schemes.detect_scheme(corpus)
    labels = corpus.require_labels()
    tags = dict(zip(labels.values, split_labels(labels.values), strict=True))
    repaired = schemes.convert(corpus, source, bare=get_bare_types(tags.values()))
    if invalid := _find_differences(labels.map(lambda label: str(tags[label])), repaired):
        notes.append(
            f"repaired {format_count(len(invalid), 'label')} that broke the rules of {source}, as "
            f"conlleval does; the first is at {corpus.locate_token(invalid[0])}"
        )

    if options.labels is not None:
        target, converted = _convert_to_set(repaired, options.labels)
    elif options.scheme is not None:
        target, converted = options.scheme, schemes.convert(repaired, options.scheme)
    else:
        target, converted = source, repaired
    before = repaired if invalid else corpus
    if _find_differences(before.require_labels(), converted):
        change = f"from {source} to {target}" if source != target else f"to plain {target}"
        notes.append(f"converted the labels {change}")
    merged = np.setdiff1d(schemes.find_spans(corpus).starts, schemes.find_spans(converted).starts)
    if len(merged):
        notes.append(
            f"merged {format_count(len(merged), 'span')} into the previous one, since these labels "
            f"cannot separate spans of one type; the first is at {corpus.locate_token(merged[0])}"
        )
    return converted


def convert_to_label_set(corpus: Corpus, labels: Sequence[str]) -> Corpus:
    """Return `corpus` with the same spans, in the scheme and spelling of `labels`."""
    return _convert_to_set(corpus, labels)[1]


def _convert_to_set(corpus: Corpus, labels: Sequence[str]) -> tuple[Scheme, Corpus]:
    label_by_tag = dict(zip(split_labels(labels), labels, strict=True))
    scheme = _infer_scheme(label_by_tag)
    converted = schemes.convert(corpus, scheme, bare=get_bare_types(label_by_tag))
    forms = converted.require_labels()
    spellings = {OUTSIDE: OUTSIDE}
    for form, tag in zip(forms.values, split_labels(forms.values), strict=True):
        if tag not in label_by_tag and scheme in (Scheme.IOB1, Scheme.IOE1):
            tag = Tag("I", tag.type)
        if tag in label_by_tag:
            spellings[form] = label_by_tag[tag]
        elif form != OUTSIDE:
            position = int(np.argmax(forms.codes == forms.values.index(form)))
            raise InputError(
                f"{corpus.locate_token(position)}: {scheme} needs the label {quote(form)} here, "
                "which is not in the label set; add it to the set"
            )
    return scheme, converted.with_labels(forms.map(spellings.__getitem__))


def _infer_scheme(tags: Collection[Tag]) -> Scheme:
    prefixes = {tag.prefix for tag in tags} - {""}
    if not prefixes:
        return Scheme.BARE
    if "S" in prefixes or {"B", "E"} <= prefixes:
        return Scheme.IOBES
    marker = "E" if "E" in prefixes else "B"
    # A type with an I form alone could not open a span in IOB2, nor close one in IOE2.
    is_complete = all(Tag(marker, tag.type) in tags for tag in tags if tag.prefix)
    return Scheme(f"IO{marker}{2 if is_complete else 1}")


class LabelNormalizer:
    """Normalises a label's type to its spelling in a label set, without converting the scheme."""

    def __init__(self, labels: Sequence[str]) -> None:
        self._labels = {*labels, OUTSIDE}
        self._types = {tag.type for tag in split_labels(labels)} - {OUTSIDE}
        self._types_by_upper: dict[str, str | None] = {}
        for name in self._types:
            # Types that differ only in letter case must be spelt exactly.
            upper = name.upper()
            self._types_by_upper[upper] = None if upper in self._types_by_upper else name

    def normalize(self, label: str) -> str | None:
        if label in self._labels or label in self._types:
            return label
        upper = label.upper()
        if upper == OUTSIDE or ("" in self._types and upper in ("B", "I", "E", "S")):
            return upper
        if bare_type := self._types_by_upper.get(upper):
            return bare_type
        if not split_label(upper).prefix:
            return None
        name = label[2:] if label[2:] in self._types else self._types_by_upper.get(upper[2:])
        return name and upper[:2] + name


def _fix_obvious_case(labels: Column) -> Column:
    """Capitalise `o`, and prefixes if `b-` or `i-` occurs: nothing else is safe without a set."""
    has_prefixes = any(label[:2] in ("b-", "i-") for label in labels.values)
    pattern = re.compile(r"o\Z|[bies]-." if has_prefixes else r"o\Z")
    return labels.map(lambda label: label[0].upper() + label[1:] if pattern.match(label) else label)


def _map_label(label: str, mapping: Mapping[str, str]) -> str:
    """Return `label` renamed by `mapping`, whose keys are whole labels or types with any prefix."""
    if label in mapping:
        return mapping[label]
    prefix, name = split_label(label)
    if name not in mapping:
        return label
    return OUTSIDE if mapping[name] == OUTSIDE else str(Tag(prefix, mapping[name]))


def _check_without_label_set(labels: Column, table: Table) -> None:
    """Report or note signs of a mistake in `labels`, when there is no label set to check them."""
    if "".join(labels.values).isdecimal():
        raise table.make_error(
            f"the labels are numbers ({format_list(list(map(truncate_text, labels.values)))}), "
            "which do not say what is an entity; write their names, or map them, as in 0=O"
        )
    has_space = labels.where(lambda label: len(label.split()) > 1)
    for location in table.get_locations(has_space).tolist():
        table.add_problem(location, "the label has a space in it; make it one word")
    spellings: dict[str, list[str]] = {}
    for label in labels.values:
        spellings.setdefault(label.upper().replace("0", OUTSIDE), []).append(label)
    if similar := [
        format_list(list(map(quote, group))) for group in spellings.values() if len(group) > 1
    ]:
        table.notes.append(f"kept similar labels distinct: {format_list(similar)}")
    if OUTSIDE not in labels.values:
        table.notes.append(f'no token is labelled "{OUTSIDE}", so every token counts as an entity')


def _report_unknown(labels: Column, rows: list[int], table: Table, allowed: Sequence[str]) -> None:
    locations: dict[str, list[int]] = {}
    for row in rows:
        locations.setdefault(labels[row], []).append(table.locations[row])
    for index, (label, (first, *others)) in enumerate(locations.items()):
        # Suggestions are slow to compute, and those past the maximum are never displayed.
        is_displayed = index <= MAX_PROBLEMS
        problem = describe_unknown_label(label, allowed) if is_displayed else "unknown label"
        if others:
            problem += f" (also at {table.format_locations(others)})"
        elif table.may_have_header and first == table.locations[0] and not problem.endswith("?"):
            problem += f" ({HEADER_HINT})"
        table.add_problem(first, problem)


def _note_changes(verb: str, before: Column, after: Column, table: Table) -> None:
    codes, rows = np.unique(before.codes, return_index=True)
    changes = [
        f"{quote(before.values[code])} to {quote(after[row])}"
        for code, row in zip(codes.tolist(), rows.tolist(), strict=True)
        if before.values[code] != after[row]
    ]
    if changes:
        table.notes.append(f"{verb} labels: {format_list(changes)}")


def _find_differences(labels: Column, corpus: Corpus) -> list[int]:
    positions: list[int] = np.flatnonzero(labels.mask_differences(corpus.require_labels())).tolist()
    return positions
