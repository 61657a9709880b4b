"""Single figures that need no mechanism to be described."""

import math

from hushtable.errors import PlanError
from hushtable.privacy.amounts import float_above, parse_amount, parse_count, parse_delta
from hushtable.privacy.attacker import best_success
from hushtable.privacy.costs import root_below
from hushtable.privacy.gaussian import gaussian_rho_within
from hushtable.privacy.zcdp import epsilon_of, rho_within


def largest_rho(epsilon: float, delta: float) -> float:
    """The largest rho at which zCDP implies (epsilon, delta)-DP."""
    return float(rho_within(parse_amount(epsilon, "epsilon"), parse_delta(delta, "delta", zero=False)))


def epsilon_from_rho(rho: float, delta: float) -> float:
    """The least epsilon that rho-zCDP implies at this delta."""
    return float(epsilon_of(parse_amount(rho, "rho"), parse_delta(delta, "delta", zero=False)))


def smallest_sigma(epsilon: float, delta: float, *, sensitivity: float = 1) -> float:
    """The least continuous Gaussian noise that makes an answer of this L2 sensitivity (epsilon, delta)-DP."""
    budget = parse_amount(epsilon, "epsilon"), parse_delta(delta, "delta", zero=False)
    rho, size = (
        max(gaussian_rho_within(*budget), rho_within(*budget)),
        parse_amount(sensitivity, "sensitivity"),
    )
    return float_above(size / root_below(2 * rho)) if rho else math.inf


def sampled_bit_chance(ones: int, *, out_of: int, epsilon: float) -> float:
    """The chance of hearing 1 when one of the bits is picked at random and given by randomized response."""
    share = parse_amount(ones, "ones", zero=True) / parse_count(out_of, "out_of")
    if share > 1:
        raise PlanError("ones must be at most out_of.")
    truthful = best_success(epsilon)
    return share * truthful + (1 - share) * (1 - truthful)
