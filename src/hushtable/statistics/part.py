"""Statistics that are measured together, as a part of a release."""

import math
from abc import abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from hushtable.curator.mechanisms.question import Exact
from hushtable.figures import Figures, Statistic
from hushtable.measurement import Measurement
from hushtable.part import Costs, Forecast, Part, Rows
from hushtable.statistics.subject import Subject


class StatisticsPart(Part):
    """Most have a `pool` of one. The first statistic is the `lead`, and names the part."""

    def __init__(self, *pool: Subject) -> None:
        self.pool, self.lead = pool, pool[0]
        self.name = self.lead.key
        self.shares = {key: share for each in pool for key, share in each.shares.items()}

    @abstractmethod
    def forecast(self, subject: Subject, costs: Costs, rows: float | None) -> Forecast:
        """For one of the pool. Its groups and condition are added to the description afterwards."""

    @abstractmethod
    def results(self, measurements: Sequence[Measurement], truth: Exact | None) -> list[Statistic]: ...

    def predicted_errors(self, costs: Costs) -> Mapping[str, float]:
        """For a part that adds one fixed noise."""
        [noise] = self.fixed_noise(costs)
        return dict.fromkeys(self.shares, math.sqrt(noise.variance))

    def forecasts(self, costs: Costs, rows: Rows) -> Mapping[str, Forecast]:
        forecasts: dict[str, Forecast] = {}
        for each in self.pool:
            forecasts |= each.qualified(self.forecast(each, costs, rows.get(each.key)))
        return forecasts

    def added_to(
        self,
        release: Figures,
        measurements: Sequence[Measurement],
        rng: np.random.Generator,
        truth: Exact | None,
    ) -> Figures:
        return replace(release, statistics=[*release.statistics, *self.results(measurements, truth)])
