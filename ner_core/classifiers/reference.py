"""The default reference: a logistic regression designed to generalise to other domains."""

from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import NDArray

from ner_core.classifiers import titles
from ner_core.classifiers.attributes import LIST_PREFIX, Attributes, Lexicon
from ner_core.classifiers.features import (
    NO_FEATURE,
    expand_affixes,
    expand_window,
    extract_features,
    needs_pos,
)
from ner_core.classifiers.interface import Progress, ignore_progress, require_training_labels
from ner_core.classifiers.linear import LinearModel
from ner_core.classifiers.maxent import MaxEnt
from ner_core.classifiers.word_lists import WordLists, merge_word_lists
from ner_core.corpus import OUTSIDE, Corpus, join_corpora
from ner_core.schemes import split_label

_GENERIC_TEMPLATES = (
    *(*expand_window("lower", -2, -1, 0, 1, 2), "lower[-1] lower[0]", "lower[0] lower[1]"),
    *("stem[0]", *expand_affixes(prefix=4, suffix=4), *expand_window("suffix3", -1, 1)),
    *(*expand_window("shape", -1, 0, 1), "case[-1] case[0] case[1]"),
    *(*expand_window("pos", -2, -1, 0, 1, 2), "pos[-1] pos[0]", "pos[0] pos[1]"),
    *("label[-1]", "label[-1] case[0]", "label[-1] pos[0]"),
)
# Few of these are lexical, so the weight goes to word kinds, which other domains share.
# Taggers disagree most on the finer POS tags, so most of these use only the first letter.
_TITLE_TEMPLATES = (
    *(*expand_window("lower", -1, 0, 1), "stem[0]", "suffix3[0]", "lower[-1] lower[0]"),
    *("lower[0] lower[1]", "lower[0] head[0]", "lower[0] after[0]"),
    *("kind[0]", *expand_window("role", -2, -1, 0, 1, 2), "role[-1] role[0]", "role[0] plural[0]"),
    *("case[0]", "role[0] case[0]", f"{LIST_PREFIX}{titles.PHRASE_LIST}[0]"),
    *("look[-1]", "role[0] look[-1]", "role[0] case[0] look[-1]", "look[1]", "role[0] look[1]"),
    *("head[0]", "role[0] head[0]", "role[0] case[0] head[0]", "before[0]", "role[0] before[0]"),
    *("after[0]", "role[0] after[0]", "role[0] case[0] after[0]"),
    *("pos[0]", *expand_window("pos1", -1, 0, 1), "role[0] pos1[0]", "role[0] pos1[1]"),
    *("label[-1]", "label[-1] role[0]"),
)
# An entity type is a title type if the lists cover at least this share of its tokens.
_MIN_LIST_COVERAGE = 0.4
# The sample weight of each sentence's augmented copy, in lower case and without POS tags.
_AUGMENTED_WEIGHT = 0.3
# `O` needs a probability above this to beat one other label. F1 peaks above 0.5, favouring recall.
_OUTSIDE_THRESHOLD = 0.57
# The sample weight of suspect `O` labels. Not 0: a tiny training set may have no other `O`.
_SUSPECT_WEIGHT = 0.001


@dataclass(frozen=True)
class ReferenceLearner:
    word_lists: WordLists = field(default_factory=dict)
    built_in_lists: bool = True
    seed: int = 0

    def fit(self, training: Corpus, progress: Progress = ignore_progress) -> LinearModel:
        require_training_labels(training)
        progress(0)
        lists = merge_word_lists(
            titles.load_built_in_lists() if self.built_in_lists else {}, self.word_lists
        )
        attributes = Attributes(training, Lexicon(lists))
        title_flags = _detect_title_types(training, attributes)
        weights = np.ones(training.token_count)
        if not any(title_flags):
            maxent = MaxEnt(_GENERIC_TEMPLATES, inverse_regularisation=5)
        elif not all(title_flags):
            maxent = MaxEnt(tuple(dict.fromkeys(_GENERIC_TEMPLATES + _TITLE_TEMPLATES)), lists, 2)
        else:
            maxent = MaxEnt(_TITLE_TEMPLATES, lists, inverse_regularisation=1)
            weights[_mask_suspect_labels(training, attributes)] = _SUSPECT_WEIGHT
        user_lists = {name: lists[name] for name in merge_word_lists(self.word_lists)}
        maxent = replace(maxent, seed=self.seed).with_lists(user_lists)

        augmented = join_corpora(
            [training, replace(training, tokens=training.tokens.map(str.lower))]
        )
        examples = extract_features(augmented, maxent.templates, maxent.word_lists)
        pos_columns = [needs_pos(block.template) for block in examples.extractor.blocks]
        examples.features[training.token_count :, pos_columns] = NO_FEATURE
        progress(0.2)
        model = maxent.fit_examples(examples, np.outer([1, _AUGMENTED_WEIGHT], weights).ravel())
        if OUTSIDE in model.labels:
            odds = _OUTSIDE_THRESHOLD / (1 - _OUTSIDE_THRESHOLD)
            model.intercepts[model.labels.index(OUTSIDE)] -= np.log(odds)
        progress(1)
        return model


def _detect_title_types(training: Corpus, attributes: Attributes) -> list[bool]:
    """Return whether the lists cover each entity type, to exclude other tasks and languages."""
    types = training.require_labels().map(lambda label: split_label(label).type)
    listed = attributes["role"].mask_values(titles.HEAD_ROLES)
    return [
        bool(listed[types.where(name.__eq__)].mean() >= _MIN_LIST_COVERAGE)
        for name in types.count_values()
        if name != OUTSIDE
    ]


def _mask_suspect_labels(training: Corpus, attributes: Attributes) -> NDArray[np.bool_]:
    """Mask the `O` tokens in each sentence's opening phrase, if no sentence starts with a title.

    A title can start a sentence, but a training set that lost its spans at offset 0 would teach the
    model that it cannot.
    """
    starts, outside = training.offsets[:-1], training.require_labels().where(OUTSIDE.__eq__)
    opening = attributes["before"].mask_values([titles.SENTENCE_EDGE])
    opening[starts] = True
    suspect: NDArray[np.bool_] = opening & outside & outside[starts].all()
    return suspect
