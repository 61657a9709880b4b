"""Name the commonest levels of each group, in order, and nothing about their counts."""

import math
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from hushtable.arrays import Integers, exact_sum
from hushtable.curator.mechanisms.contribution import spread
from hushtable.curator.mechanisms.question import Exact
from hushtable.curator.meter import Basis, Choice, Meter
from hushtable.curator.tally import Tally
from hushtable.measurement import Measurement
from hushtable.noise import Randomness, discrete_laplace
from hushtable.noise.selection import highest
from hushtable.privacy.calibration import calibrate
from hushtable.privacy.costs import Cost, root_below
from hushtable.privacy.thresholds import stability_threshold
from hushtable.privacy.unit import Unit

ABSTAINED = -1


@dataclass(frozen=True)
class Contest:
    """The first `candidates` levels of the last key of `votes` compete for `k` places in each group."""

    votes: Tally
    candidates: int
    k: int

    def counts(self, exact: Exact) -> Integers:
        """A row for each group."""
        totals = exact.totals(self.votes)
        return totals.reshape(math.prod(totals.shape[:-1]), totals.shape[-1])[:, : self.candidates]

    def moves(self, unit: Unit) -> int:
        """How far one unit can move the difference of two counts, summed over groups.

        Adding a unit lowers no count, so this is its weight. A replacement doubles it.
        """
        return spread(self.votes, unit).l1

    def measurement(self, method: str, winners: object, cost: Cost) -> Measurement:
        values = np.array(winners, np.int64)
        return Measurement(
            kind="winners", columns=self.votes.columns, values=values, cost=cost, about={"method": method}
        )


@dataclass(frozen=True)
class OneByOne:
    """Permute-and-flip or the exponential mechanism, k times, each among the levels that are left.

    Neighbours: one unit added or removed, or replaced. Sensitivity: see `Contest.moves`.
    Cost: each choice is e-DP with e = rate * moves, and so e^2 / 2-zCDP. The exponential mechanism alone has
    bounded range, and is e^2 / 8-zCDP.
    Source: McKenna and Sheldon 2020; McSherry and Talwar 2007; Cesar and Rogers 2021.
    """

    contest: Contest
    method: str
    cost: Cost

    def scale(self, unit: Unit) -> Fraction:
        """One over the rate."""
        if self.cost.is_pure:
            return self.contest.moves(unit) * self.contest.k / self.cost.epsilon
        squared = (8 if self.method == "exponential" else 2) * self.cost.rho / self.contest.k
        return self.contest.moves(unit) / root_below(squared)

    def answer(self, exact: Exact, meter: Meter) -> Measurement:
        rate, choose = 1 / self.scale(exact.unit), meter.chooser(self.cost)

        def ranking(counts: Integers) -> list[int]:
            left, winners = np.arange(len(counts)), []
            for _ in range(self.contest.k):
                chosen = choose(Choice(counts[left], rate, flips=self.method != "exponential"))
                winners.append(int(left[chosen]))
                left = np.delete(left, chosen)
            return winners

        winners = [ranking(row) for row in self.contest.counts(exact)]
        return self.contest.measurement(self.method, winners, self.cost)


@dataclass(frozen=True)
class NoisyMax:
    """The order of a table with Laplace or Gaussian noise in every cell, so any k costs the same.

    Neighbours: one unit added or removed, or replaced. Sensitivity: see `spread`.
    Cost: `cost`, which for Gaussian noise must be in rho. Source: see `calibrate`.
    """

    contest: Contest
    method: str
    cost: Cost

    def scale(self, unit: Unit) -> Fraction:
        """Of the Laplace noise, or the Gaussian's sigma."""
        if self.method == "laplace":
            return self.contest.moves(unit) / self.cost.pure_epsilon
        return root_below(calibrate(spread(self.contest.votes, unit), self.cost).parameter)

    def answer(self, exact: Exact, meter: Meter) -> Measurement:
        counts = self.contest.counts(exact)
        if self.method == "laplace":
            scale, votes = self.scale(exact.unit), Basis(counts, self.contest.moves(exact.unit))
            noisy = meter.draw(
                self.cost,
                lambda source: exact_sum(counts, discrete_laplace(scale, counts.shape, source)),
                votes,
            )
        else:
            noisy, _ = meter.perturb(counts, spread(self.contest.votes, exact.unit), self.cost)
        winners = meter.draw(Cost(), lambda source: [highest(row, self.contest.k, source) for row in noisy])
        return self.contest.measurement(self.method, winners, self.cost)


@dataclass(frozen=True)
class StableWinners:
    """The exact ranking of each group whose narrowest lead, with Laplace noise, is clear. Others abstain.

    Neighbours: one unit added or removed, or replaced.
    Sensitivity: see `Contest.moves`. A neighbour can have another ranking only where a lead is at most
    that, and such a group passes with chance at most delta over the number of groups that a unit can touch.
    Cost: (epsilon, delta), and so delta-approximate epsilon^2 / 2-zCDP.
    Source: Thakurta and Smith 2013; Bun and Steinke 2016.
    """

    contest: Contest
    method: str
    cost: Cost

    def scale(self, unit: Unit) -> Fraction:
        return self.contest.moves(unit) / self.cost.pure_epsilon

    def threshold(self, unit: Unit, groups: int) -> int:
        """The least noisy lead that is clear."""
        # A person's weight can be spread over many more groups than max_rows, and any of it breaks a tie.
        touched = min(groups, unit.weight * unit.sides)
        return self.contest.moves(unit) + stability_threshold(self.scale(unit), self.cost.delta / touched)

    def leads(self, counts: Integers) -> Integers:
        """For each group, the least gap below any of the first k places. The last place leads zero."""
        ordered = np.sort(np.pad(counts, [(0, 0), (1, 0)]), axis=1)[:, -self.contest.k - 1 :]
        return np.asarray(np.diff(ordered, axis=1).min(axis=1))

    def answer(self, exact: Exact, meter: Meter) -> Measurement:
        unit, counts = exact.unit, self.contest.counts(exact)
        least = self.threshold(unit, len(counts))
        leads = Basis(self.leads(counts), self.contest.moves(unit))

        def noisy_leads(source: Randomness) -> Integers:
            return exact_sum(leads.values, discrete_laplace(self.scale(unit), len(counts), source))

        noisy = meter.draw(self.cost, noisy_leads, leads).tolist()

        def rankings(source: Randomness) -> list[list[int]]:
            return [
                highest(row, self.contest.k, source) if lead >= least else [ABSTAINED] * self.contest.k
                for row, lead in zip(counts, noisy, strict=True)
            ]

        return self.contest.measurement(self.method, meter.draw(Cost(), rankings), self.cost)
