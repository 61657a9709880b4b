"""Noisy tables of counts, whole or as residuals."""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from hushtable.arrays import Integers, wide_enough
from hushtable.curator.mechanisms.contribution import require_fixed
from hushtable.curator.mechanisms.question import Exact
from hushtable.curator.meter import Meter
from hushtable.measurement import Measurement
from hushtable.privacy.calibration import Sensitivity
from hushtable.privacy.costs import Cost
from hushtable.privacy.unit import Unit


@dataclass(frozen=True)
class Counts:
    """A table with noise in every cell, empty or not.

    Neighbours: one unit added or removed, or replaced by one that agrees in the `fixed` columns, whose totals
    the plan states. Either of the two may be left out, which is as if the other were added or removed.
    Sensitivity: the unit's weight w, which may all fall in one cell, so L1 = L2 = w. A replacement takes
    w from one cell and gives it to another: L1 = 2w, L2^2 = 2w^2. If every column is fixed, that is the
    same cell, and the most is again w.
    Cost: `cost`. Source: see `calibrate`.
    """

    columns: tuple[str, ...]
    cost: Cost
    fixed: tuple[str, ...] = ()

    @staticmethod
    def sensitivity(unit: Unit, *, is_fixed: bool = False) -> Sensitivity:
        return Sensitivity.each(unit.weight, 1 if is_fixed else unit.sides)

    def answer(self, exact: Exact, meter: Meter) -> Measurement:
        require_fixed(self.fixed, exact.unit)
        sensitivity = self.sensitivity(exact.unit, is_fixed=set(self.columns) <= set(self.fixed))
        values, noise = meter.perturb(exact.counts(self.columns), sensitivity, self.cost)
        step = Fraction(1, exact.unit.row_weight)
        return Measurement(
            kind="counts", columns=self.columns, values=values, noise=noise, step=step, cost=self.cost
        )


@dataclass(frozen=True)
class Residual:
    """A table with its mean removed along every axis, with noise in every cell.

    The exact answer is kron(n_j I - 11^T) times the table: the residual times the number of cells, which
    makes it integer.
    Neighbours: as for `Counts`.
    Sensitivity: a row adds one column of that matrix, of L1 norm prod 2 (n_j - 1) and squared L2 norm
    N = prod n_j (n_j - 1). A unit adds at most its weight times that. The columns of two rows have the inner
    product N times -1 / (n_j - 1) for each j in which they differ. That is least where they differ only in
    the shortest column that is not fixed, of n levels, so a replacement has L2^2 = 2 N n / (n - 1). Its L1
    is at most twice a row's. With no such column, a replacement is at worst a row added or removed.
    Cost: `cost`. Source: Xiao, He, Zhang and Kifer 2023 (ResidualPlanner); see also `calibrate`.
    """

    columns: tuple[str, ...]
    cost: Cost
    fixed: tuple[str, ...] = ()

    @staticmethod
    def sensitivity(shape: Sequence[int], unit: Unit, fixed_axes: Collection[int] = ()) -> Sensitivity:
        l1, l2_squared = math.prod(2 * (n - 1) for n in shape), math.prod(n * (n - 1) for n in shape)
        free = [n for axis, n in enumerate(shape) if axis not in fixed_axes and n > 1]
        if unit.replaces and free:
            l1, l2_squared = 2 * l1, 2 * l2_squared * min(free) // (min(free) - 1)
        return Sensitivity(l1=unit.weight * l1, l2_squared=unit.weight**2 * l2_squared)

    @property
    def fixed_axes(self) -> list[int]:
        return [axis for axis, name in enumerate(self.columns) if name in self.fixed]

    def answer(self, exact: Exact, meter: Meter) -> Measurement:
        require_fixed(self.fixed, exact.unit)
        table = exact.counts(self.columns)
        sensitivity = self.sensitivity(table.shape, exact.unit, self.fixed_axes)
        values, noise = meter.perturb(integer_residual(table), sensitivity, self.cost)
        step = Fraction(1, exact.unit.row_weight * table.size)
        return Measurement(
            kind="residual", columns=self.columns, values=values, noise=noise, step=step, cost=self.cost
        )


def integer_residual(table: Integers) -> Integers:
    # Each axis multiplies the sum of absolute values by less than 2n.
    residual = wide_enough(table, int(table.sum()) * math.prod(2 * n for n in table.shape))
    for axis, n in enumerate(table.shape):
        residual = n * residual - residual.sum(axis, keepdims=True)
    return np.asarray(residual)
