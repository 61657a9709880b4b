"""Randomized response that names one place or a subset of places."""

from fractions import Fraction

import numpy as np

from hushtable.arrays import Floats, Integers
from hushtable.noise.coins import bernoulli, uniform_below
from hushtable.noise.exponential import exp_bounds
from hushtable.noise.randomness import Randomness

_ODDS_BITS = 128
_FLOAT_BITS = 52


def truth_chance(places: int, size: int, epsilon: Fraction) -> Fraction:
    """The chance that a report's subset holds the true place."""
    odds = Fraction(1 << _ODDS_BITS, exp_bounds(epsilon, _ODDS_BITS)[1])  # down: never above e^epsilon
    return size * odds / (size * odds + places - size)


def respond(
    truths: Integers, places: int, size: int, epsilon: Fraction, source: Randomness
) -> tuple[Integers, Integers]:
    """For each true place, the start and step of the subset {start + j * step mod places: 0 <= j < size}.

    `places` is prime unless `size` is 1, when the step is 1 and this is k-ary randomized response.
    Neighbours: any two true places.
    Cost: epsilon. The step is drawn apart from the truth, and a start then fixes the truth's j. Each j
    below `size` has the same chance, which is at most e^epsilon times that of each other j.
    Source: subset selection (Ye and Barg 2017), on progressions so that a report is two numbers.
    """
    count = truths.size
    is_inside = bernoulli(truth_chance(places, size, epsilon), count, source)
    positions = ~is_inside * (size + uniform_below(places - size, count, source))
    steps = np.ones(count, np.int64)
    if size > 1:
        positions += is_inside * uniform_below(size, count, source)
        steps += uniform_below(places - 1, count, source)
    return (truths - positions * steps) % places, steps


def unit_floats(count: int, source: Randomness) -> Floats:
    """Nearly uniform in (0, 1). Only for choices made before the noise, on which no guarantee rests."""
    return np.asarray((source.words(_FLOAT_BITS, count) + 0.5) * 2.0**-_FLOAT_BITS)
