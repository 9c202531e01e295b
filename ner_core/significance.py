"""Bootstrap confidence intervals and paired significance tests for F1.

The variance comes from the bootstrap, and the tails from Student's t. With three contributors,
bootstrap percentiles would find a significant difference in one in four pairs of equal systems.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
lazy from scipy import special

_REPLICATES = 1000
SIGNIFICANCE_LEVEL = 0.05

FloatArray = NDArray[np.float64]


@dataclass(frozen=True)
class BootstrapDistribution:
    """Bootstrap replicates of F1, with one column per system, and their degrees of freedom."""

    replicates: NDArray[np.float32]
    degrees_of_freedom: int

    def compute_interval(self, system: int, f1: float) -> tuple[float, float]:
        """Return the 95% confidence interval around `f1`, the score of column `system`."""
        critical_value = special.stdtrit(self.degrees_of_freedom, 1 - SIGNIFICANCE_LEVEL / 2)
        margin = critical_value * self._covariance[system, system] ** 0.5
        return max(0.0, float(f1 - margin)), min(1.0, float(f1 + margin))

    def compute_p_values(self, system: int, f1: FloatArray) -> FloatArray:
        """Return the two-sided paired p-value of `f1[system]` against each element of `f1`."""
        variances = self._covariance.diagonal()
        paired_variances = variances + variances[system] - 2 * self._covariance[system]
        t_statistics = np.abs(f1 - f1[system]) / np.sqrt(np.maximum(1e-18, paired_variances))
        p_values: FloatArray = 2 * special.stdtr(self.degrees_of_freedom, -t_statistics)
        return p_values

    @cached_property
    def _covariance(self) -> FloatArray:
        complete = self.replicates[~np.isnan(self.replicates).any(axis=1)]
        return np.atleast_2d(np.cov(complete, rowvar=False))


class Bootstrap:
    """A stratified bootstrap over sampling units, such as contributors or sentences.

    All systems share the same draws, so differences between systems are paired. A stratum of n
    units gets n - 1 draws (Rao and Wu's bootstrap): n would understate the variance of a small one.
    """

    def __init__(self) -> None:
        self._draws: dict[tuple[int, int], NDArray[np.float32]] = {}

    def sample_f1(self, strata: Sequence[NDArray[np.number]]) -> BootstrapDistribution | None:
        """Return the distribution of the mean F1 of `strata`, or None if they have too few units.

        Each stratum holds counts indexed by unit, then by system, then by tp, fp or fn.
        """
        degrees_of_freedom = sum(len(units) - 1 for units in strata)
        if degrees_of_freedom < 2:
            return None
        sums = np.stack([self._sum_draws(index, units) for index, units in enumerate(strata)])
        numerators, denominators = np.split(sums, 2, axis=-1)
        # A stratum whose draw contains no entity is excluded from that replicate.
        is_defined = denominators > 0
        with np.errstate(invalid="ignore"):
            total_f1 = np.sum(numerators / denominators, axis=0, where=is_defined)
            return BootstrapDistribution(total_f1 / is_defined.sum(axis=0), degrees_of_freedom)

    def _sum_draws(self, stratum_index: int, units: NDArray[np.number]) -> NDArray[np.float32]:
        """Resample `units`, and return each replicate's F1 numerators, then its denominators."""
        size = len(units)
        key = stratum_index, size
        if key not in self._draws:
            rng, weights = np.random.default_rng(key), np.full(size, 1 / size)
            self._draws[key] = rng.multinomial(max(1, size - 1), weights, _REPLICATES).astype("f4")
        tp, fp, fn = np.moveaxis(units.astype(np.float32), -1, 0)
        sums: NDArray[np.float32] = self._draws[key] @ np.hstack([2 * tp, 2 * tp + fp + fn])
        return sums
