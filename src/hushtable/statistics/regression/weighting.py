"""How to weight a regression's sums for the least error. No guarantee depends on it."""

import math

from hushtable.curator.mechanisms.sufficient import SQUARE, Kinds, SufficientStatistics, reach
from hushtable.curator.regression.design import Design
from hushtable.privacy.costs import Cost

_WEIGHT_STEPS = 100
_SLOPES, _OFFSET = 0.4, 0.25  # the squared sizes for which the weights are best


def weighted_sums(design: Design, cost: Cost) -> SufficientStatistics:
    """With the weights that give the least error for the sensitivity, by Lagrange's method."""
    norm = 1 if cost.is_pure else 2
    ideal = [
        (worth / most) ** (1 / (2 + norm)) if most else 0.0
        for worth, most in zip(importance(design), reach(design, norm), strict=True)
    ]
    steps = (math.ceil(_WEIGHT_STEPS * (each / max(ideal))) for each in ideal)
    return SufficientStatistics(design, cost, Kinds(*(SQUARE.denominator * step for step in steps)))


def importance(design: Design) -> Kinds[float]:
    """How much unit noise in each kind of sum adds to the squared error of X'y - X'X theta, centred."""
    columns = max(design.columns, 1)
    squares = design.numbers / columns / (4 if design.stretches_squares else 1) / SQUARE**2
    centring = (1 + design.l2_squared * _OFFSET) * design.intercept
    return Kinds(
        one=centring * _OFFSET,
        y=centring,
        x=centring * _SLOPES + columns * _OFFSET * design.intercept,
        xy=columns,
        xx=_SLOPES * (columns - 1 + squares),
    )
