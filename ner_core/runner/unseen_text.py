"""Generate text that a trainer has not seen, to expose a tester that works only on known input.

The text is a function of the training set alone, so its logs reveal nothing of a hidden test.
"""

from collections import Counter, defaultdict
from dataclasses import replace
from itertools import cycle, islice

from ner_core.corpus import Column, Corpus, fold_case

# Longer than ordinary sentences, and short enough for a decoder that recurses once per token.
LONG_SENTENCE_TOKEN_COUNT = 200

_TRAINING_TOKEN_COUNT = 30
# A token that ends in "+" is extended until it is not in the training set.
_SENTENCE_TEMPLATES = (
    "The new Zorvexian+ quillmaster+ , Brindlewax+ Okonvale+ , glimbered+ on Tuesday .",
    "Thrandiquor+",
    "Zoë Þórhallsdóttirz+ met Nguyễn and Łukasz at a café in São Paulo , 北京 and Αθήνα .",
    "“ It is a naïve-ish+ plan , ” said QXZV+ 's co-vorlenter+ ( 47 ) : € 9,041,377.25+ !",
    "vrellish+ snorfed+",
)


def generate_unseen_text(training: Corpus) -> Corpus:
    """Return unlabelled sentences with new words, non-ASCII text, and both extremes of length.

    Every POS tag occurs in `training`, so a tester may rely on its tag set.
    """
    vocabulary = set(map(fold_case, training.tokens.values))
    sentences = [
        [_expand_token(token, vocabulary) for token in template.split()]
        for template in _SENTENCE_TEMPLATES
    ]
    known_tokens = training.tokens.take(slice(_TRAINING_TOKEN_COUNT)).to_list()
    sentences.append(list(islice(cycle(known_tokens + sentences[0]), LONG_SENTENCE_TOKEN_COUNT)))
    text = Corpus.from_tokens(sentences)
    if training.pos is None:
        return text
    return replace(text, pos=_assign_pos_tags(text.tokens, training.tokens, training.pos))


def _expand_token(template: str, vocabulary: set[str]) -> str:
    token = template.removesuffix("+")
    while token != template and fold_case(token) in vocabulary:
        token += token[-1]
    return token


def _assign_pos_tags(tokens: Column, training_tokens: Column, training_tags: Column) -> Column:
    """Give a known token a tag that it has in training, and a new one that of similar tokens."""
    tag_codes = dict(zip(training_tokens.codes.tolist(), training_tags.codes.tolist(), strict=True))
    tag_by_token = {
        training_tokens.values[token_code]: training_tags.values[tag_code]
        for token_code, tag_code in tag_codes.items()
    }
    tag_counts_by_shape = defaultdict[tuple[bool, ...], Counter[str]](Counter)
    for token, tag in tag_by_token.items():
        tag_counts_by_shape[_get_shape(token)][tag] += 1

    def get_tag(token: str) -> str:
        if token in tag_by_token:
            return tag_by_token[token]
        tag_counts = tag_counts_by_shape[_get_shape(token)] or Counter(tag_by_token.values())
        return tag_counts.most_common(1)[0][0]

    return tokens.map(get_tag)


def _get_shape(token: str) -> tuple[bool, ...]:
    initial = token[:1]
    return initial.isupper(), initial.isalpha(), initial.isdigit()
