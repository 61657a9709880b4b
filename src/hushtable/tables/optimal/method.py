"""The method from end to end."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from hushtable.arrays import Floats
from hushtable.curator.mechanisms.question import Ask
from hushtable.curator.mechanisms.totals import Stated
from hushtable.measurement import Measurement
from hushtable.privacy.costs import Cost
from hushtable.privacy.unit import Unit
from hushtable.tables.basis import with_margins
from hushtable.tables.facts.left_out import falls_short, with_rows_left_out
from hushtable.tables.facts.limits import Limits, limits_of
from hushtable.tables.method import Fitted, Fixed
from hushtable.tables.optimal.conditioning import Conditioning
from hushtable.tables.optimal.design import design, stated_tables
from hushtable.tables.optimal.fit import fit
from hushtable.tables.population import build_population
from hushtable.tables.population.rounding import round_at_random
from hushtable.tables.unbiased import Unbiased, estimated_table
from hushtable.tables.workload import Columns, Workload

# Under this, a whole true count is nearly always the nearest whole number.
_CERTAIN_VARIANCE = 0.25**2


def questions(workload: Workload, cost: Cost, unit: Unit) -> Sequence[Fixed]:
    """They cost exactly `cost`."""
    return design(workload, cost, unit).questions


def reads(workload: Workload, cost: Cost, unit: Unit) -> list[Columns]:
    wanted, asked = set(workload.tables), questions(workload, cost, unit)
    return [each.columns for each in asked if each.columns not in wanted and not isinstance(each, Stated)]


def predicted_error(workload: Workload, cost: Cost, unit: Unit) -> float:
    """The root mean squared error of an `unbiased` cell, averaged over all the cells of all the tables.

    Averaging after the root ranks Laplace and Gaussian noise as the tables' absolute error does.
    """
    return design(workload, cost, unit).accuracy.mean_deviation


def predicted_margins(workload: Workload, cost: Cost, unit: Unit) -> dict[Columns, float]:
    """The half-width of a cell's 95% interval, for each table."""
    accuracy = design(workload, cost, unit).accuracy
    return {table: accuracy.half_width(table) for table in workload.tables}


def measure(workload: Workload, cost: Cost, unit: Unit, ask: Ask) -> None:
    for question in questions(workload, cost, unit):
        ask(question)


def estimate(
    workload: Workload, measurements: Sequence[Measurement], unit: Unit, rng: np.random.Generator
) -> Fitted:
    """Every table from the noisy answers alone. `rng` only settles the rounding to whole people."""
    unbiased = best = Unbiased(workload, measurements)
    if workload.totals and workload.totals.left_out == "perhaps":
        # A few rows may be left out unseen, so the totals guide `count` but no interval rests on them.
        if falls_short(unbiased, limits_of(workload, workload.sizes)):
            workload = with_rows_left_out(workload)
        else:
            best = Unbiased(
                workload, [*measurements, *(each.measurement() for each in stated_tables(workload))]
            )
    sizes = best.shown_sizes()
    limits = limits_of(workload, sizes)
    fitted = fit(best, sizes)
    targets = {top: _shown(fitted[top], top, sizes) for top in workload.tops}
    if unit.row_weight == 1 and max(map(best.accuracy.variance, workload.tops)) < _CERTAIN_VARIANCE:
        targets = {top: table.round() for top, table in targets.items()}
    population = build_population(targets, _capped(limits, workload, targets, rng), rng)

    (estimates, widths), facts = _sharpened(unbiased), limits_of(workload, workload.sizes)
    tables = [
        estimated_table(each, population.table(each), estimates[each], widths[each], facts, unit)
        for each in workload.tables
    ]
    return Fitted(method="optimal", tables=tables, population=population)


def _shown(table: Floats, columns: Columns, sizes: Mapping[str, int]) -> Floats:
    return np.asarray(table[tuple(slice(sizes[name]) for name in columns)])


def _sharpened(unbiased: Unbiased) -> tuple[Mapping[Columns, Floats], Mapping[Columns, Floats | float]]:
    """Each table's estimates and half-widths, given the facts."""
    if unbiased.basis.workload.facts is None:
        return unbiased.tables, {each: unbiased.accuracy.half_width(each) for each in unbiased.tables}
    conditioning = Conditioning(unbiased)
    return unbiased.tables_at(conditioning.coordinates()), conditioning.half_widths()


def _capped(
    limits: Limits, workload: Workload, targets: Mapping[Columns, Floats], rng: np.random.Generator
) -> Limits:
    """Where rows are left out, the totals are still the most that a cell can hold."""
    totals = workload.totals
    if totals is None or limits.totals is not None or totals.columns not in workload.tables:
        return limits
    fitted = with_margins(targets)[totals.columns]
    most = _shown(totals.counts * 1.0, totals.columns, limits.sizes) * ~limits.forbidden_in(totals.columns)
    capped = np.minimum(fitted, most)
    rounded = round_at_random(capped, np.array(round(float(capped.sum()))), rng)
    return replace(limits, known=totals.columns, totals=np.asarray(np.minimum(rounded, most), np.int64))
