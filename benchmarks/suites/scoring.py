"""Scoring against seqeval, reading at two sizes, and the cost of refusing oversized uploads."""

from collections.abc import Iterator
from functools import partial
from math import isclose

lazy from seqeval.metrics import f1_score

from benchmarks.corpora import add_mistakes, encode_corpus, generate_corpus
from benchmarks.harness import Result, measure_cost, suite, time_best
from benchmarks.oversized import OVERSIZED_FILES
from ner_core import formats
from ner_core.errors import InputError
from ner_core.scoring import score_lists

_SMALL, _LARGE = 50_000, 500_000
# The cost per token at ten times the tokens. Quadratic work would give 10.
_MAX_GROWTH_RATIO = 1.5
_REFUSAL_SECONDS, _REFUSAL_MEGABYTES = 2, 200


@suite
def main(quick: bool) -> Iterator[Result]:
    """Scoring speed, reading at two sizes, and refusals."""
    yield _measure_span_f1(repeats=5 if quick else 15)
    repeats = 1 if quick else 3
    yield from _measure_reading(repeats)
    yield from _measure_refusals(repeats)


def _measure_span_f1(repeats: int) -> Result:
    gold = [[row[-1] for row in rows] for rows in generate_corpus(200_000).iter_sentences()]
    predicted = add_mistakes(gold, share=0.05)

    def compute_f1() -> float:
        return score_lists(gold, predicted).micro.span.f1

    compute_seqeval_f1 = partial(f1_score, gold, predicted)
    if not isclose(compute_f1(), compute_seqeval_f1()):
        raise RuntimeError(f"span F1 is {compute_f1()} here and {compute_seqeval_f1()} in seqeval")
    our_time, seqeval_time = time_best(compute_f1, compute_seqeval_f1, repeats=repeats)
    return Result("span F1 of 200,000 tokens against seqeval, s", our_time, seqeval_time, 10, True)


def _measure_reading(repeats: int) -> Iterator[Result]:
    corpora = generate_corpus(_SMALL), generate_corpus(_LARGE)
    for format in (*formats.WRITERS, "printed"):
        small, large = (
            measure_cost(partial(formats.read, encode_corpus(corpus, format)), repeats=repeats)
            for corpus in corpora
        )
        name = f"read {format}: 500,000 tokens against 10 x 50,000"
        yield Result(f"{name}, s", large.seconds, 10 * small.seconds, _MAX_GROWTH_RATIO)
        yield Result(f"{name}, MB", large.megabytes, 10 * small.megabytes, _MAX_GROWTH_RATIO)


def _measure_refusals(repeats: int) -> Iterator[Result]:
    for name, make_file in OVERSIZED_FILES.items():
        cost = measure_cost(partial(_read_oversized, make_file()), repeats=repeats)
        yield Result(f"refuse {name}, s", cost.seconds, _REFUSAL_SECONDS, 1)
        yield Result(f"refuse {name}, MB", cost.megabytes, _REFUSAL_MEGABYTES, 1)


def _read_oversized(data: bytes) -> None:
    try:
        formats.read(data, labels=("TITLE", "O"), limits=formats.UPLOAD_LIMITS)
    except InputError:
        return
    raise RuntimeError("an oversized upload was accepted")
