"""How far a weighted sum of independent integer noises strays, and how far a count of heads."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from hushtable.arrays import Floats
from hushtable.privacy.calibration import Noise

COVERAGE = 0.95
DEVIATIONS = {"gaussian": 1.96, "laplace": 2.12}
"""95% of one such noise lies within this many deviations. Sums of Laplace noises lie between the two."""

_POINTS = 1024
_STEPS_PER_DEVIATION = 64
_ANGLES = np.linspace(0, np.pi, _POINTS // 2 + 1)
_BLUR = np.exp(-(_ANGLES**2) / 2)
_SLACK = 1e-9
_TILTS = np.geomspace(1e-2, 1e2, 200)[:, None]
_LEAST_DEVIATION = 0.5
_LARGEST_EXPONENT = 600


@dataclass(frozen=True, eq=False)
class Terms:
    """`repeats[i]` independent draws of `noise`, each times `weights[i]`."""

    noise: Noise
    weights: Floats
    repeats: Floats

    @property
    def variance(self) -> float:
        return self.noise.variance * float(self.repeats @ self.weights**2)


def half_width(terms: Sequence[Terms], normal_variance: float, coverage: float) -> float:
    """The least h such that the sum of `terms` and a normal variable lies in [-h, h] with this chance.

    It comes from their characteristic functions.
    """
    variance = normal_variance + sum(each.variance for each in terms)
    if variance < _SLACK**2:
        return 0.0
    step = math.sqrt(variance) / _STEPS_PER_DEVIATION
    frequencies = _ANGLES / step
    transform = np.exp(-normal_variance * frequencies**2 / 2)
    for each in terms:
        factors = _characteristic(each.noise, np.outer(each.weights, frequencies))
        transform *= np.prod(factors ** each.repeats[:, None], axis=0)

    # A blur of one step keeps atoms that fall between the grid's points from ringing.
    chances = np.fft.irfft(transform * _BLUR)[: _POINTS // 2]
    within = np.maximum.accumulate(2 * np.cumsum(chances) - chances[0])
    width = float(np.interp(coverage, within, np.arange(len(within)) + 0.5)) * step

    weights = np.concatenate([np.zeros(0), *(each.weights for each in terms)])
    if normal_variance <= _SLACK * variance and np.abs(weights - weights.round()).max() < _SLACK:
        return float(math.ceil(width - 0.5))
    # The blur spreads an atom over three steps each way, and the interval must hold all of it.
    has_atoms = transform[_POINTS // 4 :].max() > 0.01
    return width + (3 if has_atoms else 0.25) * step


def margin(noise: Noise, step: float, weights: Sequence[float] | Floats = (1.0,)) -> float:
    """The 95% half-width of a weighted sum of values that each have this noise, in these steps."""
    heaviest = float(np.abs(weights).max())
    terms = Terms(noise, np.abs(weights) / heaviest, np.ones(len(weights)))
    return half_width([terms], 0.0, COVERAGE) * heaviest * step


def tail_bound(terms: Sequence[Terms], chance: float) -> float:
    """The sum exceeds this with at most that chance, however small, by Chernoff's bound.

    Discrete Laplace noise of variance v has E exp(tX) = 1 / (1 - 2 v sinh(t / 2)^2). For discrete Gaussian
    noise it is at most exp(sigma^2 t^2 / 2) (Canonne, Kamath and Steinke 2020).
    """
    tilts = _TILTS / max(math.sqrt(sum(each.variance for each in terms)), _LEAST_DEVIATION)
    growth = np.zeros(len(tilts))
    for each in terms:
        angles = np.abs(tilts * each.weights)
        if each.noise.kind == "gaussian":
            logarithms = float(each.noise.parameter) * angles**2 / 2
        else:
            room = 1 - 2 * each.noise.variance * np.sinh(np.minimum(angles, _LARGEST_EXPONENT) / 2) ** 2
            logarithms = np.where(room > 0, -np.log(np.where(room > 0, room, 1)), np.inf)
        growth += logarithms @ each.repeats
    return float(np.min((growth - math.log(chance)) / tilts[:, 0]))


def least_rate(count: int, trials: int, risk: float) -> float:
    """A coin's chance is below this with at most that risk, given so many heads (Clopper and Pearson)."""
    from scipy.special import betaincinv

    return float(betaincinv(count, trials - count + 1, risk)) if count else 0.0


def _characteristic(noise: Noise, angles: Floats) -> Floats:
    parameter = float(noise.parameter)
    if noise.kind == "laplace":
        return np.asarray(1 / (1 + 2 * noise.variance * np.sin(angles / 2) ** 2))
    if parameter > 4:  # by Poisson summation one bell a period, and the next adds under 1e-8
        wrapped = angles - 2 * np.pi * np.round(angles / (2 * np.pi))
        return np.asarray(np.exp(-parameter * wrapped**2 / 2))
    values = np.arange(-14, 15)
    chances = np.exp(-(values**2) / (2 * parameter))
    return np.asarray(np.cos(angles[..., None] * values) @ chances / chances.sum())
