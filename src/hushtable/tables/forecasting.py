"""The error of every table's counts, before anything is measured."""

import math

from hushtable.errors import PlanError
from hushtable.part import Forecast
from hushtable.plan.spec import Spec
from hushtable.privacy.costs import Cost
from hushtable.sampling_error import NOISE_ALONE, Sampling
from hushtable.tables import adaptive, auto, fourier, optimal
from hushtable.tables.method import Method
from hushtable.tables.workload import Columns, Workload

_UNBIASED = "These are for the `unbiased` column; `count` is usually closer still."
_UNSETTLED = (
    "With few rows the adaptive method is used instead: it is closer on the whole, but promises no error "
    "for a count. The number of rows decides."
)
_FACTS = "Public facts may narrow them further."


def check_target(workload: Workload) -> None:
    if auto.is_too_large(workload):
        raise PlanError(
            "tables.within: these tables have too many cells to measure each one, so no error can be "
            'promised. Ask for fewer or give a share; or insist, at length, with method = "optimal".'
        )


def tables_forecast(
    spec: Spec, method: Method, workload: Workload, cost: Cost, rows: float | None
) -> Forecast:
    """`rows` are everyone's. The description is left to the caller."""
    notes, unit, sampling = [_UNBIASED], spec.unit, Sampling.of(spec)
    chance = float(spec.privacy.chance)
    if method is auto:
        chosen, cost = auto.foreseen(workload, cost, unit, rows and rows * chance)
        method = chosen or optimal
        notes += [] if chosen else [_UNSETTLED]
    if method is adaptive and any(len(top) > 1 for top in workload.tops):
        noise = 2 * adaptive.predicted_error(workload, cost, unit) / chance
        note = (
            "The adaptive method measures the tables that matter most, with noise of very roughly "
            f"±{max(float(f'{noise:.1g}'), 1):,.0f} a count, and fills in the rest from a model whose error "
            "depends on the data. The release bounds each table's total error."
        )
        return Forecast(description="", notes=[note])
    margins = (fourier if method is fourier else optimal).predicted_margins(workload, cost, unit)
    errors = {table: error / chance for table, error in margins.items()}
    worst = max(errors.values())
    if sampling and rows:
        worst = sampling.count_error(rows, worst) + 1  # one cell may hold everyone, and ends round outwards
        errors = {
            table: sampling.with_luck(error, rows / _filled(workload, table))
            for table, error in errors.items()
        }
    notes += [NOISE_ALONE] * bool(sampling and not rows) + [_FACTS] * bool(workload.facts)
    return Forecast(description="", error=worst, tables=errors, notes=notes)


def _filled(workload: Workload, table: Columns) -> int:
    """The cells that are expected to hold anyone."""
    return math.prod(max(workload.sizes[name] - (name in workload.spare), 1) for name in table)
