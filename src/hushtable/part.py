"""A part of a plan: the tables, or statistics that are measured together."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Literal

import numpy as np

from hushtable.curator.mechanisms.question import Ask, Exact
from hushtable.curator.tally import Aggregate
from hushtable.figures import Figures
from hushtable.measurement import Measurement
from hushtable.privacy.calibration import Noise
from hushtable.privacy.costs import Cost

Costs = Mapping[str, Cost]
"""What may be spent on each of a plan's items, by its key in the plan: "tables", "statistics.pay"."""

Rows = Mapping[str, float]
"""The rows taken to be in a group of each item, where anything is known. The tables are one group."""

Scale = Literal["value", "range", "squared range", "ranks", "percentile points", "lead", "people"]


@dataclass(frozen=True, kw_only=True)
class Forecast:
    """An item's 95% error, before any data is read. `error` is None where no figure can be promised.

    Where the error depends on the data, `error` is for the worst data, and `typical` for ordinary data.
    With `per_row`, both are still to be divided by the rows in the group.
    """

    description: str
    error: float | None = None
    typical: float | None = None
    scale: Scale = "value"
    per_row: bool = False
    tables: Mapping[tuple[str, ...], float] = field(default_factory=dict)
    notes: Sequence[str] = ()


class Spender(ABC):
    """What the split of the budget needs to know. `shares` has its items, and each one's weight."""

    shares: Mapping[str, Fraction]
    needs_delta: Sequence[str] = ()
    """Its items that spend a delta."""
    needs_rho: Sequence[str] = ()
    """Its items that can be paid only in rho."""

    def pooled(self, costs: Costs) -> Cost:
        """What its items may spend together."""
        return sum((costs[key] for key in self.shares), Cost())

    @abstractmethod
    def predicted_errors(self, costs: Costs) -> Mapping[str, float]:
        """A typical error for each item, in any unit that is the same for Laplace and Gaussian noise."""

    def fixed_noise(self, costs: Costs) -> list[Noise]:
        """Each noise that it will add, or a narrower one. A plan whose parts all have some gets less noise.

        Empty unless, under rho, it only adds noise and no answer affects what it asks.
        """
        return []


class Part(Spender):
    """Built from the plan alone. It holds no private value unless a rehearsal hands it `truth`."""

    name: str
    """Its measurements are stored under this."""

    def subject(self) -> Sequence[Aggregate]:
        """The aggregates that its figures describe. The ledger knows the data by these."""
        return []

    def adapts(self, costs: Costs) -> bool:
        """Whether its answers decide how it divides its cost."""
        return False

    def tallies(self, costs: Costs) -> Sequence[Aggregate]:
        """Any further aggregates that `measure` reads."""
        return []

    @abstractmethod
    def forecasts(self, costs: Costs, rows: Rows) -> Mapping[str, Forecast]:
        """For each of its items."""

    @abstractmethod
    def measure(self, costs: Costs, ask: Ask) -> None: ...

    @abstractmethod
    def added_to(
        self,
        release: Figures,
        measurements: Sequence[Measurement],
        rng: np.random.Generator,
        truth: Exact | None,
    ) -> Figures:
        """`release` with this part's estimates, which are a function of `measurements` and `rng` alone."""
