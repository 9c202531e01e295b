"""The MaxEnt POS tagger."""

from dataclasses import dataclass, replace

import numpy as np

from ner_core.classifiers.features import expand_affixes, expand_window
from ner_core.classifiers.interface import Learner, Progress, ignore_progress
from ner_core.classifiers.maxent import MaxEnt
from ner_core.classifiers.models import PosTagger
from ner_core.corpus import Corpus
from ner_core.errors import InputError

SEQUENCE_LEARNER = MaxEnt(
    (
        *("word[0]", *expand_window("lower", -2, -1, 0, 1, 2), "lower[0] lower[1]"),
        *(*expand_affixes(prefix=3, suffix=4), *expand_window("suffix3", -1, 1), "suffix2[1]"),
        *expand_window("shape", -1, 0, 1),
        *("label[-1]", "label[-2] label[-1]", "label[-1] lower[0]", "label[-1] shape[0]"),
    ),
    inverse_regularisation=5,
    least_count=2,
    passes=8,
)


def move_pos_to_labels(corpus: Corpus) -> Corpus:
    """Make the POS tags the labels. A word/tag file may have been read into either column."""
    return replace(corpus, pos=None, labels=corpus.labels if corpus.pos is None else corpus.pos)


@dataclass(frozen=True)
class PosLearner:
    """Learns the POS column. Its model fills that column and leaves the labels unchanged."""

    learner: Learner = SEQUENCE_LEARNER

    def fit(self, training: Corpus, progress: Progress = ignore_progress) -> PosTagger:
        tagged = move_pos_to_labels(training)
        if tagged.labels is None or len(np.unique(tagged.labels.codes)) < 2:
            raise InputError("a POS tagger's training set needs at least two different tags")
        return PosTagger(self.learner.fit(tagged, progress))
