"""Whole people whose tables are near the mixture's."""

from collections.abc import Mapping

import numpy as np

from hushtable.arrays import Floats, Integers
from hushtable.tables.adaptive.mixture import Singles, table_of
from hushtable.tables.adaptive.outline import Outline
from hushtable.tables.population import obeying
from hushtable.tables.population.goal import Goal
from hushtable.tables.population.people import Population, shuffled_by_group
from hushtable.tables.population.rounding import round_at_random
from hushtable.tables.workload import Workload

_MOST_ROWS = 2**16  # to start from; beyond this a row stands for several people
_SWEEPS = 2


def populate(
    workload: Workload, outline: Outline, chances: Mapping[str, Singles], rng: np.random.Generator
) -> Population:
    """Draw people by runs of levels, undo the luck of the draw, and then give each a level of their run."""
    sizes, size = outline.limits.sizes, round(outline.total)
    levels, counts = _steadied(*_drawn(chances, size, rng), workload, chances, rng)
    for axis, name in enumerate(sizes):
        shares = np.split(outline.shares[name], outline.runs[name][1:])
        levels, counts = _split(levels, counts, axis, shares, rng)
    return Population.of_rows(sizes, *obeying(levels, counts, outline.limits, rng))


def _drawn(chances: Mapping[str, Singles], size: int, rng: np.random.Generator) -> tuple[Integers, Integers]:
    """Rows of about equal counts. Within a component each column is a systematic sample, shuffled."""
    rows, width = min(size, _MOST_ROWS), next(iter(chances.values())).shape[1]
    each = -(-rows // width)
    kept = rng.permutation(width * each)[:rows]
    columns = []
    for factor in chances.values():
        reached = factor.cumsum(0, dtype=np.float64)
        reached = (reached / reached[-1] * each + rng.random(width)).astype(np.int64)
        repeats = np.diff(reached, axis=0, prepend=0).T.ravel()
        levels = np.repeat(np.tile(np.arange(len(factor), dtype=np.int32), width), repeats)
        columns.append(rng.permuted(levels.reshape(width, each), axis=1).ravel()[kept])
    return np.stack(columns, axis=1), (size + np.arange(rows)) // rows


def _steadied(
    levels: Integers,
    counts: Integers,
    workload: Workload,
    chances: Mapping[str, Singles],
    rng: np.random.Generator,
) -> tuple[Integers, Integers]:
    """Move people towards the mixture's tables. Some population has those, so plain descent is enough."""
    from hushtable.tables.population.crowd import Crowd  # loads Numba

    names, size = tuple(chances), int(counts.sum())
    margins = {
        tuple(map(names.index, columns)): table_of([chances[name] for name in columns], size).astype(float)
        for columns in [*((name,) for name in names), *workload.tables[1:]]
    }
    shape = tuple(map(len, chances.values()))
    crowd = Crowd(levels, counts, Goal(shape=shape, given=np.array(size), margins=margins))
    for _ in range(_SWEEPS):
        crowd.merge(rng)
        for axis in range(len(names)):
            crowd.move(axis, splits=_MOST_ROWS // len(names), price=0)
    return crowd.levels[: crowd.used], crowd.counts[: crowd.used]


def _split(
    levels: Integers, counts: Integers, axis: int, shares: list[Floats], rng: np.random.Generator
) -> tuple[Integers, Integers]:
    """Queue each run's people at random, and hand out its levels in proportion to their `shares`."""
    order = shuffled_by_group(levels[:, axis], rng)
    people = np.bincount(levels[:, axis], counts, len(shares)).astype(np.int64)
    quotas = [
        round_at_random(run / run.sum() * size, np.array(size), rng) if len(run) > 1 else [size]
        for run, size in zip(shares, people, strict=True)
    ]
    row_ends, level_ends = counts[order].cumsum(), np.concatenate(quotas).cumsum()
    ends = np.union1d(row_ends, level_ends[level_ends > 0])
    levels = levels[order[row_ends.searchsorted(ends)]]
    levels[:, axis] = level_ends.searchsorted(ends)
    return levels, np.diff(ends, prepend=0)
