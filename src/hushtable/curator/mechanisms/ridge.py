"""Three classical mechanisms for ridge regression: output and objective perturbation, and posterior sampling.

The squared loss has no bounded gradient on all of R^d, so each keeps theta in the unit ball. There a scaled
row, whose x has a norm of at most R, has a residual of at most 1 + R, and a gradient of at most 2R(1 + R).
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction

import numpy as np
from flint import arb

from hushtable.arrays import Integers
from hushtable.curator.meter import Basis, Meter
from hushtable.curator.regression.design import ONE, Design
from hushtable.curator.regression.ridge_loss import STEPS, RidgeLoss
from hushtable.measurement import Measurement
from hushtable.noise import Randomness
from hushtable.privacy.calibration import Sensitivity
from hushtable.privacy.costs import Cost, root_above
from hushtable.privacy.unit import Unit

_STEPS_IN_A_MOVE = 2**24
_SHARPEST = Fraction(256)  # bounds the number of rejected proposals; a lower gamma only spends less


@dataclass(frozen=True)
class RidgeMechanism:
    design: Design
    cost: Cost
    ridge: Fraction

    @property
    def _x_squared(self) -> int:
        return self.design.l2_squared + self.design.intercept

    @property
    def _residual(self) -> Fraction:
        return 1 + root_above(self._x_squared)

    @property
    def _gradient(self) -> Fraction:
        return 2 * root_above(self._x_squared) * self._residual

    def _for_groups(self, gram: Integers, unit: Unit, solve: Callable[[RidgeLoss], list[int]]) -> Integers:
        groups = gram.reshape(-1, *gram.shape[-2:])
        solved = [solve(RidgeLoss.of(each, self.design, unit, self.ridge)) for each in groups]
        return np.array(solved, object).reshape(*gram.shape[:-2], self.design.terms)

    def _drawn(
        self, gram: Integers, unit: Unit, meter: Meter, draw: Callable[[RidgeLoss, Randomness], list[int]]
    ) -> Measurement:
        # A row adds zz', whose Frobenius norm is |z|^2. Two such matrices are never at an obtuse angle.
        row = (self.design.l2_squared + 2) * ONE**2
        basis = Basis(gram, unit.sides * (unit.weight * row) ** 2, "l2_squared")
        values = meter.draw(
            self.cost, lambda source: self._for_groups(gram, unit, lambda loss: draw(loss, source)), basis
        )
        return Measurement(
            kind="drawn coefficients",
            columns=(),
            values=values.astype(np.int64),
            step=Fraction(1, STEPS),
            cost=self.cost,
            about={"ridge": str(self.ridge)},
        )


class OutputPerturbation(RidgeMechanism):
    """The ridge fit, rounded to a fine grid, with noise in each coefficient.

    Neighbours: one unit added or removed, or replaced.
    Sensitivity: the loss is (2 ridge)-strongly convex, so a row of weight 1 moves its minimiser by at most
    gradient / (2 ridge) in L2, and by sqrt(terms) times that in L1. Solving and rounding add under two steps
    to each coefficient of each group.
    Cost: `cost`. Source: Chaudhuri, Monteleoni and Sarwate 2011, "Differentially Private Empirical Risk
    Minimization"; see also `calibrate`.
    """

    def step(self, unit: Unit) -> Fraction:
        return unit.max_rows * unit.sides * self._gradient / (2 * self.ridge) / _STEPS_IN_A_MOVE

    def sensitivity(self, groups: int) -> Sensitivity:
        terms = self.design.terms
        return Sensitivity(
            l1=math.ceil(_STEPS_IN_A_MOVE * root_above(terms)) + 2 * groups * terms,
            l2_squared=math.ceil(_STEPS_IN_A_MOVE + 2 * root_above(groups * terms)) ** 2,
        )

    def exact(self, gram: Integers, unit: Unit) -> Integers:
        step = self.step(unit)
        return self._for_groups(gram, unit, lambda loss: [round(x / step) for x in loss.minimiser(step / 4)])

    def release(self, gram: Integers, unit: Unit, meter: Meter) -> Measurement:
        sensitivity = self.sensitivity(math.prod(gram.shape[:-2]))
        values, noise = meter.perturb(self.exact(gram, unit), sensitivity, self.cost)
        return Measurement(
            kind="coefficients",
            columns=(),
            values=values,
            noise=noise,
            step=self.step(unit),
            cost=self.cost,
            about={"ridge": str(self.ridge)},
        )


class ObjectivePerturbation(RidgeMechanism):
    """The minimiser of the loss + b'theta, for b ~ N(0, sigma^2 I).

    Neighbours: one row added or removed. The proof needs a Hessian of rank one, so a person's several rows
    are not covered. A replacement is two such steps, each at (epsilon / 2, delta / (1 + e^(epsilon / 2))).
    Conditions: a row's Hessian is at most 2R^2, so the ridge is at least 2R^2 / epsilon; and
    sigma^2 = gradient^2 (8 ln(2 / delta) + 4 epsilon) / epsilon^2.
    Cost: (`cost.pure_epsilon`, `cost.delta`). Source: Kifer, Smith and Thakurta 2012, as Theorem 5 of
    Redberg and Wang, "Privately Publishable Per-instance Privacy", states it.
    """

    def least_ridge(self, unit: Unit) -> Fraction:
        return 2 * self._x_squared / self._epsilon(unit)

    def sigma_squared(self, unit: Unit) -> Fraction:
        epsilon, delta = self._epsilon(unit), self.cost.delta
        ball = (arb(2 * delta.denominator) / delta.numerator).log()
        logarithm = Fraction(str(ball.upper().fmpq()))
        if unit.replaces:
            logarithm += epsilon + Fraction(7, 10)  # above ln(1 + e^epsilon)
        return self._gradient**2 * (8 * logarithm + 4 * epsilon) / epsilon**2

    def release(self, gram: Integers, unit: Unit, meter: Meter) -> Measurement:
        if unit.protects != "row" or self.ridge < self.least_ridge(unit):
            raise RuntimeError("Objective perturbation was asked for outside its conditions.")
        variance = self.sigma_squared(unit)
        return self._drawn(gram, unit, meter, lambda loss, source: loss.perturbed_minimiser(variance, source))

    def _epsilon(self, unit: Unit) -> Fraction:
        return self.cost.pure_epsilon / unit.sides


class PosteriorSampling(RidgeMechanism):
    """One draw from the density proportional to exp(-gamma * loss).

    Neighbours: one unit added or removed, or replaced.
    Sensitivity: a row's loss is from 0 to residual^2, so the log-likelihood ratio of two neighbours stays in
    a range of gamma * residual^2 for each row of the unit, and twice that under replacement.
    Cost: that range is `cost.pure_epsilon`. Source: Zhou and Liu, "On Inherent Privacy of Posterior
    Sampling", Corollary 6.
    """

    def gamma(self, unit: Unit) -> Fraction:
        return min(self.cost.pure_epsilon / (unit.max_rows * unit.sides * self._residual**2), _SHARPEST)

    def release(self, gram: Integers, unit: Unit, meter: Meter) -> Measurement:
        gamma = self.gamma(unit)
        return self._drawn(gram, unit, meter, lambda loss, source: loss.posterior_draw(gamma, source))
