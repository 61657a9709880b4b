from fractions import Fraction

import numpy as np
import pytest
from known_table import KnownTable, sparse_survey

from hushtable.measurement import pack, unpack
from hushtable.privacy.costs import Cost
from hushtable.privacy.unit import Unit
from hushtable.tables import optimal

PURE, GAUSSIAN = Cost(epsilon=Fraction(1)), Cost(rho=Fraction(1, 40))


@pytest.mark.parametrize("rows", [0, 500])
@pytest.mark.parametrize("cost", [PURE, GAUSSIAN, PURE * Fraction(1, 100), PURE * 1000, GAUSSIAN * 40_000])
@pytest.mark.parametrize("tops", [["ab", "bc", "acd"], ["d"], ["a", "c"]])
def test_every_table_is_whole_and_adds_up(tops, cost, rows):
    known = sparse_survey((3, 4, 2, 1), rows)
    workload = known.workload(*tops)
    fitted = known.released(optimal, workload, cost)
    assert tuple(table.columns for table in fitted.tables) == workload.tables
    for table in fitted.tables:
        assert table.count.shape == table.unbiased.shape == table.low.shape == workload.shape(table.columns)
        assert table.count.dtype.kind == "i"
        assert table.count.min() >= 0
        assert table.count.sum() == fitted.population.size
        assert np.all((table.low >= 0) & (table.low <= table.high))
        assert abs(table.unbiased - known.counts(table.columns)).max() <= 3 * table.error


def test_slight_gaussian_noise_is_rounded_away():
    known = sparse_survey((12, 6, 15, 5), 3000)
    for table in known.released(optimal, known.workload("abc", "cd"), Cost(rho=Fraction(1000))).tables:
        assert np.array_equal(table.count, known.counts(table.columns))


def test_without_noise_the_truth_comes_back():
    known = sparse_survey((5, 4, 6), 300)
    for table in known.released(optimal, known.workload("ab", "bc"), PURE * 1000).tables:
        for figure in (table.count, table.unbiased, table.low, table.high):
            assert np.array_equal(figure, known.counts(table.columns))


@pytest.mark.parametrize("unit", [Unit(), Unit(neighbours="replace"), Unit(protects="person", max_rows=3)])
@pytest.mark.parametrize("cost", [PURE, GAUSSIAN])
def test_errors_are_as_predicted(cost, unit):
    """Over 6,000 cells, the bounds are five standard errors wide. Halved noise would fail both."""
    known = sparse_survey((60, 50, 60), 10**7, unit)
    workload = known.workload("ab", "bc")
    tables = known.released(optimal, workload, cost).tables
    errors = [table.unbiased - known.counts(table.columns) / unit.row_weight for table in tables]
    observed = np.average([np.mean(each**2) ** 0.5 for each in errors], weights=list(map(np.size, errors)))
    assert observed == pytest.approx(optimal.predicted_error(workload, cost, unit), rel=0.08)
    relative = np.concatenate([np.ravel(abs(e) / t.error) for e, t in zip(errors, tables, strict=True)])
    assert 0.935 < np.mean(relative <= 1) < 0.975 < np.mean(relative / 2 <= 1)
    predicted = optimal.predicted_margins(workload, cost, unit)
    assert {table.columns: table.error for table in tables} == pytest.approx(predicted)


@pytest.mark.parametrize("cost", [PURE, GAUSSIAN, PURE * 10])
@pytest.mark.parametrize("rows", [3000, 10**7])
def test_count_is_as_accurate_as_unbiased(rows, cost):
    """Where every count is far above its noise there is nothing to gain, and rounding costs a little."""
    known = sparse_survey((12, 3, 15, 2), rows)
    tables = known.released(optimal, known.workload("abc", "cd"), cost).tables
    count = np.concatenate([np.ravel(table.count - known.counts(table.columns)) for table in tables])
    unbiased = np.concatenate([np.ravel(table.unbiased - known.counts(table.columns)) for table in tables])
    assert abs(count).sum() <= 1.02 * abs(unbiased).sum()
    assert np.linalg.norm(count) <= 1.02 * np.linalg.norm(unbiased)


@pytest.mark.parametrize("cost", [PURE, GAUSSIAN])
def test_only_a_spare_other_that_is_about_empty_is_dropped(cost):
    table = np.full((3, 4, 3), 40)
    table[-1], table[:, :, -1] = 0, 0
    known = KnownTable(table)
    fitted = known.released(optimal, known.workload("ab", "bc", spare="ab"), cost)
    assert fitted.population.sizes == {"a": 2, "b": 4, "c": 3}
    for each in fitted.tables:
        shape = tuple(fitted.population.sizes[name] for name in each.columns)
        assert each.count.shape == each.unbiased.shape == each.low.shape == each.high.shape == shape
    assert fitted.population.size == pytest.approx(fitted.tables[0].unbiased, abs=1)


def test_stored_measurements_give_the_same_release():
    known = sparse_survey((4, 5, 3), 400)
    measurements = known.measured(optimal, known.pairs(), GAUSSIAN)
    first, second = (
        optimal.estimate(known.pairs(), each, Unit(), np.random.default_rng(7)).tables
        for each in (measurements, unpack(pack(measurements)))
    )
    for one, other in zip(first, second, strict=True):
        assert np.array_equal(one.count, other.count)
        assert np.array_equal(one.unbiased, other.unbiased)
