"""The sentences that a draft starts from: pasted text, a file, or a member's own dataset."""

from dataclasses import replace

from leaderboard.assignments.models import Assignment
from leaderboard.datasets.models import Dataset
from leaderboard.datasets.queries.corpora import get_corpus_index, get_training_set_or_404
from leaderboard.datasets.services.pos_tagging import predict_pos_tags
from leaderboard.tagger.document import Sentence, from_corpus
from ner_core import formats
from ner_core.corpus import Column
from ner_core.errors import InputError
from ner_core.formats import UPLOAD_LIMITS
from ner_core.tokenising import tokenise


def from_text(assignment: Assignment, text: str) -> list[Sentence]:
    sentences = tokenise(text, get_corpus_index(get_training_set_or_404(assignment)).conventions)
    if not sentences:
        raise InputError("There is no text. Paste some, or choose a file.")
    return [Sentence(tokens=tokens) for tokens in sentences]


def from_file(assignment: Assignment, content: bytes) -> tuple[list[Sentence], tuple[str, ...]]:
    """Read plain text, or a corpus with or without labels. Return its sentences and notes."""
    UPLOAD_LIMITS.check_bytes(len(content))
    notes: list[str] = []
    if (text := formats.read_plain_text(content, notes, assignment.labels)) is not None:
        return from_text(assignment, text), tuple(notes)
    parsed = formats.read(
        content, labels=assignment.labels, limits=UPLOAD_LIMITS, needs_labels=False
    )
    return from_corpus(parsed.corpus), parsed.notes


def from_dataset(dataset: Dataset) -> list[Sentence]:
    """Return the sentences of `dataset`, with its manual POS tags but not its automatic ones."""
    corpus, training = dataset.corpus, get_training_set_or_404(dataset.assignment)
    if corpus.pos and dataset.has_automatic_pos and (tags := predict_pos_tags(corpus, training)):
        pairs = zip(corpus.pos.to_list(), tags.to_list(), strict=True)
        pos = Column.from_strings("" if tag == predicted else tag for tag, predicted in pairs)
        corpus = replace(corpus, pos=pos)
    return from_corpus(corpus)
