import pytest

from ner_core import formats
from ner_core.concordance import MIXED_LABEL, Concordance
from ner_core.suggestions import EntitySuggester
from tests.support import factories

CONCORDANCE = Concordance(
    factories.make_corpus(
        "The Prime* Minister* met Dr.* Lee",
        "A prime cut for the minister*",
        "Prime time",
        "Minister* of the general rule in general",
        "General* Ames saw a general* and the prime minister*",
    )
)


def test_a_phrase_is_found_in_any_case_but_never_across_sentences():
    matches = CONCORDANCE.search(["prime", "MINISTER"])
    assert (matches.sentences, dict(matches.tally)) == ([0, 4], {"TITLE": 1, MIXED_LABEL: 1})
    assert CONCORDANCE.search(["time", "minister"]).sentences == []
    assert CONCORDANCE.search(["minister", "x", "y"]).sentences == []
    assert CONCORDANCE.search(["dr"]).tokens == {4}


def test_a_label_filters_the_sentences_but_not_the_tally():
    matches = CONCORDANCE.search(["general"], "O")
    assert (matches.sentences, dict(matches.tally)) == ([3], {"O": 2, "TITLE": 2})
    assert CONCORDANCE.search(label="TITLE").sentences == [0, 1, 3, 4]


def test_the_longest_training_phrase_is_suggested_unless_it_is_mostly_unlabelled():
    tokens = ["prime", "MINISTER", "general", "General", "prime", "Minister", "Prime", "dr."]
    suggested = [
        (start, end) for start, end, _ in EntitySuggester(CONCORDANCE).find_entities(tokens)
    ]
    assert suggested == [(0, 2), (3, 4), (4, 6), (7, 8)]


def test_a_phrase_is_suggested_with_its_most_frequent_type():
    corpus = formats.read(b"Jordan/B-PER\nJordan/B-LOC\nJordan/B-LOC won/O\n").corpus
    assert list(EntitySuggester(Concordance(corpus)).find_entities(["Jordan"])) == [(0, 1, "LOC")]


@pytest.mark.parametrize("format", formats.WRITERS)
@pytest.mark.parametrize("labelled", [True, False])
def test_no_corpus_file_is_detected_as_plain_text(format, labelled):
    corpus = CONCORDANCE.corpus if labelled else CONCORDANCE.corpus.with_labels(None)
    assert formats.read_plain_text(formats.write(corpus, format), []) is None


@pytest.mark.parametrize(
    "text",
    [
        "Hello there",
        "\tThe coach left early.\n\tHe came back.\n",
        "News\n\nBy Ann Lee\n\nSport\n\nThe coach of the visiting side met the captain today.\n",
        "[1] The coach, the captain, and/or the mayor left.\n",
    ],
)
def test_plain_text_is_not_detected_as_a_corpus(text):
    assert formats.read_plain_text(text.encode("utf-16"), []) == text
