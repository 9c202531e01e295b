"""A draft's sentences, and conversion to and from a corpus. Offsets count tokens."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from pydantic import BaseModel, Field, TypeAdapter

from leaderboard.datasets.rendering import get_entity_types
from ner_core import formats
from ner_core.concordance import Concordance
from ner_core.corpus import OUTSIDE, Column, Corpus
from ner_core.errors import InputError, format_list, quote
from ner_core.formats import UPLOAD_LIMITS
from ner_core.formats.column_roles import MISSING_POS_TAG
from ner_core.formats.limits import MEGABYTE
from ner_core.schemes import Tag

# The whole draft is sent at each save, and Django reads no body of more than 2.5 MB.
MAX_DRAFT_BYTES = 2 * MEGABYTE
_UNSTORABLE_CHARACTER = re.compile(r"[\x00\ud800-\udfff]")


class Sentence(BaseModel):
    tokens: list[str]
    pos: list[str] = Field(
        default=[], description="One for each token, or none. An empty one is automatic."
    )
    entities: list[tuple[int, int, str]] = Field(
        default=[],
        description="The first token, counted from 0, the one after the last, and the type.",
    )

    def model_post_init(self, _: Any) -> None:
        self.pos = self.pos or [""] * len(self.tokens)
        self.entities.sort()


SENTENCES_ADAPTER = TypeAdapter(list[Sentence])


def validate_sentences(sentences: Sequence[Sentence]) -> None:
    """Check all but the entity types, so that a draft still saves if staff change the labels."""
    UPLOAD_LIMITS.check_tokens(sum(len(sentence.tokens) for sentence in sentences))
    problems = [
        f"Sentence {number} {problem}."
        for number, sentence in enumerate(sentences, 1)
        for problem in _find_problems(sentence)
    ]
    if problems:
        raise InputError(*problems)
    if len(SENTENCES_ADAPTER.dump_json(list(sentences))) > MAX_DRAFT_BYTES:
        raise InputError(f"A draft may hold {MAX_DRAFT_BYTES // MEGABYTE} MB; use less text.")


def _find_problems(sentence: Sentence) -> Iterator[str]:
    tokens, max_length = sentence.tokens, UPLOAD_LIMITS.max_token_chars
    if not 0 < len(tokens) <= UPLOAD_LIMITS.max_sentence_tokens:
        yield f"has {len(tokens):,} tokens; it needs 1 to {UPLOAD_LIMITS.max_sentence_tokens:,}"
    if len(sentence.pos) != len(tokens):
        yield "needs one POS tag for each token, or none"
    if not all(token.strip(" \t\r\n") for token in tokens):
        yield "has an empty token; remove it"
    texts = [*tokens, *sentence.pos, *(name for _, _, name in sentence.entities)]
    if len(longest_text := max(texts, key=len, default="")) > max_length:
        yield f"has {quote(longest_text)}, of over {max_length} characters; split or remove it"
    if _UNSTORABLE_CHARACTER.search("".join(texts)):
        yield "holds a NUL or half of a Unicode character; retype it"
    previous_end = 0
    for start, end, _ in sentence.entities:
        if not previous_end <= start < end <= len(tokens):
            yield f"has an entity from {start} to {end}, which overlaps another or does not fit"
        previous_end = end


def from_corpus(corpus: Corpus) -> list[Sentence]:
    pos = corpus.pos and corpus.pos.map(lambda tag: "" if tag == MISSING_POS_TAG else tag)
    tags = pos and corpus.split_by_sentence(pos)
    index = corpus.labels and Concordance(corpus)
    return [
        Sentence(
            tokens=tokens,
            pos=tags[number] if tags else [],
            entities=list(index.iter_entities(number)) if index else [],
        )
        for number, tokens in enumerate(corpus.split_by_sentence(corpus.tokens))
    ]


def to_corpus(sentences: Sequence[Sentence], labels: list[str]) -> Corpus:
    """Return `sentences` in the scheme of `labels`. Automatic POS tags are marked as missing."""
    if not any(sentence.entities for sentence in sentences):
        raise InputError("Nothing is labelled, so F1 is undefined. Label at least one entity.")
    entity_types, corpus_tags = get_entity_types(labels), []
    for number, sentence in enumerate(sentences, 1):
        tags = [OUTSIDE] * len(sentence.tokens)
        for start, end, name in sentence.entities:
            if name not in entity_types:
                choices = format_list(entity_types, limit=12)
                raise InputError(f"Sentence {number} has the label {quote(name)}; use {choices}.")
            tags[start:end] = [str(Tag("B", name)), *[str(Tag("I", name))] * (end - start - 1)]
        corpus_tags += tags
    corpus = Corpus.from_tokens([sentence.tokens for sentence in sentences])
    pos_column = Column.from_strings(
        tag.strip() or MISSING_POS_TAG for sentence in sentences for tag in sentence.pos
    )
    pos = None if pos_column.values == (MISSING_POS_TAG,) else pos_column
    corpus = replace(corpus, pos=pos, labels=Column.from_strings(corpus_tags))
    return formats.convert_to_label_set(corpus, labels)
