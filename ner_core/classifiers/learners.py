"""Create the learner for a name in the catalogue."""

from dataclasses import dataclass, replace

from ner_core.classifiers import catalogue
from ner_core.classifiers.attributes import DIGIT_PATTERNS, LIST_PREFIX
from ner_core.classifiers.ensembles import Bagging, GeneticVote, MajorityVote, WeightedVote
from ner_core.classifiers.features import expand_affixes, expand_window
from ner_core.classifiers.interface import Learner, Model, Progress, ignore_progress
from ner_core.classifiers.maxent import MaxEnt
from ner_core.classifiers.pos import SEQUENCE_LEARNER, PosLearner
from ner_core.classifiers.reference import ReferenceLearner
from ner_core.classifiers.svm import Svm, SvmVote, create_svm_systems
from ner_core.classifiers.word_lists import WordLists, merge_word_lists, normalise_entry
from ner_core.corpus import Corpus

_PRESETS = {
    catalogue.PLAIN_CLASSIFIER: MaxEnt(
        (*expand_window("word", -1, 0, 1), "pos[0]"), inverse_regularisation=3
    ),
    "window": MaxEnt(),
    "sequence": SEQUENCE_LEARNER,
}
# A word is infrequent if it occurs in the training set at most this many times.
_MAX_INFREQUENT_COUNT = 10
# Capitalised so that it cannot collide with a user's list, whose name is in lower case.
_FREQUENT_WORDS = "Frequent"


def learner(
    name: str = catalogue.DEFAULT_CLASSIFIER,
    *,
    word_lists: WordLists | None = None,
    built_in_lists: bool = True,
    seed: int = 0,
) -> Learner:
    """Create the learner `name`. All use `word_lists`; only the default has built-in lists."""
    catalogue.get_catalogue_entry(name)
    lists = merge_word_lists(word_lists or {})
    base_name = name.removeprefix(catalogue.BAGGED_PREFIX)
    is_pos = base_name == catalogue.POS_CLASSIFIER
    result = _create_base_learner("sequence" if is_pos else base_name, lists, built_in_lists, seed)
    if base_name != name:
        result = Bagging(result, seed=seed)
    return PosLearner(result) if is_pos else result


def _create_base_learner(name: str, lists: WordLists, built_in_lists: bool, seed: int) -> Learner:
    if name == catalogue.DEFAULT_CLASSIFIER:
        return ReferenceLearner(lists, built_in_lists, seed)
    if name in _PRESETS:
        return replace(_PRESETS[name], seed=seed).with_lists(lists)
    if name in catalogue.SVM_SYSTEMS:
        scheme, direction = catalogue.SVM_SYSTEMS[name]
        return Svm(scheme, direction == "backward", lists, seed=seed)
    if name in catalogue.SVM_VOTES:
        return SvmVote(create_svm_systems(lists, seed), *catalogue.SVM_VOTES[name])
    if name in catalogue.MAXENT_MEMBERS:
        return _MemberLearner(catalogue.MAXENT_MEMBERS[name], lists, seed)
    members = [_MemberLearner(spec, lists, seed) for spec in catalogue.MAXENT_MEMBERS.values()]
    ensembles: dict[str, Learner] = {
        "majority": MajorityVote(members),
        "weighted": WeightedVote(members, seed),
        "genetic": GeneticVote(members, seed),
    }
    return ensembles[name]


@dataclass(frozen=True)
class _MemberLearner:
    spec: catalogue.MemberSpec
    word_lists: WordLists
    seed: int

    def fit(self, training: Corpus, progress: Progress = ignore_progress) -> Model:
        prefix_length, suffix_length, extra_count = self.spec
        # `any` only tests that a token exists, so it marks the first or last word of a sentence.
        templates = (
            *(*expand_window("word", -1, 0, 1), "any[-1]", *expand_window("pos", -1, 0, 1)),
            *(f"{pattern}[0]" for pattern in DIGIT_PATTERNS),
            *expand_affixes(prefix=prefix_length, suffix=suffix_length),
            *("short[0]", f"{LIST_PREFIX}{_FREQUENT_WORDS}[0]", "any[1]")[:extra_count],
        )
        counts = training.tokens.map(normalise_entry).count_values()
        frequent = sorted(word for word, count in counts.items() if count > _MAX_INFREQUENT_COUNT)
        maxent = MaxEnt(templates, {_FREQUENT_WORDS: frequent}, seed=self.seed)
        return maxent.with_lists(self.word_lists).fit(training, progress)
