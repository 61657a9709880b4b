"""Noisy sufficient statistics for least squares: X'X and X'y, in one release."""

import math
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Generic, NamedTuple, TypeVar

import numpy as np

from hushtable.arrays import Integers
from hushtable.curator.meter import Meter
from hushtable.curator.regression.design import ONE, Design
from hushtable.measurement import Measurement
from hushtable.privacy.calibration import Sensitivity
from hushtable.privacy.costs import ZERO, Cost
from hushtable.privacy.unit import Unit

# A square weighs this much of a product of two columns. It must not pass 1 / sqrt(2): see `reach`.
SQUARE = Fraction(7, 10)

Each = TypeVar("Each")


class Kinds(NamedTuple, Generic[Each]):
    """Something for each kind of sum: of 1, of y, of each x, of each xy, and of each product of two x."""

    one: Each
    y: Each
    x: Each
    xy: Each
    xx: Each


@dataclass(frozen=True)
class SufficientStatistics:
    """The distinct entries of each group's Gram matrix, each times a public weight, with noise.

    Left out are y'y, the entries that dummies repeat or fix at zero, and without an intercept the first row.
    Squares may be stretched: see `Design.stretches_squares`.
    Neighbours: one unit added or removed, or replaced.
    Sensitivity: a row adds a vector f, whose norms are at most the weighted sums of `reach`. A unit adds at
    most its weight times that. A replacement has |f - f'|^2 = |f|^2 + |f'|^2 - 2 f.f'; see `_least_overlap`.
    Cost: `cost`. Source: see `calibrate`.
    """

    design: Design
    cost: Cost
    weights: Kinds[int]

    def __post_init__(self) -> None:
        if min(self.weights) < 0 or (self.weights.xx * SQUARE).denominator != 1:
            raise ValueError("Weights cannot be negative, and that of a square must be whole.")

    @cached_property
    def layout(self) -> Integers:
        """The weight of each entry of a Gram matrix that is measured, and 0 for the others."""
        design, weights, owners = self.design, self.weights, self.design.owners
        layout = np.where(owners[:, None] < owners, weights.xx, 0)
        layout[:-1, -1] = weights.xy
        numbers = np.arange(1, 1 + design.numbers)
        layout[numbers, numbers] = int(weights.xx * SQUARE)
        layout[0] = [weights.one, *[weights.x] * (design.size - 2), weights.y]
        return layout

    def sensitivity(self, unit: Unit) -> Sensitivity:
        l1, l2_squared = self._row_bound(1), self._row_bound(2)
        if unit.replaces:
            l1, l2_squared = 2 * l1, 2 * l2_squared - 2 * max(min(self._least_overlap(), ZERO), -l2_squared)
        whole = unit.weight * ONE**2
        return Sensitivity(l1=math.ceil(l1 * whole), l2_squared=math.ceil(l2_squared * whole**2))

    def exact(self, gram: Integers) -> Integers:
        if self.design.stretches_squares:
            gram, numbers = gram.copy(), np.arange(1, 1 + self.design.numbers)
            gram[..., numbers, numbers] = 2 * gram[..., numbers, numbers] - gram[..., 0, :1]
        measured = self.layout > 0
        return np.asarray(gram[..., measured] * self.layout[measured].astype(object))

    def release(self, gram: Integers, unit: Unit, meter: Meter) -> Measurement:
        values, noise = meter.perturb(self.exact(gram), self.sensitivity(unit), self.cost)
        return Measurement(
            kind="regression sums",
            columns=(),
            values=values,
            noise=noise,
            step=Fraction(1, unit.row_weight * ONE**2),
            cost=self.cost,
            about={"weights": self.layout.tolist(), "stretched squares": self.design.stretches_squares},
        )

    def _row_bound(self, norm: int) -> Fraction:
        pairs = zip(self.weights, reach(self.design, norm), strict=True)
        return sum((weight**norm * most for weight, most in pairs), ZERO)

    def _least_overlap(self) -> Fraction:
        """A lower bound on f.f' for two rows of one group.

        With s = x.x' and t = yy', and each weight squared, f.f' = one + y t + (x + xy t) s + xx (s^2 - q) / 2
        + the squares' part, where q <= |x|^2. That is linear in t, and a parabola in s.
        """
        one, y, x, xy, xx = (Fraction(weight**2) for weight in self.weights)
        most = self.design.l2_squared
        ends = []
        for t in (-1, 1):
            slope = abs(x + xy * t)
            s = min(slope / xx, Fraction(most)) if xx else most
            ends.append(y * t - slope * s + xx * s**2 / 2)
        return one + min(ends) - xx * most * (Fraction(1, 2) + SQUARE**2)


def reach(design: Design, norm: int) -> Kinds[Fraction]:
    """The most that one row adds to each kind of sum, before weights: in L1, or in L2 squared.

    In a ball the products of two different numbers have squares that add up to (|x|^4 - sum x^4) / 2,
    which leaves room for the squares, and absolute values that add up to (|x|_1^2 - |x|^2) / 2.
    """
    columns = design.columns
    if design.in_ball:
        xx = Fraction(columns - 1, 2) + SQUARE if norm == 1 else Fraction(1, 2)
    else:
        xx = Fraction(columns * (columns - 1), 2) + SQUARE**norm * design.numbers
    x = design.l1 if norm == 1 else Fraction(design.l2_squared)
    return Kinds(one=Fraction(1), y=Fraction(1), x=x, xy=x, xx=xx)
