from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import leaderboard.demo
from ner_core import formats
from ner_core.corpus import Corpus
from ner_core.errors import InputError
from ner_core.formats import FileLimits
from ner_core.tokenising import PENN_CONVENTIONS, Conventions, tokenise


def tokenise_to_string(text, conventions=PENN_CONVENTIONS):
    return " | ".join(map(" ".join, tokenise(text, conventions)))


EXPECTED_TOKENS = {
    "Dr. Lee met Lt. Col. Ames. She left.": "Dr. Lee met Lt. Col. Ames . | She left .",
    "Lt.-Col. He met J. A. Smith.": "Lt.-Col. He met J. A. Smith .",
    "The U.S. Senator left the U.S. The end.": "The U.S. Senator left the U.S. | The end .",
    "She is a rep. They had plan B. It won.": "She is a rep . | They had plan B . | It won .",
    "Det. Ch. Insp. Ames met Sqn. Ldr. Vale.": "Det. Ch. Insp. Ames met Sqn. Ldr. Vale .",
    "DET. CH. INSP. AMES and Fg. Off. Vale": "DET. CH. INSP. AMES and Fg. Off. Vale",
    "Sec. Rice met the Sec. of State.": "Sec. Rice met the Sec. of State .",
    "He was made Sqn. Ldr. The war ended.": "He was made Sqn. Ldr. | The war ended .",
    "Wait a sec. Ann sued the SEC. Bo won.": "Wait a sec . | Ann sued the SEC . | Bo won .",
    "Kpt. Vale met Dr. Ng. Police came.": "Kpt. Vale met Dr. Ng . | Police came .",
    "We saw Face Off. Ann met Dr. Lee. Mr. Bo left.": (
        "We saw Face Off . | Ann met Dr. Lee . | Mr. Bo left ."
    ),
    "Sen. Ames, D-Del., met Vale (R-W.Va.) today.": (
        "Sen. Ames , D-Del. , met Vale ( R-W.Va. ) today ."
    ),
    "So said Vale, D-N.Y. Critics disagreed.": "So said Vale , D-N.Y. | Critics disagreed .",
    "So said Vale (R., Ill.) When he left": "So said Vale ( R. , Ill. ) | When he left",
    "So said Vale, R-Ohio. Critics left.": "So said Vale , R-Ohio . | Critics left .",
    "He is in Erie, Pa. Ann left. Thanks, Pa.": "He is in Erie , Pa. | Ann left . | Thanks , Pa .",
    "The Dept. of Agric., he said": "The Dept. of Agric. , he said",
    "Mayor quits after a long row over the budget\nCoach is fired after the team loses again": (
        "Mayor quits after a long row over the budget | Coach is fired after the team loses again"
    ),
    "No. 2 said no. Five did.": "No. 2 said no . | Five did .",
    "I can't, won't, cannot; Jo's dogs' day": "I ca n't , wo n't , can not ; Jo 's dogs ' day",
    'He said, "Go (now)." We went.': "He said , `` Go ( now ) . '' | We went .",
    "\u201cWhy?\u201d he asked. It\u2019s late!": "`` Why ? '' he asked . | It 's late !",
    "Pay $1,000.50, or 5%, by 10:30... ok": "Pay $ 1,000.50 , or 5 % , by 10:30 ... ok",
    "See https://x.org/a?b=1, or a.b@c.org.": "See https://x.org/a?b=1 , or a.b@c.org .",
    "AT&T's vice-chair -- O'Neil": "AT&T 's vice-chair -- O'Neil",
    "i left. she came.": "i left . | she came .",
    "ড. ইউনূস এসেছেন।তিনি র\u200d্যাব বলেন॥ ২.৫": "ড. ইউনূস এসেছেন । | তিনি র\u200d্যাব বলেন ॥ | ২.৫",
    "Hi👩\u200d👩\u200d👧👍🏽🇧🇩🇦🇺": "Hi 👩\u200d👩\u200d👧 👍🏽 🇧🇩 🇦🇺",
    "\ufeffMin\xadister\xa0of\0State\r\n\r\nNext": "Minister of State | Next",
    "Head coach\nGoalkeeper\nCaptain": "Head coach | Goalkeeper | Captain",
    "Match report\nThe coach of the visiting side met the Prime\nMinister on Monday.": (
        "Match report | The coach of the visiting side met the Prime Minister on Monday ."
    ),
}


@pytest.mark.parametrize(("text", "expected"), EXPECTED_TOKENS.items())
def test_text_is_tokenised_by_penn_treebank_conventions(text, expected):
    assert tokenise_to_string(text) == expected


@pytest.mark.parametrize(
    ("training", "expected"),
    [
        ("a plain set", "`` A vice-chair 's ( Ky . | Day ) ''"),
        ('" vice - chair " Ky.', '" A vice - chair \'s ( Ky. Day ) "'),
        ("`` -LRB- a -RRB- ''", "`` A vice-chair 's -LRB- Ky . | Day -RRB- ''"),
        ("\u201c a \u201d", "\u201c A vice-chair \u2019s ( Ky . | Day ) \u201d"),
    ],
)
def test_conventions_are_inferred_from_the_training_set(training, expected):
    conventions = Conventions.of(Corpus.from_tokens([training.split()]))
    assert tokenise_to_string("\u201cA vice-chair\u2019s (Ky. Day)\u201d", conventions) == expected


def test_the_demo_corpus_survives_detokenising_and_tokenising():
    path = Path(leaderboard.demo.__file__).with_name("corpus") / "politics.tsv"
    corpus = formats.read(path.read_bytes()).corpus
    sentences = [
        sentence for sentence in corpus.split_by_sentence(corpus.tokens) if sentence[-1] == "."
    ]
    text = " ".join(map(" ".join, sentences)).replace("`` ", '"').replace(" ''", '"')
    for attached in (".", ",", "'s", "n't", "'ve", "?", "!"):
        text = text.replace(f" {attached}", attached)
    actual = tokenise(text, Conventions.of(corpus))
    assert len(sentences) > 400
    assert [sentence for sentence in sentences if sentence not in actual] == []


@settings(max_examples=300, derandomize=True, deadline=None)
@given(
    st.text("aA1.,-'\"\u2019?()@/ \nDrn।কি\u200d🙂")
    | st.text(st.characters(exclude_categories=["C"]))
)
def test_no_character_is_lost_or_added(text):
    sentences = tokenise(text, Conventions(penn_quotes=False, curly_quotes=True))
    tokens = [token for sentence in sentences for token in sentence]
    assert all(sentences)
    assert all(len(token.split()) == 1 for token in tokens)
    assert "".join(tokens) == "".join(text.split())


def test_an_overlong_sentence_is_split_and_text_over_the_token_limit_is_rejected():
    limits = FileLimits(max_tokens=10, max_sentence_tokens=4)
    assert list(map(len, tokenise("word " * 10, limits=limits))) == [4, 4, 2]
    with pytest.raises(InputError, match="limit of 10 tokens"):
        tokenise("word " * 11, limits=limits)
