"""Sharpen unbiased estimates with equalities that the truth is known to meet: restricted least squares.

In units of its own noise, the error of the coordinates is the same in every direction. Taking away its part
along the equalities leaves the estimates unbiased, and makes no cell's variance larger.
"""

import numpy as np

from hushtable.arrays import Floats
from hushtable.intervals import DEVIATIONS
from hushtable.tables.basis import with_margins
from hushtable.tables.facts.limits import limits_of
from hushtable.tables.facts.masks import summed_to
from hushtable.tables.optimal.equalities import equalities_of
from hushtable.tables.unbiased import Unbiased
from hushtable.tables.workload import Columns

_MOST_DENSE_ROWS, _MOST_DENSE_ENTRIES = 1500, 2**23
_MOST_STEPS = 1000
_SETTLED = 1e-9
_REDUNDANT = 1e-10
_COARSE_DEVIATION = 2


class Conditioning:
    def __init__(self, unbiased: Unbiased) -> None:
        self._unbiased, self._basis = unbiased, unbiased.basis
        self._equalities = equalities_of(self._basis)
        self._deviation = self._basis.coordinates(unbiased.accuracy.precision) ** -0.5

    def coordinates(self) -> Floats:
        """The nearest that meet the equalities, by conjugate gradients."""
        basis, equalities = self._basis, self._equalities
        coordinates = self._unbiased.coordinates
        miss = direction = equalities.times(basis.to_cells(coordinates))
        size = miss @ miss
        floor = max(size * _SETTLED**2, (_SETTLED * 1e-4) ** 2 * (coordinates @ coordinates))
        for _ in range(_MOST_STEPS):
            if size <= floor:
                break
            slope = self._deviation * basis.from_cells(equalities.transposed_times(direction))
            coordinates = coordinates - size / (slope @ slope) * self._deviation * slope
            miss, before = equalities.times(basis.to_cells(coordinates)), size
            size = miss @ miss
            direction = miss + size / before * direction
        return coordinates

    def half_widths(self) -> dict[Columns, Floats]:
        """Of each cell's 95% interval. With too many equalities to hold, wider ones that are still valid."""
        accuracy, workload = self._unbiased.accuracy, self._basis.workload
        is_laplace = any(each.noise.kind == "laplace" for each in accuracy.readings)
        is_whole = any(each.kind == "counts" and each.noise.variance for each in accuracy.readings)
        widths = {}
        for columns, removed in self._removed_variances().items():
            width, variance = accuracy.half_width(columns), accuracy.variance(columns)
            left = np.clip(1 - removed / variance, 0, 1)
            # What is left of a sum of Laplace noises can have the heavier tails of a single one.
            usual = max(width / variance**0.5, DEVIATIONS["gaussian"])
            reach = left * usual + (1 - left) * DEVIATIONS["laplace" if is_laplace else "gaussian"]
            deviation = np.sqrt(left * variance)
            # Narrow noise on whole counts is lumpy, and half a step more keeps a lump inside.
            lump = np.where(deviation < _COARSE_DEVIATION, 0.5 * is_whole, 0) * (left > _SETTLED)
            sharpened = np.where(left < 1 - _SETTLED, reach * deviation * (left > _SETTLED) + lump, width)
            widths[columns] = np.broadcast_to(sharpened, workload.shape(columns))
        return widths

    def _removed_variances(self) -> dict[Columns, Floats]:
        basis, (rows, cells) = self._basis, self._equalities.shape
        if not 0 < rows <= min(_MOST_DENSE_ROWS, _MOST_DENSE_ENTRIES // cells):
            return self._surely_removed()
        normals = np.stack([basis.from_cells(row) for row in self._equalities.dense()]) * self._deviation
        lengths, mixes = np.linalg.eigh(normals @ normals.T)
        kept = lengths > _REDUNDANT * lengths[-1]
        directions = (mixes[:, kept] / np.sqrt(lengths[kept])).T @ normals * self._deviation
        stacked = np.stack([basis.to_cells(each) for each in directions], axis=-1)
        return {
            columns: np.square(table).sum(-1)
            for columns, table in with_margins(basis.tables(stacked)).items()
        }

    def _surely_removed(self) -> dict[Columns, Floats]:
        """The best estimate of a cell is no worse than the sum of the open cells of one noisy table."""
        accuracy, workload = self._unbiased.accuracy, self._basis.workload
        limits = limits_of(workload, workload.sizes)
        removed: dict[Columns, Floats] = dict.fromkeys(workload.tables, np.zeros(()))
        for reading in accuracy.readings:
            if reading.kind == "counts" and (forbidden := limits.forbidden_in(reading.columns)).any():
                for columns in workload.inside(reading.columns):
                    variance = summed_to(~forbidden, reading.columns, columns) * reading.variance
                    removed[columns] = np.maximum(removed[columns], accuracy.variance(columns) - variance)
        return removed
