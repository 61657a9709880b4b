"""Many quantiles at once: cut the rows at the middle one, and find the others in the two parts."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property

import numpy as np

from hushtable.arrays import Integers, wide_enough
from hushtable.curator.mechanisms.contribution import spread
from hushtable.curator.mechanisms.question import Exact
from hushtable.curator.mechanisms.ranks import Numbers, Ranks, rate_for, span
from hushtable.curator.meter import Meter
from hushtable.measurement import Measurement
from hushtable.noise import Randomness, exponential_mechanism
from hushtable.noise.coins import WORD_BITS, exp_coin
from hushtable.privacy.costs import Cost
from hushtable.privacy.unit import Unit

SLICES = 2**24
"""A row is spread evenly over this many slices of its place, so that a cut can divide equal values."""
_DOUBLING = np.concatenate([-(2 ** np.arange(60))[::-1], [0], 2 ** np.arange(60)])


@dataclass(frozen=True)
class Stretch:
    """The slices from `start` up to `end`. A cut is made before a slice, anywhere from `start` to `end`."""

    ranks: Ranks
    start: int
    end: int

    def excess(self, cuts: Integers, level: Fraction) -> Integers:
        """The weight below each cut, less the wanted weight, times SLICES and the level's denominator."""
        low, high = self._ends
        below = wide_enough(self._below(cuts), 2 * high * level.denominator)
        return np.asarray((below - low) * level.denominator - (high - low) * level.numerator)

    def cut(self, level: Fraction, rate: Fraction, source: Randomness) -> int:
        """A cut with chance proportional to exp(-rate * |excess|), with the excess in units of weight.

        The excess never falls, so a run's ends bound its weights. A run is drawn by that bound, and a uniform
        cut in it is kept with the exact ratio. How the runs are laid out changes only the number of tries.
        """
        edges, fine_rate = self._edges(level), rate / (SLICES * level.denominator)
        lengths = edges[1:] - edges[:-1]
        first, last = self.excess(np.concatenate([edges[:-1], edges[1:] - 1]), level).reshape(2, -1)
        least = np.maximum(np.maximum(first, -last), 0)
        while True:
            run = exponential_mechanism(-least, fine_rate, source, lengths)
            cut = int(edges[run]) + source.below(int(lengths[run]))
            beyond = abs(int(self.excess(np.array([cut]), level)[0])) - int(least[run])
            if exp_coin(source.bits(WORD_BITS), Fraction(1), fine_rate * beyond, source):
                return cut

    @cached_property
    def _ends(self) -> list[int]:
        ends: list[int] = self._below(np.array([self.start, self.end])).tolist()
        return ends

    def _below(self, cuts: Integers) -> Integers:
        places, slices = np.divmod(cuts, SLICES)
        most = int(self.ranks.before[-1]) * SLICES
        short, past = (wide_enough(self.ranks.below(each), most) for each in (places, places + 1))
        return np.asarray(short * SLICES + (past - short) * slices.astype(short.dtype))

    def _edges(self, level: Fraction) -> Integers:
        """Of runs that double in length away from the best cut, so that about half of all tries are kept."""
        low, high = self._ends
        best, before = self.start, self.ranks.before
        if high > low:
            wanted = low + (high - low) * level.numerator // level.denominator
            at = int(before.searchsorted(wanted // SLICES, "right")) - 1
            short, past = int(before[at]), int(before[at + 1])
            best = int(self.ranks.places[at]) * SLICES + (wanted - short * SLICES) // (past - short)
        edges = best + _DOUBLING
        return np.concatenate(
            [[self.start], edges[(edges > self.start) & (edges <= self.end)], [self.end + 1]]
        )


@dataclass(frozen=True)
class Halving:
    """A place for each group and level between 0 and 1. Error grows with the logarithm of their number.

    Neighbours: one unit added or removed, or replaced.
    Sensitivity: see `span`. Each slice of a row lies in one stretch at each depth, and moves the scores of
    that stretch alone, in proportion to its weight.
    Cost: `cost`, which the cuts on any one path share. Source: Kaplan, Schnapp and Stemmer 2022.
    """

    numbers: Numbers
    levels: tuple[Fraction, ...]
    cost: Cost

    def rate(self, unit: Unit) -> Fraction:
        """That of a typical cut."""
        return self._rate(Fraction(1, 2), self.cost * Fraction(1, len(self.levels).bit_length()), unit)

    def answer(self, exact: Exact, meter: Meter) -> Measurement:
        steps = self.numbers.grid.steps
        weights = self.numbers.basis(exact)

        def choose(source: Randomness) -> list[int]:
            wholes = (Stretch(ranks, 0, (steps + 1) * SLICES) for ranks in self.numbers.ranks_in(weights))
            return [
                min(cut // SLICES, steps)
                for whole in wholes
                for cut in self._cuts(whole, self.levels, self.cost, exact.unit, source)
            ]

        return self.numbers.measurement(
            "quantiles", meter.draw(self.cost, choose, weights), self.levels, self.cost
        )

    def _rate(self, level: Fraction, cost: Cost, unit: Unit) -> Fraction:
        return rate_for([span(level)], span(level), cost) / spread(self.numbers.rows, unit).l1

    def _cuts(
        self, stretch: Stretch, levels: Sequence[Fraction], left: Cost, unit: Unit, source: Randomness
    ) -> Iterator[int]:
        """In order. The `levels` are relative to the stretch, and `left` is what its paths may still cost."""
        if not levels:
            return
        count = len(levels)
        middle = min((count - 1) // 2, count // 2, key=lambda place: span(levels[place]))
        level, share = levels[middle], Fraction(1, count.bit_length())
        rate = self._rate(level, left * share, unit)
        cut = stretch.cut(level, rate, source)
        lower = [each / level for each in levels[:middle]]
        upper = [(each - level) / (1 - level) for each in levels[middle + 1 :]]
        left *= 1 - share
        yield from self._cuts(Stretch(stretch.ranks, stretch.start, cut), lower, left, unit, source)
        yield cut
        yield from self._cuts(Stretch(stretch.ranks, cut, stretch.end), upper, left, unit, source)
