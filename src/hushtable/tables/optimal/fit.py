"""From unbiased estimates to real-valued tables that a population could have."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from hushtable.arrays import Floats
from hushtable.tables.basis import Basis
from hushtable.tables.facts.limits import limits_of
from hushtable.tables.optimal.conditioning import Conditioning
from hushtable.tables.optimal.projection import Projection
from hushtable.tables.optimal.shrinkage import expected_from_margins, posterior
from hushtable.tables.unbiased import Unbiased
from hushtable.tables.workload import Columns, subsets

# Lifting negative cells to zero inflates a margin more, the more cells it sums, so residuals are weighted by
# a power of that number. Shrinkage removes most of the inflation, and the second fit needs less of this.
_ROUGH_POWER, _FINAL_POWER = 0.8, 0.3
_ROUGH_TOLERANCE, _FINAL_TOLERANCE = 0.03, 0.002
# Keeps the population's size at the noisy total, however sparse the tables.
_TOTAL_WEIGHT = 100
# In deviations of the noise: no cell is ever expected to be empty, or believed to be known, for certain.
_LEAST_EXPECTED, _LEAST_SPREAD = 0.002, 0.15
_NO_ROOM = 1e-12  # a forbidden cell, beside an open one


def fit(unbiased: Unbiased, sizes: Mapping[str, int]) -> dict[Columns, Floats]:
    """Non-negative, consistent top tables that are zero beyond the first `sizes` levels of each column, and
    where facts forbid.

    A rough fit supplies margins, from which each cell gets a prior. The second fit weighs the measurements
    against those priors, each as the normal one that would give the cell its posterior median and variance.
    """
    basis = unbiased.basis
    target = Conditioning(unbiased).coordinates() if basis.workload.facts else unbiased.coordinates
    estimates = basis.to_cells(target)
    deviation = basis.cells({top: unbiased.accuracy.variance(top) ** 0.5 for top in basis.tops})
    projection = Projection(
        basis=basis,
        target=target,
        weights=_weights(unbiased, _ROUGH_POWER),
        deviation=deviation,
        ceiling=_ceiling(basis, sizes),
    )
    rough = projection.solve(estimates, _ROUGH_TOLERANCE)

    limits = limits_of(basis.workload, basis.workload.sizes)
    room = {top: np.where(limits.forbidden_in(top), _NO_ROOM, 1.0) for top in basis.tops}
    is_open = basis.cells(room) == 1
    positive = basis.tables(rough + _LEAST_EXPECTED * deviation * basis.cells(room))
    expected = basis.cells({top: expected_from_margins(positive[top], room[top]) for top in basis.tops})
    # Each table learns one prior for the cells that noise would hide, and one for the others.
    group = basis.cells({top: 2 * i for i, top in enumerate(basis.tops)}) + (expected > deviation)
    median, variance = np.zeros_like(estimates), deviation**2
    median[is_open], variance[is_open] = posterior(
        estimates[is_open], deviation[is_open], expected[is_open], group[is_open].astype(np.int64)
    )
    precision = 1 / np.clip(variance, (_LEAST_SPREAD * deviation) ** 2, deviation**2)
    projection = replace(
        projection,
        weights=_weights(unbiased, _FINAL_POWER),
        firmness=precision - 1 / deviation**2,
        pull=median * precision - estimates / deviation**2,
    )
    return basis.tables(projection.solve(rough, _FINAL_TOLERANCE))


def _ceiling(basis: Basis, sizes: Mapping[str, int]) -> Floats:
    ceiling = basis.cells(dict.fromkeys(basis.tops, 0.0))
    limits = limits_of(basis.workload, sizes)
    for top, table in basis.tables(ceiling).items():
        table[tuple(slice(sizes[name]) for name in top)] = np.where(limits.forbidden_in(top), 0, np.inf)
    return ceiling


def _weights(unbiased: Unbiased, power: float) -> Floats:
    workload = unbiased.basis.workload
    summed = {
        table: workload.cells(top) / workload.cells(table)
        for top in sorted(workload.tops, key=workload.cells)  # the largest has the last word
        for table in subsets(top)
    }
    weights = {table: unbiased.accuracy.precision[table] * summed[table] ** power for table in summed}
    weights[()] *= _TOTAL_WEIGHT
    return unbiased.basis.coordinates(weights)
