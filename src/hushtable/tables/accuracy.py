"""The error of the best unbiased estimates, which depends on what was measured and never on the answers."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from hushtable.intervals import COVERAGE, Terms, half_width, tail_bound
from hushtable.privacy.calibration import Noise
from hushtable.tables.workload import Columns, Workload, subsets

KINDS = ("counts", "residual")
# Noise that is all but switched off still needs a finite precision.
_LEAST_VARIANCE = 1e-12
# Measurements that each give less than this share of a cell's variance add up to a normal variable.
_SMALL_SHARE = 0.01
# So does a discrete Gaussian with a sigma squared above this: its lattice is too fine to matter.
_SMOOTH_GAUSSIAN = 2**14


@dataclass(frozen=True)
class Reading:
    """A measurement without its values. `kind` is one of `KINDS`."""

    kind: str
    columns: Columns
    noise: Noise
    step: float

    @cached_property
    def variance(self) -> float:
        return max(self.noise.variance * self.step**2, _LEAST_VARIANCE)


def gains(workload: Workload, kind: str, columns: Columns) -> dict[Columns, float]:
    """The precision that a measurement with noise of variance 1 gives to each residual's coordinates."""
    seen = [table for table in workload.inside(columns) if kind == "counts" or table == columns]
    return {table: workload.cells(table) / workload.cells(columns) for table in seen}


def loadings(workload: Workload, table: Columns) -> dict[Columns, float]:
    """The variance that a cell takes from each non-empty residual whose coordinates have variance 1."""
    cells = workload.cells(table)
    return {
        residual: freedom * workload.cells(residual) / cells**2
        for residual in subsets(table)
        if (freedom := math.prod(n - 1 for n in workload.shape(residual)))
    }


class Accuracy:
    """Merging by inverse variance, residual by residual, which is generalised least squares.

    `shares[residual][i]` is the weight that reading i has in that residual's estimate.
    """

    def __init__(self, workload: Workload, readings: Sequence[Reading]) -> None:
        self.workload = workload
        self.readings = readings
        self._smooth = np.array(
            [each.noise.kind == "gaussian" and each.noise.parameter > _SMOOTH_GAUSSIAN for each in readings]
        )
        given: dict[Columns, dict[int, float]] = {table: {} for table in workload.tables}
        for i, reading in enumerate(readings):
            for residual, gain in gains(workload, reading.kind, reading.columns).items():
                given[residual][i] = gain / reading.variance
        self.precision = {residual: sum(parts.values()) for residual, parts in given.items()}
        self.shares = {
            residual: {i: part / self.precision[residual] for i, part in parts.items()}
            for residual, parts in given.items()
        }

    def variance(self, table: Columns) -> float:
        """Of each cell of the table."""
        return sum(self._variances(table).values())

    @cached_property
    def mean_deviation(self) -> float:
        """A cell's standard deviation, averaged over all the cells of all the tables."""
        deviations = [self.variance(table) ** 0.5 for table in self.workload.tables]
        return float(np.average(deviations, weights=list(map(self.workload.cells, self.workload.tables))))

    def half_width(self, table: Columns, coverage: float = COVERAGE) -> float:
        """Of the narrowest interval around a cell's estimate that holds the truth with this chance."""
        variances = self._variances(table)
        by_reading = np.zeros(len(self.readings))
        for residual, variance in variances.items():
            shares = self.shares[residual]
            by_reading[list(shares)] += variance * np.fromiter(shares.values(), float)
        large = (by_reading >= _SMALL_SHARE * by_reading.sum()) & ~self._smooth
        terms = [self._terms(table, int(i)) for i in np.flatnonzero(large)]
        return half_width(terms, float(by_reading[~large].sum()), coverage)

    def tail_bound(self, table: Columns, chance: float) -> float:
        """A cell's estimate errs by more than this, in a given direction, with at most this chance."""
        used = {i for residual in subsets(table) for i in self.shares[residual]}
        return tail_bound([self._terms(table, i) for i in sorted(used)], chance)

    def _variances(self, table: Columns) -> dict[Columns, float]:
        return {
            residual: loading / self.precision[residual]
            for residual, loading in loadings(self.workload, table).items()
        }

    def _terms(self, table: Columns, i: int) -> Terms:
        """A noisy cell's weight in an estimate depends only on the shared columns in which the two agree."""
        reading = self.readings[i]
        shared = tuple(name for name in table if name in reading.columns)
        weights = np.zeros((2,) * len(shared))
        for residual in subsets(shared):
            weights[tuple(int(name in residual) for name in shared)] = self.shares[residual].get(i, 0)
        repeats = np.array([self.workload.cells(reading.columns) / self.workload.cells(shared)])
        for n in self.workload.shape(shared):
            # From (the mean, the residual) along this axis to (the same level, another level).
            weights = weights.reshape(2, -1).T @ np.array([[1, 1], [n - 1, -1]])
            repeats = np.outer(repeats, [1, n - 1]).ravel()
        weights = weights.ravel() * reading.step / self.workload.cells(table)
        return Terms(reading.noise, weights[repeats > 0], repeats[repeats > 0])
