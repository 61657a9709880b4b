"""From a sensitivity and a cost to the noise that makes the cost true."""

import math
from dataclasses import dataclass
from fractions import Fraction
from typing import Literal

from hushtable.privacy.costs import Cost


@dataclass(frozen=True, kw_only=True)
class Sensitivity:
    """How far a vector of exact integers can move between neighbours."""

    l1: int
    l2_squared: int

    def __post_init__(self) -> None:
        if self.l1 <= 0 or self.l2_squared <= 0:
            raise ValueError("A sensitivity must be positive: zero would switch the noise off.")

    @classmethod
    def each(cls, moves: int, entries: int = 1) -> "Sensitivity":
        """Where at most so many `entries` change, each by at most `moves`."""
        return cls(l1=entries * moves, l2_squared=entries * moves**2)


@dataclass(frozen=True)
class Noise:
    """Independent integer noise. `parameter` is the scale for Laplace, and sigma squared for Gaussian."""

    kind: Literal["laplace", "gaussian"]
    parameter: Fraction

    @property
    def variance(self) -> float:
        parameter = float(self.parameter)
        if self.kind == "laplace":
            return 2 * math.exp(-1 / parameter) / math.expm1(-1 / parameter) ** 2
        if parameter > 4:  # from here the lattice changes the variance by under 1e-30
            return parameter
        weights = {k: math.exp(-k * k / (2 * parameter)) for k in range(-20, 21)}
        return sum(k * k * weight for k, weight in weights.items()) / sum(weights.values())


def calibrate(sensitivity: Sensitivity, cost: Cost) -> Noise:
    """The least noise that costs no more than `cost`.

    Discrete Laplace of scale l1 / epsilon is epsilon-DP. Discrete Gaussian with
    sigma^2 = l2^2 / (2 rho) is rho-zCDP.
    Source: Canonne, Kamath and Steinke 2020, "The Discrete Gaussian for Differential Privacy".
    """
    if cost.is_pure:
        return Noise("laplace", sensitivity.l1 / cost.epsilon)
    return Noise("gaussian", sensitivity.l2_squared / (2 * cost.rho))
