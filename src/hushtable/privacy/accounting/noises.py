"""The basic mechanisms, each by the closed forms of its curve and its Rényi divergence."""

import math
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property

import numpy as np
from scipy.special import log_ndtr

from hushtable.arrays import Floats
from hushtable.privacy.accounting.mechanism import Bound, Mechanism
from hushtable.privacy.amounts import parse_amount, parse_count
from hushtable.privacy.gaussian import continuous_share

_FLOAT_ERROR = 1e-12  # relative, with much to spare
_WIDEST_LISTED = 2000


def laplace_noise(scale: float, *, sensitivity: float = 1, discrete: bool = False) -> Mechanism:
    """Laplace noise on a number that one person moves by at most `sensitivity`."""
    width = parse_amount(scale, "scale")
    if discrete:
        return DiscreteLaplace(1 / width, parse_count(sensitivity, "sensitivity"))
    return Laplace(parse_amount(sensitivity, "sensitivity") / width)


def gaussian_noise(sigma: float, *, sensitivity: float = 1, discrete: bool = False) -> Mechanism:
    """Gaussian noise on one integer if `discrete`, and otherwise on a vector of this L2 `sensitivity`."""
    variance = parse_amount(sigma, "sigma") ** 2
    if discrete:
        return DiscreteGaussian(variance, parse_count(sensitivity, "sensitivity"))
    return Gaussian(parse_amount(sensitivity, "sensitivity") ** 2 / (2 * variance))


def randomized_response(epsilon: float | Fraction) -> Mechanism:
    """A yes or no that is truthful at odds of e^epsilon. No epsilon-DP mechanism composes worse."""
    return DiscreteLaplace(parse_amount(epsilon, "epsilon"), 1)


def _gap(log_with: Floats, log_without: Floats, epsilons: Floats) -> Floats:
    """P(S) - e^epsilon Q(S), rounded up, from the logarithms of the two chances."""
    exponent = epsilons + log_without * (1 + _FLOAT_ERROR) - log_with - _FLOAT_ERROR
    return np.asarray(np.exp(log_with * (1 - _FLOAT_ERROR)) * -np.expm1(np.minimum(exponent, 0)))


def _from_moment(log_moment: float, order: float, epsilon: Fraction) -> float:
    """The divergence from ln E[e^((order - 1) (loss - epsilon))], which cannot overflow."""
    bounds = [float(epsilon), order * float(epsilon) ** 2 / 2]
    if order > 1:
        bounds.append(float(epsilon) + (log_moment + 1e-14) / (order - 1))
    return min(bounds) * (1 + _FLOAT_ERROR)


@dataclass(frozen=True)
class Laplace(Mechanism):
    cost: Fraction

    @property
    def pure_bound(self) -> Bound:
        return self.cost

    def curve(self, epsilons: Floats, adding: bool) -> Floats:
        return np.asarray(-np.expm1(np.minimum(epsilons - float(self.cost) * (1 + _FLOAT_ERROR), 0) / 2))

    def divergence(self, order: float) -> float:
        spread = 2 * order - 1
        return _from_moment(
            math.log1p((order - 1) / spread * math.expm1(-spread * self.cost)), order, self.cost
        )


@dataclass(frozen=True)
class DiscreteLaplace(Mechanism):
    """Masses fall by e^-rate a step. At an output x from 0 to `shift`, the loss is rate * (shift - 2x)."""

    rate: Fraction
    shift: int

    @property
    def pure_bound(self) -> Bound:
        return self.rate * self.shift

    def curve(self, epsilons: Floats, adding: bool) -> Floats:
        rate = float(self.rate) * (1 + _FLOAT_ERROR)
        last = np.ceil((self.shift - epsilons / rate) / 2) - 1
        flagged, log_half = np.maximum(last, 0), -math.log1p(math.exp(-rate))
        log_with = np.log1p(-np.exp(log_half - rate * (flagged + 1)))
        return _gap(log_with, log_half - rate * (self.shift - flagged), epsilons) * (last >= 0)

    def divergence(self, order: float) -> float:
        rate = float(self.rate)
        decay = (2 * order - 1) * rate
        between = math.exp(-decay) * math.expm1(-decay * (self.shift - 1)) / math.expm1(-decay)
        moment = (1 + math.exp(-decay * self.shift) - math.expm1(-rate) * between) / (1 + math.exp(-rate))
        return _from_moment(math.log(moment), order, self.rate * self.shift)


@dataclass(frozen=True)
class Gaussian(Mechanism):
    """`cost` is rho. The curve is the one that `hushtable.privacy.gaussian` states."""

    cost: Fraction

    @property
    def pure_bound(self) -> Bound:
        return math.inf

    @property
    def rho_bound(self) -> Bound:
        return self.cost

    def curve(self, epsilons: Floats, adding: bool) -> Floats:
        mu = math.sqrt(2 * self.cost) * (1 + _FLOAT_ERROR)
        middle = np.minimum(epsilons / mu, mu + 50)
        return _gap(log_ndtr(mu / 2 - middle), log_ndtr(-mu / 2 - middle), middle * mu)

    def divergence(self, order: float) -> float:
        return order * self.rho


@dataclass(frozen=True)
class DiscreteGaussian(Mechanism):
    """Source: Canonne, Kamath and Steinke 2020, "The Discrete Gaussian for Differential Privacy"."""

    variance: Fraction
    shift: int

    @property
    def pure_bound(self) -> Bound:
        return math.inf

    @property
    def rho_bound(self) -> Bound:
        return self.shift**2 / (2 * self.variance)

    def curve(self, epsilons: Floats, adding: bool) -> Floats:
        if self.variance > _WIDEST_LISTED**2:
            return Gaussian(Fraction(self.rho_bound) / continuous_share(self.variance)).curve(
                epsilons, adding
            )
        tails = self._log_tails
        first = np.floor(epsilons * float(self.variance) / self.shift - self.shift / 2) + 1 + len(tails) // 2
        log_with = tails[np.clip(first, 0, len(tails) - 1).astype(np.intp)]
        shifted = np.clip(first + self.shift, 0, len(tails)).astype(np.intp)
        return _gap(log_with, np.append(tails, -np.inf)[shifted], epsilons)

    def divergence(self, order: float) -> float:
        return order * self.rho

    @cached_property
    def _log_tails(self) -> Floats:
        """The chance of at least each value, out to where it is too small for a float."""
        reach = math.ceil(40 * math.sqrt(self.variance)) + min(self.shift, 10**5)
        logs = -(np.arange(-reach, reach + 1.0) ** 2) / (2 * float(self.variance))
        tails = np.logaddexp.accumulate(logs)[::-1]
        return np.asarray(tails - tails[0])
