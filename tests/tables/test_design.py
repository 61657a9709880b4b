import itertools
from fractions import Fraction

import numpy as np
import pytest
from scipy import optimize

from hushtable.curator.mechanisms.counts import Counts, Residual
from hushtable.privacy.calibration import calibrate
from hushtable.privacy.costs import Cost
from hushtable.privacy.unit import Unit
from hushtable.tables.accuracy import Accuracy, Reading
from hushtable.tables.optimal import measure, predicted_error
from hushtable.tables.optimal.design import design
from hushtable.tables.workload import Workload

PURE, GAUSSIAN = Cost(epsilon=Fraction(1, 10)), Cost(rho=Fraction(1, 3000))
CHAIN = Workload(sizes={"a": 9, "b": 20, "c": 7, "d": 30}, tops=(("a", "b"), ("b", "c"), ("d",)))


def pairs(columns, levels):
    names = [f"c{i}" for i in range(columns)]
    return Workload(sizes=dict.fromkeys(names, levels), tops=tuple(itertools.combinations(names, 2)))


def accuracy_of(workload, questions):
    readings = []
    for question in questions:
        if isinstance(question, Counts):
            kind, step, sensitivity = "counts", 1, Counts.sensitivity(Unit())
        else:
            kind, step = "residual", 1 / workload.cells(question.columns)
            sensitivity = Residual.sensitivity(workload.shape(question.columns), Unit())
        readings.append(Reading(kind, question.columns, calibrate(sensitivity, question.cost), step))
    return Accuracy(workload, readings)


@pytest.mark.parametrize("unit", [Unit(), Unit(neighbours="replace"), Unit(protects="person", max_rows=2)])
@pytest.mark.parametrize("cost", [PURE, GAUSSIAN])
@pytest.mark.parametrize("workload", [CHAIN, pairs(7, 2), pairs(3, 1)])
def test_the_questions_cost_exactly_the_budget(workload, cost, unit):
    asked = []
    measure(workload, cost, unit, asked.append)
    assert sum((question.cost for question in asked), Cost()) == cost


@pytest.mark.parametrize("cost", [PURE, GAUSSIAN])
def test_a_general_optimiser_finds_no_better_shares(cost):
    questions = design(CHAIN, cost, Unit()).questions

    def error(logarithms):
        parts = cost.split(list(np.exp(logarithms)))
        shared = [type(each)(each.columns, part) for each, part in zip(questions, parts, strict=True)]
        accuracy = accuracy_of(CHAIN, shared)
        return sum(CHAIN.cells(table) ** 0.8 * accuracy.variance(table) ** 0.5 for table in CHAIN.tables)

    best = optimize.minimize(error, np.zeros(len(questions)), method="Powell", options={"xtol": 1e-2})
    ours = error(np.log([float(each.cost.epsilon + each.cost.rho) for each in questions]))
    assert ours <= best.fun * 1.0001


def test_small_tables_are_merged_under_laplace_noise_and_large_ones_are_not():
    binary = pairs(12, 2)
    apart = [Counts(top, PURE * Fraction(1, len(binary.tops))) for top in binary.tops]
    assert predicted_error(binary, PURE, Unit()) < 0.65 * accuracy_of(binary, apart).mean_deviation
    assert {each.columns for each in design(CHAIN, PURE, Unit()).questions} == set(CHAIN.tops)


def test_laplace_is_predicted_to_win_for_one_table_and_gaussian_for_many():
    pure, gaussian = Cost(epsilon=Fraction(1)), Cost(rho=Fraction(24, 1000))  # both (1, 1e-6)-DP
    assert predicted_error(pairs(2, 10), pure, Unit()) < predicted_error(pairs(2, 10), gaussian, Unit())
    assert predicted_error(pairs(9, 10), pure, Unit()) > predicted_error(pairs(9, 10), gaussian, Unit())


def test_whole_tables_are_measured_where_replacement_makes_residuals_dear():
    (question,) = design(pairs(2, 2), GAUSSIAN, Unit(neighbours="replace")).questions
    assert isinstance(question, Counts)
