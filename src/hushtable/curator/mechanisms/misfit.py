"""How far public guesses at tables are from the truth: which are worst, and by how much.

A guess's distance is the sum over its cells of |guess - true|, in integers where a row is `unit.row_weight`.
One unit moves the true table, and so the distance, by at most the table's L1 sensitivity, up or down.
"""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from hushtable.arrays import Integers, largest, wide_enough
from hushtable.curator.mechanisms.counts import Counts
from hushtable.curator.mechanisms.merged import View
from hushtable.curator.mechanisms.question import Exact
from hushtable.curator.meter import Choice, Meter
from hushtable.measurement import Measurement
from hushtable.privacy.calibration import Sensitivity
from hushtable.privacy.costs import Cost, root_below
from hushtable.privacy.unit import Unit


@dataclass(frozen=True, eq=False)
class Guess:
    """Its score is its distance less the public `handicap`."""

    view: View
    table: Integers
    handicap: int


@dataclass(frozen=True, eq=False)
class WorstGuesses:
    """Up to `picks` guesses, each by the exponential mechanism. No two picks share a pair of columns.

    Neighbours: one unit added or removed, or replaced.
    Sensitivity: s, a table's L1 sensitivity, for every score. Earlier picks settle which guesses remain.
    Cost: `cost`, an equal part for each pick. At rate epsilon / 2s a pick is epsilon-DP (McSherry and Talwar
    2007). It is also epsilon-bounded-range, and so (epsilon^2 / 8)-zCDP (Cesar and Rogers 2021).
    """

    guesses: Sequence[Guess]
    picks: int
    cost: Cost

    def rate(self, unit: Unit) -> Fraction:
        each = self.cost * Fraction(1, self.picks)
        epsilon = each.epsilon if each.is_pure else root_below(8 * each.rho)
        return epsilon / (2 * Counts.sensitivity(unit).l1)

    def answer(self, exact: Exact, meter: Meter) -> Measurement:
        scores, rate = list(self._scores(exact)), self.rate(exact.unit)
        choose, left, picked = meter.chooser(self.cost), list(range(len(scores))), list[int]()
        while left and len(picked) < self.picks:
            picked.append(left.pop(choose(Choice([scores[i] for i in left], rate))))
            taken = set(self.guesses[picked[-1]].view.columns)
            left = [i for i in left if len(taken.intersection(self.guesses[i].view.columns)) < 2]
        about = {"tables": [list(self.guesses[i].view.columns) for i in picked]}
        return Measurement(kind="choice", columns=(), values=np.array(picked), cost=self.cost, about=about)

    def _scores(self, exact: Exact) -> Iterator[int]:
        for columns, guesses in itertools.groupby(self.guesses, lambda guess: guess.view.columns):
            table = exact.counts(columns)
            for guess in guesses:
                yield _distance(guess.view.of(table), guess.table) - guess.handicap


@dataclass(frozen=True, eq=False)
class LargestMisses:
    """For each band of tables, the most by which a table's distance exceeds its public allowance, with noise.

    `tables` are in whole rows, and may leave out the last levels of a column. A band maps tables to
    their allowances, in whole rows too. `label` names the tables, for whoever reads the answer.
    Neighbours: one unit added or removed, or replaced.
    Sensitivity: each of the b maxima moves by at most s, a table's L1 sensitivity: L1 = b s, L2^2 = b s^2.
    Cost: `cost`. Source: see `calibrate`.
    """

    tables: Mapping[tuple[str, ...], Integers]
    bands: Sequence[Mapping[tuple[str, ...], int]]
    label: str
    cost: Cost

    @staticmethod
    def sensitivity(bands: int, unit: Unit) -> Sensitivity:
        return Sensitivity.each(Counts.sensitivity(unit).l1, bands)

    def answer(self, exact: Exact, meter: Meter) -> Measurement:
        row = exact.unit.row_weight

        def miss(columns: tuple[str, ...], allowance: int) -> int:
            guess = self.tables[columns]
            true = np.asarray(exact.counts(columns)[tuple(map(slice, guess.shape))])
            return _distance(true, wide_enough(guess, largest(guess) * row) * row) - allowance * row

        misses = np.array([max(itertools.starmap(miss, band.items())) for band in self.bands], dtype=object)
        values, noise = meter.perturb(misses, self.sensitivity(len(self.bands), exact.unit), self.cost)
        return Measurement(
            kind="misses",
            columns=(),
            values=values,
            noise=noise,
            step=Fraction(1, row),
            cost=self.cost,
            about={"of": self.label},
        )


def _distance(true: Integers, guess: Integers) -> int:
    guess = np.asarray(guess)
    bound = (largest(true) + largest(guess)) * true.size
    return int(np.sum(np.abs(wide_enough(true, bound) - wide_enough(guess, bound))))
