"""The `auto` method: `optimal`, unless `adaptive` promises a gain that is worth the loss of intervals."""

from collections.abc import Sequence
from fractions import Fraction

from hushtable.curator.mechanisms.counts import Counts
from hushtable.curator.mechanisms.question import Ask
from hushtable.privacy.costs import Cost
from hushtable.privacy.unit import Unit
from hushtable.tables import adaptive, optimal
from hushtable.tables.method import Fixed, Method
from hushtable.tables.workload import Columns, Workload

_MOST_CELLS = 4_000_000  # for `optimal`, whose time and memory grow with them
_FEW_TABLES = 2  # for each column: `adaptive` would measure about as many
_MOST_NOISE = 0.2  # in all the cells of a mean table together, for each row; here the two methods are level
_COUNTING_SHARE = Fraction(1, 200)

estimate = adaptive.estimate  # which hands on to `optimal` whatever it measured


def questions(workload: Workload, cost: Cost, unit: Unit) -> Sequence[Fixed] | None:
    method = _settled_method(workload, cost, unit)
    return method.questions(workload, cost, unit) if method else None


def reads(workload: Workload, cost: Cost, unit: Unit) -> Sequence[Columns]:
    if method := _settled_method(workload, cost, unit):
        return method.reads(workload, cost, unit)
    rest = cost * (1 - _COUNTING_SHARE)
    return [*optimal.reads(workload, rest, unit), *adaptive.reads(workload, rest, unit)]


def predicted_error(workload: Workload, cost: Cost, unit: Unit) -> float:
    """The planner compares two costs, so the unit of the answer must not depend on the cost."""
    method: Method = adaptive if is_too_large(workload) else optimal
    return method.predicted_error(workload, cost, unit)


def measure(workload: Workload, cost: Cost, unit: Unit, ask: Ask) -> None:
    if (method := _settled_method(workload, cost, unit)) is None:
        rows = float(ask(Counts((), cost * _COUNTING_SHARE)).scaled)
        cost *= 1 - _COUNTING_SHARE
        method = _better_method(workload, cost, unit, rows)
    method.measure(workload, cost, unit, ask)


def foreseen(workload: Workload, cost: Cost, unit: Unit, rows: float | None) -> tuple[Method | None, Cost]:
    """The method that `measure` will use, unless unknown rows decide it, and what it will have to spend."""
    if method := _settled_method(workload, cost, unit):
        return method, cost
    rest = cost * (1 - _COUNTING_SHARE)
    return _better_method(workload, rest, unit, rows) if rows else None, rest


def _settled_method(workload: Workload, cost: Cost, unit: Unit) -> Method | None:
    """The method, where public facts alone decide it."""
    if is_too_large(workload):
        return adaptive
    if sum(len(top) > 1 for top in workload.tops) <= _FEW_TABLES * len(workload.sizes):
        return optimal
    if workload.totals and workload.totals.left_out != "surely":
        return _better_method(workload, cost, unit, float(workload.totals.counts.sum()))
    return None


def _better_method(workload: Workload, cost: Cost, unit: Unit, rows: float) -> Method:
    cells = sum(map(workload.cells, workload.tops)) / len(workload.tops)
    return adaptive if optimal.predicted_error(workload, cost, unit) * cells > _MOST_NOISE * rows else optimal


def is_too_large(workload: Workload) -> bool:
    return sum(map(workload.cells, workload.tops)) > _MOST_CELLS
