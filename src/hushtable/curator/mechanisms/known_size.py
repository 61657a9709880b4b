"""Three ways to release the mean of a group whose size is public.

Neighbours, for all three: one row is replaced by another in the same group, so groups compose in parallel.
Either row may lack a number, or be left out, and then counts as the middle of the range.
"""

from dataclasses import dataclass, replace
from fractions import Fraction

import numpy as np

from hushtable.arrays import Integers, largest, wide_enough
from hushtable.curator.mechanisms.contribution import require_fixed
from hushtable.curator.mechanisms.moments import power_tallies
from hushtable.curator.mechanisms.question import Exact
from hushtable.curator.meter import Basis, Meter
from hushtable.curator.tally import FITS, Grid, Tally
from hushtable.measurement import Measurement
from hushtable.noise import Randomness, bernoulli, discrete_laplace
from hushtable.privacy.calibration import Sensitivity
from hushtable.privacy.costs import Cost
from hushtable.privacy.thresholds import exp_below


@dataclass(frozen=True, kw_only=True, eq=False)
class KnownGroups:
    """`sizes` is the public number of rows in each group of `rows`."""

    rows: Tally
    grid: Grid
    sizes: Integers

    def exact(self, exact: Exact) -> Integers:
        """Along a last axis, in half steps: the sum about the middle, and half the range for each number."""
        require_fixed(self.rows.columns, exact.unit)
        if not exact.unit.replaces:
            raise ValueError("A group's size is public only under replace-one neighbours.")
        count, total = (
            exact.totals(each).astype(object)[..., FITS] for each in power_tallies(self.rows, self.grid, 1)
        )
        halves = np.asarray(count * self.grid.steps, object)
        return np.stack([np.asarray(2 * total - halves, object), halves], axis=-1)

    def sums(self, exact: Exact) -> Basis:
        return Basis(self.exact(exact)[..., 0], 2 * self.grid.steps)

    def measured(self, kind: str, values: Integers, cost: Cost) -> Measurement:
        values = wide_enough(values, largest(values))
        step = Fraction(1, 2 * self.grid.steps)
        return Measurement(
            kind=kind,
            columns=self.rows.columns,
            values=values,
            step=step,
            cost=cost,
            about={"of": self.grid.column},
        )


@dataclass(frozen=True)
class NoisyMean:
    """Noise of scale (high - low) / epsilon on each sum, and so (high - low) / (n epsilon) on the mean.

    Sensitivity: the range. Where one of the two rows has no number the sum moves by only half the range,
    which leaves the other half to count such rows at no further cost.
    Cost: `cost`. Source: see `calibrate`.
    """

    groups: KnownGroups
    cost: Cost

    def sensitivity(self) -> Sensitivity:
        return Sensitivity.each(2 * self.groups.grid.steps)

    def answer(self, exact: Exact, meter: Meter) -> Measurement:
        values, noise = meter.perturb(self.groups.exact(exact), self.sensitivity(), self.cost)
        return replace(self.groups.measured("known-size sums", values, self.cost), noise=noise)


@dataclass(frozen=True)
class CoinMean:
    """One coin for each group, whose chance runs from q at the low end of the range to 1 - q at the high end.

    Sensitivity: a replacement moves the chance by (1 - 2q) / n, and neither side's chance is below q.
    Cost: epsilon, with q = 1 / (2 + n (e^epsilon - 1)) rounded up.
    """

    groups: KnownGroups
    cost: Cost

    def least_chance(self, size: int) -> Fraction:
        return 1 / (2 + size * (exp_below(self.cost.pure_epsilon) - 1))

    def answer(self, exact: Exact, meter: Meter) -> Measurement:
        sums, sizes = self.groups.sums(exact), self.groups.sizes

        def toss(source: Randomness) -> Integers:
            coins = []
            for centred, size in zip(sums.values.flat, sizes.ravel().tolist(), strict=True):
                lean = Fraction(centred, 2 * self.groups.grid.steps * max(size, 1))
                coins.append(
                    int(bernoulli(Fraction(1, 2) + (1 - 2 * self.least_chance(size)) * lean, 1, source)[0])
                )
            return np.reshape(coins, sizes.shape)

        return replace(
            self.groups.measured("mean coins", meter.draw(self.cost, toss, sums), self.cost), step=Fraction(1)
        )


@dataclass(frozen=True)
class ExponentialMean:
    """The exponential mechanism over every possible sum, scored by its distance from the true one.

    That is Laplace noise of twice the usual scale, drawn again until the sum is possible.
    Sensitivity: the range. Cost: epsilon. Source: McSherry and Talwar 2007.
    """

    groups: KnownGroups
    cost: Cost

    @property
    def scale(self) -> Fraction:
        return 4 * self.groups.grid.steps / self.cost.pure_epsilon

    def answer(self, exact: Exact, meter: Meter) -> Measurement:
        sums, sizes = self.groups.sums(exact), self.groups.sizes

        def pick(centred: int, reach: int, source: Randomness) -> int:
            while reach:
                batch = min(16 + int(4 * self.scale / reach), 2**20)
                tries = discrete_laplace(self.scale, batch, source).astype(object) + centred
                if (possible := tries[abs(tries) <= reach]).size:
                    return int(possible[0])
            return 0

        def sample(source: Randomness) -> Integers:
            pairs = zip(sums.values.flat, sizes.ravel().tolist(), strict=True)
            picks = [pick(centred, size * self.groups.grid.steps, source) for centred, size in pairs]
            return np.array(picks, object).reshape(sizes.shape)

        return self.groups.measured("chosen sums", meter.draw(self.cost, sample, sums), self.cost)
