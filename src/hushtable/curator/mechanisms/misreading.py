"""One noisy number that tells whether a column was misread, before the budget is spent on it."""

import math
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from hushtable.curator.doubts import DOUBTFUL, PROVES
from hushtable.curator.mechanisms.question import Exact
from hushtable.curator.meter import Meter
from hushtable.curator.tally import UNREADABLE, Doubt, Fit, Key, Setting, Tally
from hushtable.measurement import Measurement
from hushtable.privacy.calibration import Sensitivity
from hushtable.privacy.costs import Cost

# Laplace noise passes this many scales with chance e^-14 / 2, under one in two million.
_CLEARLY = 14


@dataclass(frozen=True)
class Misreading:
    """The worst column's count of non-empty cells that fit no level, less half the rows.

    Where it is higher, the figure is instead half of: a `doubted` setting's rows in doubt, less those that
    prove its usual value. The former are capped, so that enough proofs settle a file of any size.
    With `at_least_zero`, a sound file gives the same figure whether or not its format leaves room for doubt.

    Neighbours: one unit added or removed, or replaced.
    Sensitivity: doubled to keep it whole, each figure counts a row as 1, 0 or -1, so it moves by at most the
    unit's weight, and so do their minima and maxima; by twice that under replacement.
    Cost: `cost`, which is pure. Source: see `calibrate`.
    """

    columns: tuple[str, ...]
    cost: Cost
    doubted: tuple[Setting, ...] = ()
    at_least_zero: bool = False

    def tallies(self) -> list[Tally]:
        keys: list[Key] = [*map(Fit, self.columns), *map(Doubt, self.doubted)]
        return [*map(_tally, keys)]

    def worst_column(self, exact: Exact) -> int:
        fits = (exact.totals(_tally(Fit(name))) for name in self.columns)
        return max(2 * int(fit[UNREADABLE]) - int(fit.sum()) for fit in fits)

    def doubts(self, exact: Exact) -> dict[Setting, tuple[int, int]]:
        """The rows in doubt, and those that prove the usual reading."""
        shown = {setting: exact.totals(_tally(Doubt(setting))) for setting in self.doubted}
        return {setting: (int(each[DOUBTFUL]), int(each[PROVES])) for setting, each in shown.items()}

    def answer(self, exact: Exact, meter: Meter) -> Measurement:
        moves = exact.unit.weight * exact.unit.sides
        most = math.ceil(2 * _CLEARLY * moves / self.cost.epsilon)
        doubts = [min(doubtful, most) - proofs for doubtful, proofs in self.doubts(exact).values()]
        worst = max([self.worst_column(exact), *doubts, *[0] * self.at_least_zero])
        values, noise = meter.perturb(np.array([worst]), Sensitivity.each(moves), self.cost)
        step = Fraction(1, 2 * exact.unit.row_weight)
        return Measurement(
            kind="misreading", columns=(), values=values, noise=noise, step=step, cost=self.cost
        )


def _tally(key: Key) -> Tally:
    return Tally(by=(key,), scope="examined")


def is_misread(measurement: Measurement) -> bool:
    return (
        measurement.noise is not None and int(measurement.values[0]) > _CLEARLY * measurement.noise.parameter
    )
