"""From a Poisson sample to everyone: scale the estimates, and widen the intervals by the luck of the draw."""

import math
from dataclasses import dataclass, replace
from fractions import Fraction

import numpy as np

from hushtable.arrays import Floats
from hushtable.figures import Table
from hushtable.measurement import Measurement
from hushtable.plan.spec import Spec

_Z = 1.96
NOISE_ALONE = "This is the noise alone. The luck of the sample adds to it, by an amount that the rows decide."


@dataclass(frozen=True)
class Sampling:
    """Each person is kept with this `chance`, and counts for at most `rows`."""

    chance: Fraction
    rows: int

    @classmethod
    def of(cls, spec: Spec, rows: int | None = None) -> "Sampling | None":
        return cls(Fraction(spec.privacy.sample), rows or spec.unit.max_rows) if spec.privacy.sample else None

    @property
    def spread(self) -> float:
        """An estimated sum of f over rows has at most this times the sum of f^2 as its variance."""
        return float(self.rows * (1 - self.chance) / self.chance)

    def scaled(self, measurement: Measurement) -> Measurement:
        return replace(measurement, step=measurement.step / self.chance)

    def reach(self, squares: Floats) -> Floats:
        """The 95% half-width for a sum whose squares add up to this."""
        return _Z * np.sqrt(self.spread * np.maximum(squares, 0))

    def with_luck(self, error: float, squares: float) -> float:
        """The noise's 95% error together with the sample's, for such a sum."""
        return math.hypot(error, float(self.reach(np.array(squares))))

    def count_ends(self, estimates: Floats, error: float | Floats) -> tuple[Floats, Floats]:
        """Every count that could have given the estimate, as in Wilson's interval."""
        pull, spare = _Z**2 * self.spread / 2, self.rows / float(2 * self.chance)
        root = np.sqrt(error**2 + spare**2 + 2 * pull * np.maximum(estimates, 0) + pull**2)
        return np.maximum(np.minimum(estimates + pull - root, estimates - error), 0), np.maximum(
            estimates + pull + root, 0
        )

    def most_counted(self, rows: float, error: float) -> float:
        """The most, all but surely, that a sample and noise of this 95% error make of so many rows."""
        return rows + 2 * self.with_luck(error, rows)

    def count_error(self, rows: float, error: float) -> float:
        """The far side of the interval for so many rows, which is wider when the sample runs high."""
        estimate = self.most_counted(rows, error)
        return float(self.count_ends(np.array(estimate), error)[1]) - estimate

    def widened(self, table: Table) -> Table:
        """`error` becomes that of a typical cell. A bound on the total error was for the sample alone."""
        if table.unbiased is None or table.error is None:
            return replace(table, low=None, high=None, total_error=None)
        low, high = self.count_ends(table.unbiased, table.error)
        if table.low is not None and table.high is not None:
            low, high = (np.where((table.high == 0) & (table.unbiased == 0), 0.0, end) for end in (low, high))
        typical = float(np.median(np.hypot(table.error, self.reach(table.count.astype(np.float64)))))
        return replace(table, low=np.floor(low), high=np.ceil(high), error=typical, total_error=None)
