"""Split a budget over a plan's items, in the currency that gives the least error."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction

from hushtable.part import Costs, Spender
from hushtable.pipeline.fixed_noise import tighter
from hushtable.privacy.costs import ZERO, Budget, Cost, Guarantee, root_below
from hushtable.privacy.unit import Unit
from hushtable.privacy.zcdp import epsilon_of, rho_within

CHECK = "check"
CHECK_PART_OF_EPSILON = Fraction(1, 100)
_CHECK_PART_OF_RHO = Fraction(1, 500)  # about a hundredth of the epsilon that a usual rho stands for
_USUAL_DELTA = Fraction(1, 10**6)
_LEAST_LEFT = Fraction(1, 20)  # by targets, for the items that have none
OUT_OF_REACH = Fraction(10**30)

Needs = Callable[[bool], Mapping[str, Fraction]]
"""What the items with a target need: in epsilon if given True, and otherwise in rho."""


@dataclass(frozen=True, kw_only=True)
class Allocation:
    """Spending all of `costs` satisfies `budget`, which is never more than what was granted.

    With `least_sigma_squared`, that holds only if all the rho goes on Gaussian noise at least so wide.
    `load` is what the targets need, over the most that they may have. Above 1 they are missed.
    """

    costs: Costs
    budget: Budget
    least_sigma_squared: Fraction = ZERO
    load: Fraction = ZERO

    @property
    def total(self) -> Cost:
        return sum(self.costs.values(), Cost())


def allocate(
    parts: Sequence[Spender],
    granted: Budget,
    thresholded: Sequence[str],
    *,
    checks: bool,
    needs: Needs = lambda _: {},
) -> Allocation:
    """The check for misread columns is pure, and adds to the rest, so a stop after it costs it alone.

    The `thresholded` items share a delta equally. Under zCDP that delta adds to the one of the conversion
    (approximate zCDP: Bun and Steinke 2016).
    """
    shares = shares_of(parts)

    def spending(cost: Cost, delta: Fraction, check: Fraction, budget: Budget) -> Allocation:
        costs, load = divide(cost, shares, needs(cost.is_pure))
        costs |= {name: costs[name] + Cost(delta=delta / len(thresholded)) for name in thresholded}
        return Allocation(
            costs=costs | ({CHECK: Cost(epsilon=check)} if checks else {}), budget=budget, load=load
        )

    if granted.epsilon is None:
        rho = granted.rho or ZERO
        check = root_below(2 * rho * _CHECK_PART_OF_RHO) * checks
        return spending(Cost(rho=rho - check**2 / 2), granted.delta, check, granted)
    check = granted.epsilon * CHECK_PART_OF_EPSILON * checks
    rest, delta = granted.epsilon - check, threshold_delta(granted, thresholded)
    laplace = spending(
        Cost(epsilon=rest), granted.delta, check, granted if thresholded else replace(granted, delta=ZERO)
    )
    if not granted.delta or not (rho := rho_within(rest, granted.delta - delta)):
        return laplace

    def in_rho(rho: Fraction, least_sigma_squared: Fraction = ZERO) -> Allocation:
        return replace(
            spending(Cost(rho=rho), delta, check, granted), least_sigma_squared=least_sigma_squared
        )

    fixed = tighter(parts, lambda rho: in_rho(rho).costs, rho, rest, granted.delta - delta)
    gaussian = in_rho(*fixed) if fixed else in_rho(rho)
    if any(part.needs_rho for part in parts):
        return gaussian
    return min(laplace, gaussian, key=lambda each: (max(each.load, 1), _error(parts, each.costs)))


def divide(
    cost: Cost, shares: Mapping[str, Fraction], needs: Mapping[str, Fraction]
) -> tuple[dict[str, Cost], Fraction]:
    """Targets get what they need, and other items divide the rest. With it comes the targets' load.

    Above a load of 1 they are cut back and not refused, since the ledger may grant less than was asked.
    """
    free = {name: share for name, share in shares.items() if name not in needs}
    whole, needed = cost.epsilon + cost.rho, sum(needs.values(), ZERO)
    most = 1 - _LEAST_LEFT * bool(free)
    load = needed / whole / most
    taken = min(needed / whole, most)
    if load <= 1:
        costs = {name: cost * (need / whole) for name, need in needs.items()}
    else:  # one hopeless target must not leave the others with next to nothing
        weights = [min(need, whole) for need in needs.values()]
        costs = dict(zip(needs, (cost * taken).split(weights), strict=True))
    if free:
        rest = cost * (1 - taken)
        costs |= zip(free, rest.split(list(free.values())), strict=True)
    return {name: costs[name] for name in shares}, load


def threshold_delta(budget: Budget, thresholded: Sequence[str]) -> Fraction:
    """The part of delta that thresholds get when the rest is counted in rho."""
    return (budget.delta if budget.epsilon is None else budget.delta / 2) if thresholded else ZERO


def shares_of(parts: Sequence[Spender]) -> dict[str, Fraction]:
    return {name: share for part in parts for name, share in part.shares.items()}


def guarantee_of(granted: Budget, asked: Budget, costs: Sequence[Cost], unit: Unit) -> Guarantee:
    """What a stored release promises. A rho is also stated as epsilon, at the plan's delta or at 1e-6.

    `costs` are those of its mechanisms, and must not depend on the data.
    """
    total = sum(costs, Cost())
    rho = total.rho + sum((cost.epsilon**2 / 2 for cost in costs), ZERO)
    if granted.epsilon is not None:
        delta = granted.delta if total.delta or total.rho else ZERO
        return Guarantee(epsilon=granted.epsilon, delta=delta, rho=rho, unit=unit)
    spare = asked.delta - total.delta if asked.delta > total.delta else _USUAL_DELTA
    epsilon = epsilon_of(granted.rho or ZERO, spare)
    return Guarantee(
        epsilon=epsilon, delta=min(total.delta + spare, Fraction(1)), rho=granted.rho or ZERO, unit=unit
    )


def _error(parts: Sequence[Spender], costs: Mapping[str, Cost]) -> float:
    """The logarithm makes errors in different units comparable: only their ratios count."""
    return sum(
        part.shares[name] * math.log(max(error, 1e-300))
        for part in parts
        for name, error in part.predicted_errors(costs).items()
    )
