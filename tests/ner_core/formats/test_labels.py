import pytest

from ner_core.errors import InputError
from ner_core.formats import infer_label_set
from ner_core.schemes import Scheme
from tests.ner_core.formats.samples import get_read_error, read_labels, read_notes, read_upload

# The same three spans in each scheme. The first two are adjacent.
ENCODED = {
    Scheme.IOB1: "I-PER I-PER B-PER O I-LOC",
    Scheme.IOB2: "B-PER I-PER B-PER O B-LOC",
    Scheme.IOE1: "I-PER E-PER I-PER O I-LOC",
    Scheme.IOE2: "I-PER E-PER E-PER O E-LOC",
    Scheme.IOBES: "B-PER E-PER S-PER O S-LOC",
}
IOB = ("B-PER", "I-PER", "B-LOC", "I-LOC", "O")


def make_file(labels):
    return "".join(f"word{index}\tNN\t{label}\n" for index, label in enumerate(labels.split()))


def get_label_set(labels):
    return infer_label_set(read_upload(make_file(labels), labels=None).corpus)


@pytest.mark.parametrize("scheme", ENCODED)
def test_well_formed_labels_are_unchanged(scheme):
    assert read_labels(make_file(ENCODED[scheme]), labels=None) == ENCODED[scheme].split()
    assert read_notes(make_file(ENCODED[scheme]), labels=None) == ""


@pytest.mark.parametrize("source", ENCODED)
@pytest.mark.parametrize("training", ENCODED)
def test_every_file_is_converted_to_the_assignments_scheme(source, training):
    expected_scheme = {Scheme.IOB1: Scheme.IOB2, Scheme.IOE1: Scheme.IOE2}.get(training, training)
    actual = read_labels(make_file(ENCODED[source]), labels=get_label_set(ENCODED[training]))
    assert actual == ENCODED[expected_scheme].split()


def test_a_label_set_includes_prefixes_missing_from_training():
    assert get_label_set("B-PER O") == get_label_set("I-PER O") == ("B-PER", "I-PER", "O")
    assert get_label_set("S-PER O") == ("B-PER", "I-PER", "E-PER", "S-PER", "O")


def test_a_bare_type_stays_bare_beside_prefixed_ones():
    labels = get_label_set("B-PER TIM TIM O")
    assert labels == ("B-PER", "I-PER", "TIM", "O")
    assert read_labels(make_file("PER B-TIM I-TIM"), labels=labels) == ["B-PER", "TIM", "TIM"]


def test_chunk_tags_with_no_type_are_a_scheme_too():
    assert read_labels(make_file("I I O S"), labels=get_label_set("B I O")) == ["B", "I", "O", "B"]


def test_an_unlabelled_corpus_has_no_label_set():
    with pytest.raises(InputError, match="no labels"):
        infer_label_set(read_upload("a\tDT\n", labels=None).corpus)


def test_a_set_with_an_i_form_alone_is_iob1():
    labels = ("B-PER", "I-PER", "I-LOC", "O")
    assert (
        read_labels(make_file(ENCODED[Scheme.IOB2]), labels=labels) == ENCODED[Scheme.IOB1].split()
    )


def test_a_prefix_missing_from_the_set_is_an_error():
    assert 'needs the label "I-PER"' in get_read_error(make_file("PER PER"), labels=("B-PER", "O"))


def test_bilou_is_converted_in_both_directions():
    bilou = ("B-PER", "I-PER", "L-PER", "U-PER", "O")
    assert read_labels(make_file("B-PER L-PER U-PER"), labels=IOB) == ["B-PER", "I-PER", "B-PER"]
    assert read_labels(make_file("B-PER I-PER B-PER"), labels=bilou) == ["B-PER", "L-PER", "U-PER"]


def test_ill_formed_sequences_are_repaired_and_counted():
    content = make_file("B-PER O I-PER I-LOC")
    assert read_labels(content, labels=IOB) == ["B-PER", "O", "B-PER", "B-LOC"]
    assert read_notes(content, labels=IOB) == (
        "repaired 2 labels that broke the rules of IOB2, as conlleval does; the first is at "
        "sentence 1, token 3"
    )
    assert read_labels(content, labels=None, repair=False) == ["B-PER", "O", "I-PER", "I-LOC"]


def test_a_conversion_says_when_it_merges_spans():
    assert "merged 1 span" in read_notes(make_file("B-TITLE B-TITLE O"))
    assert read_notes(make_file("B-TITLE O B-TITLE")) == "converted the labels from IOB2 to bare"


def test_letter_case_is_normalized_to_the_label_set():
    assert read_labels(make_file("b-per I-Per o"), labels=IOB) == ["B-PER", "I-PER", "O"]
    assert read_labels(make_file("TITLE O"), labels=("Title", "O")) == ["Title", "O"]


def test_labels_that_differ_only_in_case_must_match_exactly():
    assert read_labels(make_file("Ab AB"), labels=("AB", "Ab", "O")) == ["Ab", "AB"]
    assert 'unknown label "ab"' in get_read_error(make_file("ab O"), labels=("AB", "Ab", "O"))


def test_with_no_set_lowercase_o_is_outside_and_similar_labels_are_noted():
    assert read_labels(make_file("b-x i-x o"), labels=None) == ["B-x", "I-x", "O"]
    assert '"TITLE", "Title"' in read_notes(make_file("TITLE Title O"), labels=None)
    assert 'no token is labelled "O"' in read_notes(make_file("TITLE 0"), labels=None)


def test_a_mapping_renames_types_whatever_their_prefix():
    content = make_file("B-PERSON I-PERSON B-MISC")
    mapping = {"PERSON": "PER", "MISC": "O"}
    assert read_labels(content, labels=IOB, mapping=mapping) == ["B-PER", "I-PER", "O"]


def test_an_unknown_label_gets_a_suggestion_and_all_its_lines():
    assert get_read_error(make_file("O TITEL 0 TITEL PLACE O O O O O O")).split("\n") == [
        'line 2: unknown label "TITEL"; did you mean "TITLE"? (also at line 4)',
        'line 3: unknown label "0"; did you mean "O"?',
        'line 5: unknown label "PLACE"; use one of TITLE, O',
    ]
