"""One sentence per line, as `word/tag` or `word/POS/label`. A word may contain slashes."""

from collections import Counter

from ner_core.corpus import Corpus
from ner_core.errors import InputError, quote
from ner_core.formats.column_roles import POS_TAGS
from ner_core.formats.limits import FileLimits
from ner_core.formats.table import Table
from ner_core.formats.text import split_words


def is_slash_tagged(sample: list[str]) -> bool:
    items = _split_items(sample)
    # In columns only the token can have a slash, so no more than half of the items do.
    return 3 * sum("/" in item[1:] for item in items) > 2 * len(items)


def read(lines: list[str], sample: list[str], limits: FileLimits) -> Table:
    table = Table(limits)
    tag_count = _infer_tag_count(_split_items(sample))
    table.width = tag_count + 1
    form = ("word/tag", "word/POS/label")[tag_count - 1]
    is_vertical = "" in lines[1:-1] and not any(len(split_words(line, 1)) > 1 for line in lines)
    for number, line in enumerate(lines, 1):
        items = split_words(line, limits.max_tokens + 1)
        table.check_token_limit(len(items))
        for item in items:
            row = item.rsplit("/", tag_count)
            if len(row) != table.width:
                table.reject_row(number, f": {quote(item)} is not written as {form}; add its tags")
            else:
                table.add_row(number, row)
        if not (items and is_vertical):
            table.end_sentence()
    return table


def _split_items(sample: list[str]) -> list[str]:
    return [item for line in sample for item in split_words(line, 50)[:50]]


def _infer_tag_count(items: list[str]) -> int:
    """Return 1 or 2, by majority: `and/or/O` has one tag and `and/CC/O` has two."""
    parts = [item.rsplit("/", 2) for item in items]
    pos_counts = Counter(part[1] in POS_TAGS for part in parts if len(part) == 3)
    if 10 * pos_counts.total() >= 9 * len(parts) or 2 * pos_counts[True] > len(parts):
        return 2
    if 10 * pos_counts[True] > len(parts) and pos_counts[True] > 2:
        example = next("/".join(part) for part in parts if len(part) == 3 and part[1] in POS_TAGS)
        raise InputError(
            f"some words have a POS tag, such as {quote(example)}, and others have none; write "
            "them all as word/POS/label, or all as word/label"
        )
    return 1


def write(corpus: Corpus) -> bytes:
    return "".join(
        " ".join(map("/".join, rows)) + "\n" for rows in corpus.iter_sentences()
    ).encode()
