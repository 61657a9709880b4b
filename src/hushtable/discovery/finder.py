"""What the parts that find something have in common."""

import math
from abc import abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import replace
from fractions import Fraction

import numpy as np
from numpy.typing import NDArray

from hushtable.curator.mechanisms.moments import GroupCounts
from hushtable.curator.mechanisms.question import Ask
from hushtable.curator.tally import Tally
from hushtable.measurement import Measurement
from hushtable.part import Costs, Forecast, Part
from hushtable.plan.columns import Column
from hushtable.plan.spec import Spec
from hushtable.privacy.calibration import Noise, calibrate
from hushtable.privacy.thresholds import exceeded_rarely

_FALSE_FIND = Fraction(1, 10_000)


class Finder(Part):
    """It is measured in a first scan, on a stand-in for the plan."""

    @abstractmethod
    def stand_in(self, spec: Spec) -> Spec: ...

    @abstractmethod
    def assumed(self, spec: Spec) -> Spec:
        """With a typical result, for planning before anything is known."""

    @abstractmethod
    def resolved(self, spec: Spec, measurements: Sequence[Measurement]) -> Spec:
        """With what was found. It never fails, since by now the budget is spent."""


class HistogramFinder(Finder):
    """Buys a noisy histogram of people, and sees which of its first `buckets` are clearly not empty."""

    def __init__(self, spec: Spec, name: str, share: Fraction, tally: Tally, buckets: int) -> None:
        self.name, self.shares = name, {name: share}
        self._spec = spec
        self._unit = replace(spec.unit, max_rows=1)  # as in the first scan
        self._tally = tally
        self._buckets = buckets

    def tallies(self, costs: Costs) -> list[Tally]:
        return [self._tally]

    def predicted_errors(self, costs: Costs) -> Mapping[str, float]:
        return {self.name: math.sqrt(self._noise(costs).variance)}

    def measure(self, costs: Costs, ask: Ask) -> None:
        ask(GroupCounts(self._tally, costs[self.name]))

    def _occupied(self, histogram: Measurement) -> NDArray[np.intp]:
        return np.flatnonzero(histogram.values[: self._buckets] >= self._threshold(histogram.added))

    def _people_needed(self, costs: Costs, description: str, note: str) -> Mapping[str, Forecast]:
        """For a bucket to count as occupied 95% of the time."""
        noise, chance = self._noise(costs), self._spec.privacy.chance
        least = self._threshold(noise) + exceeded_rarely(noise, Fraction(1, 20))
        people = math.ceil(least / (self._unit.row_weight * chance))
        return {self.name: Forecast(description=description, error=people, scale="people", notes=[note])}

    def _threshold(self, noise: Noise) -> int:
        return exceeded_rarely(noise, _FALSE_FIND / self._buckets)

    def _noise(self, costs: Costs) -> Noise:
        question = GroupCounts(self._tally, costs[self.name])
        return calibrate(question.sensitivity(self._unit), question.cost)


def with_column(spec: Spec, name: str, column: Column) -> Spec:
    return spec.model_copy(update={"columns": {**spec.columns, name: column}})
