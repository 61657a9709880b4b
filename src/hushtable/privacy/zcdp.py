"""Between zCDP and (epsilon, delta), rounded so that the claim is never too strong.

rho-zCDP implies (epsilon, delta)-DP for epsilon = alpha * rho + slack(alpha, delta), at every order
alpha > 1. Floats only pick the order; the bound at that order is evaluated in ball arithmetic.
Source: Canonne, Kamath and Steinke 2020, "The Discrete Gaussian for Differential Privacy", section 2.3.
"""

import math
from collections.abc import Callable
from fractions import Fraction
from functools import lru_cache

from hushtable.privacy.renyi import best_excess, slack

_DIGITS = 9


@lru_cache(maxsize=256)
def rho_within(epsilon: Fraction, delta: Fraction) -> Fraction:
    """The largest rho, rounded down, that implies (epsilon, delta)-DP."""
    excess = Fraction(best_excess(lambda excess: (slack(excess, delta) - epsilon) / (1 + excess)))
    return rounded((epsilon - _slack_above(excess, delta)) / (1 + excess), math.floor)


@lru_cache(maxsize=256)
def epsilon_of(rho: Fraction, delta: Fraction) -> Fraction:
    """The smallest epsilon, rounded up, for which rho-zCDP implies (epsilon, delta)-DP."""
    excess = Fraction(best_excess(lambda excess: (1 + excess) * rho + slack(excess, delta)))
    return rounded((1 + excess) * rho + _slack_above(excess, delta), math.ceil)


def _slack_above(excess: Fraction, delta: Fraction) -> Fraction:
    from flint import arb, fmpq

    ball, log_delta = arb(fmpq(*excess.as_integer_ratio())), arb(fmpq(*delta.as_integer_ratio())).log()
    mantissa, exponent = ((-log_delta - ball.log1p()) / ball - (1 / ball).log1p()).upper().man_exp()
    return int(mantissa) * Fraction(2) ** int(exponent)


def rounded(amount: Fraction, direction: Callable[[Fraction], int]) -> Fraction:
    """To nine significant digits, and not below zero."""
    if amount <= 0:
        return Fraction(0)
    step = Fraction(10) ** (math.floor(math.log10(amount)) + 1 - _DIGITS)
    return direction(amount / step) * step
