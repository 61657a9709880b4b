import itertools
from dataclasses import replace
from fractions import Fraction

import numpy as np
import pytest
from known_table import KnownTable

from hushtable.measurement import pack, unpack
from hushtable.privacy.costs import Cost
from hushtable.privacy.unit import Unit
from hushtable.tables import adaptive
from hushtable.tables.workload import Facts, KnownTotals, Nesting

PURE, GAUSSIAN = Cost(epsilon=Fraction(1)), Cost(rho=Fraction(1, 40))
ROW, PERSON, REPLACED = Unit(), Unit(protects="person", max_rows=3), Unit(neighbours="replace")


def survey(rows, unit=ROW, shape=(14, 3, 4, 5)):
    """A chain of strongly linked columns."""
    rng = np.random.default_rng(0)
    shares = rng.dirichlet(np.full(shape[0], 3))
    for before, size in itertools.pairwise(shape):
        shares = shares[..., None] * rng.dirichlet(np.full(size, 0.4), before)
    return KnownTable(rng.multinomial(rows, shares.ravel()).reshape(shape) * unit.row_weight, unit)


def miss(table, known):
    return np.abs(table.count - known.counts(table.columns) / known.unit.row_weight).sum()


def rows_of(fitted):
    return np.concatenate(list(fitted.population.rows(np.random.default_rng(0))))


@pytest.mark.parametrize("rows", [0, 500])
@pytest.mark.parametrize("cost", [PURE * Fraction(1, 100), PURE * 1000, GAUSSIAN * Fraction(1, 10_000)])
def test_every_table_counts_the_same_people(cost, rows):
    known = survey(rows, shape=(14, 3, 1, 2))
    workload = known.workload("abc", "bd")
    fitted = known.released(adaptive, workload, cost)
    people = np.zeros(known.table.shape, int)
    np.add.at(people, tuple(rows_of(fitted).T), 1)
    assert tuple(table.columns for table in fitted.tables) == workload.tables
    for table in fitted.tables:
        assert np.array_equal(table.count, KnownTable(people).counts(table.columns))
        assert table.unbiased is table.low is table.high is None
    assert "no intervals" in fitted.notes[0]


@pytest.mark.parametrize(
    ("unit", "cost", "rows"),
    [(ROW, GAUSSIAN, 20_000), (PERSON, PURE, 60_000), (REPLACED, GAUSSIAN, 20_000), (ROW, PURE, 10**9)],
)
def test_associations_are_found(unit, cost, rows):
    known = survey(rows, unit)
    fitted = known.released(adaptive, known.pairs(), cost)
    a, b = (known.counts(name) / unit.row_weight for name in "ab")
    assert np.abs(known.counts("ab") / unit.row_weight - np.outer(a, b) / rows).sum() > 0.5 * rows
    assert max(miss(table, known) for table in fitted.tables) < 0.06 * rows


def test_bounds_hold_and_say_something():
    known = survey(20_000)
    tables = [
        table for seed in range(6) for table in known.released(adaptive, known.pairs(), GAUSSIAN, seed).tables
    ]
    assert np.mean([miss(table, known) <= table.total_error for table in tables]) >= 0.95
    assert max(table.total_error for table in tables) < 0.1 * 20_000


def test_a_rerun_from_stored_measurements_gives_the_same_figures():
    known = survey(3000)
    measurements = known.measured(adaptive, known.pairs(), GAUSSIAN)
    first, again = (
        adaptive.estimate(known.pairs(), each, ROW, np.random.default_rng(0)).tables
        for each in (measurements, unpack(pack(measurements)))
    )
    for one, other in zip(first, again, strict=True):
        assert np.array_equal(one.count, other.count)
        assert one.total_error == other.total_error is not None


def test_counts_that_were_not_checked_get_no_bound():
    known = survey(3000)
    first, *rest = known.measured(adaptive, known.pairs(), GAUSSIAN)
    fitted = adaptive.estimate(
        known.pairs(), [replace(first, values=first.values + 50), *rest], ROW, np.random.default_rng(0)
    )
    assert all(table.total_error is None for table in fitted.tables)


def test_a_spare_level_is_shown_only_where_it_is_used():
    known = KnownTable(np.pad(np.full((3, 3), 1000), [(0, 1), (0, 0)]))
    fitted = known.released(adaptive, known.workload("ab", spare="ab"), PURE)
    assert fitted.population.sizes == {"a": 3, "b": 3}
    assert fitted.tables[-1].count.shape == (3, 3)


@pytest.mark.parametrize("top", ["a", ""])
def test_with_nothing_to_choose_the_intervals_stay(top):
    known = KnownTable(np.full((4,) * len(top), 100))
    fitted = known.released(adaptive, known.workload(top), PURE)
    assert fitted.method == "optimal"
    assert fitted.tables[-1].low is not None


@pytest.mark.parametrize("cost", [GAUSSIAN, PURE * Fraction(1, 100)])
def test_public_facts_are_obeyed(cost):
    a, b, c, d = np.indices((14, 3, 4, 5))
    impossible = (a < 5) & (d == 0)
    known = KnownTable(survey(20_000).table * ~impossible * (c == a % 4), REPLACED)
    facts = Facts(
        forbidden={("a", "d"): impossible.any((1, 2))},
        totals=KnownTotals(columns=("b", "c"), counts=known.counts("bc"), left_out="never"),
        nestings=[Nesting(fine="a", coarse="c", levels=np.arange(14) % 4)],
    )
    a, b, c, d = rows_of(
        known.released(adaptive, replace(known.workload("ab", "bd", "cd"), facts=facts), cost)
    ).T
    assert not np.any((a < 5) & (d == 0))
    assert np.array_equal(c, a % 4)
    assert np.array_equal(np.bincount(b * 4 + c, minlength=12), known.counts("bc").ravel())
