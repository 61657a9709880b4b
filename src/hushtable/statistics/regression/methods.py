"""The methods of regression: what each asks the curator, and what it makes of the answer."""

import math
from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, replace
from decimal import ROUND_CEILING
from fractions import Fraction
from typing import ClassVar

import numpy as np

from hushtable.arrays import Floats, Integers
from hushtable.curator.mechanisms.regression import Mechanism
from hushtable.curator.mechanisms.ridge import ObjectivePerturbation, OutputPerturbation, PosteriorSampling
from hushtable.curator.mechanisms.sufficient import SufficientStatistics
from hushtable.curator.regression.design import ONE, Design
from hushtable.curator.regression.ridge_loss import STEPS, RidgeLoss
from hushtable.errors import PlanError, suggestion
from hushtable.measurement import Measurement
from hushtable.part import Costs, Spender
from hushtable.privacy.amounts import format_amount
from hushtable.privacy.calibration import Noise, calibrate
from hushtable.privacy.costs import Cost
from hushtable.privacy.unit import Unit
from hushtable.statistics.regression.fit import Fit, Region
from hushtable.statistics.regression.noisy_gram import NoisyGram
from hushtable.statistics.regression.shrinkage import shrunken_fit
from hushtable.statistics.regression.weighting import importance, weighted_sums

DEFAULT = "statistics"
_ANY_RIDGE = Fraction(1)
_TYPICAL_EIGENVALUE = 1000  # of X'X, which depends on the private number of rows


@dataclass(kw_only=True)
class Method(Spender):
    """One regression of a plan, or one fit to arrays, as the split of the budget sees it."""

    name: str
    share: Fraction
    design: Design
    unit: Unit
    ridge: Fraction | None

    spends_delta: ClassVar[bool] = False

    def __post_init__(self) -> None:
        self.shares = {self.name: self.share}
        self.needs_delta = [self.name] * self.spends_delta

    def predicted_errors(self, costs: Costs) -> Mapping[str, float]:
        return {self.name: self._error(costs[self.name])}

    @abstractmethod
    def mechanism(self, cost: Cost) -> Mechanism: ...

    @abstractmethod
    def fits(self, noisy: Measurement, slopes: Integers) -> list[Fit]:
        """A fit for each group. The x that are not at the places `slopes` are believed to be all zero."""

    @abstractmethod
    def true_fit(self, gram: Integers, cost: Cost, slopes: Integers) -> Fit:
        """What one group's fit estimates."""

    def first_row(self, noisy: Measurement) -> tuple[Floats, Floats] | None:
        """Where they were measured: each group's sums of 1, each x and y, and their deviations."""
        return None

    def notes(self, cost: Cost, has_intervals: bool) -> list[str]:
        return []

    @abstractmethod
    def _error(self, cost: Cost) -> float: ...


class Statistics(Method):
    def mechanism(self, cost: Cost) -> SufficientStatistics:
        return weighted_sums(self.design, cost)

    def fixed_noise(self, costs: Costs) -> list[Noise]:
        return [self._noise(costs[self.name])]

    def fits(self, noisy: Measurement, slopes: Integers) -> list[Fit]:
        question, groups = self.mechanism(noisy.cost), noisy.scaled.reshape(-1, noisy.values.shape[-1])
        grams = (NoisyGram.of(question, sums, noisy.variance, noisy.added) for sums in groups)
        return [shrunken_fit(gram, slopes) for gram in grams]

    def true_fit(self, gram: Integers, cost: Cost, slopes: Integers) -> Fit:
        """NaN where least squares has no single answer."""
        places, theta = np.append(0, slopes), np.zeros(self.design.size - 1)
        sums = gram[places].astype(np.float64) / ONE**2
        theta[places], _, rank, _ = np.linalg.lstsq(sums[:, places], sums[:, -1], rcond=1e-11)
        return Fit(theta=theta if rank == len(places) else theta * np.nan)

    def first_row(self, noisy: Measurement) -> tuple[Floats, Floats]:
        weights = self.mechanism(noisy.cost).layout[0]
        measured = np.flatnonzero(weights)
        sums = np.zeros((*noisy.values.shape[:-1], len(weights)))
        sums[..., measured] = noisy.scaled[..., : len(measured)] / weights[measured]
        return sums, math.sqrt(noisy.variance) / np.maximum(weights, 1)

    def notes(self, cost: Cost, has_intervals: bool) -> list[str]:
        scope = " The intervals are for the least-squares fit to these rows, not to a wider population."
        return ["Coefficients are drawn towards zero where the noise is large." + scope * has_intervals]

    def _error(self, cost: Cost) -> float:
        pairs = zip(importance(self.design), self.mechanism(cost).weights, strict=True)
        variance = self._noise(cost).variance
        return math.sqrt(variance * sum(worth / weight**2 for worth, weight in pairs if weight))

    def _noise(self, cost: Cost) -> Noise:
        return calibrate(self.mechanism(cost).sensitivity(self.unit), cost)


class _Ridge(Method):
    """Unless it is given, the ridge follows from the budget and the design alone."""

    def fits(self, noisy: Measurement, slopes: Integers) -> list[Fit]:
        return [Fit(theta=self._placed(theta)) for theta in noisy.scaled.reshape(-1, self.design.terms)]

    def true_fit(self, gram: Integers, cost: Cost, slopes: Integers) -> Fit:
        theta = RidgeLoss.of(gram, self.design, self.unit, self._ridge(cost)).minimiser(Fraction(1, STEPS))
        return Fit(theta=self._placed(np.array(theta, np.float64)))

    def notes(self, cost: Cost, has_intervals: bool) -> list[str]:
        return [
            f"This is a ridge regression with a penalty of {float(self._ridge(cost)):.3g} on the scaled "
            "columns, which draws the coefficients towards zero."
            + " The intervals are for that penalised fit."
            * has_intervals
        ]

    def _ridge(self, cost: Cost) -> Fraction:
        return self.ridge or Fraction(f"{self._default_ridge(cost):.2g}")

    def _placed(self, theta: Floats) -> Floats:
        return np.append([] if self.design.intercept else [0.0], theta)

    def _default_ridge(self, cost: Cost) -> float:
        return self._error(cost)


class Output(_Ridge):
    def mechanism(self, cost: Cost) -> OutputPerturbation:
        return OutputPerturbation(self.design, cost, self._ridge(cost))

    def fixed_noise(self, costs: Costs) -> list[Noise]:
        return [self._noise(costs[self.name])]

    def fits(self, noisy: Measurement, slopes: Integers) -> list[Fit]:
        covariance = np.diag(self._placed(np.full(self.design.terms, noisy.variance)))
        return [
            replace(fit, region=Region.around(fit.theta, covariance, noisy.added))
            for fit in super().fits(noisy, slopes)
        ]

    def _error(self, cost: Cost) -> float:
        """The norm of the noise, times the ridge."""
        step = OutputPerturbation(self.design, cost, _ANY_RIDGE).step(self.unit)
        return math.sqrt(self.design.terms * self._noise(cost).variance) * float(step)

    def _noise(self, cost: Cost) -> Noise:
        """In steps. Further groups widen it very slightly."""
        return calibrate(OutputPerturbation(self.design, cost, _ANY_RIDGE).sensitivity(groups=1), cost)

    def _default_ridge(self, cost: Cost) -> float:
        """Balance noise of error / ridge with a bias of ridge / X'X, and keep the noise's norm within 1/4."""
        error = self._error(cost)
        return max(math.sqrt(error * _TYPICAL_EIGENVALUE), 4 * error)


class Objective(_Ridge):
    spends_delta = True

    def mechanism(self, cost: Cost) -> ObjectivePerturbation:
        return ObjectivePerturbation(self.design, cost, self._ridge(cost))

    def _ridge(self, cost: Cost) -> Fraction:
        least = ObjectivePerturbation(self.design, cost, _ANY_RIDGE).least_ridge(self.unit)
        return max(super()._ridge(cost), Fraction(format_amount(least, ROUND_CEILING)))

    def _error(self, cost: Cost) -> float:
        """The ridge at which the noise has a norm of 1 where there are no rows."""
        variance = ObjectivePerturbation(self.design, cost, _ANY_RIDGE).sigma_squared(self.unit)
        return math.sqrt(self.design.terms * variance) / 2


class Posterior(_Ridge):
    def mechanism(self, cost: Cost) -> PosteriorSampling:
        return PosteriorSampling(self.design, cost, self._ridge(cost))

    def _error(self, cost: Cost) -> float:
        """The ridge at which the prior has a norm of 1."""
        gamma = PosteriorSampling(self.design, cost, _ANY_RIDGE).gamma(self.unit)
        return self.design.terms / float(2 * gamma)


METHODS: Mapping[str, type[Method]] = {
    DEFAULT: Statistics,
    "output": Output,
    "objective": Objective,
    "posterior": Posterior,
}


def method_named(name: object, ridge: object, unit: Unit, prefix: str) -> type[Method]:
    """Errors put `prefix` before the key at fault."""
    if not isinstance(name, str) or name not in METHODS:
        raise PlanError(
            f'{prefix}method: "{name}" is not one of regression. {suggestion(str(name), METHODS)}'
        )
    if name == DEFAULT and ridge is not None:
        raise PlanError(
            f"{prefix}ridge: the default method finds its own shrinkage. Remove it, or choose the method "
            '"output", "objective" or "posterior".'
        )
    if name == "objective" and unit.protects != "row":
        raise PlanError(
            f'{prefix}method: the proof for "objective" covers one row for each person. With `person`, '
            "choose another method."
        )
    return METHODS[name]
