"""The best unbiased estimates from any mix of noisy tables and noisy residuals, and their intervals."""

import math
from collections.abc import Sequence

import numpy as np

from hushtable.arrays import Floats, Integers
from hushtable.figures import Table
from hushtable.measurement import Measurement
from hushtable.privacy.unit import Unit
from hushtable.tables.accuracy import KINDS, Accuracy, Reading
from hushtable.tables.basis import Basis, block, rotate, with_margins
from hushtable.tables.facts.limits import Limits, shown_sizes
from hushtable.tables.workload import Columns, Workload

_DECIMALS = 6  # drops the rotations' rounding error, so that a whole estimate is whole


class Unbiased:
    """The measurements must between them hold every residual of the workload."""

    def __init__(self, workload: Workload, measurements: Sequence[Measurement]) -> None:
        noisy = [(each, each.noise) for each in measurements if each.noise and each.kind in KINDS]
        readings = [Reading(each.kind, each.columns, noise, float(each.step)) for each, noise in noisy]
        self.accuracy = Accuracy(workload, readings)
        self.basis = Basis(workload)

        rotated = [rotate(each.scaled, each.values.shape) for each, _ in noisy]
        residuals: dict[Columns, Floats | float] = dict.fromkeys(workload.tables, 0.0)
        for residual, shares in self.accuracy.shares.items():
            for i, share in shares.items():
                summed = rotated[i].size / workload.cells(residual)
                seen = np.ravel(rotated[i][block(readings[i].columns, residual)])
                residuals[residual] = residuals[residual] + share * math.sqrt(summed) * seen
        self.coordinates = self.basis.coordinates(residuals)
        self.tables = self.tables_at(self.coordinates)

    def tables_at(self, coordinates: Floats) -> dict[Columns, Floats]:
        tables = with_margins(self.basis.tables(self.basis.to_cells(coordinates)))
        return {columns: np.asarray(table.round(_DECIMALS) + 0.0) for columns, table in tables.items()}

    def shown_sizes(self) -> dict[str, int]:
        return shown_sizes(self.basis.workload, self.tables.__getitem__, self.accuracy.half_width)


def estimated_table(
    columns: Columns,
    count: Integers,
    estimates: Floats,
    half_width: Floats | float,
    limits: Limits,
    unit: Unit,
) -> Table:
    """With only the levels that `count` has. A cell that the facts settle is exact."""
    shown, totals = tuple(map(slice, count.shape)), limits.known_table(columns)
    is_known = limits.forbidden_in(columns)[shown] | (totals is not None)
    errors = np.where(is_known, 0.0, np.broadcast_to(half_width, estimates.shape)[shown])
    unbiased = np.where(is_known, 0 if totals is None else totals[shown], estimates[shown])
    low, high = interval(unbiased, errors, unit)
    return Table(
        columns=columns, count=count, unbiased=unbiased, low=low, high=high, error=float(errors.max())
    )


def interval(estimates: Floats, half_width: Floats | float, unit: Unit) -> tuple[Floats, Floats]:
    """The ends, drawn in to what a true count can be."""
    low, high = estimates - half_width, estimates + half_width
    if unit.row_weight == 1:
        nearest = estimates.round()
        low, high = np.minimum(np.ceil(low), nearest), np.maximum(np.floor(high), nearest)
    return np.asarray(np.maximum(low, 0) + 0.0), np.asarray(np.maximum(high, 0) + 0.0)
