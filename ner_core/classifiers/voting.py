"""Weighted voting. The label with most weight wins; a tie goes to the earliest member's label."""

from collections.abc import Sequence
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ner_core.corpus import OUTSIDE, Column, Corpus
from ner_core.schemes import Scheme, convert

# The label of a member that casts no vote. If all members abstain, the result is `O`.
ABSTAIN = ""
# The reserved codes of `ABSTAIN` and `O` in a vote matrix.
NO_VOTE, NO_ENTITY = range(2)
VoteMatrix = NDArray[np.unsignedinteger[Any]]
# Integers up to this add exactly in float32, so ties do not depend on the order of summation.
_MAX_TOTAL_WEIGHT = 1 << 23
_CELLS_PER_BATCH = 1 << 21


def vote(predictions: Sequence[Column], weights: Sequence[float] | None = None) -> Column:
    """Vote on `predictions`, a column for each member. `weights` default to equal."""
    labels, votes = encode_votes(predictions)
    scaled = quantise_weights(np.ones(len(predictions)) if weights is None else weights)
    [codes] = compute_winners(votes, scaled[None], len(labels))
    return Column(labels, codes.astype(np.int32)).compact()


def vote_in_scheme(
    tagged: Sequence[Corpus], scheme: Scheme, weights: Sequence[float] | None = None
) -> Corpus:
    """Convert each of `tagged` to `scheme`, and vote on the converted labels."""
    converted = [convert(corpus, scheme).require_labels() for corpus in tagged]
    return tagged[0].with_labels(vote(converted, weights))


def encode_votes(predictions: Sequence[Column]) -> tuple[tuple[str, ...], VoteMatrix]:
    """Return all labels of `predictions`, and a matrix of their codes with a row for each."""
    if len({len(column) for column in predictions}) != 1:
        raise ValueError("a vote needs one or more members, all labelling the same tokens")
    used = sorted({*chain.from_iterable(column.values for column in predictions)})
    labels = tuple(dict.fromkeys([ABSTAIN, OUTSIDE, *used]))
    codes = {label: code for code, label in enumerate(labels)}
    dtype = np.min_scalar_type(len(labels))
    rows = [np.array([codes[v] for v in c.values], dtype)[c.codes] for c in predictions]
    return labels, np.stack(rows)


def quantise_weights(weights: ArrayLike) -> NDArray[np.float32]:
    """Scale `weights` to integers. A weight of 0 becomes 1, so its member still breaks ties."""
    values = np.asarray(weights, np.float64)
    if not np.all(np.isfinite(values) & (values >= 0)):
        raise ValueError("weights must be numbers of 0 or more")
    # A scale that is a power of ten preserves ties such as 0.1 + 0.2 against 0.3.
    scale = 10 ** np.floor(np.log10(_MAX_TOTAL_WEIGHT / (values.sum() or 1)))
    scaled: NDArray[np.float32] = np.maximum(1, np.round(values * scale)).astype(np.float32)
    return scaled


def compute_winners(
    votes: VoteMatrix, weights: NDArray[np.float32], label_count: int
) -> VoteMatrix:
    """Return each token's winning code for each row of integer `weights`; 0 excludes a member."""
    winners = np.full((len(weights), votes.shape[1]), NO_ENTITY, votes.dtype)
    width = max(1, _CELLS_PER_BATCH // max(len(votes), len(weights) * label_count))
    for start in range(0, votes.shape[1], width):
        batch = votes[:, start : start + width]
        totals = np.zeros((label_count, len(weights), batch.shape[1]), np.float32)
        for label in range(NO_ENTITY, label_count):
            np.matmul(weights, batch == label, out=totals[label])
        leading = totals == np.maximum(1, totals.max(axis=0))
        batch_winners = winners[:, start : start + width]
        for label in range(label_count):
            np.copyto(batch_winners, label, where=leading[label])

        rows, tokens = np.nonzero(leading.sum(axis=0, dtype=votes.dtype) > 1)
        for member, labels in enumerate(batch):
            if not len(rows):
                break
            breaks_tie = leading[labels[tokens], rows, tokens] & (weights[rows, member] > 0)
            batch_winners[rows[breaks_tie], tokens[breaks_tie]] = labels[tokens[breaks_tie]]
            rows, tokens = rows[~breaks_tie], tokens[~breaks_tie]
    return winners
