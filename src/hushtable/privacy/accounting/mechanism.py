"""A description of something done to private data, and the ways of combining such descriptions."""

import math
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Literal

import numpy as np
from scipy.special import gammaln, logsumexp

from hushtable.arrays import Floats
from hushtable.errors import PlanError, suggestion
from hushtable.privacy.accounting.convolution import PROBES, Run, composed
from hushtable.privacy.amounts import float_above, parse_amount, parse_count, parse_delta
from hushtable.privacy.renyi import epsilon_at_best_order
from hushtable.privacy.unit import Neighbours

Bound = Fraction | float
"""Exact where it can be, otherwise rounded up, and infinite where no bound holds."""

_UP = 1 + 1e-12
_ROUTES = ("losses", "renyi", "rho")
_HIGHEST_EXPANDED_ORDER = 256
_MOST_RUNS = 10**9


class Mechanism(ABC):
    """Every figure is an upper bound. Parts must be fixed in advance, except for `rho` and `epsilon()`."""

    def epsilon(self, delta: float = 0, *, through: Literal["losses", "renyi", "rho"] = "losses") -> float:
        """The least epsilon at this delta: by the loss distribution, or `through` a looser summary."""
        allowed, pure = parse_delta(delta, "delta"), float_above(self.pure_bound)
        if through not in _ROUTES:
            raise PlanError(f'through: "{through}" is unknown. {suggestion(str(through), _ROUTES)}')
        if not allowed:
            return pure
        if through == "renyi":
            return epsilon_at_best_order(self.divergence, allowed)
        rho = self.rho
        by_rho = epsilon_at_best_order(lambda order: order * rho, allowed)
        return by_rho if through == "rho" else min(self._least_epsilon(float(allowed)), pure, by_rho)

    def delta(self, epsilon: float) -> float:
        """The least delta at this epsilon."""
        allowed = parse_amount(epsilon, "epsilon", zero=True)
        return 0.0 if allowed >= self.pure_bound else float(self.deltas(np.array([float(allowed)]))[0])

    @property
    def rho(self) -> float:
        """The cost under zCDP. Any epsilon-DP mechanism is (epsilon^2 / 2)-zCDP (Bun and Steinke 2016)."""
        return float_above(self.rho_bound)

    def renyi(self, order: float) -> float:
        """The Rényi divergence at an order above 1."""
        if (alpha := parse_amount(order, "order")) <= 1:
            raise PlanError("order must be above 1.")
        return self.divergence(float(alpha))

    def repeated(self, times: int) -> "Mechanism":
        """Run so many times on the same people, each time with fresh noise and a fresh sample."""
        count = parse_count(times, "times")
        return _joined((each, own * count) for each, own in self.runs())

    def sampled(self, rate: float) -> "Mechanism":
        """Run on a secret sample that each person joins with this chance. People are added or removed."""
        if (chance := parse_amount(rate, "rate")) > 1:
            raise PlanError("rate is each person's chance of being sampled, and must be at most 1.")
        return Sampled(self, chance, "add-remove")

    def sampled_exactly(self, size: int, *, out_of: int) -> "Mechanism":
        """Run on a secret sample of a fixed size. Sensitivities must be for replacing a person."""
        if (chance := Fraction(parse_count(size, "size"), parse_count(out_of, "out_of"))) > 1:
            raise PlanError("size must be at most out_of: nobody is sampled twice.")
        return Sampled(self, chance, "replace")

    @abstractmethod
    def curve(self, epsilons: Floats, adding: bool) -> Floats:
        """Delta at each epsilon >= 0, for adding a person or for removing one."""

    @abstractmethod
    def divergence(self, order: float) -> float: ...

    @property
    @abstractmethod
    def pure_bound(self) -> Bound: ...

    @property
    def rho_bound(self) -> Bound:
        return self.pure_bound**2 / 2

    @property
    def neighbours(self) -> Neighbours | None:
        """Those that its sampling assumes. Only under "add-remove" do its two curves differ."""
        return None

    def runs(self) -> Iterable[tuple["Mechanism", int]]:
        return [(self, 1)]

    def deltas(self, epsilons: Floats) -> Floats:
        return np.maximum(self.curve(epsilons, False), self.curve(epsilons, True))

    def _least_epsilon(self, delta: float) -> float:
        points = np.append(0.0, PROBES)
        for _ in range(6):
            enough = self.deltas(points) <= delta
            if not enough.any():
                return math.inf
            place = int(np.argmax(enough))
            points = np.linspace(points[max(place - 1, 0)], points[place], 64)
        return float(points[-1])


def sequential(*mechanisms: Mechanism) -> Mechanism:
    """All of these, on the same people."""
    return _joined(run for each in _checked(mechanisms) for run in each.runs())


def parallel(*mechanisms: Mechanism, groups_per_person: int = 1) -> Mechanism:
    """Each of these on its own group, where one person can affect at most `groups_per_person` groups.

    That is more than one if a person's rows can fall in several, or a replacement can change group.
    """
    groups = parse_count(groups_per_person, "groups_per_person")
    if groups >= len(_checked(mechanisms)):
        return sequential(*mechanisms)
    return Parallel(tuple(dict.fromkeys(mechanisms))).repeated(groups)


def _checked(mechanisms: tuple[Mechanism, ...]) -> tuple[Mechanism, ...]:
    if not mechanisms or not all(isinstance(each, Mechanism) for each in mechanisms):
        raise PlanError("Give one or more mechanisms, each as its own argument, such as laplace_noise(10).")
    _neighbours_of(mechanisms)
    return mechanisms


def _neighbours_of(mechanisms: Iterable[Mechanism], *more: Neighbours) -> Neighbours | None:
    assumed = {*more, *(each.neighbours for each in mechanisms)} - {None}
    if len(assumed) > 1:
        raise PlanError(
            "`sampled` protects adding or removing a person, and `sampled_exactly` replacing one. "
            "Their guarantees do not combine: use one of the two throughout."
        )
    return next(iter(assumed), None)


def _joined(runs: Iterable[tuple[Mechanism, int]]) -> Mechanism:
    counts: Counter[Mechanism] = Counter()
    for each, times in runs:
        counts[each] += times
    if counts.total() > _MOST_RUNS:
        raise PlanError(f"times: at most {_MOST_RUNS:,} runs can be composed. For more, add up their rho.")
    return next(iter(counts)) if counts.total() == 1 else Sequential(tuple(counts.items()))


@dataclass(frozen=True)
class Sequential(Mechanism):
    """Losses add, and so do epsilon, rho and Rényi divergences."""

    parts: tuple[tuple[Mechanism, int], ...]

    def runs(self) -> Iterable[tuple[Mechanism, int]]:
        return self.parts

    def curve(self, epsilons: Floats, adding: bool) -> Floats:
        return self._curves[-1 if adding else 0](epsilons)

    def divergence(self, order: float) -> float:
        return sum(times * each.divergence(order) for each, times in self.parts)

    @property
    def pure_bound(self) -> Bound:
        return sum(times * each.pure_bound for each, times in self.parts)

    @property
    def rho_bound(self) -> Bound:
        return sum(times * each.rho_bound for each, times in self.parts)

    @property
    def neighbours(self) -> Neighbours | None:
        return _neighbours_of(each for each, _ in self.parts)

    @cached_property
    def _curves(self) -> list[Callable[[Floats], Floats]]:
        runs = [Run.of(each.curve, times) for each, times in self.parts]
        directions = (False, True) if self.neighbours == "add-remove" else (False,)
        return [composed(runs, adding).curve() for adding in directions]


@dataclass(frozen=True)
class Parallel(Mechanism):
    """A person meets only one of the parts, which may be the worst."""

    parts: tuple[Mechanism, ...]

    def curve(self, epsilons: Floats, adding: bool) -> Floats:
        return np.asarray(np.max([each.curve(epsilons, adding) for each in self.parts], axis=0))

    def divergence(self, order: float) -> float:
        return max(each.divergence(order) for each in self.parts)

    @property
    def pure_bound(self) -> Bound:
        return max(each.pure_bound for each in self.parts)

    @property
    def rho_bound(self) -> Bound:
        return max(each.rho_bound for each in self.parts)

    @property
    def neighbours(self) -> Neighbours | None:
        return _neighbours_of(self.parts)


@dataclass(frozen=True)
class Sampled(Mechanism):
    """With the person, the output is a mixture: `rate` of what it is with them, and the rest as without.

    Under replacement the curve for removal bounds both directions.
    Sources: Balle, Barthe and Gaboardi 2018; Zhu, Dong and Wang 2022.
    """

    inner: Mechanism
    rate: Fraction
    assumes: Neighbours

    def __post_init__(self) -> None:
        _neighbours_of([self.inner], self.assumes)

    def curve(self, epsilons: Floats, adding: bool) -> Floats:
        rate, rise = float_above(self.rate), -np.expm1(-epsilons)
        if rate == 1:
            return self.inner.curve(epsilons, adding)
        if not adding or self.assumes == "replace":
            return rate * self.inner.curve(epsilons + np.log1p(rise * (1 - rate) / rate), False)
        possible, deltas = rise < rate, np.zeros_like(epsilons)
        logarithm = np.log1p(-rise[possible] / rate)
        deltas[possible] = rate * np.exp(epsilons[possible] + logarithm) * self.inner.curve(-logarithm, True)
        return deltas

    def divergence(self, order: float) -> float:
        """By convexity, or exactly at the next whole order (Mironov, Talwar and Zhang 2019)."""
        rate, whole = float(self.rate), math.ceil(order)
        if rate == 1 or order == 1:
            return self.inner.divergence(order)
        mixed = np.logaddexp(math.log1p(-rate), math.log(rate) + (order - 1) * self.inner.divergence(order))
        bounds = [(mixed + 1e-15) / (order - 1), float_above(self.pure_bound), order * self.rho]
        if self.assumes == "add-remove" and not self.inner.neighbours and whole <= _HIGHEST_EXPANDED_ORDER:
            k = np.arange(2, whole + 1)
            moments = (k - 1) * np.array([self.inner.divergence(each) for each in k.tolist()])
            ways = gammaln(whole + 1) - gammaln(k + 1) - gammaln(whole - k + 1)
            chances = ways + k * math.log(rate) + (whole - k) * math.log1p(-rate)
            excess = logsumexp(chances + moments, b=-np.expm1(-moments))
            bounds.append(np.logaddexp(0, excess) / (whole - 1) * (1 + 1e-10))
        return float(min(bounds))

    @property
    def pure_bound(self) -> Bound:
        """ln(1 + rate (e^epsilon - 1))."""
        inner, rate = self.inner.pure_bound, float(self.rate)
        if inner > 700:
            return (inner + math.log(rate)) * _UP
        return min(inner, math.log1p(rate * math.expm1(inner)) * _UP)

    @property
    def rho_bound(self) -> Bound:
        return min(self.inner.rho_bound, super().rho_bound)

    @property
    def neighbours(self) -> Neighbours | None:
        return self.assumes
