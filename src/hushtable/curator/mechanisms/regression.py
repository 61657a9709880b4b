"""What the mechanisms for regression have in common: each reads the rows through Gram matrices alone."""

from dataclasses import dataclass, replace
from typing import Protocol

from hushtable.arrays import Integers
from hushtable.curator.mechanisms.question import Exact
from hushtable.curator.meter import Meter
from hushtable.curator.regression.gram import GramTallies
from hushtable.measurement import Measurement
from hushtable.privacy.unit import Unit


class Mechanism(Protocol):
    def release(self, gram: Integers, unit: Unit, meter: Meter) -> Measurement:
        """`gram` has a matrix for each group, as `Design` describes it."""


def released(mechanism: Mechanism, gram: Integers, unit: Unit, meter: Meter) -> Measurement:
    if not type(mechanism).__module__.startswith(f"{__package__}."):
        raise TypeError("The curator runs only its own mechanisms.")
    return mechanism.release(gram, unit, meter)


@dataclass(frozen=True)
class Regression:
    """A mechanism, run on the tallies of a scan. The privacy claim is that mechanism's."""

    sums: GramTallies
    mechanism: Mechanism

    def answer(self, exact: Exact, meter: Meter) -> Measurement:
        measured = released(self.mechanism, self.sums.gram(exact), exact.unit, meter)
        return replace(measured, columns=self.sums.rows.columns)
