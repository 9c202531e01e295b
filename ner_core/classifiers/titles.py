"""Attributes for finding titles: a token's word kind, and the head and context of its phrase.

They come from the word lists named below. `titles.txt` holds the built-in English ones.
"""

from functools import cache
from importlib.resources import files

import numpy as np
from numpy.typing import NDArray

from ner_core.classifiers.word_lists import WordLists, read_word_lists
from ner_core.corpus import Column

# A word's kind is the first of these lists that contains it. A role groups similar kinds,
# so that weights learnt for presidents generalise to admirals, which the training set lacks.
ROLE_BY_KIND = {
    "courtesy": "title",
    "abbreviation": "title",
    "office": "title",
    "rank": "title",
    "nobility": "title",
    "clergy": "title",
    "ambiguous": "maybe",
    "occupation": "job",
    "kin": "kin",
    "person": "person",
    "past": "past",
    "modifier": "modifier",
    "field": "field",
    "place": "place",
    "function": "function",
}
HEAD_ROLES = ("title", "maybe", "job")
PHRASE_LIST = "phrase"
SENTENCE_EDGE = "sentence edge"
_JOB_ENDINGS = tuple(
    ending + plural
    for ending in ("ologist", "ographer", "iatrist", "ician", "keeper", "woman")
    for plural in ("", "s")
)


@cache
def load_built_in_lists() -> WordLists:
    return read_word_lists((files(__package__) / "titles.txt").read_bytes())


class WordKindIndex:
    """Maps a lower-case word to its kind."""

    def __init__(self, lists: WordLists) -> None:
        listed = {w.replace(".", ""): k for k in reversed(ROLE_BY_KIND) for w in lists.get(k, ())}
        plurals = {
            plural: kind
            for word, kind in listed.items()
            if ROLE_BY_KIND[kind] in (*HEAD_ROLES, "person") and kind != "courtesy"
            for plural in _make_plurals(word)
        }
        self._kind_by_word = plurals | listed

    def __call__(self, word: str) -> str:
        undotted = word.replace(".", "")
        if kind := self._kind_by_word.get(undotted):
            return kind
        if "-" in undotted or "/" in undotted:
            if word == "-":
                return "hyphen"
            kind = self._kind_by_word.get(_get_compound_head(undotted), "")
            if ROLE_BY_KIND.get(kind) in HEAD_ROLES:
                return kind
        if undotted.endswith(_JOB_ENDINGS):
            return "occupation"
        return "other" if undotted[:1].isalpha() else "mark"


def _make_plurals(word: str) -> list[str]:
    if word.endswith("man"):
        return [word[:-2] + "en"]
    if word.endswith("y") and not word.endswith(("ay", "ey", "oy")):
        return [word[:-1] + "ies"]
    return [word + ("es" if word.endswith(("s", "x", "sh", "ach")) else "s")]


def _get_compound_head(word: str) -> str:
    """Return the last part, as in co-pilot, or the first in mayor-elect or writer-in-residence."""
    first, second, *tail = word.replace("/", "-").split("-")
    return first if second in ("in", "at", "elect", "designate") else [second, *tail][-1]


def get_role(kind: str) -> str:
    return ROLE_BY_KIND.get(kind, kind)


def compute_phrase_attributes(
    offsets: NDArray[np.int64], words: Column, roles: Column, cases: Column
) -> dict[str, Column]:
    """Describe each token's phrase: a run of title words and modifiers that ends in a title word.

    look: the word itself for a function word or punctuation, otherwise its role and letter case
    head: the role of the next title word in the token's phrase, or in one that follows directly
    before, after: the look of the token on that side of the phrase. After it, capitalised words
        that lead to a word such as Street all have the look "named place"
    """
    # Numbers share one value, as do long words, whose literal form is never used.
    literal = Column.from_strings(
        [w if len(w) < 9 and not w[:1].isdigit() else "0" for w in words.values]
    )
    role_cases = [f"{role} {case}" for role in roles.values for case in cases.values]
    names = (*role_cases, *literal.values, SENTENCE_EDGE, "named place", "none")
    edge, named_place, none = range(len(names) - 3, len(names))
    looks = np.where(
        roles.where(("function", "mark", "hyphen").__contains__),
        len(role_cases) + literal.codes[words.codes],
        roles.codes * len(cases.values) + cases.codes,
    )

    index = np.arange(len(words))
    is_boundary = np.zeros(len(words) + 1, np.bool_)
    is_boundary[offsets] = True
    first, last = is_boundary[:-1], is_boundary[1:]
    is_head = roles.where(HEAD_ROLES.__contains__)
    linked = is_head | roles.where(("modifier", "field", "hyphen").__contains__)
    run_start = np.maximum.accumulate(np.where(first | ~np.roll(linked, 1), index, 0))
    run_end = _find_next(last | ~np.roll(linked, -1))
    last_head = np.maximum.accumulate(np.where(is_head, index, -1))[run_end]
    inside = (linked | cases.where("capital".__eq__)) & (last_head >= index)

    is_place = roles.where("place".__eq__)
    capital = cases.where(("capital", "upper").__contains__)
    stop = _find_next(last | ~capital | is_place)
    looks_ahead = np.where((is_place & capital)[stop] & (stop - index < 3), named_place, looks)
    before = np.where(first, edge, np.roll(looks, 1))[run_start]
    after = np.where(last, edge, np.roll(looks_ahead, -1))[last_head]
    head = roles.codes[np.minimum(_find_next(is_head & ~first, 1), len(words) - 1)]
    return {
        "look": Column(names, looks),
        "before": Column(names, np.where(inside, before, none)),
        "after": Column(names, np.where(inside, after, none)),
        "head": Column(
            (*roles.values, "none"), np.where(last_head > index, head, len(roles.values))
        ),
    }


def _find_next(mask: NDArray[np.bool_], skip: int = 0) -> NDArray[np.intp]:
    """For each token, return the index of the nearest true `mask` at least `skip` tokens ahead."""
    indices = np.where(np.roll(mask, -skip), np.arange(len(mask)) + skip, len(mask))
    return np.minimum.accumulate(indices[::-1])[::-1]
