"""A test of independence that allows for sampling and for privacy noise, by parametric bootstrap."""

import math
import re
import tomllib
import zlib
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from hushtable.arrays import Floats
from hushtable.errors import PlanError
from hushtable.figures import Figures
from hushtable.inference.evidence import evidence_for
from hushtable.inference.tables import in_order, listed, shown_shape
from hushtable.release import manifest
from hushtable.tables.workload import Columns

DRAWS = 999
_CELLS_AT_ONCE = 2**20
_TINY = 1e-9
_REFITS = 2
# In deviations of its noise: a margin that looks empty may not be, and its cells must not weigh as if so.
_LEAST_MARGIN = 0.5
# Estimated margins made the bootstrap's small p-values up to a fifth too small, in simulated sparse tables.
_CAUTION = 1.25


@dataclass(frozen=True, kw_only=True)
class Independence:
    """`p_value` is the chance of a `statistic` this large, were the columns independent in the population."""

    statistic: float
    p_value: float


def independence(figures: Figures, first: str, second: str, draws: int = DRAWS) -> Independence:
    """Rank the table among simulated releases of independent columns that have its margins.

    A person's rows may all be alike, so each simulated person has the most rows allowed, in one cell.
    """
    columns = in_order(figures, (first, second))
    evidence = evidence_for(figures, columns)
    if evidence is None:
        raise PlanError(
            f"This release never measured {listed((first, second))} as a whole table chosen in advance, so "
            'there is no valid test. In a new release, ask for that table with method = "optimal".'
        )
    shape = shown_shape(figures, columns)
    if 1 in shape:
        raise PlanError(
            f'"{columns[shape.index(1)]}" has one level, and a test needs two or more in each column.'
        )
    if _may_have_impossible_cells(figures, columns):
        raise PlanError(
            f"public.impossible rules out some cells of {listed((first, second))}, so a test would find the "
            "plan's own rule, whatever the people are like. Test another pair, or in a new release merge "
            "levels until every cell is possible."
        )
    shown = (slice(None), *map(slice, shape))
    observed = evidence.cells[None][shown]
    statistic = float(_statistics(observed, evidence.variance)[0])

    total, across, down = _margins(observed)
    chances, rows_each = (across * down).ravel(), figures.guarantee.unit.max_rows
    # Seeded by the table: the same release always gives the same answer, and two releases share no luck.
    rng = np.random.default_rng(zlib.crc32(observed.round(3).tobytes()))
    at_once, as_large = max(1, _CELLS_AT_ONCE // evidence.cells.size), 0
    for done in range(0, draws, at_once):
        batch = min(at_once, draws - done)
        people = rng.multinomial(math.ceil(total.item() / rows_each), chances, batch).reshape(batch, *shape)
        simulated = rows_each * people + evidence.simulate(rng, batch)[shown]
        as_large += int((_statistics(simulated, evidence.variance) >= statistic - _TINY).sum())
    smaller = (draws - as_large) / (1 + draws)
    return Independence(statistic=statistic, p_value=1 - smaller**_CAUTION)


def _may_have_impossible_cells(figures: Figures, columns: Columns) -> bool:
    """A published table gives such cells as certain zeros. Without one, only the rules' words can tell."""
    if not (rules := _impossible(figures.plan_text)):
        return False
    for table in figures.tables:
        if set(table.columns) == set(columns) and table.high is not None and not np.isnan(table.high).any():
            is_empty = (table.unbiased == 0) & (table.high == 0)
            # A level that is impossible altogether ties the columns to nothing.
            return bool(is_empty[~is_empty.all(1)][:, ~is_empty.all(0)].any())
    return all(re.search(rf"(?<!\w){re.escape(name)}(?!\w)", rules, re.IGNORECASE) for name in columns)


def _impossible(plan_text: str) -> str:
    """The plan's rules, as one text. The files that it names are not in a release, so it cannot be built."""
    try:
        rules = tomllib.loads(plan_text).get("public", {}).get("impossible", "")
        return rules if isinstance(rules, str) else "\n".join(rules)
    except (ValueError, AttributeError, TypeError):
        raise manifest.damaged(Path(manifest.PLAN)) from None


def _statistics(tables: Floats, variance: float) -> Floats:
    """Pearson's chi-square for each table, with the noise's variance added to each cell's own.

    Projecting the margins out gives observed less expected, and stays stable where the total is mostly noise.
    The margins are then refitted under the cells' weights, as for a minimum chi-square.
    """
    _, across, down = _margins(tables)
    excess = tables - across * tables.sum(2, keepdims=True)
    excess -= down * excess.sum(1, keepdims=True)
    weights = 1 / (math.prod(_margins(tables, _LEAST_MARGIN * variance**0.5)) + variance)
    for shares, axis in ((across, 2), (down, 1)) * _REFITS:
        pull = weights * shares
        excess -= shares * (pull * excess).sum(axis, keepdims=True) / (pull * shares).sum(axis, keepdims=True)
    return np.asarray((weights * excess**2).sum((1, 2)))


def _margins(tables: Floats, least: float = 0.0) -> tuple[Floats, Floats, Floats]:
    """Each table's total and the shares of its columns and rows, shaped to broadcast against it.

    A margin that sums k cells counts for at least `least` times the root of k.
    """

    def shares(axis: int) -> Floats:
        margin = np.maximum(tables.sum(axis, keepdims=True), least * tables.shape[axis] ** 0.5 + _TINY)
        return np.asarray(margin / margin.sum((1, 2), keepdims=True))

    return np.maximum(tables.sum((1, 2), keepdims=True), 1), shares(1), shares(2)
