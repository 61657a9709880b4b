"""The method from end to end."""

from collections.abc import Sequence
from fractions import Fraction
from functools import lru_cache

import numpy as np

from hushtable.arrays import Integers
from hushtable.curator.mechanisms.question import Ask
from hushtable.figures import Table
from hushtable.measurement import Measurement, pack, unpack
from hushtable.privacy.costs import Cost
from hushtable.privacy.unit import Unit
from hushtable.tables import optimal
from hushtable.tables.adaptive.bounds import misses_of, total_errors
from hushtable.tables.adaptive.learning import Learner
from hushtable.tables.adaptive.outline import outline_of
from hushtable.tables.adaptive.people import populate
from hushtable.tables.adaptive.rounds import measure_in_rounds, typical_deviation
from hushtable.tables.method import Fitted
from hushtable.tables.population import Population
from hushtable.tables.workload import Columns, Workload

_BOUNDS_SHARE = Fraction(1, 100)
_COMPONENTS, _STEPS = 512, 120
_NOTE = (
    "The tables have no intervals. There are too many to measure each of them usefully, so the adaptive "
    "method measured the parts that matter most and filled in the rest from a model. That is more accurate "
    'on the whole, but a single count may be biased. method = "optimal" gives every count an interval.'
)


def reads(workload: Workload, cost: Cost, unit: Unit) -> list[Columns]:
    if _has_no_choice(workload):
        return optimal.reads(workload, cost, unit)
    return [(name,) for name in workload.sizes if (name,) not in workload.tables]


def predicted_error(workload: Workload, cost: Cost, unit: Unit) -> float:
    return typical_deviation(workload, cost, unit)


def questions(workload: Workload, cost: Cost, unit: Unit) -> None:
    return None


def measure(workload: Workload, cost: Cost, unit: Unit, ask: Ask) -> None:
    """Spend exactly `cost`."""
    if _has_no_choice(workload):
        optimal.measure(workload, cost, unit, ask)
    else:
        _, tables = _counted(
            workload, pack(measure_in_rounds(workload, cost * (1 - _BOUNDS_SHARE), unit, ask))
        )
        ask(misses_of(tables, cost * _BOUNDS_SHARE, unit))


def estimate(
    workload: Workload, measurements: Sequence[Measurement], unit: Unit, rng: np.random.Generator
) -> Fitted:
    """Measurements that hold no choice were taken by `optimal`, which then gives the figures."""
    if not any(each.kind == "choice" for each in measurements):
        return optimal.estimate(workload, measurements, unit, rng)
    measured = [each for each in measurements if each.noise and each.columns]
    population, tables = _counted(workload, pack(measured))
    _counted.cache_clear()
    errors = total_errors(tables, measurements[-1])
    return Fitted(
        method="adaptive",
        tables=[Table(columns=each, count=tables[each], total_error=errors.get(each)) for each in tables],
        population=population,
        notes=[_NOTE],
    )


def _has_no_choice(workload: Workload) -> bool:
    return all(len(top) < 2 for top in workload.tops)


@lru_cache(maxsize=1)
def _counted(workload: Workload, packed: bytes) -> tuple[Population, dict[Columns, Integers]]:
    """The seed is fixed, so that the counts whose error was measured are the counts that are published."""
    measured, rng = unpack(packed), np.random.default_rng(0)
    outline = outline_of(workload, measured)
    learner = Learner(outline, _COMPONENTS, rng)
    learner.fit(measured, _STEPS)
    population = populate(workload, outline, learner.chances(), rng)
    return population, {columns: population.table(columns) for columns in workload.tables}
