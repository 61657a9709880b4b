"""Measurements that go with publicly known totals."""

from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from hushtable.arrays import Integers
from hushtable.curator.mechanisms.question import Exact
from hushtable.curator.meter import Meter
from hushtable.measurement import Measurement
from hushtable.privacy.calibration import Noise, Sensitivity
from hushtable.privacy.costs import Cost

LEFT_OUT = "left-out"
NO_NOISE = Noise("gaussian", Fraction(1, 10**9))  # its variance is zero as a float


@dataclass(frozen=True)
class LeftOut:
    """How many of the known `rows` are in no table.

    Neighbours: one unit replaced; either may be one that is left out.
    Sensitivity: the unit's weight, since the number of rows that are kept moves by no more.
    Cost: `cost`. Source: see `calibrate`.
    """

    rows: int
    cost: Cost

    def answer(self, exact: Exact, meter: Meter) -> Measurement:
        unit = exact.unit
        hidden = np.asarray(self.rows * unit.row_weight - exact.counts(()))
        values, noise = meter.perturb(hidden, Sensitivity.each(unit.weight), self.cost)
        step = Fraction(1, unit.row_weight)
        return Measurement(kind=LEFT_OUT, columns=(), values=values, noise=noise, step=step, cost=self.cost)


@dataclass(frozen=True, eq=False)
class Stated:
    """The plan's own totals, put on record beside the noisy tables. It reads no row, and costs nothing."""

    columns: tuple[str, ...]
    counts: Integers
    cost = Cost()

    def answer(self, exact: Exact, meter: Meter) -> Measurement:
        return self.measurement()

    def measurement(self) -> Measurement:
        return Measurement(
            kind="counts",
            columns=self.columns,
            values=self.counts,
            noise=NO_NOISE,
            cost=self.cost,
            about={"public": True},
        )
