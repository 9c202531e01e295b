"""Prepare gold and predicted labels from files of any format to be scored together."""

from collections.abc import Mapping

from ner_core import schemes
from ner_core.corpus import Corpus
from ner_core.errors import InputError, quote
from ner_core.formats.column_roles import POS_TAGS
from ner_core.formats.labels import LabelNormalizer, infer_label_set
from ner_core.formats.options import ReadOptions
from ner_core.formats.reading import ParsedCorpus, read
from ner_core.formats.results import describe_changed_tokens
from ner_core.schemes import Scheme, get_bare_types, split_label
from ner_core.scoring import check_aligned

_LAYOUT_HINT = "end each line with the gold and the predicted label, or give two files"


def read_side_by_side(
    data: bytes, *, mapping: Mapping[str, str] | None = None, skip_broken: bool = False
) -> tuple[ParsedCorpus, ParsedCorpus]:
    """Read conlleval's layout, whose last two columns are the gold and the predicted label."""
    gold, predicted = (
        read(data, columns=columns, mapping=mapping, skip_broken=skip_broken, repair=False)
        for columns in ({"token": 0, "pos": -1, "label": -2}, {"token": 0, "pos": -2, "label": -1})
    )
    gold_labels, predictions = gold.corpus.labels, predicted.corpus.labels
    if gold_labels is None or predictions is None:
        raise InputError(f"one of the last two columns is empty; {_LAYOUT_HINT}")
    if gold_labels == gold.corpus.tokens:
        is_plausible = bool(gold_labels.where(ReadOptions().looks_like_label).mean() > 0.5)
    else:
        shared = set(gold_labels.values) & set(predictions.values)
        is_plausible = bool(shared or gold_labels.where(POS_TAGS.__contains__).mean() <= 0.5)
    if not is_plausible:
        raise InputError(
            f"the second-last column holds values such as {quote(gold_labels[0])}, "
            f"not gold labels; {_LAYOUT_HINT}"
        )
    return gold, predicted


def make_comparable(gold: Corpus, predicted: Corpus) -> tuple[Corpus, Corpus, list[str]]:
    """Return both corpora and notes, with `predicted` in the spelling and scheme of `gold`.

    Labels change only if the same types are written differently: `B-TITLE` against `Title` would
    otherwise get a token score of 0 with no explanation.
    """
    check_aligned(gold.offsets, predicted.offsets)
    notes = list(describe_changed_tokens(predicted.tokens.to_list(), gold))
    gold_labels, predictions = infer_label_set(gold), predicted.require_labels()
    normalizer = LabelNormalizer(gold_labels)
    normalized = predictions.map(lambda label: normalizer.normalize(label) or label)
    if normalized.values != predictions.values:
        notes.append("fixed the letter case of labels to match the gold file's")
        predicted = predicted.with_labels(normalized)

    target, source = schemes.detect_scheme(gold), schemes.detect_scheme(predicted)
    tags = set(map(split_label, gold_labels))
    if any(split_label(v) not in tags and normalizer.normalize(v) for v in normalized.values):
        notes.append(f"converted the labels from {source} to the gold file's {target}")
        predicted = schemes.convert(predicted, target, bare=get_bare_types(tags))
    elif target != source and Scheme.BARE not in (target, source):
        notes.append(
            f"these labels look like {source} and the gold ones like {target}, which lowers the "
            "token score; if that is not meant, convert them first"
        )
    return gold, predicted, notes
