import pickle

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ner_core import schemes
from ner_core.corpus import Corpus
from ner_core.errors import InputError
from ner_core.formats import WRITERS, infer_label_set, read, write
from tests.ner_core.formats.samples import SENTENCES, deterministic

EDGE_CASES = [
    *["#", "#tag", '"', "'", "''", "NA", "null", "007", "1", "a/b", "/", "\\", ",", ";", "|", "_"],
    *["=1+1", "[", "{", "(", "O", "word", "👩\u200d🎨", "5\xa0km", "বাংলাদেশ", "_x000D_", "<b>&"],
]
PLAIN = st.text(st.characters(categories=["L", "N", "S"]), min_size=1, max_size=6)
ANY = st.text(st.characters(codec="utf-8", min_codepoint=1), max_size=4) | st.text(' \t\r\n"#/,')
every_format = pytest.mark.parametrize("format", WRITERS)


@st.composite
def generate_corpora(draw, tokens):
    row = st.tuples(
        tokens,
        st.sampled_from(["NN", ",", "``", "#", "PRP$", "("]),
        st.sampled_from(["O", "O", "B-PER", "I-PER", "B-WORK-OF-ART"]),
    )
    corpus = Corpus.from_sentences(
        draw(st.lists(st.lists(row, min_size=1, max_size=6), min_size=1, max_size=4))
    )
    corpus = schemes.convert(corpus, draw(st.sampled_from(schemes.Scheme)))
    pos, labels = draw(
        st.sampled_from([(corpus.pos, corpus.labels), (None, corpus.labels), (corpus.pos, None)])
    )
    return Corpus(corpus.offsets, corpus.tokens, pos, labels)


@every_format
@deterministic
@given(generate_corpora(PLAIN | st.sampled_from(EDGE_CASES)))
def test_every_format_and_scheme_round_trips(format, corpus):
    rows = ["".join(row) for sentence in corpus.iter_sentences() for row in sentence]
    is_like_csv = format == "conll" and any(
        all(separator in row for row in rows) for separator in ",;|"
    )
    try:
        data = write(corpus, format)
    except InputError:
        assert is_like_csv
    else:
        assert read(data).corpus == corpus


def test_conll_with_a_comma_on_every_line_is_rejected_since_it_would_read_as_csv():
    with pytest.raises(InputError, match="would not be read back the same"):
        write(Corpus.from_sentences([[("0", ",", "O")]]), "conll")


@every_format
@deterministic
@given(generate_corpora(ANY.filter(lambda token: token.strip(" \t\r\n"))))
def test_a_format_keeps_any_token_or_rejects_it(format, corpus):
    try:
        data = write(corpus, format)
    except InputError:
        assert not WRITERS[format].is_lossless
    else:
        assert read(data).corpus == corpus


@deterministic
@given(generate_corpora(PLAIN).filter(lambda corpus: corpus.labels is not None))
def test_a_training_set_keeps_its_spans_under_its_own_label_set(corpus):
    labels = infer_label_set(corpus)
    converted = read(write(corpus, "json"), labels=labels).corpus
    assert set(converted.labels.values) <= set(labels)
    assert schemes.convert(converted, schemes.Scheme.IOB2) == schemes.convert(
        corpus, schemes.Scheme.IOB2
    )


@every_format
def test_edge_case_tokens_round_trip_in_a_long_sentence(format):
    corpus = Corpus.from_sentences([[(token, "NN", "O") for token in (EDGE_CASES * 40)[:1_000]]])
    assert read(write(corpus, format)).corpus == corpus


@pytest.mark.parametrize(
    ("format", "token"),
    [("slashes", "a b"), ("conll", "a b"), ("tsv", "a\tb"), ("csv", " a"), ("tsv", "-DOCSTART-")],
)
def test_a_token_that_a_format_cannot_hold_is_named(format, token):
    with pytest.raises(InputError, match="sentence 3, token 1: "):
        write(Corpus.from_sentences([*SENTENCES, [(token, "NN", "O")]]), format)


def test_the_pickle_is_plain_tuples_that_an_old_python_reads():
    data = write(Corpus.from_sentences(SENTENCES), "pickle")
    assert data[:2] == b"\x80\x03"
    assert pickle.loads(data) == SENTENCES
    assert b"numpy" not in data
    assert pickle.loads(write(Corpus.from_sentences(SENTENCES).with_labels(None), "pickle"))[0][
        0
    ] == (
        "Vice",
        "NNP",
    )
