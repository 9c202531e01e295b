"""JSON and JSON Lines."""

import json
import re
from collections import Counter
from typing import Any

from ner_core.corpus import Corpus
from ner_core.errors import InputError, quote
from ner_core.formats import nested_lists
from ner_core.formats.limits import FileLimits
from ner_core.formats.table import Table

_BRACKETS_PER_TOKEN = 8
_SPACE = re.compile(r"[ \t\n]*")
_KEYS = {"token": "tokens", "pos": "pos_tags", "label": "ner_tags"}


class JsonSyntaxError(InputError):
    """The text is not valid JSON. It may still be a Python literal."""


def check_brackets(text: str, limits: FileLimits) -> None:
    """Limit the bracket count before parsing, since the 2 bytes `[]` allocate about 80."""
    if sum(map(text.count, "[{(")) > limits.get_budget(_BRACKETS_PER_TOKEN):
        raise limits.make_budget_error("brackets")


def read(text: str, limits: FileLimits) -> tuple[bool, Table]:
    """Return whether `text` is JSON Lines, and its table."""
    values, lines = _parse_values(text, limits)
    if len(values) == 1:
        return False, nested_lists.read(values[0], limits)
    return True, nested_lists.read(values, limits, lines)


def _parse_values(text: str, limits: FileLimits) -> tuple[list[object], list[int]]:
    """Return the top-level values in `text`, and the line number at which each starts."""
    decoder = json.JSONDecoder(object_pairs_hook=_make_record)
    values, lines = [], []
    line, start, end = 1, 0, 0
    while (next_start := _skip_space(text, end)) < len(text):
        line += text.count("\n", start, next_start)
        start = next_start
        try:
            value, end = decoder.raw_decode(text, start)
        except json.JSONDecodeError as error:
            raise _make_syntax_error(error) from None
        except RecursionError:
            raise InputError(
                f"line {line}: the brackets nest too deeply; a corpus needs three levels"
            ) from None
        except ValueError:
            raise InputError(f"line {line}: a number is too long; put it in quotes") from None
        values.append(value)
        lines.append(line)
        limits.check_tokens(len(values))
    return values, lines


def _make_record(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    record = dict(pairs)
    if len(record) < len(pairs):
        [(key, _)] = Counter(key for key, _ in pairs).most_common(1)
        raise InputError(f"a record has the key {quote(key)} twice; keep one of them")
    return record


def _skip_space(text: str, position: int) -> int:
    match = _SPACE.match(text, position)
    return match.end() if match else position


def _make_syntax_error(error: json.JSONDecodeError) -> JsonSyntaxError:
    excerpt = error.doc[error.pos : error.pos + 60].partition("\n")[0]
    if _skip_space(error.doc, error.pos) == len(error.doc):
        problem = "the text ends with a bracket still open; was the file truncated?"
    else:
        cause = error.msg.removesuffix(" at").removesuffix(" starting")
        problem = (
            f"{cause[0].lower()}{cause[1:]} at {quote(excerpt)}; check the quotes, commas and "
            "brackets there"
        )
    return JsonSyntaxError(f"line {error.lineno}: {problem}")


def write(corpus: Corpus) -> bytes:
    sentences = (json.dumps(rows, ensure_ascii=False) for rows in corpus.iter_sentences())
    return ("[\n" + ",\n".join(sentences) + "\n]\n").encode()


def write_lines(corpus: Corpus) -> bytes:
    keys = [_KEYS[name] for name in corpus.columns]
    records = (
        dict(zip(keys, zip(*rows, strict=True), strict=True)) for rows in corpus.iter_sentences()
    )
    return "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records).encode()
