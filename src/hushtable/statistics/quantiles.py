"""Medians and quantiles. Those of the same column, rows and groups pool their shares and never cross."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from decimal import Decimal
from fractions import Fraction

import numpy as np

from hushtable import figures
from hushtable.arrays import Floats, Integers
from hushtable.curator.mechanisms.halving import Halving
from hushtable.curator.mechanisms.question import Ask, Exact
from hushtable.curator.mechanisms.ranks import Numbers, Quantiles, Ranks, Reaches, joint_span, span
from hushtable.curator.tally import Grid, Tally
from hushtable.measurement import Measurement
from hushtable.part import Costs, Forecast
from hushtable.plan.columns import shown
from hushtable.privacy.costs import Cost
from hushtable.sampling_error import NOISE_ALONE
from hushtable.statistics.part import StatisticsPart
from hushtable.statistics.subject import Subject

_FINEST_LEVEL = 10**6
_PLACES_OF_ALL_GROUPS = 2 * 10**6
_PLACES_OF_MANY_GROUPS = 10_000
_LEAST_FOR_INTERVALS = Fraction(1, 25)
_FEWEST_TO_HALVE = 6
_FEWEST_TO_HALVE_ON_A_SHORT_GRID = 10
_SHORT_GRID = 256
_FOR_INTERVALS_WHEN_HALVING = Fraction(1, 5)
_HALVING_GROWTH = math.sqrt(3 / 2)  # a cut inherits half the error of each cut that bounds it
_RANKS_NOTE = "In the column's own units that is small where values crowd, and large where they are sparse."
_ENDS_NOTE = (
    "The quantiles 0 and 1 aim some rows inside the least and greatest values, which single people hold."
)
_SAMPLE_NOTE = (
    "These are the sample's quantiles. They have no intervals, since how far they lie from everyone's "
    "depends on the shape of the data."
)


def parts(subjects: Sequence[Subject]) -> Iterator["QuantilesPart"]:
    pools: dict[Numbers, list[Subject]] = defaultdict(list)
    for subject in subjects:
        pools[_numbers(subject)].append(subject)
    return (QuantilesPart(numbers, pool) for numbers, pool in pools.items())


def _numbers(subject: Subject) -> Numbers:
    """More groups get a coarser grid: each has fewer rows to resolve, and the tally stays small."""
    most = max(_PLACES_OF_ALL_GROUPS // math.prod(subject.shape), _PLACES_OF_MANY_GROUPS)
    integer = subject.spec.columns[subject.column].integer
    return Numbers(
        subject.rows, Grid.within(subject.column, subject.bounds, integer=integer, most=most), subject.shape
    )


def _asked_levels(subject: Subject) -> dict[str, Fraction]:
    """By label, in rising order."""
    asked = sorted(set(subject.asked.at or [Decimal("0.5")]))
    return {shown(level): Fraction(level).limit_denominator(_FINEST_LEVEL) for level in asked}


def _ends_notes(subject: Subject) -> list[str]:
    return [_ENDS_NOTE] * bool({0, 1} & set(_asked_levels(subject).values()))


def _centres(chosen: Sequence[Measurement]) -> Integers:
    return np.sort(np.concatenate([each.values for each in chosen], axis=-1))


class QuantilesPart(StatisticsPart):
    def __init__(self, numbers: Numbers, pool: Sequence[Subject]) -> None:
        super().__init__(*pool)
        self._numbers = numbers
        self._levels = tuple(sorted({level for each in pool for level in _asked_levels(each).values()}))

    def subject(self) -> list[Tally]:
        return [self._numbers.tally]

    def predicted_errors(self, costs: Costs) -> Mapping[str, float]:
        """In rows of rank."""
        unit, (questions, _) = self.lead.spec.unit, self._questions(costs)
        return dict.fromkeys(self.shares, float(1 / (questions[0].rate(unit) * unit.row_weight)))

    def forecast(self, subject: Subject, costs: Costs, rows: float | None) -> Forecast:
        question, *_ = self._questions(costs)[0]
        # Where values are spread smoothly, the error in rank is Laplace noise at the question's rate.
        ranks = math.log(20) * self.predicted_errors(costs)[self.name] / subject.chance
        ranks *= _HALVING_GROWTH if isinstance(question, Halving) else 1
        notes = [_RANKS_NOTE, *_ends_notes(subject)]
        if not rows:
            notes += [NOISE_ALONE] * bool(subject.sampling)
            return Forecast(description=subject.title, error=ranks, scale="ranks", notes=notes)
        spread = max(float(level * (1 - level)) for level in _asked_levels(subject).values())
        error = subject.sampling.with_luck(ranks, rows * spread) if subject.sampling else ranks
        points = 100 * min(error / rows, 1)
        return Forecast(description=subject.title, error=points, scale="percentile points", notes=notes)

    def measure(self, costs: Costs, ask: Ask) -> None:
        questions, for_intervals = self._questions(costs)
        chosen = list(map(ask, questions))
        if not self.lead.sampling:
            ask(Reaches(self._numbers, self._levels, _centres(chosen), for_intervals))

    def results(self, measurements: Sequence[Measurement], truth: Exact | None) -> list[figures.Statistic]:
        lead, levels = self.lead, np.array(self._levels)
        grid = Grid.stepped(lead.column, lead.bounds, measurements[0].step)
        centres = _centres(measurements if lead.sampling else measurements[:-1])
        arrays = {"value": self._numbers_at(grid, centres)}
        if not lead.sampling:
            # Rows were rounded to the grid, unless it has a place for every value that they can take.
            is_rounded = not (lead.spec.columns[lead.column].integer and grid.step == 1)
            reaches = measurements[-1].values + is_rounded
            arrays["low"] = self._numbers_at(grid, np.where(levels == 0, 0, centres - reaches))
            arrays["high"] = self._numbers_at(grid, np.where(levels == 1, grid.steps, centres + reaches))
        if truth is not None:
            true = [self._true(ranks) for ranks in self._numbers.ranks(truth)]
            arrays["true"] = np.reshape(true, centres.shape)
        return [self._result(each, arrays) for each in self.pool]

    def _questions(self, costs: Costs) -> tuple[list[Quantiles | Halving], Cost]:
        """What chooses the values, and what is left for their intervals.

        Separate choices do best for a few levels, and for more where a short grid makes ties common.
        Intervals get a small part, and some of what choosing the levels together saves. A sample has none.
        """
        numbers, levels, cost = self._numbers, self._levels, self.pooled(costs)
        inner = tuple(level for level in levels if 0 < level < 1)
        has_intervals = not self.lead.sampling
        is_short = numbers.grid.steps <= _SHORT_GRID
        if len(inner) < (_FEWEST_TO_HALVE_ON_A_SHORT_GRID if is_short else _FEWEST_TO_HALVE):
            part = _LEAST_FOR_INTERVALS + (1 - joint_span(levels) / sum(map(span, levels))) / 3
            part *= has_intervals
            return [Quantiles(numbers, levels, cost * (1 - part))], cost * part
        ends, depth = tuple(level for level in levels if level in (0, 1)), len(inner).bit_length()
        part = _FOR_INTERVALS_WHEN_HALVING * has_intervals
        each = cost * ((1 - part) / (depth + len(ends)))
        at_ends = [Quantiles(numbers, ends, each * len(ends))] if ends else []
        return [Halving(numbers, inner, each * depth), *at_ends], cost * part

    def _numbers_at(self, grid: Grid, places: Integers) -> Floats:
        """Divided last and exactly, so that 7.1 comes out as 7.1."""
        low, high = map(float, self.lead.bounds)
        steps = places.astype(object) + int(grid.low / grid.step)
        return np.asarray(steps * grid.step.numerator / grid.step.denominator, np.float64).clip(low, high)

    def _true(self, ranks: Ranks) -> Floats:
        """For each level, the least value with at least that part of the weight at or below it."""
        if not ranks.places.size:
            return np.full(len(self._levels), np.nan)
        wanted = [math.ceil(level * int(ranks.before[-1])) for level in self._levels]
        return self._numbers_at(self._numbers.grid, ranks.places[ranks.before[1:].searchsorted(wanted)])

    def _result(self, subject: Subject, arrays: Mapping[str, Floats]) -> figures.Statistic:
        asked = _asked_levels(subject)
        own = {
            name: each[..., list(map(self._levels.index, asked.values()))] for name, each in arrays.items()
        }
        return subject.result(
            subject.shown(),
            subject.title,
            value=own["value"],
            low=own.get("low"),
            high=own.get("high"),
            true=own.get("true"),
            further={"quantile": list(asked)} if subject.asked.quantiles else None,
            notes=_ends_notes(subject) + [_SAMPLE_NOTE] * bool(subject.sampling),
        )
