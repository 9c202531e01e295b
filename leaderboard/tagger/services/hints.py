"""Automatic POS tags and entity suggestions. They depend only on the tokens, so are not stored."""

from collections.abc import Sequence

from pydantic import BaseModel, Field

from leaderboard.assignments.models import Assignment
from leaderboard.datasets.queries.corpora import get_corpus_index, get_training_set_or_404
from leaderboard.datasets.services.pos_tagging import predict_pos_tags
from leaderboard.tagger.document import Sentence, validate_sentences
from ner_core.corpus import Corpus


class Hint(BaseModel):
    pos: list[str] | None = Field(
        description="Null while the tagger is trained, or if the training set has no POS tags."
    )
    suggestions: list[tuple[int, int, str]] = Field(
        description="Phrases that are entities in the training set. The reference is not used."
    )


def compute_hints(assignment: Assignment, sentences: Sequence[Sentence]) -> list[Hint]:
    validate_sentences(sentences)
    training = get_training_set_or_404(assignment)
    corpus = Corpus.from_tokens([sentence.tokens for sentence in sentences])
    tags = predict_pos_tags(corpus, training) if sentences else None
    tags_by_sentence = corpus.split_by_sentence(tags) if tags else [None] * len(sentences)
    suggest = get_corpus_index(training).suggester.find_entities
    return [
        Hint(pos=pos, suggestions=list(suggest(sentence.tokens)))
        for sentence, pos in zip(sentences, tags_by_sentence, strict=True)
    ]
