"""The classical mechanisms against their closed forms. Each moment is allowed five standard errors."""

import math
from fractions import Fraction

import numpy as np
import pytest
from scipy import optimize, stats
from statistical import fits

from hushtable.curator.mechanisms.ridge import ObjectivePerturbation, OutputPerturbation, PosteriorSampling
from hushtable.curator.meter import Meter
from hushtable.curator.regression.design import ONE, Design
from hushtable.curator.regression.ridge_loss import STEPS, RidgeLoss
from hushtable.noise import Randomness, Seeded
from hushtable.noise.reals import decide, nearest_integers, normals
from hushtable.privacy.costs import Cost
from hushtable.privacy.unit import Unit

DRAWS = 1200
DESIGN = Design(numbers=2, intercept=False, in_ball=True)
RIDGE = Fraction(200)
XX, XY = np.array([[900, 500], [500, 600]]), np.array([200, -50])
A = XX + 200 * np.eye(2)
BEST = np.linalg.solve(A, XY)
EPSILON_AND_DELTA = Cost(epsilon=Fraction(1), delta=Fraction(1, 10**6))


def gram_of(xx, xy):
    gram = np.zeros((len(xy) + 2,) * 2, object)
    gram[1:-1, 1:] = np.column_stack([xx, xy]).astype(object) * ONE**2
    return gram


def loss_of(xx, xy, ridge):
    design = Design(numbers=len(xy), intercept=False, in_ball=True)
    return RidgeLoss.of(gram_of(xx, xy), design, Unit(), Fraction(ridge))


def drawn(mechanism):
    groups = np.broadcast_to(gram_of(XX, XY), (DRAWS, 4, 4))
    return mechanism.release(groups, Unit(), Meter(mechanism.cost, Seeded(0))).scaled


def has_moments(draws, mean, covariance):
    white = np.linalg.solve(np.linalg.cholesky(covariance), (draws - mean).T)
    allowed = 5 / math.sqrt(len(draws))
    return abs(white.mean(1)).max() < allowed and abs(np.cov(white) - np.eye(2)).max() < allowed * 2**0.5


@pytest.mark.parametrize(
    ("mechanism", "covariance"),
    [
        # A gradient of 4 over twice the ridge is the sensitivity; sigma^2 is its square over 2 rho.
        (OutputPerturbation(DESIGN, Cost(rho=Fraction(1, 8)), RIDGE), 4 * 0.01**2 * np.eye(2)),
        (
            ObjectivePerturbation(DESIGN, EPSILON_AND_DELTA, RIDGE),
            16 * (8 * math.log(2e6) + 4) * np.linalg.inv(A @ A) / 4,
        ),
        (PosteriorSampling(DESIGN, Cost(epsilon=Fraction(1)), RIDGE), np.linalg.inv(A) / (2 * 0.25)),
    ],
)
def test_mean_and_covariance_are_those_of_the_closed_form(mechanism, covariance):
    draws = drawn(mechanism)
    assert has_moments(draws, BEST, covariance)
    assert not has_moments(BEST + (draws - BEST) / 2, BEST, covariance)


def test_people_and_replacement_are_charged_for():
    person, replaced = Unit(protects="person", max_rows=3), Unit(neighbours="replace")
    posterior = PosteriorSampling(DESIGN, Cost(epsilon=Fraction(1)), RIDGE)
    assert [posterior.gamma(person), posterior.gamma(replaced)] == [Fraction(1, 12), Fraction(1, 8)]
    output = OutputPerturbation(DESIGN, Cost(epsilon=Fraction(1)), RIDGE)
    assert [output.step(each) / output.step(Unit()) for each in (person, replaced)] == [3, 2]
    needed = 16 * (8 * math.log(2 * (1 + math.exp(0.5)) / 1e-6) + 2) / 0.25
    objective = ObjectivePerturbation(DESIGN, EPSILON_AND_DELTA, RIDGE)
    assert needed <= objective.sigma_squared(replaced) < 1.02 * needed


@pytest.mark.parametrize(("ridge", "unit"), [(Fraction(19, 10), Unit()), (RIDGE, Unit(protects="person"))])
def test_objective_perturbation_does_not_run_outside_its_theorem(ridge, unit):
    meter = Meter(EPSILON_AND_DELTA, Seeded(0))
    with pytest.raises(RuntimeError):
        ObjectivePerturbation(DESIGN, EPSILON_AND_DELTA, ridge).release(gram_of(XX, XY), unit, meter)
    assert meter.spent == Cost()


def test_the_minimiser_on_the_edge_of_the_ball():
    xy = np.array([2000, -900])

    def loss(angle):
        theta = np.array([math.cos(angle), math.sin(angle)])
        return theta @ XX @ theta - 2 * xy @ theta

    angle = optimize.minimize_scalar(loss, bounds=(-2, 1), options={"xatol": 1e-10}).x
    found = loss_of(XX, xy, 1).minimiser(Fraction(1, 10**9))
    assert list(map(float, found)) == pytest.approx([math.cos(angle), math.sin(angle)], abs=1e-6)


@pytest.mark.parametrize(("xx", "xy"), [(0, 0), (20, 30)])
def test_a_posterior_that_the_ball_cuts_is_a_truncated_normal(xx, xy):
    loss, gamma, source = loss_of([[xx]], [xy], 1), Fraction(1, 4), Seeded(1)
    draws = np.array([loss.posterior_draw(gamma, source)[0] for _ in range(800)]) / STEPS
    mean, deviation = xy / (xx + 1), math.sqrt(2 / (xx + 1))
    law = stats.truncnorm((-1 - mean) / deviation, (1 - mean) / deviation, mean, deviation)
    edges = law.ppf(np.linspace(0, 1, 11))
    assert fits(np.histogram(draws, edges)[0], [0.1] * 10)
    assert not fits(np.histogram((draws + law.mean()) / 2, edges)[0], [0.1] * 10)


class Scripted(Randomness):
    def __init__(self, words):
        self.words_left = list(words)

    def read(self, count):
        return self.words_left.pop(0).to_bytes(count, "little")


@pytest.mark.parametrize(("second", "expected"), [(2**64 - 2**60, 1), (2**60, 0)])
def test_a_real_beside_a_rounding_edge_gets_more_bits(second, expected):
    source = Scripted([2**64 // 6, second])
    assert decide(1, lambda uniforms, bits: nearest_integers([3 * uniforms[0]]), source) == [expected]
    assert not source.words_left


def test_the_far_tail_of_a_normal_is_not_cut():
    source = Scripted([0, 0, 0, 0, 2**63, 0])  # the first uniform is 2^-129
    found = decide(2, lambda uniforms, bits: nearest_integers([1000 * normals(uniforms)[0]]), source)
    assert found == [round(1000 * math.sqrt(2 * 129 * math.log(2)))]
