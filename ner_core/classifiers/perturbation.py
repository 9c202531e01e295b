"""Secret noise in a trained model's weights, so that the public code cannot reproduce it.

A secret seed is not enough: the objectives are convex, so every seed converges to the same weights.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ner_core.classifiers.interface import Model, Progress, ignore_progress, iter_steps
from ner_core.classifiers.linear import LinearModel, SparseWeights
from ner_core.classifiers.models import VotingModel
from ner_core.corpus import OUTSIDE, Corpus, join_corpora
from ner_core.scoring import Scores, score

MAX_F1_CHANGE = 0.01
# Well under the maximum, which leaves a margin for text other than the test corpora.
_TARGET_F1_CHANGE = 0.003
# Changed predictions per entity token. Above this, an unchanged F1 is a coincidence.
_MAX_CHANGED_SHARE = 0.03
# The relative change of a weight, from the strongest noise down to almost none.
_NOISE_SCALES = (0.8, 0.6, 0.4, 0.3, 0.2, 0.15, 0.1, 0.05, 0.02, 0.005, 0.001)
_ATTEMPTS_PER_SCALE = 4
# A count of changed predictions this small varies too much between attempts to reject a scale.
_CHANGED_COUNT_MARGIN = 40
# Small test corpora cannot show what strong noise costs: a scale of 0.5 needs half this many.
_ENTITY_TOKENS_FOR_FULL_SCALE = 150
_ALWAYS_ALLOWED_SCALE = 0.05


def perturb_model(
    model: Model, secret: str, test_corpora: Sequence[Corpus], progress: Progress = ignore_progress
) -> Model:
    """Return `model` with noise derived from the hexadecimal `secret`.

    The noise is the strongest that keeps the token and span F1 on each of `test_corpora` near the
    original's, and never more than `MAX_F1_CHANGE` from it in either direction. An attempt that
    changes a prediction is preferred.
    """
    rng = np.random.default_rng(int(secret, 16))
    original_predictions = [model.predict(corpus) for corpus in test_corpora]
    original_labels = join_corpora(original_predictions).require_labels()
    gold_labels = join_corpora(test_corpora).require_labels()
    entity_token_count = int(gold_labels.where(OUTSIDE.__ne__).sum())
    max_changed_count = _MAX_CHANGED_SHARE * entity_token_count
    # On small corpora, a single changed prediction would exceed the target.
    max_f1_change = min(MAX_F1_CHANGE, _TARGET_F1_CHANGE + 0.5 / max(1, entity_token_count))
    original_scores = list(map(score, test_corpora, original_predictions, strict=True))
    max_scale = max(_ALWAYS_ALLOWED_SCALE, entity_token_count / _ENTITY_TOKENS_FOR_FULL_SCALE)
    for scale, _ in iter_steps([s for s in _NOISE_SCALES if s <= max_scale], progress):
        fallback = None
        for _attempt in range(_ATTEMPTS_PER_SCALE):
            candidate = _add_noise(model, scale, rng)
            predictions = [candidate.predict(corpus) for corpus in test_corpora]
            changed_count = (
                join_corpora(predictions).require_labels().mask_differences(original_labels).sum()
            )
            if changed_count > 2 * max_changed_count + _CHANGED_COUNT_MARGIN:
                break  # Another attempt at this scale would fail too.
            scores = map(score, test_corpora, predictions, strict=True)
            f1_change = max(map(compute_f1_change, original_scores, scores, strict=True))
            if changed_count == 0:
                fallback = candidate
            elif changed_count <= max_changed_count and f1_change <= max_f1_change:
                return candidate
        if fallback:
            return fallback
    # Only exact ties change under the weakest noise, and the original model broke them arbitrarily.
    return candidate


def compute_f1_change(first: Scores, second: Scores) -> float:
    """Return the absolute difference in token F1 or in span F1, whichever is larger."""
    return max(abs(first.token.f1 - second.token.f1), abs(first.span.f1 - second.span.f1))


def _add_noise(model: Model, scale: float, rng: np.random.Generator) -> Model:
    """Multiply weights by `1 - scale` or `1 + scale`. Two factors keep the model compressible."""
    if isinstance(model, VotingModel):
        return replace(model, members=tuple(_add_noise(m, scale, rng) for m in model.members))
    if not isinstance(model, LinearModel):
        raise TypeError(f"cannot add noise to a {type(model).__name__}")
    # Only the templates with many values, such as words, get noise. Noise on one with few, such as
    # the POS tag, shifts many tokens in the same direction, and so trades precision for recall.
    blocks = model.extractor.blocks
    median_key_count = np.median([len(block.keys) for block in blocks])
    feature_scales = np.zeros(model.extractor.size, np.float32)
    for block in blocks:
        if len(block.keys) >= median_key_count:
            feature_scales[block.start : block.start + len(block.keys)] = scale

    signs, weights = np.array([-1, 1], np.int8), model.weights
    if isinstance(weights, SparseWeights):
        value_scales = np.repeat(feature_scales, np.diff(weights.starts))
        factors = 1 + value_scales * rng.choice(signs, len(value_scales))
        values = (weights.values * factors).astype(np.float16)
        return replace(model, weights=replace(weights, values=values))
    factors = 1 + feature_scales[:, None] * rng.choice(signs, weights.shape)
    return replace(model, weights=(weights * factors).astype(np.float32))
