"""Some letters have a composed and a decomposed Unicode form, and a corpus may use either."""

import pytest

from ner_core.classifiers.learners import learner
from ner_core.classifiers.word_lists import normalise_entry
from ner_core.concordance import Concordance
from ner_core.error_analysis import MistakeKind, build_vocabulary, find_mistakes
from ner_core.overlap import hash_sentences
from ner_core.suggestions import EntitySuggester
from ner_core.tokenising import Conventions, tokenise
from tests.support.factories import make_corpus

FORMS = [("abb\u00e9", "abbe\u0301"), ("\u09a8\u09df", "\u09a8\u09af\u09bc")]
pytestmark = pytest.mark.parametrize(("word", "variant"), [*FORMS, *(pair[::-1] for pair in FORMS)])


def test_a_classifier_and_a_word_list_match_either_form(word, variant):
    training = make_corpus(*[f"the {word}* came", "the cat came", "the dog came"] * 5)
    test = make_corpus(f"the {variant}* came")
    assert learner("plain").fit(training).predict(test) == test
    assert normalise_entry(word) == normalise_entry(variant)


def test_a_sentence_overlaps_itself_in_the_other_form(word, variant):
    assert hash_sentences(make_corpus(f"the {word}")) == hash_sentences(
        make_corpus(f"the {variant}")
    )


def test_pasted_text_gets_the_form_and_the_labels_of_the_training_set(word, variant):
    training = make_corpus(f"the {word}* came")
    assert tokenise(f"a {variant}", Conventions.of(training)) == [["a", word]]
    assert list(EntitySuggester(Concordance(training)).find_entities(["a", variant])) == [
        (1, 2, "TITLE")
    ]


def test_a_missed_word_counts_as_seen_in_either_form(word, variant):
    [mistake] = find_mistakes(
        make_corpus(f"a {variant}*"),
        make_corpus(f"a {variant}"),
        build_vocabulary(make_corpus(word)),
    )
    assert mistake.kind == MistakeKind.MISSED_SEEN
