"""Amounts of privacy loss, as exact rationals."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction

from hushtable.privacy.unit import Unit

ZERO = Fraction(0)
_SHARE_STEPS = 2**24
_ROOT_BITS = 48


@dataclass(frozen=True, kw_only=True)
class Budget:
    """An amount as people state it: (epsilon, delta), or rho with an allowance of delta."""

    epsilon: Fraction | None = None
    rho: Fraction | None = None
    delta: Fraction = ZERO


@dataclass(frozen=True, kw_only=True)
class Cost:
    """What mechanisms spend. Each field adds up under composition, adaptive or not.

    `epsilon` is spent under pure DP and `rho` under zCDP; one mechanism is paid in one of them.
    `delta` is spent by thresholds alone.
    """

    epsilon: Fraction = ZERO
    rho: Fraction = ZERO
    delta: Fraction = ZERO

    def __post_init__(self) -> None:
        if min(self.epsilon, self.rho, self.delta) < 0:
            raise ValueError("A cost cannot be negative.")

    def __add__(self, other: "Cost") -> "Cost":
        return Cost(
            epsilon=self.epsilon + other.epsilon, rho=self.rho + other.rho, delta=self.delta + other.delta
        )

    def __mul__(self, share: Fraction | int) -> "Cost":
        return Cost(epsilon=self.epsilon * share, rho=self.rho * share, delta=self.delta * share)

    def fits_in(self, other: "Cost") -> bool:
        return self.epsilon <= other.epsilon and self.rho <= other.rho and self.delta <= other.delta

    def split(self, weights: Sequence[float | Fraction]) -> list["Cost"]:
        """Positive parts in proportion to `weights`, to within 2^-24, that add up to exactly this cost."""
        heaviest = max(weights)
        steps = [max(1, round(weight / heaviest * _SHARE_STEPS)) for weight in weights]
        total = sum(steps)
        return [self * Fraction(step, total) for step in steps]

    @property
    def is_pure(self) -> bool:
        """Whether this is paid in epsilon, and so buys Laplace noise and not Gaussian."""
        return self.rho == 0

    @property
    def pure_epsilon(self) -> Fraction:
        """The epsilon that this buys for any pure mechanism: epsilon-DP is (epsilon^2 / 2)-zCDP.

        Source: Bun and Steinke 2016, Proposition 1.4.
        """
        return self.epsilon if self.is_pure else root_below(2 * self.rho)


@dataclass(frozen=True, kw_only=True)
class Guarantee:
    """What a release promises: (epsilon, delta)-DP, and the zCDP cost of the noise that was drawn."""

    epsilon: Fraction
    delta: Fraction
    rho: Fraction
    unit: Unit


def root_below(square: Fraction) -> Fraction:
    """A rational at most the square root, and within a relative 2^-47 of it."""
    shift = max(0, _ROOT_BITS - (square.numerator.bit_length() - square.denominator.bit_length()) // 2)
    return Fraction(math.isqrt(math.floor(square * 4**shift)), 2**shift)


def root_above(square: Fraction | int) -> Fraction:
    return 1 / root_below(1 / Fraction(square))
