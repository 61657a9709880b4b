"""The default method's estimates and intervals, on seeded noise."""

from fractions import Fraction

import numpy as np
import pytest

from hushtable.curator.meter import Meter
from hushtable.curator.regression.design import ONE, Design
from hushtable.noise import Seeded
from hushtable.privacy.costs import Cost
from hushtable.privacy.unit import Unit
from hushtable.statistics.regression.methods import Statistics
from hushtable.statistics.regression.noisy_gram import NoisyGram

GAUSSIAN, LAPLACE = Cost(rho=Fraction(1, 40)), Cost(epsilon=Fraction(1))
BOX = Design(numbers=3, dummies=(2,))
DESIGNS = [BOX, Design(numbers=1), Design(numbers=4, in_ball=True, intercept=False)]


def simulated(design, rows):
    """Off-centre, correlated columns; their Gram matrix and least-squares fit."""
    rng = np.random.default_rng(0)
    x = (rng.uniform(-0.5, 0.8, (rows, design.numbers)) + rng.uniform(-0.2, 0.2, (rows, 1))) / (
        1 + design.in_ball
    )
    dummies = [np.eye(count + 1)[rng.integers(0, count + 1, rows), 1:] for count in design.dummies]
    x = np.column_stack([np.ones(rows), x, *dummies])
    y = np.clip(x @ np.resize([-0.2, 0.6, -0.3], x.shape[1]) + rng.normal(0, 0.1, rows), -1, 1)
    z = np.rint(np.column_stack([x, y]) * ONE).astype(np.int64)
    theta = np.zeros(x.shape[1])
    theta[design.fitted] = np.linalg.lstsq(x[:, design.fitted], y)[0]
    return (z.T @ z).astype(object), theta


def measured(design, gram, cost, draws):
    method = Statistics(name="", share=Fraction(1), design=design, unit=Unit(), ridge=None)
    groups = np.broadcast_to(gram, (draws, *gram.shape))
    return method, method.mechanism(cost).release(groups, Unit(), Meter(cost, Seeded(0)))


def lines_of(design, gram, cost, draws):
    method, noisy = measured(design, gram, cost, draws)
    fits, ones = method.fits(noisy, np.arange(1, design.size - 1)), np.ones(design.size - 1)
    lines = np.stack([fit.in_units(0 * ones, ones) for fit in fits], 1)
    return lines[..., design.fitted], np.mean([fit.is_swamped for fit in fits])


@pytest.mark.parametrize("cost", [GAUSSIAN, LAPLACE])
@pytest.mark.parametrize("design", DESIGNS)
def test_intervals_cover_the_exact_fit_and_are_not_loose(design, cost):
    gram, theta = simulated(design, 30_000)
    (value, low, high), swamped = lines_of(design, gram, cost, 600)
    theta = theta[design.fitted]
    assert ((low <= theta) & (theta <= high)).mean(0).min() >= 0.93
    assert (abs(value - theta) <= (high - low) / 4).mean() < 0.85  # half as wide would not do
    assert not swamped


@pytest.mark.parametrize("rows", [10, 300, 1500])
def test_where_noise_swamps_the_data_intervals_widen_and_estimates_shrink(rows):
    gram, theta = simulated(BOX, rows)
    (value, low, high), swamped = lines_of(BOX, gram, GAUSSIAN, 200)
    assert ((low <= theta) & (theta <= high)).mean() >= 0.93
    assert np.mean((value - theta) ** 2) < 1.2 * np.mean(theta**2)
    assert rows > 300 or (swamped > 0.95 and np.median(high - low) > 2)


@pytest.mark.parametrize("cost", [GAUSSIAN, LAPLACE])
def test_the_stated_covariance_is_that_of_the_noise(cost):
    gram, _ = simulated(BOX, 100)
    method, noisy = measured(BOX, gram, cost, 4000)
    question, vector = method.mechanism(cost), np.array([0.5, 1, -2, 0.3, 1, -1, -1])
    grams = [NoisyGram.of(question, sums, noisy.variance, noisy.added) for sums in noisy.scaled]
    errors = np.array([(each.values - gram.astype(float) / ONE**2) @ vector for each in grams])[:, :-1]
    white = np.linalg.solve(np.linalg.cholesky(grams[0].covariance(vector)[:-1, :-1]), errors.T)
    assert white @ white.T / len(errors) == pytest.approx(np.eye(6), abs=0.15)
