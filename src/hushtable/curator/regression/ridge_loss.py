"""The ridge loss on the unit ball, in exact arithmetic: its minimiser, and draws around it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cache

import numpy as np
from flint import arb, arb_mat, fmpq, fmpq_mat

from hushtable.arrays import Integers
from hushtable.curator.regression.design import ONE, Design
from hushtable.noise import Randomness
from hushtable.noise.reals import decide, nearest_integers, normals
from hushtable.privacy.unit import Unit

STEPS = 2**20
"""Drawn coefficients are rounded to whole multiples of 1 / STEPS."""


@dataclass(frozen=True, kw_only=True)
class RidgeLoss:
    """|X theta - y|^2 + ridge |theta|^2, for |theta| <= 1. `xx` is X'X, and `xy` is X'y."""

    xx: fmpq_mat
    xy: fmpq_mat
    ridge: fmpq

    @classmethod
    def of(cls, gram: Integers, design: Design, unit: Unit, ridge: Fraction) -> "RidgeLoss":
        rows, whole = gram[design.fitted], unit.row_weight * ONE**2
        return cls(
            xx=fmpq_mat(rows[:, design.fitted].tolist()) / whole,
            xy=fmpq_mat(rows[:, -1:].tolist()) / whole,
            ridge=_rational(ridge),
        )

    def minimiser(self, tolerance: Fraction) -> list[Fraction]:
        """A point within `tolerance` of the minimiser, in Euclidean distance.

        On the ball's edge the minimiser is the free one for some larger ridge. Two ridges r < s, of which
        the first gives a norm of 1, have minimisers at most (s - r) / s apart.
        """
        low = high = self.ridge
        while _squared_norm(theta := self._matrix(high).solve(self.xy)) > 1:
            low, high = high, 4 * high
        while high - low > _rational(tolerance) * high:
            middle = (low + high) / 2
            if _squared_norm(tried := self._matrix(middle).solve(self.xy)) > 1:
                low = middle
            else:
                high, theta = middle, tried
        return [Fraction(int(each.p), int(each.q)) for each in theta.entries()]

    def perturbed_minimiser(self, sigma_squared: Fraction, source: Randomness) -> list[int]:
        """The minimiser of the loss + b'theta, for b ~ N(0, sigma^2 I), rounded."""

        def rounded(uniforms: Sequence[arb], bits: int) -> list[int] | None:
            shift = [arb(_rational(sigma_squared)).sqrt() * each / 2 for each in normals(uniforms)]
            if not all(each.is_finite() for each in shift):
                return None
            near = replace(self, xy=self.xy - fmpq_mat([[each.mid().fmpq()] for each in shift]))
            tolerance = Fraction(1, 2 ** (bits // 2))
            # By strong convexity, a change in X'y moves the minimiser by at most that change over the ridge.
            error = sum((each.rad() for each in shift), arb(0)) / self.ridge + _rational(tolerance)
            around = arb(0, error.upper())
            return nearest_integers(
                [(around + _rational(each)) * STEPS for each in near.minimiser(tolerance)]
            )

        return decide(2 * self.xy.nrows(), rounded, source)

    def posterior_draw(self, gamma: Fraction, source: Randomness) -> list[int]:
        """A draw from the density proportional to exp(-gamma * loss) on the ball, rounded.

        It proposes from the Gaussian of a ridge that is larger by `tilt`, and keeps a point of the ball with
        chance exp(-gamma * tilt * (1 - |theta|^2)). Any tilt gives the same distribution.
        """
        tilt = _rational(Fraction(self._quickest_tilt(float(gamma))))
        inverse = self._matrix(self.ridge + tilt).inv()
        mean, rate = inverse * self.xy, _rational(gamma) * tilt

        @cache
        def proposal(bits: int) -> tuple[arb_mat, arb_mat]:
            return arb_mat(mean), _cholesky(arb_mat(inverse / _rational(2 * gamma)))

        def attempt(uniforms: Sequence[arb], bits: int) -> list[int] | None:
            """Empty where the proposal is rejected."""
            (centre, root), (coin, *rest) = proposal(bits), uniforms
            theta = centre + root * arb_mat([[each] for each in normals(rest)])
            room = 1 - (theta.transpose() * theta)[0, 0]
            chance = (-room * rate).exp()
            if room < 0 or coin > chance:
                return []
            is_kept = room > 0 and coin < chance
            return nearest_integers([each * STEPS for each in theta.entries()]) if is_kept else None

        while not (drawn := decide(1 + 2 * self.xy.nrows(), attempt, source)):
            pass
        return drawn

    def _quickest_tilt(self, gamma: float) -> float:
        """About the least at which proposals have a mean squared norm of 1. It affects only the speed."""
        values, vectors = np.linalg.eigh(np.array(self.xx.tolist(), float))
        values = np.maximum(values, 0) + float(self.ridge)
        pull = vectors.T @ np.array(self.xy.entries(), float)
        low, high = 0.0, 2 * float(np.linalg.norm(pull)) + len(pull) / gamma
        for _ in range(60):
            middle = (low + high) / 2
            spread = ((pull / (values + middle)) ** 2 + 1 / (2 * gamma * (values + middle))).sum()
            low, high = (middle, high) if spread > 1 else (low, middle)
        return low

    def _matrix(self, ridge: fmpq) -> fmpq_mat:
        matrix = fmpq_mat(self.xx)
        for place in range(matrix.nrows()):
            matrix[place, place] += ridge
        return matrix


def _rational(number: Fraction) -> fmpq:
    return fmpq(number.numerator, number.denominator)


def _squared_norm(vector: fmpq_mat) -> fmpq:
    return (vector.transpose() * vector)[0, 0]


def _cholesky(matrix: arb_mat) -> arb_mat:
    size = matrix.nrows()
    root = [[arb(0)] * size for _ in range(size)]
    for i in range(size):
        for j in range(i + 1):
            rest = matrix[i, j] - sum((root[i][k] * root[j][k] for k in range(j)), arb(0))
            root[i][j] = rest.sqrt() if i == j else rest / root[j][j]
    return arb_mat(root)
