"""The exact privacy of Gaussian noise, and how it carries over to the discrete Gaussian that we draw.

Continuous Gaussians whose rho adds up to mu^2 / 2 have the loss distribution N(mu^2 / 2, mu^2), and so
delta(epsilon) = Phi(mu / 2 - epsilon / mu) - e^epsilon Phi(-mu / 2 - epsilon / mu).
Sources: Balle and Wang 2018; Dong, Roth and Su 2022, "Gaussian Differential Privacy".

Claim. For sigma^2 >= 3/5, discrete Gaussian noise hides every shift by a vector of integers, of any
length, at least as well as continuous noise of variance sigma^2 - 1/10.

Proof. Let p be the discrete noise's masses, F their running sum, and g^2 = 1 / (sigma^2 - 1/10), so that
g^2 (1 - g^2 / 12) >= 1 / sigma^2.
1. Fix k. Cut the standard normal into cells of width g and masses q, so that cell k starts at the
   quantile F(k - 1).
2. As a cell slides, the second derivative of its log mass is v - 1, where v is the variance inside it.
   v <= g^2 / 12: the normal is more log-concave than the exponential density on the cell with the same
   mean, whose variance is at most the uniform's. So the second differences of log q are at most
   -1 / sigma^2, which is what those of log p are. Hence log(q / p) is concave.
3. The cells with q >= p are therefore consecutive. p and q have equal mass below k, and equal mass from
   k on, so there is such a cell on both sides, and k is one: Phi^-1(F(k)) - Phi^-1(F(k - 1)) <= g.
4. The best tests of a shift by m are thresholds, and mixtures of them. By m uses of step 3 none beats
   the best test of N(0, 1) against N(m g, 1). The coordinates' noises are independent, so they compose
   as those normals do, to mu = g times the L2 length of the shift.
"""

from fractions import Fraction
from functools import lru_cache

_LATTICE = Fraction(1, 10)
_NARROWEST = Fraction(3, 5)


def continuous_share(sigma_squared: Fraction) -> Fraction:
    """The part of a discrete Gaussian's sigma^2 that counts as continuous noise. Of a narrow one, none."""
    return 1 - _LATTICE / sigma_squared if sigma_squared >= _NARROWEST else Fraction(0)


def satisfies(rho: Fraction, epsilon: Fraction, delta: Fraction) -> bool:
    """Whether ball arithmetic proves that continuous Gaussians of this total rho are (epsilon, delta)-DP."""
    from flint import arb, fmpq

    rho_ball, epsilon_ball, delta_ball = (arb(fmpq(*x.as_integer_ratio())) for x in (rho, epsilon, delta))
    width = 2 * rho_ball.sqrt()
    flagged, flagged_wrongly = (((epsilon_ball + side * rho_ball) / width).erfc() / 2 for side in (-1, 1))
    return bool(flagged - epsilon_ball.exp() * flagged_wrongly <= delta_ball)


@lru_cache(maxsize=256)
def gaussian_rho_within(epsilon: Fraction, delta: Fraction) -> Fraction:
    """The largest rho of continuous Gaussians that is (epsilon, delta)-DP, rounded down to seven digits."""
    rho = Fraction(0)
    for power in range(13, -250, -1):
        step = Fraction(10) ** power
        if rho > 10**7 * step:
            break
        while satisfies(rho + step, epsilon, delta):
            rho += step
    return rho
