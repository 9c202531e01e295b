"""Read and validate the training set of a task, and test sets that are compatible with it."""

from collections.abc import Sequence
from dataclasses import replace

from ner_core import formats
from ner_core.corpus import Corpus
from ner_core.errors import InputError
from ner_core.schemes import find_spans


def read_training_set(
    data: bytes, *, skip_broken: bool = False
) -> tuple[formats.ParsedCorpus, tuple[str, ...]]:
    """Return the training set in `data`, and the label set that it defines for the task."""
    first_pass = formats.read(data, skip_broken=skip_broken)
    require_entities(first_pass.corpus)
    labels = formats.infer_label_set(first_pass.corpus)
    # Read again as the tests will be, or classifiers would learn IOB1 and be marked on IOB2.
    reading = formats.read(data, labels=labels, skip_broken=skip_broken)
    # Only the first pass can warn of a suspicious label, since the second is given all of them.
    notes = tuple(dict.fromkeys(first_pass.notes + reading.notes))
    return replace(reading, notes=notes), labels


def read_test_set(
    data: bytes,
    *,
    labels: Sequence[str],
    needs_pos: bool,
    limits: formats.FileLimits = formats.STAFF_LIMITS,
    skip_broken: bool = False,
) -> formats.ParsedCorpus:
    reading = formats.read(data, labels=labels, limits=limits, skip_broken=skip_broken)
    require_entities(reading.corpus)
    if needs_pos and reading.corpus.pos is None:
        raise InputError(
            "the file has no POS tags, which the classifiers of this assignment are trained on; "
            "put one between each token and its label"
        )
    return reading


def require_entities(corpus: Corpus) -> None:
    if corpus.labels is None:
        raise InputError("the file has no labels; give each token a label in the last column")
    if not len(find_spans(corpus)):
        raise InputError(
            "no token is labelled as an entity, so F1 is undefined; label at least one"
        )
