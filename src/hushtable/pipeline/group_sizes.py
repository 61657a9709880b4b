"""A small paid count of an item's groups, from which its share is solved."""

import math
from collections.abc import Mapping, Sequence
from fractions import Fraction

import numpy as np

from hushtable.arrays import Floats
from hushtable.curator.mechanisms.moments import GroupCounts, power_tallies
from hushtable.curator.mechanisms.question import Ask, Exact
from hushtable.curator.tally import FITS, Tally
from hushtable.figures import Figures
from hushtable.intervals import margin
from hushtable.measurement import Measurement
from hushtable.part import Costs, Forecast, Part, Rows
from hushtable.plan.spec import Spec
from hushtable.privacy.calibration import Noise, calibrate
from hushtable.sampling_error import Sampling
from hushtable.statistics.subject import Subject

_SHARE = Fraction(1, 10)
_CAUTION = 1.5  # times the 95% margin: a group is then seldom harder to serve than it was taken to be


def is_ratio(subject: Subject | None) -> bool:
    """Then fewer rows mean a larger error. Other errors grow with the rows, and only in a sample."""
    return subject is not None and subject.asked.kind in ("mean", "variance")


class GroupSizes(Part):
    """For the item whose key is `item`: a statistic, which is `subject`, or else the tables."""

    def __init__(self, spec: Spec, item: str, subject: Subject | None) -> None:
        self.item, self.name = item, f"rows.{item}"
        self.shares = {self.name: _SHARE}
        self._subject, self._unit = subject, spec.unit
        self._sampling = subject.sampling if subject else Sampling.of(spec)
        self._chance = float(spec.privacy.chance)
        self._tally = subject.rows if subject else Tally(by=())
        if subject and subject.column:  # rows without a number do not help
            [self._tally] = power_tallies(subject.rows, subject.grid(), 0)

    def tallies(self, costs: Costs) -> list[Tally]:
        return [self._tally]

    def predicted_errors(self, costs: Costs) -> Mapping[str, float]:
        return {self.name: math.sqrt(self._noise(costs).variance)}

    def forecasts(self, costs: Costs, rows: Rows) -> Mapping[str, Forecast]:
        return {}

    def measure(self, costs: Costs, ask: Ask) -> None:
        ask(GroupCounts(self._tally, costs[self.name]))

    def added_to(
        self,
        release: Figures,
        measurements: Sequence[Measurement],
        rng: np.random.Generator,
        truth: Exact | None,
    ) -> Figures:
        return release

    def counted(self, noisy: Measurement) -> Floats:
        """Everyone's rows in each group that is expected to have any."""
        sizes, subject = noisy.scaled / self._chance, self._subject
        if subject is None:
            return sizes
        sizes = sizes[..., FITS] if subject.column else sizes
        return np.asarray(sizes[tuple(map(slice, subject.shown()))])

    def cautious(self, sizes: Floats, costs: Costs) -> list[float]:
        """Rows to plan for, given such a count: those of the group that is hardest to serve come first."""
        error = margin(self._noise(costs), 1 / self._unit.row_weight / self._chance)
        doubt = _CAUTION * np.hypot(error, self._sampling.reach(sizes) if self._sampling else 0)
        if is_ratio(self._subject):
            return [size for size in np.unique(sizes - doubt).tolist() if size > 0]
        return list(np.unique(np.maximum(sizes, 0) + doubt)[::-1])

    def _noise(self, costs: Costs) -> Noise:
        question = GroupCounts(self._tally, costs[self.name])
        return calibrate(question.sensitivity(self._unit), question.cost)
