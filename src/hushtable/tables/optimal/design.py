"""What to measure, and with what share of the budget, from the shapes of the tables alone.

The aim is the least absolute error, summed over every cell of every table.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from hushtable.arrays import Floats
from hushtable.curator.mechanisms.counts import Counts, Residual
from hushtable.curator.mechanisms.totals import NO_NOISE, Stated
from hushtable.privacy.calibration import Sensitivity, calibrate
from hushtable.privacy.costs import Cost
from hushtable.privacy.unit import Unit
from hushtable.tables.accuracy import Accuracy, Reading, gains, loadings
from hushtable.tables.facts.masks import summed_to
from hushtable.tables.optimal.covers import covers
from hushtable.tables.workload import Columns, Workload

_ROUNDS = 30
# A table counts for a little less than its number of cells: large ones are sparse, and empty cells are easy.
_SIZE_POWER = 0.8
# A table that gives no residual more than this part of its precision is not measured.
_NEGLIGIBLE = 1e-3
_EXACT = 1e12  # the precision of what is known


@dataclass(frozen=True)
class Design:
    questions: Sequence[Counts | Residual | Stated]
    accuracy: Accuracy


@lru_cache(maxsize=16)
def design(workload: Workload, cost: Cost, unit: Unit) -> Design:
    """The best of a few candidates. Its questions cost exactly `cost`, unless every table is known.

    With Gaussian noise, and people added or removed, no linear mechanism beats residuals (Xiao, He, Zhang and
    Kifer 2023). A residual is dear in L1 and under replacement, so there whole tables compete.
    """
    stated = _stated(workload)
    known = {table for each in stated for table in workload.inside(each.columns)}
    unknown = replace(workload, tops=tuple(top for top in workload.tops if top not in known))
    candidates = []
    if not cost.is_pure:
        residuals = tuple(
            table for table in unknown.tables if 1 not in workload.shape(table) and table not in known
        )
        candidates.append(("residual", residuals))
    if cost.is_pure or unit.replaces:
        candidates += [("counts", tables) for tables in covers(unknown)]
    designs = [_priced(workload, kind, tables, cost, unit) for kind, tables in candidates]
    return min(designs, key=lambda each: each.accuracy.mean_deviation)


def stated_tables(workload: Workload) -> list[Stated]:
    """The widest wanted tables that the totals give, were no row left out."""
    if (totals := workload.totals) is None:
        return []
    inside = workload.inside(totals.columns)
    widest = [table for table in inside if not any(set(table) < set(other) for other in inside)]
    return [Stated(table, summed_to(totals.counts, totals.columns, table)) for table in widest]


def _stated(workload: Workload) -> list[Stated]:
    """Totals stand in for a measurement only where no row can be left out."""
    return stated_tables(workload) if workload.totals and workload.totals.left_out == "never" else []


def _priced(workload: Workload, kind: str, tables: tuple[Columns, ...], cost: Cost, unit: Unit) -> Design:
    shares = _best_shares(workload, kind, tables, unit, power=2 if cost.is_pure else 1) if tables else {}
    questions: list[Counts | Residual | Stated] = []
    readings = []
    for table, part in zip(shares, cost.split(list(shares.values())) if shares else [], strict=True):
        question, sensitivity, steps = _question(workload, kind, table, part, unit)
        questions.append(question)
        readings.append(Reading(kind, table, calibrate(sensitivity, part), 1 / steps))
    for stated in _stated(workload):
        questions.append(stated)
        readings.append(Reading("counts", stated.columns, NO_NOISE, 1))
    return Design(questions, Accuracy(workload, readings))


def _question(
    workload: Workload, kind: str, table: Columns, cost: Cost, unit: Unit
) -> tuple[Counts | Residual, Sensitivity, int]:
    """With its sensitivity, and the steps of its answer that make one row."""
    fixed = workload.totals.columns if workload.totals else ()
    if kind == "counts":
        sensitivity = Counts.sensitivity(unit, is_fixed=set(table) <= set(fixed))
        return Counts(table, cost, fixed), sensitivity, unit.row_weight
    question = Residual(table, cost, fixed)
    sensitivity = Residual.sensitivity(workload.shape(table), unit, question.fixed_axes)
    return question, sensitivity, unit.row_weight * workload.cells(table)


@lru_cache(maxsize=64)
def _best_shares(
    workload: Workload, kind: str, tables: tuple[Columns, ...], unit: Unit, *, power: int
) -> dict[Columns, float]:
    """Shares of the budget, where a measurement's precision grows as its share to this power.

    At the optimum every share lowers the error at the same rate. Each round multiplies a share by the root
    of its rate, which is the closed form for residuals under a weighted squared error, and then reweights.
    """
    number = {table: i for i, table in enumerate(workload.tables)}
    source, seen, gain = _sparse([gains(workload, kind, table) for table in tables], number)
    wanted, used, loading = _sparse([loadings(workload, table) for table in workload.tables], number)
    scales = [_question(workload, kind, table, Cost(), unit)[1:] for table in tables]
    noise = np.array([(each.l1**2 if power == 2 else each.l2_squared) / steps**2 for each, steps in scales])
    gain = gain / noise[source]
    known = np.zeros(len(number))
    known[[number[table] for each in _stated(workload) for table in workload.inside(each.columns)]] = _EXACT
    importance = np.array([workload.cells(table) for table in workload.tables]) ** _SIZE_POWER

    shares = np.ones(len(tables))
    for _ in range(_ROUNDS):
        given = gain * shares[source] ** power
        precision = np.bincount(seen, given, len(number)) + known
        variances = loading / precision[used]
        deviation = np.sqrt(np.bincount(wanted, variances))
        worth = np.bincount(used, (importance / deviation)[wanted] * variances / precision[used], len(number))
        shares = np.sqrt(shares * np.bincount(source, given * worth[seen]))
        shares /= shares.max()

    needed = np.bincount(source, given > _NEGLIGIBLE * precision[seen]) > 0
    return {table: float(share) for table, share, keep in zip(tables, shares, needed, strict=True) if keep}


def _sparse(
    rows: Sequence[dict[Columns, float]], number: dict[Columns, int]
) -> tuple[NDArray[np.intp], NDArray[np.intp], Floats]:
    return (
        np.repeat(np.arange(len(rows)), [len(row) for row in rows]),
        np.array([number[table] for row in rows for table in row]),
        np.array([value for row in rows for value in row.values()]),
    )
