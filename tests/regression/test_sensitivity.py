"""On real neighbouring data, the exact answers move by no more than the noise was set for."""

import itertools
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from making import exact, spec_of

from hushtable.api.scaling import scaled_design
from hushtable.curator.mechanisms.ridge import OutputPerturbation
from hushtable.curator.regression.design import ONE, Design
from hushtable.curator.regression.gram import Category, GramTallies, Number
from hushtable.curator.regression.matrices import exact_gram
from hushtable.curator.tally import Tally, levels
from hushtable.privacy.costs import Cost
from hushtable.privacy.unit import Unit
from hushtable.statistics.regression.weighting import weighted_sums

COSTS = [Cost(epsilon=Fraction(1)), Cost(rho=Fraction(1, 40))]
COLUMNS = """
a = { range = [0, 50] }
b = { range = [-8, 2], integer = true }
y = { range = [10, 20] }
c = { values = ["p", "q", "r"] }
d = { values = ["u", "v"], other = false }
g = { values = ["one", "two"] }
"""
SUMS = GramTallies(
    rows=Tally(by=levels(("g",))),
    shape=(3,),
    numbers=(Number("a", Fraction(0), Fraction(50)), Number("b", Fraction(-8), Fraction(2))),
    categories=(Category("c", 3), Category("d", 1)),
    target=Number("y", Fraction(10), Fraction(20)),
)


def used(move, sensitivity):
    """The parts of the L1 and squared L2 sensitivities that this move takes up."""
    move = np.ravel(move).astype(object)
    return Fraction(abs(move).sum(), sensitivity.l1), Fraction((move**2).sum(), sensitivity.l2_squared)


def rows_of(rng, ids):
    cells = {
        "a": [-1e300, 0, 12.5, 50, 1e300, np.nan],
        "b": [-9, -8, 0, 2, 7],
        "y": [0, 10, 13, 20, 99, np.inf],
        "c": ["p", "q", "r", "?"],
        "d": ["u", "v"],
        "g": ["one", "two", "?"],
    }
    return pd.DataFrame({"id": ids} | {name: rng.choice(each, len(ids)) for name, each in cells.items()})


def scanned(spec, frame):
    return SUMS.gram(exact(spec, frame, SUMS.tallies()))


def test_the_scan_gives_the_gram_matrix_of_the_complete_clamped_rows():
    frame = rows_of(np.random.default_rng(0), np.arange(400))
    found = scanned(spec_of(COLUMNS), frame).astype(float) / ONE**2
    frame = frame[np.isfinite(frame.a) & np.isfinite(frame.y)]
    numbers = [frame.a.clip(0, 50) / 25 - 1, (frame.b.clip(-8, 2) + 3) / 5]
    dummies = [frame.c == "q", frame.c == "r", frame.c == "?", frame.d == "v"]
    z = np.column_stack([np.ones(len(frame)), *numbers, *dummies, (frame.y.clip(10, 20) - 15) / 5])
    for gram, group in zip(found, ["one", "two", "?"], strict=True):
        assert gram == pytest.approx(z[frame.g == group].T @ z[frame.g == group], abs=1e-3)


@pytest.mark.parametrize("person", ["", 'person = "id"\nmax_rows = 2'])
def test_adding_a_unit_to_a_scan(person):
    spec, rng = spec_of(COLUMNS, privacy=f"epsilon = 1\n{person}"), np.random.default_rng(1)
    base, size = rows_of(rng, rng.integers(0, 6, 20)), 8 if person else 1
    worst = rows_of(rng, [99] * size).assign(a=1e9, b=-99, y=20, c="q", d="v", g="one")
    before = scanned(spec, base)
    for added in [*(rows_of(rng, [99] * size) for _ in range(4)), worst]:
        after = scanned(spec, pd.concat([added, base]))
        for norm, cost in enumerate(COSTS):
            question = weighted_sums(SUMS.design, cost)
            share = used(question.exact(after) - question.exact(before), question.sensitivity(spec.unit))[
                norm
            ]
            assert share == 1 if added is worst else share <= 1
        output = OutputPerturbation(SUMS.design, COSTS[0], Fraction(5))
        move = output.exact(after, spec.unit) - output.exact(before, spec.unit)
        assert max(used(move, output.sensitivity(groups=3))) <= 1


@pytest.mark.parametrize("cost", COSTS)
@pytest.mark.parametrize("numbers", [1, 3])
def test_replacing_a_row_costs_less_than_two_steps_and_is_covered(cost, numbers):
    question = weighted_sums(Design(numbers=numbers, dummies=(2,)), cost)
    ends = [-ONE, 0, int(0.7 * ONE), ONE]
    corners = itertools.product(*[ends] * numbers, [(0, 0), (ONE, 0), (0, ONE)], [-ONE, ONE])
    rows = np.array([[ONE, *x, *dummies, y] for *x, dummies, y in corners], object)
    vectors = question.exact(rows[:, :, None] * rows[:, None, :]).astype(float)
    moves, charged = vectors[:, None] - vectors, question.sensitivity(Unit(neighbours="replace"))
    assert np.abs(moves).sum(-1).max() <= charged.l1
    assert 0.6 * charged.l2_squared < (moves**2).sum(-1).max() <= charged.l2_squared
    assert charged.l2_squared < 3.3 * question.sensitivity(Unit()).l2_squared


@pytest.mark.parametrize("bound", [{"x_norm": 3}, {"x_norm": 1e-90}, {"x_range": (-1, 4)}])
@pytest.mark.parametrize("intercept", [True, False])
@pytest.mark.parametrize("columns", [1, 2, 7])
def test_adding_a_row_to_arrays(bound, intercept, columns):
    given = {"x_range": None, "x_norm": None} | bound
    design, scaling = scaled_design(columns, y_range=(-2, 5), intercept=intercept, **given)
    rng = np.random.default_rng(columns)
    rows = [*rng.normal(size=(20, columns)) * 3, np.eye(columns)[0] * 9, np.full(columns, 1e308)]
    grams = [exact_gram(row[None], np.array([7.0]), design, scaling) for row in rows]
    for norm, cost in enumerate(COSTS):
        question = weighted_sums(design, cost)
        assert 0.97 < max(used(question.exact(g), question.sensitivity(Unit()))[norm] for g in grams) <= 1


def test_a_square_from_0_to_50_is_charged_2500():
    design, scaling = scaled_design(1, x_range=(0, 50), x_norm=None, y_range=(-80, 20), intercept=False)
    gram = exact_gram(np.array([[60.0]]), np.array([-99.0]), design, scaling)
    assert (gram[1:, 1:] / ONE**2 * np.outer(scaling.unit, scaling.unit)).tolist() == [
        [2500, -4000],
        [-4000, 6400],
    ]
    question = weighted_sums(design, COSTS[0])
    assert used(question.exact(gram), question.sensitivity(Unit())) == (1, 1)


@pytest.mark.parametrize("bound", [{"x_norm": 2, "x_range": None}, {"x_norm": None, "x_range": (-1, 1)}])
def test_array_sums_are_those_of_single_rows_in_any_order(bound):
    design, scaling = scaled_design(9, y_range=(-1, 1), intercept=True, **bound)
    rng = np.random.default_rng(0)
    x, y = rng.normal(size=(50, 9)), rng.normal(size=50)
    singles = sum(exact_gram(x[[i]], y[[i]], design, scaling) for i in range(50))
    order = rng.permutation(50 * 400) % 50  # these sums pass 2^53
    assert (exact_gram(x[order], y[order], design, scaling) == 400 * singles).all()


def test_output_sensitivity_is_nearly_reached():
    design = Design(numbers=2, intercept=False, in_ball=True)
    question = OutputPerturbation(design, COSTS[1], Fraction(1000))
    # Many rows hold theta at the ball's edge along the first axis, and one more pulls it along the second.
    held, pull = (np.array([ONE, *row], object) for row in ([ONE // 2, 0, ONE], [-ONE // 2, 908_000, ONE]))
    before = 4000 * np.outer(held, held)
    move = question.exact(before + np.outer(pull, pull), Unit()) - question.exact(before, Unit())
    assert 0.35 < used(move, question.sensitivity(groups=1))[1] <= 1
