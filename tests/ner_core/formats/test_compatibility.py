import random

import pytest

from ner_core import formats
from ner_core.corpus import Corpus
from ner_core.errors import InputError
from ner_core.formats.compatibility import (
    describe_incompatibilities,
    find_incompatibilities,
    write_compatible,
)
from ner_core.formats.formulas import contains_formula

RESTRICTED_FORMATS = [name for name, writer in formats.WRITERS.items() if not writer.is_lossless]
PLAIN = [[("The", "DT", "O"), ("Mayor", "NNP", "TITLE"), ("spoke", "VBD", "O")]] * 3
FRAGMENTS = [*"a1 \t\n\r\"',;|/#_[{<&\\\x0c\x85\xa0\u2028\ufeff", "-DOCSTART-", "<r>", "</r>"]


@pytest.mark.parametrize(
    "token",
    [
        *("=1+1", "+1+1", "@SUM(A1)", "-2+3", "-2*3%", "=5", "=A1", "-$A$1", "=x+1", "=TRUE"),
        *('="a"&"b"', '"=1+1"', " =1+1", "a;=1+1", "=1+1;a", "+cmd|'/c'!A0", "=SUM (A1)"),
    ],
)
def test_formula_is_detected(token):
    assert contains_formula(token)


@pytest.mark.parametrize(
    "token",
    [
        *("-", "--", "-LRB-", "-5", "+", "=", "@CNN", "@MJ23", "-5%", "-1,234.5", "-1e-3", "==>"),
        *("=D", "=)", ";-)", "-based", "+0.4m", "+61-2-555-0100", "+1.5;-2.5", "1+1", "P|R"),
    ],
)
def test_ordinary_token_is_not_a_formula(token):
    assert not contains_formula(token)


@pytest.mark.parametrize("format", RESTRICTED_FORMATS)
def test_patterns_agree_with_reading_the_file_back(format):
    rng = random.Random(0)
    for index in range(120):
        value = "".join(rng.choices(FRAGMENTS, k=rng.randint(1, 3)))
        if not value.strip() or contains_formula(value):
            continue
        row = (value, "NN", "O") if index % 4 else ("x", value.strip(), "O")
        corpus = Corpus.from_sentences([*PLAIN, [row], *PLAIN])
        if find_incompatibilities(corpus, format):
            with pytest.raises(InputError):
                formats.write(corpus, format)
        else:
            assert formats.read(formats.write(corpus, format)).corpus == corpus


@pytest.mark.parametrize("format", RESTRICTED_FORMATS)
@pytest.mark.parametrize("token", ["%PDF-1", "PK\x03\x04", "\ufeffa", "[[", "a\nb", " a", "=1+1"])
def test_an_incompatible_first_token_omits_only_its_sentence(format, token):
    corpus = Corpus.from_sentences([[(token, "NN", "O")], *PLAIN])
    content, omitted = write_compatible(corpus, format)
    assert [item.value for item in omitted] in ([], [token])
    assert formats.read(content).corpus == (Corpus.from_sentences(PLAIN) if omitted else corpus)


def test_notes_name_the_formats_and_count_the_tokens():
    corpus = Corpus.from_sentences(
        [*PLAIN, [("Prime Minister", "NNP", "TITLE")] * 7, [("=1+1", "CD", "O")]]
    )
    spaced, formula = describe_incompatibilities(corpus)
    assert spaced.startswith('"Prime Minister" (sentence 4, token 1), ')
    assert "and 2 more cannot be downloaded as CoNLL columns, word/tag lines:" in spaced
    assert "(sentence 5, token 1) cannot be downloaded as Tab-separated columns, CSV:" in formula
    assert "Excel workbook" in formula
    assert describe_incompatibilities(Corpus.from_sentences(PLAIN)) == []
