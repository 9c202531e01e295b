"""Deterministic synthetic corpora of any size."""

import random
from collections.abc import Callable

from ner_core.corpus import OUTSIDE, Corpus
from ner_core.formats import WRITERS

ENTITY_TYPES = ("PER", "ORG", "LOC", "MISC")
_TITLES = ("President", "minister", "Dr.", "Admiral", "Queen", "Bishop", "chief", "teacher")
_POS_TAGS = ("NN", "NNP", "VBD", "DT", "IN", "JJ")


def generate_corpus(token_count: int, seed: int = 0) -> Corpus:
    """Return IOB2 sentences of 20 tokens, with news-like entity density and vocabulary growth."""
    rng = random.Random(seed)
    sentences = []
    for _ in range(token_count // 20):
        labels: list[str] = []
        while len(labels) < 20:
            if rng.random() < 0.11:
                entity_type = rng.choice(ENTITY_TYPES)
                labels += [f"B-{entity_type}", *[f"I-{entity_type}"] * rng.choice((0, 0, 1, 2))]
            else:
                labels.append(OUTSIDE)
        sentences.append(
            [
                (f"w{int(rng.paretovariate(0.25)) % 10**7}", rng.choice(_POS_TAGS), label)
                for label in labels[:20]
            ]
        )
    return Corpus.from_sentences(sentences)


def with_two_labels(corpus: Corpus) -> Corpus:
    """Reduce to TITLE and O. More labels would slow training, and understate the site's share."""
    labels = corpus.require_labels().map(lambda label: OUTSIDE if label == OUTSIDE else "TITLE")
    return corpus.with_labels(labels)


def make_learnable(corpus: Corpus, transform: Callable[[str], str] = str.title) -> Corpus:
    """Apply `transform` to 80% of entity tokens, so that a classifier can learn them."""
    rng = random.Random(0)
    return Corpus.from_sentences(
        [
            (transform(token) if label != OUTSIDE and rng.random() < 0.8 else token, pos, label)
            for token, pos, label in sentence
        ]
        for sentence in corpus.iter_sentences()
    )


def with_titles(corpus: Corpus) -> Corpus:
    """Turn most entities into listed titles, so that the reference uses its word lists."""
    rng = random.Random(1)
    return make_learnable(with_two_labels(corpus), lambda _: rng.choice(_TITLES))


def encode_corpus(corpus: Corpus, format: str) -> bytes:
    if format == "printed":
        return repr(list(corpus.iter_sentences())).encode()
    return WRITERS[format].encode(corpus)


def to_prose(corpus: Corpus) -> str:
    return " ".join(f"The {' '.join(words)}." for words in corpus.split_by_sentence(corpus.tokens))


def add_mistakes(sentences: list[list[str]], share: float, seed: int = 0) -> list[list[str]]:
    """Simulate a tagger's output: replace `share` of the labels at random."""
    rng = random.Random(seed)
    choices = sorted({label for sentence in sentences for label in sentence})
    return [
        [rng.choice(choices) if rng.random() < share else label for label in sentence]
        for sentence in sentences
    ]
