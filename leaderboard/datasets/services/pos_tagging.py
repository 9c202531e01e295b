"""Automatic POS tags, from the tagger that was trained on an assignment's own training set."""

from dataclasses import replace
from functools import lru_cache

import numpy as np

from leaderboard.assignments.models import StaffData
from leaderboard.common import storage
from leaderboard.datasets.models import PosTagger
from leaderboard.datasets.queries.corpora import get_corpus_index
from leaderboard.jobs.models import JobName
from leaderboard.jobs.services import enqueue
from ner_core.classifiers.interface import Model
from ner_core.classifiers.models import load
from ner_core.corpus import Column, Corpus
from ner_core.errors import InputError
from ner_core.formats.column_roles import MISSING_POS_TAG


def predict_pos_tags(corpus: Corpus, training: StaffData) -> Column | None:
    """Return POS tags for `corpus`, or None if `training` has no POS tags or no trained tagger."""
    if not training.has_pos:
        return None
    if tagger := PosTagger.objects.filter(training=training).first():
        return _load_model(tagger.model_file).predict(corpus).pos
    if (tags := get_corpus_index(training).corpus.pos) and len(tags.values) == 1:
        return _make_constant_column(tags.values[0], corpus)
    if training.pos_tagger_problem:
        return None
    # An assignment created before this feature existed has never enqueued the job.
    if not training.assignment.jobs.filter(name=JobName.TRAIN_POS_TAGGER).exists():
        enqueue(JobName.TRAIN_POS_TAGGER, training.assignment_id)
    return None


def fill_missing_pos_tags(corpus: Corpus, training: StaffData) -> tuple[Corpus, bool]:
    """Return `corpus` with the POS tags that classifiers expect, and whether any were missing."""
    provided = corpus.pos or _make_constant_column(MISSING_POS_TAG, corpus)
    is_missing = provided.where(MISSING_POS_TAG.__eq__)
    if not training.has_pos or not is_missing.any():
        return corpus, False
    if (automatic := predict_pos_tags(corpus, training)) is None:
        if training.pos_tagger_problem:
            raise InputError(
                "This needs POS tags, and the site could not learn them from the training set. "
                "Give every token a POS tag, or tell your lecturer."
            )
        raise InputError(
            "This needs POS tags, and the site is still learning them from the training set. "
            "Try again in a minute or two, and tell your lecturer if this continues."
        )
    combined = Column.from_columns([automatic, provided])
    codes = np.where(is_missing, *np.split(combined.codes, 2))
    return replace(corpus, pos=Column(combined.values, codes).compact()), True


def _make_constant_column(tag: str, corpus: Corpus) -> Column:
    return Column((tag,), np.zeros(corpus.token_count, np.int32))


@lru_cache(maxsize=2)
def _load_model(model_file: str) -> Model:
    return load(storage.load_file(model_file))
