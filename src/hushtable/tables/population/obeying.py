"""Change as few rows as will make them obey the public facts."""

from collections.abc import Mapping

import numpy as np

from hushtable.arrays import Floats, Integers
from hushtable.tables.facts.limits import Limits
from hushtable.tables.facts.masks import Masks, eliminate
from hushtable.tables.population.rounding import round_at_random
from hushtable.tables.workload import Columns

_CELLS_AT_ONCE = 2**22
_TRACE = 1e-9  # an allowed level that nobody has can still be drawn


def obeying(
    levels: Integers, counts: Integers, limits: Limits, rng: np.random.Generator
) -> tuple[Integers, Integers]:
    """Rows that meet the totals, none in a forbidden cell. Their columns are those of `limits.sizes`."""
    levels = levels.astype(np.int64)
    if limits.totals is not None:
        levels, counts = _with_totals(levels, counts, limits, limits.totals, rng)
    return allowed_rows(levels, counts, limits.sizes, limits.forbidden, limits.known, rng), counts


def allowed_rows(
    levels: Integers,
    counts: Integers,
    sizes: Mapping[str, int],
    forbidden: Masks,
    fixed: Columns,
    rng: np.random.Generator,
) -> Integers:
    """Redraw, in proportion to its column's counts, each level that no allowed row could have.

    The `fixed` columns stay as they are, and must be those of some allowed row.
    """
    levels, place = levels.copy(), {name: axis for axis, name in enumerate(sizes)}
    for name, bucket in reversed(eliminate(forbidden, sizes, fixed)[1]):
        broken = np.zeros(len(levels), bool)
        for columns, mask in bucket.items():
            broken |= mask[tuple(levels[:, place[each]] for each in columns)]
        weights = np.bincount(levels[:, place[name]], counts, sizes[name]) + _TRACE
        rows = np.flatnonzero(broken)
        for part in np.array_split(rows, 1 + len(rows) * sizes[name] // _CELLS_AT_ONCE):
            waits: Floats = rng.standard_exponential((len(part), sizes[name])) / weights
            for columns, mask in bucket.items():
                others = tuple(levels[part, place[each]] for each in columns if each != name)
                waits = np.where(np.moveaxis(mask, columns.index(name), -1)[others], np.inf, waits)
            levels[part, place[name]] = waits.argmin(1)
    return levels


def _with_totals(
    levels: Integers, counts: Integers, limits: Limits, totals: Integers, rng: np.random.Generator
) -> tuple[Integers, Integers]:
    """Scale each known cell's rows to its total. A cell with nobody gets a copy of a random row."""
    axes = [list(limits.sizes).index(name) for name in limits.known]
    levels, counts = levels[counts > 0], counts[counts > 0]
    if not len(counts):
        levels, counts = np.zeros((1, len(limits.sizes)), np.int64), np.ones(1, np.int64)
    cells = np.zeros(len(counts), np.int64)
    for axis, size in zip(axes, totals.shape, strict=True):
        cells = cells * size + levels[:, axis]
    empty = np.setdiff1d(np.flatnonzero(totals), cells)
    copies = levels[rng.choice(len(counts), len(empty), p=counts / counts.sum())]
    if axes:
        copies[:, axes] = np.stack(np.unravel_index(empty, totals.shape), axis=1)
    levels, cells = np.concatenate([levels, copies]), np.append(cells, empty)
    counts = np.append(counts, np.ones_like(empty)).astype(np.int64)
    order = np.argsort(cells, kind="stable")
    for rows in np.split(order, np.flatnonzero(np.diff(cells[order])) + 1):
        total = totals.flat[cells[rows[0]]]
        if total != counts[rows].sum():
            counts[rows] = round_at_random(counts[rows] * (total / counts[rows].sum()), np.array(total), rng)
    return levels[counts > 0], counts[counts > 0]
