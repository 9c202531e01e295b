"""Token attributes for feature templates, each computed once for each distinct word.

Stored models refer to attributes by name, so an attribute whose meaning changes needs a new name.
"""

import re
from collections.abc import Callable, Collection, Sequence
from functools import cache, cached_property, partial
from operator import itemgetter
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ner_core.classifiers.titles import WordKindIndex, compute_phrase_attributes, get_role
from ner_core.classifiers.word_lists import WordListIndex, WordLists, normalise_entry
from ner_core.corpus import Column, Corpus, to_nfc

LIST_PREFIX = "list:"
DIGIT_PATTERNS = {
    "digit": r".*\d.*",
    "digits": r"\d+",
    "two-digits": r"\d{2}",
    "four-digits": r"\d{4}",
    "digit-comma": r"(?=.*\d).*,.*",
    "digit-period": r"(?=.*\d).*\..*",
    "digit-slash": r"(?=.*\d).*/.*",
    "digit-hyphen": r"(?=.*\d).*-.*",
    "digit-percent": r"(?=.*\d).*%.*",
    "digit-symbol": r"(?=.*\d).*[#$&*+:=@^~¢-¥৲৳\u20a0-\u20cf].*",
}
_DIGIT = re.compile(r"\d")
_REPEATS = re.compile(r"(.)(?=\1)")


class Attribute(NamedTuple):
    """Token `i` has the value `values[codes[i]]`. A value of None produces no feature."""

    values: Sequence[str | None]
    codes: NDArray[np.int32]

    @classmethod
    def from_column(cls, column: Column) -> Attribute:
        return cls(column.values, column.codes)

    def map(self, function: Callable[[str], str | None]) -> Attribute:
        return Attribute([v if v is None else function(v) for v in self.values], self.codes)

    def mask_values(self, accepted: Collection[str]) -> NDArray[np.bool_]:
        return np.array([value in accepted for value in self.values])[self.codes]


class _CharacterClasses(dict[int, str]):
    def __missing__(self, code: int) -> str:
        char = chr(code)
        name = "A" if char.isupper() else "a" if char.isalpha() else "0" if char.isdigit() else char
        return self.setdefault(code, name)


_CHARACTER_CLASSES = _CharacterClasses()


def get_word_shape(word: str) -> str:
    """Return the character classes of `word` without repeats: "Aa." for "Lt.", "0" for "2016"."""
    if word.isascii() and word.isalpha() and word[1:].islower():
        return "Aa" if word[0].isupper() else "a"
    return _REPEATS.sub("", word.translate(_CHARACTER_CLASSES))


def _match_pattern(pattern: re.Pattern[str], word: str) -> str | None:
    return "yes" if pattern.fullmatch(word) else None


# Each name maps to its source attribute and to the function that derives it from that source.
_DERIVATIONS: dict[str, tuple[str, Callable[[str], str | None]]] = {
    "lower": ("word", str.lower),
    "stem": ("lower", lambda word: word.rstrip(".").removesuffix("s")),
    "shape": ("word", get_word_shape),
    "short": ("word", lambda word: "yes" if len(word) < 3 else None),
    "any": ("word", lambda word: "yes"),
    "with-digit": ("word", lambda word: word if _DIGIT.search(word) else None),
    "role": ("kind", get_role),
    "plural": (
        "lower",
        lambda word: "yes" if word.endswith(("s", "men")) and word[-2:] != "ss" else "no",
    ),
    "pos1": ("pos", itemgetter(slice(1))),
    "pos2": ("pos", itemgetter(slice(2))),
    **{f"prefix{size}": ("lower", itemgetter(slice(size))) for size in range(1, 6)},
    **{f"suffix{size}": ("lower", itemgetter(slice(-size, None))) for size in range(1, 6)},
    **{
        name: ("with-digit", partial(_match_pattern, re.compile(pattern)))
        for name, pattern in DIGIT_PATTERNS.items()
    },
}


def depends_on_pos(name: str) -> bool:
    return name == "pos" or (name in _DERIVATIONS and depends_on_pos(_DERIVATIONS[name][0]))


class Lexicon:
    """Word lists, indexed once for all the corpora that a model tags."""

    def __init__(self, lists: WordLists) -> None:
        self.get_index = cache(lambda name: WordListIndex(lists.get(name, ())))
        self.get_kind = WordKindIndex(lists)


class Attributes(dict[str, Attribute]):
    """The attributes of one corpus by name, each computed on first access."""

    def __init__(self, corpus: Corpus, lexicon: Lexicon) -> None:
        tokens = corpus.tokens.compact().map(to_nfc)
        pos = Attribute([None], np.zeros_like(tokens.codes))
        if corpus.pos is not None:
            pos = Attribute.from_column(corpus.pos)
        super().__init__(word=Attribute.from_column(tokens), pos=pos)
        self._tokens, self._offsets, self._lexicon = tokens, corpus.offsets, lexicon

    def __missing__(self, name: str) -> Attribute:
        if name in _DERIVATIONS:
            source, derive = _DERIVATIONS[name]
            return self.setdefault(name, self[source].map(derive))
        return self.setdefault(name, Attribute.from_column(self._compute_column(name)))

    def _compute_column(self, name: str) -> Column:
        if name.startswith(LIST_PREFIX):
            index = self._lexicon.get_index(name.removeprefix(LIST_PREFIX))
            return index.mark(self._words, self._offsets)
        if name == "case":
            return self._cases
        return self._kinds if name == "kind" else self._phrases[name]

    @cached_property
    def _words(self) -> Column:
        return self._tokens.map(normalise_entry)

    @cached_property
    def _kinds(self) -> Column:
        return self._words.map(self._lexicon.get_kind)

    @cached_property
    def _phrases(self) -> dict[str, Column]:
        roles = self._kinds.map(get_role)
        return compute_phrase_attributes(self._offsets, self._words, roles, self._cases)

    @cached_property
    def _cases(self) -> Column:
        """Letter case, or "flat" where it is uninformative: in headlines and at sentence starts."""
        cases = self._tokens.map(_get_letter_case)
        starts, lengths = self._offsets[:-1], np.diff(self._offsets)
        lower, capital = cases.where("lower".__eq__), cases.where(("capital", "upper").__contains__)
        lower_counts, capital_counts = (
            np.diff(np.concatenate([[0], mask.cumsum()])[self._offsets])
            for mask in (lower, capital)
        )
        flat = np.repeat((lower_counts == 0) | (capital_counts == 0), lengths) & (lower | capital)
        flat[starts] |= cases.where("capital".__eq__)[starts]
        return Column((*cases.values, "flat"), np.where(flat, len(cases.values), cases.codes))


def _get_letter_case(word: str) -> str:
    if word[:1].isupper():
        return "upper" if len(word) > 2 and word.isupper() else "capital"
    return "lower" if word[:1].islower() else "none"
