"""The mean of a group whose size the plan alone fixes: no noise in its denominator."""

import math
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from hushtable.arrays import Floats
from hushtable.curator.mechanisms.known_size import CoinMean, ExponentialMean, KnownGroups, NoisyMean
from hushtable.curator.mechanisms.moments import power_tallies
from hushtable.curator.mechanisms.question import Ask, Exact
from hushtable.curator.tally import Grid, Tally
from hushtable.errors import PlanError, suggestion
from hushtable.figures import Statistic
from hushtable.intervals import margin
from hushtable.measurement import Measurement
from hushtable.part import Costs, Forecast
from hushtable.privacy.calibration import Noise, calibrate
from hushtable.privacy.costs import Cost
from hushtable.statistics.part import StatisticsPart
from hushtable.statistics.ratios import MISS, Estimate, Parts
from hushtable.statistics.subject import CLEARLY, Subject

_METHODS: Mapping[str, type[NoisyMean | CoinMean | ExponentialMean]] = {
    "laplace": NoisyMean,
    "coin": CoinMean,
    "exponential": ExponentialMean,
}


def parts(subjects: Sequence[Subject]) -> Iterator["KnownSizeMean"]:
    return map(KnownSizeMean, subjects)


class KnownSizeMean(StatisticsPart):
    def __init__(self, subject: Subject) -> None:
        super().__init__(subject)
        self._method = (subject.asked.method or "laplace").lower()
        if self._method not in _METHODS:
            raise PlanError(f"{self.name}.method: unknown method. {suggestion(self._method, _METHODS)}")
        if subject.known_sizes is None:
            raise PlanError(
                f"{self.name}.method: this needs each group's size to be public. Give [public] rows, or "
                "totals for its `by`, and use no `where` and no `missing`; or remove the method."
            )
        grid = Grid.over(subject.column, subject.bounds, integer=False, digits=9)
        self._groups = KnownGroups(rows=subject.rows, grid=grid, sizes=subject.known_sizes)

    def subject(self) -> list[Tally]:
        return power_tallies(self._groups.rows, self._groups.grid, 1)

    def predicted_errors(self, costs: Costs) -> Mapping[str, float]:
        if self._method == "laplace":
            return super().predicted_errors(costs)
        return {self.name: 1 / float(costs[self.name].pure_epsilon)}

    def fixed_noise(self, costs: Costs) -> list[Noise]:
        question = self._question(costs[self.name])
        return [calibrate(question.sensitivity(), question.cost)] if isinstance(question, NoisyMean) else []

    def forecast(self, subject: Subject, costs: Costs, rows: float | None) -> Forecast:
        question, grid = self._question(costs[self.name]), self._groups.grid
        if isinstance(question, CoinMean):
            note = "One coin says little: it may be off by the range."
            return Forecast(description=subject.title, notes=[note])
        if isinstance(question, NoisyMean):
            reach = margin(calibrate(question.sensitivity(), question.cost), 1.0)
        else:
            reach = -math.log(MISS) * float(question.scale)
        sizes = self._groups.sizes[self._groups.sizes > 0]
        fewest = int(sizes.min()) if sizes.size else 1
        error = float(grid.high - grid.low) * min(reach / (2 * grid.steps * fewest), 1)
        return Forecast(description=subject.title, error=error)

    def measure(self, costs: Costs, ask: Ask) -> None:
        ask(self._question(costs[self.name]))

    def results(self, measurements: Sequence[Measurement], truth: Exact | None) -> list[Statistic]:
        [noisy], subject, grid = measurements, self.lead, self._groups.grid
        question = self._question(noisy.cost)
        found = (
            self._from_coins(question, noisy)
            if isinstance(question, CoinMean)
            else self._from_sums(question, noisy)
        )
        true = None
        if truth:
            centred, halves = np.moveaxis(self._groups.exact(truth).astype(float), -1, 0)
            true = 0.5 + np.divide(centred, 2 * halves, out=np.full_like(centred, np.nan), where=halves > 0)

        def in_units(part_of_range: Floats) -> Floats:
            return np.where(
                self._groups.sizes > 0, float(grid.low) + float(grid.high - grid.low) * part_of_range, np.nan
            )

        unless = ", unless there are clearly some" if isinstance(question, NoisyMean) else ""
        notes = [
            f"Rows with no {subject.column} count as the middle of its range{unless}. "
            "Declare `missing` to skip them."
        ]
        if isinstance(question, CoinMean):
            notes.append("This is one coin, scaled to be right on average, so it can lie outside the range.")
        statistic = subject.result(
            subject.shown(self._groups.sizes.astype(float)),
            subject.title,
            value=in_units(found.value),
            low=in_units(found.low),
            high=in_units(found.high),
            true=None if true is None else in_units(true),
            notes=notes,
        )
        return [statistic]

    def _question(self, cost: Cost) -> NoisyMean | CoinMean | ExponentialMean:
        return _METHODS[self._method](self._groups, cost)

    def _from_sums(self, question: NoisyMean | ExponentialMean, noisy: Measurement) -> Estimate:
        sizes = np.maximum(self._groups.sizes, 1)
        if isinstance(question, ExponentialMean):
            return _around(
                0.5 + noisy.scaled / sizes, -math.log(MISS) * float(question.scale * noisy.step) / sizes
            )
        centred, halves = np.moveaxis(noisy.scaled, -1, 0)
        whole = _around(0.5 + centred / sizes, margin(noisy.added, float(noisy.step)) / sizes)
        deviation = math.sqrt(noisy.variance)
        skipping = Parts(
            np.stack([halves - centred, halves + centred], -1),
            deviation * math.sqrt(2),
            noisy.added.kind == "laplace",
        ).mean()
        some_lack = sizes / 2 - halves > CLEARLY * deviation
        return Estimate(
            *(
                np.where(some_lack, a, b)
                for a, b in zip(vars(skipping).values(), vars(whole).values(), strict=True)
            )
        )

    def _from_coins(self, question: CoinMean, noisy: Measurement) -> Estimate:
        least = np.vectorize(lambda size: float(question.least_chance(max(int(size), 1))))(self._groups.sizes)
        value, unlikely = (
            (noisy.scaled - least) / (1 - 2 * least),
            np.maximum(MISS - least, 0) / (1 - 2 * least),
        )
        heads = noisy.values == 1
        return Estimate(value, np.where(heads, unlikely, value), np.where(heads, value, 1 - unlikely))


def _around(value: Floats, error: Floats) -> Estimate:
    return Estimate(*np.clip([value, value - error, value + error], 0, 1))
