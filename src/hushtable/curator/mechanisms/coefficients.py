"""Noisy Fourier coefficients of a table whose levels are numbered in binary."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from hushtable.arrays import Integers, wide_enough
from hushtable.curator.mechanisms.question import Exact
from hushtable.curator.meter import Meter
from hushtable.measurement import Measurement
from hushtable.privacy.calibration import Sensitivity
from hushtable.privacy.costs import Cost
from hushtable.privacy.unit import Unit

KIND = "fourier"


@dataclass(frozen=True)
class Coefficients:
    """The coefficients that use at least one bit of each of these columns, and of no other.

    Entry m - 1 along an axis is for the mask m. A row counts -1 where an odd number of its masked bits are
    set, and otherwise +1.
    Neighbours: one unit added or removed, or replaced.
    Sensitivity: a unit of weight w moves each of the n coefficients by at most w, so L1 = nw and
    L2^2 = nw^2. A replacement moves each by at most 2w.
    Cost: `cost`. Source: Barak, Chaudhuri, Dwork, Kale, McSherry and Talwar 2007; see also `calibrate`.
    """

    columns: tuple[str, ...]
    cost: Cost

    @staticmethod
    def number(shape: Sequence[int]) -> int:
        return math.prod(2 ** bits(n) - 1 for n in shape)

    @staticmethod
    def sensitivity(number: int, unit: Unit) -> Sensitivity:
        return Sensitivity.each(unit.weight * unit.sides, number)

    def answer(self, exact: Exact, meter: Meter) -> Measurement:
        table = exact.counts(self.columns)
        coefficients = wide_enough(table, int(table.sum()))
        for n in table.shape:
            coefficients = np.tensordot(coefficients, signs(np.arange(n), np.arange(1, 2 ** bits(n))), (0, 0))
        values, noise = meter.perturb(
            coefficients, self.sensitivity(coefficients.size, exact.unit), self.cost
        )
        return Measurement(
            kind=KIND,
            columns=self.columns,
            values=values,
            noise=noise,
            step=Fraction(1, exact.unit.row_weight),
            about={"levels": list(table.shape)},
            cost=self.cost,
        )


def bits(levels: int) -> int:
    return (levels - 1).bit_length()


def signs(codes: Integers, masks: Integers) -> Integers:
    """Part of the Walsh-Hadamard matrix: a row for each code and a column for each mask."""
    return 1 - 2 * (np.bitwise_count(codes[:, None] & masks) & 1).astype(np.int8)
