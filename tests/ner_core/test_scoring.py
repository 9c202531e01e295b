import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from seqeval.metrics.sequence_labeling import get_entities
from seqscore.encoding import get_encoding
from seqscore.model import Mention, Span
from seqscore.scoring import score_label_sequences
from sklearn.metrics import precision_recall_fscore_support

from ner_core import schemes
from ner_core.corpus import Corpus
from ner_core.errors import InputError
from ner_core.schemes import Scheme
from ner_core.scoring import MacroAverage, Score, macro, score, score_by_label, score_lists

deterministic = settings(derandomize=True, database=None, deadline=None, max_examples=100)
IOB_LABELS = ["O", "O", "B-PER", "I-PER", "B-LOC", "I-LOC"]
ALL_LABELS = [*IOB_LABELS, "E-PER", "S-PER", "E-LOC", "S-LOC"]


def make_sentence_strategy(items):
    return st.lists(st.lists(items, min_size=1, max_size=8), min_size=1, max_size=5)


def make_pair_strategy(labels):
    """Return a strategy for aligned gold and predicted sentences, drawn from `labels`."""
    zipped = make_sentence_strategy(st.tuples(st.sampled_from(labels), st.sampled_from(labels)))
    return zipped.map(lambda drawn: [[[pair[i] for pair in s] for s in drawn] for i in (0, 1)])


def make_corpus(labels):
    return Corpus.from_sentences(
        [[("word", "NN", label) for label in sentence] for sentence in labels]
    )


def flatten_labels(labels):
    return [label for sentence in labels for label in sentence]


def list_spans(corpus):
    return [(entity_type, start, end) for start, end, entity_type in schemes.find_spans(corpus)]


def test_one_prediction_scores_differently_by_token_and_by_span():
    scores = score(make_corpus([["T", "T", "O", "T"]]), make_corpus([["O", "T", "O", "T"]]))
    assert (scores.token, scores.span) == (Score(2, 0, 1), Score(1, 1, 1))
    assert scores.span.as_dict() == {
        **dict.fromkeys(("tp", "fp", "fn"), 1),
        **dict.fromkeys(("precision", "recall", "f1"), 0.5),
    }
    assert {type(count) for count in vars(scores.token).values()} == {int}


def test_an_undefined_rate_is_zero():
    empty_score = score(make_corpus([["O"]]), make_corpus([["O"]])).token
    assert (empty_score.precision, empty_score.recall, empty_score.f1) == (0.0, 0.0, 0.0)
    assert score_lists([], []).micro.span == Score(0, 0, 0)
    assert macro([]) == MacroAverage(0.0, 0.0, 0.0)


def test_equal_ratios_are_equal_floats():
    assert len({Score(7 * n, fp, 3 * n - fp).f1 for n in range(1, 40) for fp in range(3 * n)}) == 1


def test_misaligned_labels_are_rejected():
    with pytest.raises(InputError, match="sentence 1 has 1 token in the result and 2 in the test"):
        score_lists([["O", "O"], ["O"]], [["O"], ["O", "O"]])


@deterministic
@given(make_pair_strategy(ALL_LABELS))
def test_token_scores_agree_with_scikit_learn(pair):
    actual = score_by_label(*map(make_corpus, pair))
    gold, predicted = map(flatten_labels, pair)
    labels = sorted({*gold, *predicted} - {"O"})
    assert list(actual.token) == labels
    averages = {"micro": actual.micro.token, "macro": macro(actual.token.values())}
    for average, rates in averages.items() if labels else ():
        expected = precision_recall_fscore_support(
            gold, predicted, labels=labels, average=average, zero_division=0
        )
        assert (rates.precision, rates.recall, rates.f1) == pytest.approx(expected[:3])


@deterministic
@given(make_pair_strategy(IOB_LABELS))
def test_span_counts_agree_with_seqscore(pair):
    gold, predicted = pair
    expected, _ = score_label_sequences(predicted, gold, "BIO", repair="conlleval")
    assert score_lists(gold, predicted).span == {
        name: Score(counts.true_pos, counts.false_pos, counts.false_neg)
        for name, counts in expected.type_scores.items()
    }


@deterministic
@given(make_pair_strategy(ALL_LABELS))
def test_lists_and_corpora_have_equal_scores(pair):
    assert score_lists(*pair) == score_by_label(*map(make_corpus, pair))


@deterministic
@given(make_sentence_strategy(st.sampled_from(ALL_LABELS)))
def test_spans_of_ill_formed_labels_agree_with_seqeval(labels):
    expected, offset = [], 0
    for sentence in labels:
        expected += [(t, offset + a, offset + b + 1) for t, a, b in get_entities(sentence)]
        offset += len(sentence)
    assert list_spans(make_corpus(labels)) == expected


@pytest.mark.parametrize(
    ("scheme", "name"), [(Scheme.IOB1, "IOB"), (Scheme.IOB2, "BIO"), (Scheme.IOBES, "BIOES")]
)
@deterministic
@given(st.lists(st.sampled_from(ALL_LABELS), min_size=1, max_size=12))
def test_conversion_agrees_with_seqscore(scheme, name, labels):
    mentions = [
        Mention(Span(start, end), kind) for kind, start, end in list_spans(make_corpus([labels]))
    ]
    expected = get_encoding(name).encode_mentions(mentions, len(labels))
    assert schemes.convert(make_corpus([labels]), scheme).labels.to_list() == list(expected)


@pytest.mark.parametrize("scheme", [scheme for scheme in Scheme if scheme != Scheme.BARE])
@deterministic
@given(make_sentence_strategy(st.sampled_from(ALL_LABELS)))
def test_a_prefixed_scheme_keeps_every_span_and_is_detected(scheme, labels):
    converted = schemes.convert(make_corpus(labels), scheme)
    assert list_spans(converted) == list_spans(make_corpus(labels))
    assert schemes.convert(converted, schemes.detect_scheme(converted)) == converted


def test_a_bare_span_is_a_run_within_one_sentence():
    labels = [["TITLE", "TITLE", "ITEM", "O", "TITLE"], ["TITLE"]]
    assert list_spans(make_corpus(labels)) == [
        ("TITLE", 0, 2),
        ("ITEM", 2, 3),
        ("TITLE", 4, 5),
        ("TITLE", 5, 6),
    ]


def test_a_lone_letter_is_a_prefix_only_if_no_label_has_a_type():
    assert list_spans(make_corpus([["B", "I", "B"]])) == [("", 0, 2), ("", 2, 3)]
    assert list_spans(make_corpus([["S", "S", "V"]])) == [("S", 0, 2), ("V", 2, 3)]


@pytest.mark.parametrize("type_count", [255, 256, 300])
def test_any_number_of_labels_is_scored(type_count):
    gold = [[f"B-T{number}"] for number in range(type_count)]
    assert score_lists(gold, [["O"], *gold[1:]]).micro.span == Score(tp=type_count - 1, fn=1)
