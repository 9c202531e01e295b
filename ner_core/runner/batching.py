"""Tag many test sets in one tester run, if spot checks show that batching changes no label.

Starting a tester costs about a second of imports, and tagging a small set a few milliseconds.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise
from typing import NamedTuple

from ner_core.corpus import Column, Corpus, join_corpora

_SPOT_CHECK_COUNT = 3
# Whole-file statistics may change labels only in a large batch, so a larger one is checked again.
_RECHECK_GROWTH_FACTOR = 4


class TaggingResult(NamedTuple):
    """The result for one set. `predicted` is None if the tester failed on that set alone."""

    predicted: Corpus | None
    is_batched: bool


@dataclass
class BatchTagger:
    """Batches the runs of one tester. The caller stores the last two fields between uses."""

    run_tester: Callable[[Corpus], Corpus | None]
    can_batch: bool = True
    checked_tokens: int = 0

    def tag(self, corpora: Sequence[Corpus]) -> dict[int, TaggingResult]:
        """Return results by index in `corpora`. The caller splits and retries the omitted ones."""
        token_count = sum(corpus.token_count for corpus in corpora)
        needs_check = token_count > _RECHECK_GROWTH_FACTOR * self.checked_tokens
        is_too_small = len(corpora) == 1 or (needs_check and len(corpora) <= _SPOT_CHECK_COUNT)
        if is_too_small or not self.can_batch:
            return {0: TaggingResult(self.run_tester(corpora[0]), is_batched=False)}
        batch = self.run_tester(join_corpora(corpora))
        if batch is None:
            return {}
        results = dict(enumerate(_split_batch(batch.require_labels(), corpora)))
        if not needs_check:
            return results

        separate = {}
        for index in (len(corpora) - 1, len(corpora) // 2, 0):
            separate[index] = TaggingResult(
                predicted := self.run_tester(corpora[index]), is_batched=False
            )
            if predicted != results[index].predicted:
                # If two separate runs differ too, the cause is randomness and not batching.
                self.can_batch = predicted != self.run_tester(corpora[index])
                break
        self.checked_tokens = token_count
        return results | separate if self.can_batch else separate


def _split_batch(labels: Column, corpora: Sequence[Corpus]) -> list[TaggingResult]:
    bounds = pairwise([0, *accumulate(corpus.token_count for corpus in corpora)])
    return [
        TaggingResult(
            corpus.with_labels(Column(labels.values, labels.codes[start:end])), is_batched=True
        )
        for corpus, (start, end) in zip(corpora, bounds, strict=True)
    ]
