from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ner_core.classifiers.attributes import Attributes, Lexicon
from ner_core.classifiers.learners import learner
from ner_core.classifiers.models import load
from ner_core.classifiers.titles import WordKindIndex, load_built_in_lists
from ner_core.classifiers.word_lists import (
    MAX_WORD_LIST_BYTES,
    WordListIndex,
    merge_word_lists,
    normalise_entry,
    read_word_lists,
)
from ner_core.corpus import Column, Corpus
from ner_core.errors import InputError
from ner_core.scoring import score
from tests.support import factories


@pytest.fixture(scope="module")
def reference(training):
    return learner().fit(training)


def compute_f1(model, test):
    return score(test, model.predict(test)).token.f1


def predict_titles(model, text):
    [rows] = model.predict(factories.make_corpus(text)).iter_sentences()
    return [word for word, _, label in rows if label != "O"]


def test_reference_beats_window_out_of_domain(reference, training, out_of_domain):
    assert (
        compute_f1(reference, out_of_domain)
        > compute_f1(learner("window").fit(training), out_of_domain) + 0.08
    )


@pytest.mark.parametrize("recase", [str, str.lower, str.upper, str.title])
def test_reference_needs_neither_pos_tags_nor_letter_case(reference, in_domain, recase):
    stripped = replace(in_domain, pos=None, tokens=in_domain.tokens.map(recase))
    assert compute_f1(reference, stripped) > compute_f1(reference, in_domain) - 0.05


def test_a_sentence_initial_title_is_found_without_training_examples(training):
    codes = training.labels.codes.copy()
    codes[training.offsets[:-1]] = training.labels.values.index("O")
    model = learner().fit(training.with_labels(Column(training.labels.values, codes)))
    assert predict_titles(model, "Admiral Okafor thanked the crew") == ["Admiral"]


def test_title_lists_are_unused_for_other_tasks(small_corpus):
    verbs = small_corpus.with_labels(
        small_corpus.pos.map(lambda tag: "VERB" if tag[0] == "V" else "O")
    )
    without_lists = learner(built_in_lists=False).fit(verbs)
    assert learner().fit(verbs).to_bytes() == without_lists.to_bytes()


def test_title_lists_are_used_for_a_task_with_mixed_types(training):
    rows = zip(training.labels.to_list(), training.pos.to_list(), strict=True)
    mixed = training.with_labels(
        Column.from_strings("VERB" if pos[0] == "V" else label for label, pos in rows)
    )
    assert predict_titles(learner().fit(mixed), "the Viscount Okafor") == ["Viscount"]


def test_staff_can_add_to_a_built_in_list(reference, training):
    text = "they met the zorps today"
    extended = load(learner(word_lists={"Office": ["Zorp"]}).fit(training).to_bytes())
    assert (predict_titles(reference, text), predict_titles(extended, text)) == ([], ["zorps"])


def test_staff_can_replace_the_load_built_in_lists():
    training = factories.make_corpus(
        *["der Kanzler* Vale sprach", "die Katze schlief", "ein Abt* kam"] * 3
    )
    lists = {"office": ["Kanzler", "Abt", "Bischof"]}
    model = learner(word_lists=lists, built_in_lists=False).fit(training)
    assert predict_titles(model, "der Bischof Ito und der Bishop Ito") == ["Bischof"]


@pytest.mark.parametrize("name", ["reference", "window", "m1", "svm-iob2-forward"])
def test_any_classifier_finds_unseen_words_by_a_list(name):
    listed = [f"{letter}q" for letter in "abcdefghij"]
    texts = [f"see {word}* now" for word in listed[:-1]] + [f"see {n}q now" for n in "klmnopqrstuv"]
    model = learner(name, word_lists={"my [list]": listed}).fit(factories.make_corpus(*texts))
    model = load(model.to_bytes())
    assert (predict_titles(model, "see jq now"), predict_titles(model, "see zq now")) == (
        ["jq"],
        [],
    )


@pytest.mark.parametrize(
    ("word", "kind"),
    [
        *[("Lt.", "abbreviation"), ("M.P.", "abbreviation"), ("CEOs", "abbreviation")],
        *[("spokeswomen", "office"), ("secretaries", "office"), ("coaches", "office")],
        *[("duchesses", "nobility"), ("monarchs", "nobility"), ("attorneys", "office")],
        *[("co-pilot", "ambiguous"), ("mayor-elect", "office"), ("volcanologists", "occupation")],
        *[("king-size", "other"), ("--", "mark"), ("-", "hyphen"), ("...", "mark")],
    ],
)
def test_word_kinds(word, kind):
    assert WordKindIndex(load_built_in_lists())(normalise_entry(word)) == kind


def test_phrase_attributes_give_the_head_and_neighbours():
    corpus = factories.make_corpus(
        "the deputy finance minister Osei", "on Queen Anne Street", "Mayor"
    )
    attributes = Attributes(corpus, Lexicon(load_built_in_lists()))

    def get_values(name):
        return [attributes[name].values[code] for code in attributes[name].codes]

    assert get_values("head")[:5] == ["maybe", "title", "title", "none", "none"]
    assert get_values("before")[1:4] == ["the"] * 3
    assert get_values("after")[1:4] == ["other capital"] * 3
    assert (get_values("after")[6], get_values("after")[9]) == ("named place", "sentence edge")


def test_an_entry_matches_only_in_full_and_within_one_sentence():
    corpus = factories.make_corpus("Chief of Staff and chief", "of staff", "Dr. of")
    marks = WordListIndex(["chief of staff", "dr"]).mark(
        corpus.tokens.map(normalise_entry), corpus.offsets
    )
    assert marks.to_list() == ["first", "later", "later", "no", "no", "no", "no", "first", "no"]


@pytest.mark.parametrize(
    "data",
    [
        "# mine\nAbbé\n\n[Ranks]\nLt.  Col.\nmajor\nMajor\n".encode(),
        "Abbé\r\n[ranks]\r\nlt col, major\r\n".encode("utf-16"),
        'sep=;\r\n"Abbé";;\r\n[ranks];\r\n"lt col";major'.encode("cp1252"),
        "Abbé\t\n[ ranks ]\nlt\xa0col\tmajor\0".encode("utf-8-sig"),
    ],
)
def test_word_lists_parse_alike_in_any_encoding_and_delimiter(data):
    assert read_word_lists(data, "mine") == {"mine": ["abbé"], "ranks": ["lt col", "major"]}


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"", "no entries"),
        (b"# nothing\n[empty]\n", "no entries"),
        (b"a\n" + b"word " * 20, "line 2: .* more than 12 words"),
        (b"[ranks],[cities]\nmajor,Dhaka\n", "line 1: the lists are side by side"),
        (b"PK\x03\x04", "not plain text"),
        (b"".join(b"[%d]\nword\n" % number for number in range(21)), "more than 20 lists"),
        (b"a" * (MAX_WORD_LIST_BYTES + 1), "5 MB at most"),
    ],
    ids=range(7),
)
def test_an_invalid_word_list_is_rejected(data, message):
    with pytest.raises(InputError, match=message):
        read_word_lists(data)


def test_lists_with_the_same_name_are_merged():
    assert merge_word_lists({"A": ["x", "Y"]}, {"a": ["y", "z"]}) == {"a": ["x", "y", "z"]}


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.lists(st.lists(st.text("Aa1.-/ \xa0İ[", min_size=1, max_size=3), min_size=1), max_size=3))
def test_reference_labels_arbitrary_tokens(reference, sentences):
    corpus = Corpus.from_sentences([[(word, word, "O") for word in words] for words in sentences])
    assert len(reference.predict(corpus).labels) == corpus.token_count
