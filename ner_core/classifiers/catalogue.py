"""The classifiers' names and descriptions, importable without scikit-learn."""

from dataclasses import dataclass, replace
from difflib import get_close_matches
from enum import StrEnum
from typing import NamedTuple

from ner_core.errors import InputError, quote
from ner_core.schemes import Scheme

DEFAULT_CLASSIFIER, PLAIN_CLASSIFIER, POS_CLASSIFIER = "reference", "plain", "pos"
BAGGED_PREFIX, BAG_COUNT = "bagged-", 10
VOTING_SCHEMES = (Scheme.IOB1, Scheme.IOB2, Scheme.IOE1, Scheme.IOE2)


class Weighting(StrEnum):
    UNIFORM = "uniform"
    CROSS_VALIDATION = "cv"
    VC_BOUND = "vc"
    LEAVE_ONE_OUT = "loo"


class MemberSpec(NamedTuple):
    """One of Ekbal and Saha's 19 members: maximum affix lengths, and how many extra features."""

    prefix_length: int
    suffix_length: int
    extra_count: int

    def __str__(self) -> str:
        sides = (("prefixes", self.prefix_length), ("suffixes", self.suffix_length))
        affixes = [f"{side} to {size}" for side, size in sides if size]
        extras = ["short words", "infrequent words", "last word"][: self.extra_count]
        return ", ".join(["Context words, first word, digits, POS", *affixes, *extras])


_MEMBERS = [
    *(MemberSpec(0, 0, 0), MemberSpec(3, 0, 0), *(MemberSpec(3, 3, count) for count in range(4))),
    MemberSpec(4, 0, 0),
    *(MemberSpec(*sizes, count) for count in range(4) for sizes in ((4, 3), (3, 4), (4, 4))),
]
MAXENT_MEMBERS = {f"m{number}": member for number, member in enumerate(_MEMBERS, 1)}
SVM_SYSTEMS = {
    f"svm-{scheme.lower()}-{direction}": (scheme, direction)
    for scheme in (*VOTING_SCHEMES, Scheme.IOBES)
    for direction in ("forward", "backward")
}
SVM_VOTES = {
    f"svm-vote-{scheme.lower()}-{weighting}": (scheme, weighting)
    for scheme in VOTING_SCHEMES
    for weighting in Weighting
}


@dataclass(frozen=True)
class CatalogueEntry:
    """A classifier. `cost` is the approximate CPU seconds to train it on 100,000 tokens."""

    name: str
    title: str
    description: str
    cost: int


_WEIGHTING_TITLES = {
    Weighting.UNIFORM: "equal weights",
    Weighting.CROSS_VALIDATION: "cross-validation weights",
    Weighting.VC_BOUND: "VC-bound weights",
    Weighting.LEAVE_ONE_OUT: "leave-one-out weights",
}
_LOGISTIC_MODELS = [
    CatalogueEntry(
        DEFAULT_CLASSIFIER,
        "Default reference",
        "Logistic regression with word lists and context, designed to generalise to other domains",
        5,
    ),
    CatalogueEntry(
        PLAIN_CLASSIFIER,
        "Plain",
        "The word, its two neighbours and its POS; most students can beat it",
        1,
    ),
    CatalogueEntry(
        "window", "Window", "Logistic regression on words, shapes and POS within two tokens", 2
    ),
    CatalogueEntry(
        "sequence", "Sequence", "The POS tagger's features and previous labels, for any task", 2
    ),
]
_ENSEMBLES = [
    CatalogueEntry("majority", "MaxEnt majority vote", "All 19 members, with a vote each", 50),
    CatalogueEntry(
        "weighted", "MaxEnt weighted vote", "All 19, weighted by cross-validated F1", 150
    ),
    CatalogueEntry(
        "genetic", "MaxEnt genetic vote", "The members that a genetic search picks", 130
    ),
]
CLASSIFIER_GROUPS = {
    "Logistic regression": _LOGISTIC_MODELS,
    "MaxEnt ensembles": _ENSEMBLES,
    "MaxEnt members": [
        CatalogueEntry(name, f"MaxEnt {name.upper()}", str(member), 3)
        for name, member in MAXENT_MEMBERS.items()
    ],
    "SVM systems": [
        CatalogueEntry(
            name,
            f"SVM, {scheme} {direction}",
            "Pairwise quadratic SVMs on words, POS and the two previous labels",
            10,
        )
        for name, (scheme, direction) in SVM_SYSTEMS.items()
    ],
    "SVM votes": [
        CatalogueEntry(
            name,
            f"SVM vote in {scheme}, {_WEIGHTING_TITLES[weighting]}",
            "Eight SVM systems: four schemes, each forward and backward",
            240 if weighting is Weighting.CROSS_VALIDATION else 80,
        )
        for name, (scheme, weighting) in SVM_VOTES.items()
    ],
}
CATALOGUE = {entry.name: entry for group in CLASSIFIER_GROUPS.values() for entry in group}
_POS_TAGGER = CatalogueEntry(
    POS_CLASSIFIER, "POS tagger", "MaxEnt on spelling, context and previous tags", 2
)


def get_catalogue_entry(name: str) -> CatalogueEntry:
    """Return the entry for `name`: a catalogue name or `pos`, with an optional `bagged-` prefix."""
    entries = CATALOGUE | {POS_CLASSIFIER: _POS_TAGGER}
    base_name = name.removeprefix(BAGGED_PREFIX)
    if base_name not in entries:
        [match] = get_close_matches(base_name.lower(), entries, n=1, cutoff=0.4) or [
            DEFAULT_CLASSIFIER
        ]
        raise InputError(f"no classifier is called {quote(name)}; did you mean {quote(match)}?")
    entry = entries[base_name]
    if base_name == name:
        return entry
    return replace(entry, name=name, title=f"{entry.title}, bagged", cost=BAG_COUNT * entry.cost)
