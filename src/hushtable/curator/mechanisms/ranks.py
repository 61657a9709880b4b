"""Choose quantiles by their rank, and then how far each one's interval must reach."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from itertools import pairwise

import numpy as np

from hushtable.arrays import Integers, wide_enough
from hushtable.curator.mechanisms.contribution import spread, unit_weight
from hushtable.curator.mechanisms.question import Exact
from hushtable.curator.meter import Basis, Choice, Choose, Meter
from hushtable.curator.tally import FITS, Fit, Grid, Tally
from hushtable.measurement import Measurement
from hushtable.privacy.costs import Cost, root_below
from hushtable.privacy.unit import Unit

_HALF = Fraction(1, 2)
_MOST_TO_FLIP = 4096
_ODDS_OF_COVERING = 20


@dataclass(frozen=True)
class Ranks:
    """One group's occupied places on the grid, in order. `before[i]` is the weight below `places[i]`."""

    places: Integers
    before: Integers

    def below(self, places: Integers) -> Integers:
        return self.before[self.places.searchsorted(places)]

    def excess(self, below: Integers, level: Fraction) -> Integers:
        """Each weight less `level` of all the weight, times the level's denominator."""
        total = int(self.before[-1])
        below = wide_enough(below, 4 * total * level.denominator)
        return np.asarray(below * level.denominator - total * level.numerator)

    def each_of(self, size: int) -> "Runs":
        below = self.below(np.arange(size + 1))
        return Runs(self, below[:-1], below[1:], None)

    def runs_in(self, size: int) -> "Runs":
        """Each occupied place, and the empty stretches before, between and after them."""
        below, ends = self.before.repeat(2), np.append(np.add.outer(self.places, [0, 1]), size)
        return Runs(self, below[:-1], below[1:], np.diff(ends, prepend=0))


@dataclass(frozen=True)
class Runs:
    """The grid in runs of places that are all alike, with the weight `short` of each run and `past` it."""

    ranks: Ranks
    short: Integers
    past: Integers
    lengths: Integers | None

    def distance(self, level: Fraction, inset: int = 0) -> Integers:
        """How far the ranks in each run lie from the wanted one, which `inset` raises.

        It is negative where they surround it, so a value that many rows share stands out twice as far.
        """
        short, past = (self.ranks.excess(each, level) for each in (self.short, self.past))
        if abs(inset) >= 2**60:
            short, past = short.astype(object), past.astype(object)
        return np.asarray(np.maximum(short - inset, inset - past))


@dataclass(frozen=True)
class Numbers:
    """The numbers of `rows` on a grid, group by group."""

    rows: Tally
    grid: Grid
    shape: tuple[int, ...]

    @property
    def tally(self) -> Tally:
        return replace(self.rows, by=(*self.rows.by, Fit(self.grid.column), self.grid))

    def basis(self, exact: Exact) -> Basis:
        """The weight at each occupied place."""
        found = exact.groups(self.tally)
        return Basis(found.totals, spread(self.rows, exact.unit).l1, keys=found.keys)

    def ranks(self, exact: Exact) -> Iterator[Ranks]:
        return self.ranks_in(self.basis(exact))

    def ranks_in(self, weights: Basis) -> Iterator[Ranks]:
        """For every group, empty or not."""
        *keys, fit, places = map(np.asarray, weights.keys)
        kept = fit == FITS
        groups = np.zeros(np.count_nonzero(kept), np.int64)
        for size, key in zip(self.shape, keys, strict=True):
            groups = groups * size + key[kept]
        places, before = places[kept].astype(np.int64), np.append(0, weights.values[kept].cumsum())
        starts = groups.searchsorted(np.arange(math.prod(self.shape) + 1)).tolist()
        for start, end in pairwise(starts):
            yield Ranks(places[start:end], before[start : end + 1] - before[start])

    def rate(self, levels: Sequence[Fraction], load: Fraction, cost: Cost, unit: Unit) -> Fraction:
        """For one choice at each level, whose spans come to `load` together: see `rate_for`.

        Costs grow at least linearly with weight, so a unit that is spread over groups costs no more than one
        in a single group. A replacement is a removal and an addition; inside one group it moves no score by
        more than its weight.
        """
        spans, weight = [span(level) for level in levels], spread(self.rows, unit).l1
        if unit.replaces and not self.rows.by:
            spans, load = [Fraction(2)] * len(levels), Fraction(2 * len(levels))
            weight = unit_weight(self.rows, unit)
        return rate_for(spans, load, cost) / weight

    def measurement(self, kind: str, found: object, levels: Sequence[Fraction], cost: Cost) -> Measurement:
        return Measurement(
            kind=kind,
            columns=self.rows.columns,
            values=np.array(found, np.int64).reshape(*self.shape, len(levels)),
            step=self.grid.step,
            cost=cost,
            about={"of": self.grid.column, "low": str(self.grid.low), "at": list(map(str, levels))},
        )


def rate_for(spans: Sequence[Fraction], load: Fraction, cost: Cost) -> Fraction:
    """The fall in a candidate's log weight for each unit of score, that a weight of 1 pays `cost` for.

    A choice whose scores move within a span costs epsilon = rate * span. The exponential mechanism is also
    (rate * span)^2 / 8-zCDP (Cesar and Rogers 2021).
    """
    return cost.epsilon / load if cost.is_pure else root_below(8 * cost.rho / sum(each**2 for each in spans))


def span(level: Fraction) -> Fraction:
    """A row moves `excess` by 1 - level above it and -level elsewhere, and a score as far either way."""
    return 2 * max(level, 1 - level)


def joint_span(levels: Sequence[Fraction]) -> Fraction:
    """The most that one added row's spans of `distance` come to, over all the levels.

    Take a level a > 1/2 and a row whose middle rank is at most a. Distances below the row rise by a, and the
    others move by at most 1 - a, so the span is 1 and not 2a. Likewise for a < 1/2 and a row ranked at least
    a. A row is in the lower half or the upper, so one side's levels cost 1 each. The ends aim at an inset
    rank that may lie in either half, and get no such discount.
    """
    savings = [(level > _HALF, span(level) - 1) for level in levels if 0 < level < 1]
    saved = min(sum(saving for side, saving in savings if side == upper) for upper in (False, True))
    return sum(map(span, levels), Fraction()) - saved


@dataclass(frozen=True)
class Quantiles:
    """For each group and level, a place on the grid whose rank is near that level. They come out sorted.

    Short grids use permute-and-flip, and long ones the exponential mechanism over runs of equal score.
    Neighbours: one unit added or removed, or replaced. Sensitivity: see `joint_span`.
    Cost: `cost`; see `Numbers.rate`. Source: Smith 2011; McKenna and Sheldon 2020.
    """

    numbers: Numbers
    levels: tuple[Fraction, ...]
    cost: Cost

    def rate(self, unit: Unit) -> Fraction:
        return self.numbers.rate(self.levels, joint_span(self.levels), self.cost, unit)

    def answer(self, exact: Exact, meter: Meter) -> Measurement:
        rate = self.rate(exact.unit)
        # Every empty place beyond the data has rank 0, so an end aims far enough in to outweigh them all.
        inset = math.ceil(Fraction(math.log(_ODDS_OF_COVERING * self.numbers.grid.steps)) / rate)
        insets = [inset * ((level == 0) - (level == 1)) for level in self.levels]
        choose = meter.chooser(self.cost)
        found = [sorted(self._places(ranks, insets, rate, choose)) for ranks in self.numbers.ranks(exact)]
        return self.numbers.measurement("quantiles", found, self.levels, self.cost)

    def _places(self, ranks: Ranks, insets: list[int], rate: Fraction, choose: Choose) -> Iterator[int]:
        size = self.numbers.grid.steps + 1
        flips = self.cost.is_pure and size <= _MOST_TO_FLIP
        runs = ranks.each_of(size) if flips else ranks.runs_in(size)
        for level, inset in zip(self.levels, insets, strict=True):
            yield choose(Choice(-runs.distance(level, inset), rate / level.denominator, flips, runs.lengths))


@dataclass(frozen=True, eq=False)
class Reaches:
    """For each public centre, a number of steps that reaches the true quantile at least 95% of the time.

    The candidates are 0, 1, 2, 4 ... steps. One reaches the quantile if its `clearance` is positive. The aim
    is the first whose clearance passes a margin: it scores at least 0, and one that falls short scores at
    most -margin. So of n candidates a short one is chosen with chance at most n exp(-rate * margin), whatever
    the data; permute-and-flip halves that, as it must also come before the best in the order.
    Neighbours: one unit added or removed, or replaced. Sensitivity: see `span`.
    Cost: `cost`; see `Numbers.rate`. Source: McSherry and Talwar 2007; McKenna and Sheldon 2020.
    """

    numbers: Numbers
    levels: tuple[Fraction, ...]
    centres: Integers
    cost: Cost

    def rate(self, unit: Unit) -> Fraction:
        return self.numbers.rate(self.levels, sum(map(span, self.levels), Fraction()), self.cost, unit)

    def answer(self, exact: Exact, meter: Meter) -> Measurement:
        rate, choose = self.rate(exact.unit), meter.chooser(self.cost)
        odds = _ODDS_OF_COVERING * len(self._candidates) / (2 if self.cost.is_pure else 1)
        # One more row covers every convention for a quantile that falls between two rows.
        margin = math.ceil(Fraction(math.log(odds)) / rate) + exact.unit.row_weight

        def reach(ranks: Ranks, centre: int, level: Fraction) -> int:
            scores = self.scores(ranks, centre, level, margin)
            return self._candidates[choose(Choice(scores, rate / level.denominator, flips=self.cost.is_pure))]

        centres = self.centres.reshape(-1, len(self.levels)).tolist()
        found = [
            reach(ranks, centre, level)
            for ranks, own in zip(self.numbers.ranks(exact), centres, strict=True)
            for centre, level in zip(own, self.levels, strict=True)
        ]
        return self.numbers.measurement("reaches", found, self.levels, self.cost)

    def scores(self, ranks: Ranks, centre: int, level: Fraction, margin: int) -> list[int]:
        """One for each candidate up to the first that is sure to reach, which the centre alone settles."""
        wanted = margin * level.denominator
        surplus = [clearance - wanted for clearance in self._clearances(ranks, centre, level)]
        if not surplus:
            return [0]
        between = (min(own, -shorter) for shorter, own in pairwise(surplus))
        return [surplus[0], *between, -surplus[-1]]

    def _clearances(self, ranks: Ranks, centre: int, level: Fraction) -> list[int]:
        """By how much weight the nearer end passes the quantile. An end at the edge of the range is sure.

        No noisy figure can bound a minimum from below or a maximum from above, so those ends are the edges.
        """
        down, up = centre if level > 0 else 0, self.numbers.grid.steps - centre if level < 1 else 0
        lows = [centre - reach for reach in self._candidates if reach < down]
        highs = [centre + reach + 1 for reach in self._candidates if reach < up]
        excess = ranks.excess(ranks.below(np.array(lows + highs, np.int64)), level).tolist()
        sides = [-each for each in excess[: len(lows)]], excess[len(lows) :]
        return [*map(min, *sides), *max(sides, key=len)[min(len(lows), len(highs)) :]]

    @cached_property
    def _candidates(self) -> list[int]:
        return [0, *(1 << power for power in range(self.numbers.grid.steps.bit_length() + 1))]
