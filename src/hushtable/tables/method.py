"""What every method for tables provides. Each is imported from this package by its name in the plan."""

import importlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol, cast

import numpy as np

from hushtable.curator.mechanisms.coefficients import Coefficients
from hushtable.curator.mechanisms.counts import Counts, Residual
from hushtable.curator.mechanisms.question import Ask
from hushtable.curator.mechanisms.totals import Stated
from hushtable.figures import Table
from hushtable.measurement import Measurement
from hushtable.privacy.costs import Cost
from hushtable.privacy.unit import Unit
from hushtable.tables.population import Population
from hushtable.tables.workload import Columns, Workload


@dataclass(frozen=True, kw_only=True, eq=False)
class Fitted:
    """`tables` follows the workload's. Every array has only the levels shown, as in `population.sizes`."""

    method: str
    tables: list[Table]
    population: Population
    notes: Sequence[str] = ()


Fixed = Counts | Residual | Stated | Coefficients
"""The questions that a method can settle in advance. All that cost anything only add noise."""


class Method(Protocol):
    def reads(self, workload: Workload, cost: Cost, unit: Unit) -> Sequence[Columns]:
        """The tables, beyond the workload's own, that `measure` may read. A refusal is raised here."""

    def predicted_error(self, workload: Workload, cost: Cost, unit: Unit) -> float:
        """A typical cell's error, by which the planner picks Laplace or Gaussian noise."""

    def questions(self, workload: Workload, cost: Cost, unit: Unit) -> Sequence[Fixed] | None:
        """All that `measure` will ask, or None if an answer may decide what it asks."""

    def measure(self, workload: Workload, cost: Cost, unit: Unit, ask: Ask) -> None: ...

    def estimate(
        self, workload: Workload, measurements: Sequence[Measurement], unit: Unit, rng: np.random.Generator
    ) -> Fitted:
        """A function of its arguments alone, so that a rerun gives the same figures."""


def method_named(name: str) -> Method:
    return cast(Method, importlib.import_module(f"{__package__}.{name}"))
