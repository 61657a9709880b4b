"""A Gram matrix as it was measured, and how its noise reaches the normal equations."""

from dataclasses import dataclass

import numpy as np

from hushtable.arrays import Floats
from hushtable.curator.mechanisms.sufficient import SufficientStatistics
from hushtable.curator.regression.design import Design
from hushtable.privacy.calibration import Noise


@dataclass(frozen=True, kw_only=True, eq=False)
class NoisyGram:
    """`values` are unbiased, in rows. `variances` are those of the noise that each entry has to itself.

    The diagonal also borrows from the first row, and so shares its noise: `borrowed[j, k]` is how much of
    entry (0, k) went into entry (j, j).
    """

    design: Design
    values: Floats
    variances: Floats
    borrowed: Floats
    noise: Noise

    @classmethod
    def of(cls, question: SufficientStatistics, sums: Floats, variance: float, noise: Noise) -> "NoisyGram":
        """From one group's measured `sums`, each with this variance."""
        design, layout = question.design, question.layout
        numbers, dummies = np.arange(1, 1 + design.numbers), np.arange(1 + design.numbers, design.size - 1)
        factors, values, borrowed = np.zeros((3, *layout.shape))
        factors[layout > 0] = 1 / layout[layout > 0]
        values[layout > 0] = sums
        borrowed[dummies, dummies] = 1
        if design.stretches_squares:
            factors[numbers, numbers] /= 2
            borrowed[numbers, 0] = 1 / 2
        values, factors = (each + np.triu(each, 1).T for each in (values * factors, factors))
        values += np.diag(borrowed @ values[0])
        return cls(
            design=design, values=values, variances=variance * factors**2, borrowed=borrowed, noise=noise
        )

    def covariance(self, vector: Floats) -> Floats:
        """That of the noise in `values @ vector`."""
        inner = self.variances.copy()
        inner[0] = inner[:, 0] = 0
        own = inner * np.outer(vector, vector)
        np.fill_diagonal(own, inner @ vector**2)
        from_first_row = self.borrowed * vector[:, None] + vector[0] * np.eye(len(vector))
        from_first_row[0] = vector
        return np.asarray(own + from_first_row * self.variances[0] @ from_first_row.T)
