"""Counts, sums, means and variances. Those that need the same noisy values pool their shares to buy them."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from hushtable.arrays import Floats
from hushtable.curator.mechanisms.moments import GroupCounts, GroupSums, Moments, power_tallies
from hushtable.curator.mechanisms.question import Ask, Exact
from hushtable.curator.tally import Tally
from hushtable.figures import Statistic
from hushtable.intervals import margin
from hushtable.measurement import Measurement
from hushtable.part import Costs, Forecast
from hushtable.privacy.calibration import Noise, calibrate
from hushtable.privacy.costs import Cost
from hushtable.statistics.moment_errors import moment_forecast
from hushtable.statistics.part import StatisticsPart
from hushtable.statistics.ratios import Parts
from hushtable.statistics.subject import Shown, Subject
from hushtable.statistics.totals import count_result, sum_result

_DEGREES = {"count": 0, "sum": 0, "mean": 1, "variance": 2}
_DIGITS_FOR_SQUARES = 7


def parts(subjects: Sequence[Subject]) -> Iterator["MomentsPart"]:
    """One part for each column of the same rows. Counts of those rows join one where they lose nothing."""
    pools: dict[tuple[object, ...], list[Subject]] = defaultdict(list)
    for subject in subjects:
        pools[subject.asked.by, subject.asked.where, _person_rule(subject), subject.column].append(subject)
    for (*rows, column), pool in list(pools.items()):
        counts, coordinates = pools.get((*rows, ""), []), _degree(pool) + 2
        if (
            column
            and counts
            and coordinates > 2
            and math.sqrt(coordinates) * _share(counts) <= _share(counts + pool)
        ):
            pool += pools.pop((*rows, ""))
    return map(MomentsPart, pools.values())


def _person_rule(subject: Subject) -> object:
    asked = subject.asked
    return asked.is_per_person and subject.spec.privacy.person and (asked.per_person, asked.max_groups)


def _degree(pool: Sequence[Subject]) -> int:
    if pool[0].column and pool[0].sampling:
        return 2  # the squares tell how much a sample's figures vary
    return max(_DEGREES[subject.asked.kind] for subject in pool)


def _share(pool: Sequence[Subject]) -> float:
    return sum(float(subject.asked.share) for subject in pool)


class MomentsPart(StatisticsPart):
    def __init__(self, pool: Sequence[Subject]) -> None:
        super().__init__(*pool)
        self._unit = self.lead.spec.unit
        self._degree = _degree(pool)

    def subject(self) -> list[Tally]:
        question = self._question(Cost())
        if isinstance(question, GroupCounts):
            return [question.rows]
        return power_tallies(question.rows, question.grid, max(self._degree, 1))

    def fixed_noise(self, costs: Costs) -> list[Noise]:
        question = self._question(self.pooled(costs))
        return [calibrate(question.sensitivity(self._unit), question.cost)]

    def forecast(self, subject: Subject, costs: Costs, rows: float | None) -> Forecast:
        [noise] = self.fixed_noise(costs)
        return moment_forecast(subject, self._question(self.pooled(costs)), noise, rows)

    def measure(self, costs: Costs, ask: Ask) -> None:
        ask(self._question(self.pooled(costs)))

    def results(self, measurements: Sequence[Measurement], truth: Exact | None) -> list[Statistic]:
        [noisy] = measurements
        question = self._question(noisy.cost)
        true = None if truth is None else replace(noisy, values=question.exact(truth)).scaled
        noisy = sampling.scaled(noisy) if (sampling := self.lead.sampling) else noisy
        deviation = math.sqrt(noisy.variance)
        if isinstance(question, Moments):
            shown = self.lead.shown(noisy.scaled.sum(-1), deviation * math.sqrt(noisy.values.shape[-1]))
            return [self._from_parts(each, shown, question, noisy, true) for each in self.pool]
        shown, error = self.lead.shown(noisy.scaled, deviation), margin(noisy.added, float(noisy.step))
        result = count_result if isinstance(question, GroupCounts) else sum_result
        return [result(each, shown, noisy.scaled, error, true) for each in self.pool]

    def _question(self, cost: Cost) -> GroupCounts | GroupSums | Moments:
        lead = self.lead
        if not lead.column:
            return GroupCounts(lead.rows, cost)
        if self._degree == 0:
            return GroupSums(lead.rows, lead.grid(), cost)
        grid = lead.grid(_DIGITS_FOR_SQUARES if self._degree == 2 else None)
        counts_rest = any(each.asked.count for each in self.pool)
        return Moments(rows=lead.rows, grid=grid, degree=self._degree, counts_rest=counts_rest, cost=cost)

    def _from_parts(
        self, subject: Subject, shown: Shown, question: Moments, noisy: Measurement, true: Floats | None
    ) -> Statistic:
        kind, numbered = subject.asked.kind, self._degree + 1
        low, width = float(question.grid.low), float(question.grid.high - question.grid.low)
        parts = Parts(
            noisy.scaled[..., :numbered],
            math.sqrt(noisy.variance),
            noisy.added.kind == "laplace",
            subject.sampling,
        )
        if kind in ("count", "sum"):
            weights = np.ones(numbered + 1) if kind == "count" else low + width * parts.position
            total, exact = (
                None if each is None else each[..., : len(weights)] @ weights for each in (noisy.scaled, true)
            )
            result = count_result if kind == "count" else sum_result
            exact = None if exact is None else _tidy(exact, subject)
            error = np.asarray(margin(noisy.added, float(noisy.step), weights))
            error = np.hypot(error, parts.sampling_reach(weights)) if kind == "sum" else error
            return result(subject, shown, np.asarray(total), error, exact)
        origin, scale, estimate = (
            (low, width, Parts.mean) if kind == "mean" else (0.0, width**2, Parts.variance)
        )
        found = estimate(parts)
        if true is not None:
            exact = estimate(replace(parts, values=true[..., :numbered], deviation=0.0, sampling=None)).value
            true = np.where(true[..., :numbered].any(-1), origin + scale * exact, np.nan)
        value, lowest, highest = (origin + scale * each for each in (found.value, found.low, found.high))
        return subject.result(shown, subject.title, value=value, low=lowest, high=highest, true=true)


def _tidy(true: Floats, subject: Subject) -> Floats:
    """Drop the float error of adding the parts, which would put a whole count just outside its interval."""
    return np.asarray(
        np.round(true, 5 if subject.asked.count else 5 - math.floor(math.log10(subject.grid().step)))
    )
