"""Noisy counts, sums and sums of squares, for every group."""

from dataclasses import dataclass, replace
from fractions import Fraction

import numpy as np

from hushtable.arrays import Integers
from hushtable.curator.mechanisms.contribution import spread
from hushtable.curator.mechanisms.question import Exact
from hushtable.curator.meter import Meter
from hushtable.curator.tally import FITS, Fit, Grid, Tally
from hushtable.measurement import Measurement
from hushtable.privacy.calibration import Sensitivity
from hushtable.privacy.costs import Cost
from hushtable.privacy.unit import Unit

# Counts that are added from several noisy parts gain nothing from integer noise, and need a smooth one.
_LEAST_STEPS = 10**6


def power_tallies(rows: Tally, grid: Grid, degree: int) -> list[Tally]:
    """The sums of a number's powers from 0 to `degree`, with a last axis for whether it is there."""
    return [
        replace(rows, by=(*rows.by, Fit(grid.column)), product=(grid,) * power) for power in range(degree + 1)
    ]


@dataclass(frozen=True)
class GroupCounts:
    """The weight in each group of `rows`.

    Neighbours: one unit added or removed, or replaced. Sensitivity: see `spread`.
    Cost: `cost`. Source: see `calibrate`.
    """

    rows: Tally
    cost: Cost

    def sensitivity(self, unit: Unit) -> Sensitivity:
        return spread(self.rows, unit)

    def step(self, unit: Unit) -> Fraction:
        return Fraction(1, unit.row_weight)

    def exact(self, exact: Exact) -> Integers:
        return exact.totals(self.rows)

    def answer(self, exact: Exact, meter: Meter) -> Measurement:
        return _measured(self, "group counts", exact, meter)


@dataclass(frozen=True)
class GroupSums:
    """The sum of a clamped number in each group, in steps of the grid.

    Neighbours: one unit added or removed, or replaced.
    Sensitivity: a row adds at most m = max(|low|, |high|), in one group; see `spread`. A replacement inside
    one group moves it by the span of low, high and 0, and between two groups moves each by at most m.
    Cost: `cost`. Source: see `calibrate`.
    """

    rows: Tally
    grid: Grid
    cost: Cost

    def sensitivity(self, unit: Unit) -> Sensitivity:
        low, high = min(self._origin, 0), max(self._origin + self.grid.steps, 0)
        between = spread(self.rows, unit, max(-low, high))
        if not unit.replaces:
            return between
        span = (high - low) * unit.weight
        if not self.rows.by:
            return Sensitivity.each(span)
        return replace(between, l2_squared=max(between.l2_squared, span**2))

    def step(self, unit: Unit) -> Fraction:
        return self.grid.step / unit.row_weight

    def exact(self, exact: Exact) -> Integers:
        count, above_low = (
            exact.totals(each).astype(object) for each in power_tallies(self.rows, self.grid, 1)
        )
        return np.asarray((count * self._origin + above_low)[..., FITS], object)

    def answer(self, exact: Exact, meter: Meter) -> Measurement:
        return _measured(self, "group sums", exact, meter)

    @property
    def _origin(self) -> int:
        return int(self.grid.low / self.grid.step)


@dataclass(frozen=True, kw_only=True)
class Moments:
    """Each row splits its weight into parts by where its number t lies, from 0 at low to 1 at high.

    Degree 1 has the parts 1 - t and t; degree 2 has (1 - t)^2, 2t(1 - t) and t^2. With `counts_rest` a last
    part takes the rows that have no number. The parts are summed in each group, along a last axis.
    Neighbours: one unit added or removed, or replaced.
    Sensitivity: a row's parts are non-negative and add up to one, so it is that of a count; see `spread`.
    Cost: `cost`. Source: Kulesza, Suresh and Wang 2024, "Mean Estimation in the Add-Remove Model of
    Differential Privacy", for degree 1; see also `calibrate`.
    """

    rows: Tally
    grid: Grid
    degree: int
    counts_rest: bool
    cost: Cost

    def sensitivity(self, unit: Unit) -> Sensitivity:
        return spread(self.rows, unit, self._one)

    def step(self, unit: Unit) -> Fraction:
        return Fraction(1, self._one * unit.row_weight)

    def exact(self, exact: Exact) -> Integers:
        sums = [
            exact.totals(each).astype(object) for each in power_tallies(self.rows, self.grid, self.degree)
        ]
        top, (count, first, *higher) = self.grid.steps, (each[..., FITS] for each in sums)
        parts = [top * count - first, first]
        if higher:
            parts = [top * (top * count - 2 * first) + higher[0], 2 * (top * first - higher[0]), higher[0]]
        if self.counts_rest:
            parts.append((sums[0].sum(-1) - count) * top**self.degree)
        return np.stack([np.asarray(part * self._refinement, object) for part in parts], axis=-1)

    def answer(self, exact: Exact, meter: Meter) -> Measurement:
        about = {
            "of": self.grid.column,
            "low": str(self.grid.low),
            "high": str(self.grid.high),
            "degree": self.degree,
        }
        return replace(_measured(self, "moments", exact, meter), about=about)

    @property
    def _refinement(self) -> int:
        return max(1, _LEAST_STEPS // int(self.grid.steps**self.degree))

    @property
    def _one(self) -> int:
        return int(self.grid.steps**self.degree) * self._refinement


def _measured(
    question: GroupCounts | GroupSums | Moments, kind: str, exact: Exact, meter: Meter
) -> Measurement:
    unit, cost = exact.unit, question.cost
    values, noise = meter.perturb(question.exact(exact), question.sensitivity(unit), cost)
    return Measurement(
        kind=kind,
        columns=question.rows.columns,
        values=values,
        noise=noise,
        step=question.step(unit),
        cost=cost,
    )
