import itertools
from fractions import Fraction

import numpy as np
import pytest
from known_table import KnownTable
from scipy import stats

from hushtable.curator.mechanisms.counts import Counts, Residual
from hushtable.curator.mechanisms.totals import LeftOut
from hushtable.intervals import Terms, tail_bound
from hushtable.privacy.calibration import Noise
from hushtable.privacy.costs import Cost
from hushtable.privacy.unit import Unit
from hushtable.tables.workload import subsets

SHAPE, NAMES, REPLACE = (3, 2, 4), tuple("abc"), Unit(neighbours="replace", fixed=frozenset("abc"))


class Exposing:
    """A meter that adds no noise, and notes the sensitivity that was claimed."""

    def perturb(self, exact, sensitivity, cost):
        self.claimed = sensitivity
        return exact, None


def worst_change(question, fixed):
    """Over all pairs of rows that agree in the fixed columns, of which one may be left out."""
    meter, answers = Exposing(), {}
    for row in [None, *np.ndindex(SHAPE)]:
        table = np.zeros(SHAPE, int)
        if row:
            table[row] = 1
        answers[row] = question.answer(KnownTable(table, REPLACE), meter).values
    changes = [
        answers[one] - answers[other]
        for one, other in itertools.combinations(answers, 2)
        if one is None or all(one[NAMES.index(name)] == other[NAMES.index(name)] for name in fixed)
    ]
    return max(abs(each).sum() for each in changes), max((each**2).sum() for each in changes), meter.claimed


@pytest.mark.parametrize("mechanism", [Counts, Residual])
@pytest.mark.parametrize("fixed", subsets(NAMES))
def test_sensitivity_within_the_totals_is_the_worst_change(mechanism, fixed):
    for columns in subsets(NAMES):
        l1, l2_squared, claimed = worst_change(mechanism(columns, Cost(), fixed), fixed)
        assert l2_squared == claimed.l2_squared
        assert l1 == claimed.l1 if mechanism is Counts else l1 <= claimed.l1


def test_the_count_of_rows_left_out_moves_by_one():
    l1, l2_squared, claimed = worst_change(LeftOut(1, Cost()), ())
    assert (l1, l2_squared) == (claimed.l1, claimed.l2_squared) == (1, 1)


@pytest.mark.parametrize("draws", [1, 5])
@pytest.mark.parametrize("parameter", [Fraction(1, 1000), Fraction(1, 4), Fraction(1), Fraction(30)])
@pytest.mark.parametrize("kind", ["laplace", "gaussian"])
def test_the_tail_bound_holds_and_is_not_loose(kind, parameter, draws):
    values = np.arange(-800, 801)
    one = (
        stats.dlaplace.pmf(values, float(1 / parameter))
        if kind == "laplace"
        else np.exp(-(values**2) / float(2 * parameter))
    )
    chances = one = one / one.sum()
    for _ in range(draws - 1):
        chances = np.convolve(chances, one, "same")
    bound = tail_bound([Terms(Noise(kind, parameter), np.ones(1), np.full(1, draws))], 5e-5)
    assert chances[values > bound].sum() <= 5e-5 < chances[values > bound / 2 - 1].sum()
