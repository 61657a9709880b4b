"""Noise and thresholds under which what one unit alone decides shows with chance at most delta."""

import itertools
import math
from decimal import ROUND_FLOOR, Context
from fractions import Fraction
from functools import lru_cache
from statistics import NormalDist

from hushtable.privacy.calibration import Noise

CERTAIN = 2**400
"""Chances are integers out of this."""
_MARGIN = 1 - Fraction(1, 10**12)


@lru_cache(maxsize=16)
def exp_below(epsilon: Fraction) -> Fraction:
    """A rational just below e^epsilon, and at most e^50, past which nothing is gained."""
    context, exponent = Context(prec=40, rounding=ROUND_FLOOR), min(epsilon, Fraction(50))
    return Fraction(context.exp(context.divide(exponent.numerator, exponent.denominator)).next_minus(context))


@lru_cache(maxsize=16)
def keep_chances(epsilon: Fraction, delta: Fraction) -> tuple[int, ...]:
    """For n = 0, 1, ... units, the greatest chance of keeping their key that (epsilon, delta)-DP allows.

    Source: Desfontaines, Voss, Gipson and Mandayam 2022, "Differentially private partition selection".
    The differences also serve as the distribution of a noise, which is checked here in exact arithmetic.
    """
    growth = exp_below(epsilon)
    ratio, slack = 1 + (growth - 1) * _MARGIN, math.floor(delta * _MARGIN * CERTAIN)
    chances = [0]
    while (last := chances[-1]) < CERTAIN:
        rising, falling = (
            math.floor(ratio * last) + slack,
            CERTAIN - math.ceil((CERTAIN - last - slack) / ratio),
        )
        chances.append(min(rising, falling, CERTAIN))
    masses = [0, *(b - a for a, b in itertools.pairwise(chances)), 0]
    for shifted in (masses, masses[::-1]):
        if sum(a - growth * b for a, b in itertools.pairwise(shifted) if a > growth * b) > delta * CERTAIN:
            raise ArithmeticError("The noise for private keys is not (epsilon, delta)-DP.")
    return tuple(chances)


def exceeded_rarely(noise: Noise, chance: Fraction) -> int:
    """A whole number that the noise reaches with at most this chance.

    Either discrete noise reaches m + 1 no more often than its continuous form reaches m (Canonne, Kamath and
    Steinke 2020). The factor covers the float error of the quantile many times over.
    """
    rare = min(float(chance), 0.25)
    if noise.kind == "laplace":
        quantile = float(noise.parameter) * -math.log(2 * rare)
    else:
        quantile = math.sqrt(noise.parameter) * -NormalDist().inv_cdf(rare)
    return math.ceil(quantile * (1 + 1e-9)) + 1


def stability_threshold(scale: Fraction, delta: Fraction) -> int:
    """The least whole t above scale * ln(1 / delta).

    Discrete Laplace noise reaches t with chance exp(-t / scale) / (1 + exp(-1 / scale)), which is under
    delta. The factor covers the float error of the logarithms many times over.
    """
    logarithm = math.log(delta.denominator) - math.log(delta.numerator)
    return math.floor(scale * Fraction(logarithm * (1 + 1e-9) + 1e-9)) + 1
