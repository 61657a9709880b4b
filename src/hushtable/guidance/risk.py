"""What an attacker can do against several (epsilon, delta) guarantees that all hold at once."""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction

from hushtable.privacy import attacker
from hushtable.privacy.renyi import epsilon_at_best_order

Pair = tuple[float, float]

_DELTAS = [Fraction(step, 10**power) for power in range(2, 8) for step in (1, 2, 3, 4, 6, 8)]
_DELTAS += [Fraction(step, 10) for step in range(1, 10)]


@dataclass(frozen=True)
class Risk:
    """Each figure is the least that any of the `pairs` gives. The first pair is the one that is stated."""

    pairs: Sequence[Pair]

    @property
    def success(self) -> float:
        return min(attacker.best_success(*pair) for pair in self.pairs)

    @property
    def exceptions(self) -> float:
        """The chance that `posterior` is exceeded. With a delta, no bound holds for every output."""
        delta = self.pairs[0][1]
        return delta and min(max(0.01, 10 * delta), (1 + delta) / 2)

    def posterior(self, prior: float) -> float:
        return min(attacker.posterior(prior, *pair, exceptions=self.exceptions) for pair in self.pairs)

    def true_positive_rate(self, false_positive_rate: float) -> float:
        return min(attacker.true_positive_rate(false_positive_rate, *pair) for pair in self.pairs)


def pair_under_rho(rho: float, delta: Fraction) -> Pair:
    return epsilon_at_best_order(lambda order: order * rho, delta), float(delta)


def pairs_under_rho(rho: float) -> list[Pair]:
    """Guarantees that rho-zCDP implies."""
    return [(0.0, attacker.distance_under_rho(rho)), *(pair_under_rho(rho, delta) for delta in _DELTAS)]
