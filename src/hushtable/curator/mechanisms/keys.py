"""Publish the keys that enough units hold, with their noisy counts. Nothing is said of the others."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any

import numpy as np

from hushtable.arrays import Integers, largest, wide_enough
from hushtable.curator.mechanisms.question import Exact
from hushtable.curator.meter import Basis, Meter
from hushtable.curator.tally import Holders, Spellings
from hushtable.measurement import Measurement
from hushtable.noise import Randomness, uniform_below
from hushtable.privacy.calibration import Sensitivity, calibrate
from hushtable.privacy.costs import Cost
from hushtable.privacy.thresholds import CERTAIN, exceeded_rarely, keep_chances
from hushtable.privacy.unit import Unit

WHOLE = 2**16
"""The weight of a unit that holds one key."""


@dataclass(frozen=True)
class SingleKeys:
    """Each unit holds one key, and each key is kept as often as any mechanism could keep it.

    The noise is bounded, and a key is kept when its noisy count passes that bound, which a count of 0 cannot.
    Neighbours: one unit added or removed. Sensitivity: one count moves by 1.
    Cost: (epsilon, delta). Source: see `keep_chances`.
    """

    column: str
    cost: Cost

    @property
    def spellings(self) -> Spellings:
        return Spellings(column=self.column, most=1)

    def answer(self, exact: Exact, meter: Meter) -> Measurement:
        holders, chances = exact.holders(self.spellings), keep_chances(self.cost.epsilon, self.cost.delta)
        ladder = np.array(chances, object)
        middle = int(np.searchsorted(ladder, CERTAIN // 2, "right"))
        counts = Basis(_weights(holders, [0, 1]), 1, keys=[holders.names])

        def keep(source: Randomness) -> Measurement:
            least_kept = np.searchsorted(ladder, uniform_below(CERTAIN, len(holders.names), source), "right")
            noisy, about = counts.values - least_kept + middle, {"margin": _margin(chances, middle)}
            return _kept(self.column, holders.names, noisy, middle, self.cost, about)

        return meter.draw(self.cost, keep, counts)


def _margin(chances: Sequence[int], middle: int) -> int:
    """The least h such that the noise is within h of zero 95% of the time."""
    last = len(chances) - 1
    within = (chances[min(middle + h, last)] - chances[max(middle - h - 1, 0)] for h in range(last + 1))
    return next(h for h, chance in enumerate(within) if 20 * chance >= 19 * CERTAIN)


@dataclass(frozen=True)
class WeightedKeys:
    """A unit with k keys gives each 1/k under Laplace noise, or 1/sqrt(k) under Gaussian, rounded down.

    Neighbours: one unit added or removed, or replaced.
    Sensitivity: 1, in the norm that the noise needs; under replacement L1 = L2^2 = 2. The threshold is such
    that any of a unit's own keys appears with chance at most delta, or half that under replacement.
    Cost: `cost`, with its delta. Source: Gopi and others 2020, "Differentially Private Set Union".
    """

    spellings: Spellings
    cost: Cost

    def answer(self, exact: Exact, meter: Meter) -> Measurement:
        holders = exact.holders(self.spellings)
        noisy, noise = meter.perturb(
            _weights(holders, self._shares()), self._sensitivity(exact.unit), self.cost, holders.names
        )
        kept = _kept(self.spellings.column, holders.names, noisy, self.threshold(exact.unit), self.cost, {})
        return replace(kept, noise=noise, step=Fraction(1, WHOLE))

    def _shares(self) -> list[int]:
        among = range(1, self.spellings.most + 1)
        return [0, *(WHOLE // k if self.cost.is_pure else math.isqrt(WHOLE**2 // k) for k in among)]

    def _sensitivity(self, unit: Unit) -> Sensitivity:
        l1 = WHOLE * (1 if self.cost.is_pure else self.spellings.most)
        return Sensitivity(l1=unit.sides * l1, l2_squared=unit.sides * WHOLE**2)

    def threshold(self, unit: Unit) -> int:
        noise, delta = calibrate(self._sensitivity(unit), self.cost), self.cost.delta / unit.sides
        return max(share + exceeded_rarely(noise, delta / k) for k, share in enumerate(self._shares()) if k)


def _weights(holders: Holders, shares: Sequence[int]) -> Integers:
    totals = np.zeros(len(holders.names), np.int64)
    np.add.at(totals, holders.keys, holders.units * np.array(shares)[holders.among])
    return totals


def _kept(
    column: str, names: Sequence[str], noisy: Integers, least: int, cost: Cost, about: dict[str, Any]
) -> Measurement:
    kept = np.flatnonzero(noisy >= least)
    values = wide_enough(noisy[kept], largest(noisy[kept]))
    about = {"keys": [names[place] for place in kept.tolist()], "threshold": least, **about}
    return Measurement(kind="keys", columns=(column,), values=values, cost=cost, about=about)
