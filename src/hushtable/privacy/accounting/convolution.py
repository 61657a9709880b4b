"""Compose privacy loss distributions on a grid. Every approximation adds to delta, and none takes from it.

A mechanism is known by its curve: delta at each epsilon >= 0, for removing a person and for adding one.
The curve is convex in e^epsilon, so the distribution on a grid whose curve joins the grid's points by
straight lines lies above it, and stays above under composition.
Source: Doroshenko, Ghazi, Kamath, Kumar and Manurangsi 2022, "Connect the Dots".
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import fft

from hushtable.arrays import Floats

Curve = Callable[[Floats, bool], Floats]
"""Deltas at these epsilons, for adding a person (true) or for removing one (false)."""

PROBES = np.geomspace(1e-15, 1e40, 400)
_TAIL = 1e-20  # about the chance that is counted as an infinite loss
_STEPS_IN_A_DEVIATION = 40  # the grid then adds about a ten-thousandth to epsilon
_USUAL_POINTS, _MOST_POINTS = 2**14, 2**21
_LEAST_LOSS = -60.0
_MOST_MAGNIFIED = 7.0  # the logarithm of what the FFT's error grows by, at the mean loss
_ROUNDING = 2.0**-53


@dataclass(frozen=True)
class Losses:
    """The loss is (first + i) * step with chance at most masses[i], and is otherwise infinite, or lower."""

    step: float
    first: int
    masses: Floats
    infinite: float

    @property
    def values(self) -> Floats:
        return (self.first + np.arange(len(self.masses), dtype=np.float64)) * self.step

    def cumulant(self, tilt: float) -> float:
        """The logarithm of the mean of e^(tilt * loss), over the finite losses."""
        present = self.masses > 0
        exponents = tilt * self.values[present]
        return float(exponents.max() + np.log(self.masses[present] @ np.exp(exponents - exponents.max())))

    def curve(self) -> Callable[[Floats], Floats]:
        # At a point of the grid, delta is a geometrically discounted sum of the chances of exceeding.
        fall = -math.expm1(-self.step)
        grid = fall * np.append(np.cumsum(self.masses[:0:-1])[::-1], [0.0, 0.0])
        for shift in (2**power for power in range(len(grid).bit_length())):
            grid[:-shift] += math.exp(-shift * self.step) * grid[shift:]

        def deltas(epsilons: Floats) -> Floats:
            place = np.clip(epsilons / self.step - self.first, 0, len(grid) - 2)
            below = place.astype(np.intp)
            past = (place - below) * self.step
            weight = np.exp(past - self.step) * -np.expm1(-past) / fall
            found = (grid[below] * (1 - weight) + grid[below + 1] * weight + self.infinite) * (1 + 1e-8)
            return np.where(epsilons < self.first * self.step, 1, np.minimum(found, 1))

        return deltas


@dataclass(frozen=True)
class Run:
    """A mechanism that is run so many `times`. `reach` is where each of its two curves levels off."""

    curve: Curve
    times: int
    variance: float
    reach: tuple[float, float]

    @classmethod
    def of(cls, curve: Curve, times: int) -> "Run":
        variance, reach = 0.0, []
        for adding in (False, True):
            deltas = curve(PROBES, adding)
            end = int(np.argmax(deltas <= deltas[-1] * 1.01 + _TAIL / times))
            variance += 2 * float(np.trapezoid(deltas[: end + 1], PROBES[: end + 1]))  # roughly
            reach.append(float(PROBES[end]))
        return cls(curve, times, variance, (reach[0], reach[1]))

    def on_grid(self, step: float, adding: bool) -> Losses:
        """Each mass is the bend of the curve at its point. Below zero the curve mirrors the other one."""
        above = self.curve(np.arange(math.ceil(self.reach[adding] / step) + 1.0) * step, adding)
        mirrored = np.arange(math.ceil(min(self.reach[not adding], -_LEAST_LOSS) / step) + 1.0) * step
        below = np.exp(-mirrored) * self.curve(mirrored, not adding)
        # The curve less max(0, 1 - e^epsilon), which is the curve of a loss that is always zero.
        excess = np.concatenate([[below[-1] * math.exp(-step)], below[:0:-1], above, above[-1:]])
        slopes = np.diff(excess) / -math.expm1(-step)
        masses = slopes[1:] * math.exp(-step) - slopes[:-1]
        masses[len(below) - 1] += 1
        return Losses(step, 1 - len(below), np.maximum(masses, 0), float(above[-1]))


def composed(runs: Sequence[Run], adding: bool) -> Losses:
    """The sum of all the runs' losses, on a grid that is as fine as they need and as memory allows."""
    count = sum(run.times for run in runs)
    deviation = math.sqrt(sum(run.times * run.variance for run in runs)) + PROBES[0]
    reach = max(max(run.reach) for run in runs)
    extent = max(reach, min(8 * deviation, sum(run.times * max(run.reach) for run in runs)))
    step = min(deviation / math.sqrt(count) / _STEPS_IN_A_DEVIATION, extent / _USUAL_POINTS)
    step = max(step, 8 * extent / _MOST_POINTS)
    while True:
        terms = [(run.on_grid(step, adding), run.times) for run in runs]
        spread = max(deviation, step * math.sqrt(count))
        tilts = np.geomspace(1 / max(reach, spread), 12 / spread, 12)
        (top, tilt), (bottom, _) = _chernoff(terms, tilts), _chernoff(terms, -tilts)
        # Delta at epsilon turns on the losses above it, so the grid starts well below the least of them.
        first = math.floor(min(-bottom, max(0, _LEAST_LOSS - bottom)) / step)
        if (points := math.ceil(top / step) + 2 - first) <= _MOST_POINTS:
            return _convolved(terms, first, fft.next_fast_len(points, real=True), _gentle(terms, tilt))
        step *= 2 * points / _MOST_POINTS


def _chernoff(terms: Sequence[tuple[Losses, int]], tilts: Floats) -> tuple[float, float]:
    """What the sum (for negative tilts, minus the sum) exceeds with chance under _TAIL, and the best tilt."""
    end = sum(times * float((np.sign(tilts[0]) * each.values).max()) for each, times in terms)
    bound, tilt = min(
        ((sum(times * each.cumulant(tilt) for each, times in terms) - math.log(_TAIL)) / abs(tilt), tilt)
        for tilt in tilts.tolist()
    )
    return min(bound, end), tilt


def _gentle(terms: Sequence[tuple[Losses, int]], tilt: float) -> float:
    """A tilt well under the best one, at which the FFT's error is still small beside ordinary losses."""
    mean = sum(times * float(np.average(each.values, weights=each.masses)) for each, times in terms)
    for gentler in (tilt / 3 / 1.25**power for power in range(40)):
        if sum(times * each.cumulant(gentler) for each, times in terms) - gentler * mean <= _MOST_MAGNIFIED:
            break
    return gentler


def _convolved(terms: Sequence[tuple[Losses, int]], first: int, size: int, tilt: float) -> Losses:
    """By FFT, with a bound on its error added to every mass. What wraps around only adds mass.

    The masses are weighted by e^(tilt * loss) meanwhile, so that the error is small beside the upper tail.
    """
    # Each output of an FFT is off by a few roundings a stage, times the sum of its inputs, here one.
    blur = 16 * _ROUNDING * math.log2(2 * size)
    spectrum, ceiling = np.ones(size // 2 + 1, complex), np.ones(size // 2 + 1)
    relative_error = np.full(size // 2 + 1, blur)
    log_scale = infinite = log_total = 0.0
    for each, times in terms:
        cumulant, exponents = each.cumulant(tilt), tilt * each.values
        weights = each.masses * np.exp(np.minimum(exponents - cumulant, 700))
        transform = fft.rfft(np.bincount((each.first + np.arange(len(weights))) % size, weights, size))
        bound = np.abs(transform) + blur
        ceiling *= bound**times
        relative_error += times * blur / bound
        matters = ceiling > _TAIL**2
        spectrum[matters] *= transform[matters] ** times
        log_scale += times * (cumulant + 8 * _ROUNDING * (np.abs(exponents).max() + 100))
        infinite += times * each.infinite
        log_total += times * max(0, math.log(each.masses.sum() + each.infinite))
    spectrum[~matters] = 0
    error = 2 * float(ceiling @ relative_error) / size + 2 * _TAIL**2
    tilted = np.maximum(np.roll(fft.irfft(spectrum, size), -first) + error, 0)
    step = terms[0][0].step
    untilt = np.exp(np.minimum(log_scale - tilt * step * (first + np.arange(size)), 200))
    return Losses(step, first, tilted * untilt, infinite * math.exp(min(log_total, 200)) + _TAIL)
