from dataclasses import replace
from fractions import Fraction

import numpy as np
import pytest
from known_table import KnownTable
from scipy import stats

from hushtable.curator.mechanisms.counts import Counts, Residual
from hushtable.privacy.calibration import Noise
from hushtable.privacy.costs import Cost
from hushtable.privacy.unit import Unit
from hushtable.tables.accuracy import Accuracy, Reading
from hushtable.tables.basis import rotate
from hushtable.tables.optimal import predicted_margins
from hushtable.tables.optimal.design import design
from hushtable.tables.unbiased import Unbiased, interval
from hushtable.tables.workload import Workload

MIXED = [
    Counts(("a", "b", "c"), Cost(epsilon=Fraction(1, 2))),  # wider than any wanted table
    Counts(("b", "c"), Cost(epsilon=Fraction(1, 3))),
    Counts(("c", "d"), Cost(rho=Fraction(1, 20))),
    Counts(("b", "c"), Cost(rho=Fraction(1, 70))),
    Residual(("a", "b"), Cost(rho=Fraction(1, 9))),
    Residual(("c",), Cost(rho=Fraction(1, 30))),
    Residual((), Cost(rho=Fraction(1, 40))),
]


def least_squares(known, measurements):
    """The dense matrix from all the noisy values to the whole table's estimate, and their variances."""
    rows = np.vstack([known.matrix(each.columns, each.kind) for each in measurements])
    variances = np.concatenate([np.full(each.values.size, each.variance) for each in measurements])
    return np.linalg.pinv(rows / np.sqrt(variances)[:, None], rcond=1e-10) / np.sqrt(variances), variances


@pytest.mark.parametrize("shape", [(1,), (3, 1, 2), (2, 300), (4, 5, 3)])
def test_rotating_keeps_lengths_and_undoes_itself(shape):
    table = np.random.default_rng(0).normal(size=shape)
    rotated = rotate(table, shape)
    assert rotated.flat[0] == pytest.approx(table.sum() / np.sqrt(table.size))
    assert np.linalg.norm(rotated) == pytest.approx(np.linalg.norm(table))
    assert rotate(rotated, shape) == pytest.approx(table)


@pytest.mark.parametrize("unit", [Unit(), Unit(protects="person", max_rows=3)])
@pytest.mark.parametrize("shape", [(2, 3, 4, 3), (3, 3, 3, 3), (3, 2, 4, 1)])
def test_estimates_and_variances_are_those_of_dense_generalised_least_squares(shape, unit):
    known = KnownTable(np.random.default_rng(0).integers(0, 30, shape) * unit.row_weight, unit)
    workload, measurements = known.workload("ab", "bc", "cd"), known.answers(MIXED, 0)
    solve, variances = least_squares(known, measurements)
    values = np.concatenate([each.scaled.ravel() for each in measurements])
    unbiased = Unbiased(workload, measurements)
    for table in workload.tables:
        weights = known.matrix(table) @ solve
        assert unbiased.tables[table].ravel() == pytest.approx(weights @ values, abs=1e-5)
        assert weights**2 @ variances == pytest.approx(unbiased.accuracy.variance(table))


def simulated_errors(known, workload, questions, trials):
    """Errors of each table's first cell, from dense algebra and SciPy's samplers."""
    measurements, rng = known.answers(questions, 0), np.random.default_rng(0)
    noise = []
    for each in measurements:
        size, parameter = (each.values.size, trials), float(each.noise.parameter)
        if each.noise.kind == "laplace":
            draws = stats.dlaplace(1 / parameter).rvs(size, rng)
        else:
            reach = int(9 * parameter**0.5) + 1
            chances = stats.norm.pdf(np.arange(-reach, reach + 1), scale=parameter**0.5)
            draws = rng.choice(2 * reach + 1, size, p=chances / chances.sum()) - reach
        noise.append(draws * float(each.step))
    whole = least_squares(known, measurements)[0] @ np.vstack(noise)
    return {table: abs(known.matrix(table)[0] @ whole).round(6) for table in workload.tables}


@pytest.mark.parametrize(
    "cost",
    [
        None,
        *(Cost(epsilon=Fraction(e)) for e in ("0.05", 1, 6)),
        *(Cost(rho=Fraction(r)) for r in ("0.02", 3)),
    ],
)
def test_intervals_cover_95_percent_and_narrower_ones_do_not(cost):
    """The share covered has a standard error of 0.0015, so the slack of 0.006 is four of them."""
    known = KnownTable(np.zeros((2, 3, 4, 3), int))
    workload = known.workload("ab", "bc", "cd")
    questions = design(workload, cost, Unit()).questions if cost else MIXED
    accuracy = Unbiased(workload, known.answers(questions, 0)).accuracy
    for table, errors in simulated_errors(known, workload, questions, 20_000).items():
        half_width = accuracy.half_width(table)
        assert np.mean(errors <= half_width) > 0.944
        assert np.mean(errors < 0.93 * half_width) < 0.956
        assert np.mean(errors / 2 <= 0.93 * half_width) > 0.956  # halved noise would be caught


@pytest.mark.parametrize(("coverage", "expected"), [(0.95, 3), (0.99, 4)])
def test_one_count_at_epsilon_one(coverage, expected):
    accuracy = design(Workload(sizes={"a": 5}, tops=(("a",),)), Cost(epsilon=Fraction(1)), Unit()).accuracy
    assert accuracy.half_width(("a",), coverage) == expected


@pytest.mark.parametrize("scale", ["0.01", "0.2", "0.4", "0.7", "2", "9", "33", "100"])
def test_whole_laplace_noise_gets_its_exact_quantile(scale):
    reading = Reading("counts", (), Noise("laplace", Fraction(scale)), 1.0)
    half_width = Accuracy(Workload(sizes={}, tops=((),)), [reading]).half_width(())
    assert half_width == stats.dlaplace(1 / float(scale)).ppf(0.975)


def test_weighted_people_widen_the_interval_by_their_limit():
    workload, unit = Workload(sizes={"a": 5}, tops=(("a",),)), Unit(protects="person", max_rows=4)
    margins = predicted_margins(workload, Cost(epsilon=Fraction(1)), unit)
    assert margins["a",] == pytest.approx(4 * np.log(20), rel=0.005)


def test_ends_are_drawn_in_to_possible_counts():
    estimates = np.array([-9.0, 0.4, 10.0, 10.6])
    assert np.array_equal(interval(estimates, 3, Unit()), [[0, 0, 7, 8], [0, 3, 13, 13]])
    assert np.array_equal(interval(estimates, 0.1, Unit()), [[0, 0, 10, 11], [0, 0, 10, 11]])
    low, high = interval(estimates, 3, Unit(protects="person"))
    assert (low, high) == (pytest.approx([0, 0, 7, 7.6]), pytest.approx([0, 3.4, 13, 13.6]))


@pytest.mark.parametrize("epsilon", ["0.1", "1", "4"])
def test_an_empty_other_is_shown_at_most_once_in_a_thousand(epsilon):
    known = KnownTable([500, 500, 0])
    workload = known.workload("a", spare="a")
    (measured,) = known.answers([Counts(("a",), Cost(epsilon=Fraction(epsilon)))], 0)
    least_shown = next(
        count
        for count in range(100)
        if Unbiased(workload, [replace(measured, values=np.array([500, 500, count]))]).shown_sizes()["a"] == 3
    )
    noise = stats.dlaplace(float(epsilon))
    assert noise.sf(least_shown - 1) <= 0.001 < noise.sf(least_shown - 2)
