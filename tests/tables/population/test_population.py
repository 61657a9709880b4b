"""Populations are checked from outside: against their targets, and by counting their rows afresh."""

import itertools
import math
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import optimize, stats

from hushtable.tables.facts.limits import Limits
from hushtable.tables.population import build_population
from hushtable.tables.workload import subsets

DATA = Path(__file__).parents[4] / "shared" / "data"
TRIANGLE = ["ab", "ac", "bc"]


def build(sizes, targets, seed=0):
    return build_population(targets, Limits(sizes=sizes), np.random.default_rng(seed))


def all_rows(population, seed=0):
    empty = np.zeros((0, len(population.sizes)), dtype=int)
    return np.concatenate([empty, *population.rows(np.random.default_rng(seed))])


def count(rows, sizes, columns, weights=1):
    table = np.zeros([sizes[name] for name in columns])
    if not columns:
        return table + np.broadcast_to(weights, len(rows)).sum()
    np.add.at(table, tuple(rows[:, list(sizes).index(name)] for name in columns), weights)
    return table


def targets_of(sizes, tops, people, seed=0):
    """The tables of 2,000 kinds of people, whose columns are associated and whose numbers are not whole."""
    rng = np.random.default_rng(seed)
    scores = rng.normal(size=(2000, 1)) + rng.normal(size=(2000, len(sizes)))
    rows = (stats.norm.cdf(scores, scale=1.5) ** 2 * list(sizes.values())).astype(int)
    weights = people * rng.dirichlet(np.ones(2000))
    return {tuple(top): count(rows, sizes, top, weights) for top in tops}


def misses(population, targets):
    """Count less target, over every table and margin, by number of columns."""
    found = {}
    for top, table in targets.items():
        for part in subsets(top):
            margin = table.sum(tuple(axis for axis, name in enumerate(top) if name not in part))
            found.setdefault(len(part), []).append(np.ravel(population.table(part) - margin))
    return {order: np.abs(np.concatenate(parts)) for order, parts in found.items()}


def assert_rows_give_the_tables(population, targets):
    rows = all_rows(population)
    assert rows.shape == (population.size, len(population.sizes))
    assert (rows < list(population.sizes.values())).all()
    for columns in {part for top in targets for part in subsets(top)}:
        table = population.table(columns)
        assert table.dtype == np.int64
        np.testing.assert_array_equal(table, count(rows, population.sizes, columns))


def rms(values):
    return math.sqrt(np.mean(np.square(values)))


@st.composite
def workloads(draw):
    """One-level columns, columns in no table, disconnected tables and cycles all occur."""
    sizes = dict(zip("abcdef", draw(st.lists(st.integers(1, 5), min_size=1, max_size=6)), strict=False))
    chosen = draw(st.lists(st.frozensets(st.sampled_from(list(sizes)), max_size=3), min_size=1, max_size=7))
    tops = {tuple(sorted(top)) for top in chosen if not any(top < other for other in chosen)}
    return sizes, sorted(tops)


@settings(max_examples=80, deadline=None, derandomize=True)
@given(workloads(), st.sampled_from([0, 0.3, 1, 30.4, 2000.7, 1e8]), st.integers(0, 99))
def test_any_workload_gets_one_population_near_its_targets(workload, people, seed):
    sizes, tops = workload
    targets = targets_of(sizes, tops, people, seed)
    population = build(sizes, targets, seed)
    assert population.size == round(people)
    for order, miss in misses(population, targets).items():
        assert miss.max() <= (0.5, 1.5, 2.5, 2.5)[order]
    if people < 1e4:
        assert_rows_give_the_tables(population, targets)


@settings(max_examples=25, deadline=None, derandomize=True)
@given(workloads(), st.sampled_from([3, 500]), st.integers(0, 99))
def test_even_unrelated_targets_give_tables_of_the_same_people(workload, people, seed):
    sizes, tops = workload
    rng = np.random.default_rng(seed)
    shapes = {top: [sizes[name] for name in top] for top in tops}
    targets = {
        top: rng.multinomial(people, rng.dirichlet(np.full(math.prod(shape), 0.2))).reshape(shape) * 1.0
        for top, shape in shapes.items()
    }
    assert_rows_give_the_tables(build(sizes, targets), targets)


def test_a_grand_total_alone_needs_no_columns():
    population = build({}, {(): np.array(6.6)})
    assert population.table(()) == 7
    assert all_rows(population).shape == (7, 0)


def test_whole_tables_without_a_cycle_come_back_unchanged():
    sizes = {"a": 4, "b": 3, "c": 5, "d": 300}
    rows = np.random.default_rng(0).integers(list(sizes.values()), size=(700, 4))
    targets = {tuple(top): count(rows, sizes, top) for top in ["abc", "bcd"]}
    population = build(sizes, targets)
    assert all(miss.max() == 0 for miss in misses(population, targets).values())
    assert_rows_give_the_tables(population, targets)


@pytest.mark.parametrize("people", [30, 27_000, 1e8])
def test_small_cliques_with_a_cycle_are_only_rounded(people):
    sizes = {"a": 20, "b": 2, "c": 10, "d": 13, "e": 11}
    targets = targets_of(sizes, ["abc", "ad", "bde"], people)
    population = build(sizes, targets)
    for miss in misses(population, targets).values():
        assert miss.max() < 1.5
        assert np.mean(miss > 1) < 0.03
    assert sum(len(piece.counts) for piece in population.pieces) <= 400 + 520 + 286


@pytest.mark.parametrize("larger", [0.45, 5.4, 5.6])
def test_small_cells_get_their_share_beside_larger_ones(larger):
    # No margin tells the two kinds of cell apart, and nearest rounding would leave the small ones empty.
    small = np.indices((60, 60)).sum(axis=0) % 2 == 0
    table = build({"a": 60, "b": 60}, {("a", "b"): np.where(small, 0.1, larger)}).table(("a", "b"))
    assert table[small].sum() == pytest.approx(180, rel=0.25)


def test_cells_that_are_zero_stay_zero():
    target = np.triu(np.full((12, 12), 0.37))
    assert not build({"a": 12, "b": 12}, {("a", "b"): target}).table(("a", "b"))[target == 0].any()


def test_cells_that_are_zero_stay_zero_in_a_large_block():
    sizes = dict(zip("abcdefgh", [12, 15, 9, 20, 6, 8, 14, 5], strict=True))
    targets = targets_of(sizes, itertools.combinations(sizes, 2), 3000)
    population = build(sizes, targets)
    assert not any(population.table(top)[target == 0].any() for top, target in targets.items())


def test_conflicting_tables_get_the_least_squares_compromise():
    # a is b and a is c, but b is not c.
    same = np.eye(2) * 30_000
    targets = {("a", "b"): same, ("a", "c"): same, ("b", "c"): same[::-1]}
    population = build(dict.fromkeys("abc", 2), targets)
    cells = np.eye(8).reshape(2, 2, 2, 8)
    design = np.concatenate([cells.sum(axis).reshape(4, 8) for axis in (2, 1, 0)])
    firm = np.concatenate([cells.sum(axes).reshape(2, 8) for axes in itertools.combinations(range(3), 2)])
    wanted = np.concatenate([*map(np.ravel, targets.values()), np.full(6, 30_000 * 1000)])
    joint, _ = optimize.nnls(np.concatenate([design, 1000 * firm]), wanted)
    found = np.concatenate([population.table(top).ravel() for top in targets])
    np.testing.assert_allclose(found, design @ joint, atol=2)
    assert misses(population, targets)[1].max() <= 1


@pytest.mark.parametrize("people", [30, 5000, 1e8])
def test_all_pairs_of_many_columns_are_met_closely_with_bounded_rows(people):
    sizes = dict(zip("abcdefghij", [9, 2, 7, 1, 5, 12, 3, 6, 4, 8], strict=True))
    targets = targets_of(sizes, itertools.combinations(sizes, 2), people)
    population = build(sizes, targets)
    miss = misses(population, targets)
    assert miss[1].max() <= 1.25
    assert rms(miss[2]) < 1
    assert len(population.pieces[0].counts) < 100_000
    if people < 1e4:
        assert_rows_give_the_tables(population, targets)


def test_two_wide_blocks_and_a_small_one_share_their_columns_exactly():
    sizes = dict.fromkeys("abcdefghijklm", 7)
    tops = {*itertools.combinations("abcdefg", 2), *itertools.combinations("fghijkl", 2), ("a", "m")}
    targets = targets_of(sizes, sorted(tops), 3000.2)
    population = build(sizes, targets)
    assert len(population.pieces) == 3
    assert rms(misses(population, targets)[2]) < 1
    assert_rows_give_the_tables(population, targets)


@pytest.mark.parametrize("tops", [TRIANGLE, list(itertools.combinations("abcdefgh", 2))])
def test_the_same_seed_gives_the_same_rows(tops):
    sizes = dict.fromkeys("abcdefgh", 5)
    targets = targets_of(sizes, tops, 400)
    first, again, other = (all_rows(build(sizes, targets, seed)) for seed in (1, 1, 2))
    np.testing.assert_array_equal(first, again)
    assert (first != other).any()


def independent(*tables):
    """A chi-square test within each table, at a false-alarm rate of 1 in 10,000."""
    return all(stats.chi2_contingency(table).pvalue > 1e-4 / len(tables) for table in tables)


def test_rows_hold_no_association_that_the_tables_do_not_imply():
    sizes = dict.fromkeys("abcd", 3)
    targets = targets_of(sizes, ["ab", "bc", "d"], 300_000)
    population = build(sizes, targets)
    rows = all_rows(population)
    assert independent(*count(rows, sizes, "bac"), count(rows, sizes, "ad"))
    assert not independent(count(rows, sizes, "ac"))
    for column in rows.T:
        assert independent(stats.contingency.crosstab(np.arange(len(rows)) // 30_000, column).count)
    assert_rows_give_the_tables(population, targets)


def test_a_cycle_is_filled_in_without_association():
    sizes = dict.fromkeys("abcd", 3)
    rows = all_rows(build(sizes, targets_of(sizes, ["ab", "bc", "cd", "ad"], 50_000)))
    assert independent(*count(rows, sizes, "bdac").reshape(9, 3, 3))


def test_billions_of_people_stream_in_small_blocks():
    sizes = dict.fromkeys("abc", 4)
    population = build(sizes, targets_of(sizes, TRIANGLE, 5e9))
    rows = next(population.rows(np.random.default_rng(0)))
    assert rows.nbytes < 2**20
    shares = population.table(("a", "b")).ravel() / population.size
    assert stats.chisquare(count(rows, sizes, "ab").ravel(), shares * len(rows)).pvalue > 1e-4


def test_small_cliques_load_neither_numba_nor_scipy():
    script = (
        "import sys, numpy as np; from hushtable.tables.population import build_population\n"
        "from hushtable.tables.facts.limits import Limits\n"
        "targets = {tuple(top): np.full((2, 2), 1.3) for top in ('ab', 'ac', 'bc')}\n"
        "build_population(targets, Limits(sizes=dict.fromkeys('abc', 2)), np.random.default_rng(0))\n"
        "print({'numba', 'scipy'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"


@pytest.mark.skipif(not DATA.exists(), reason="needs the public data sets in ../shared/data")
@pytest.mark.parametrize(("file", "scale"), [("adult_coded.csv", 1), ("msnbc_binary.csv", 200)])
def test_the_true_pairs_of_real_data_are_met_closely(file, scale):
    frame = pd.read_csv(DATA / file)
    sizes = (frame.max() + 1).to_dict()
    rows = frame.to_numpy()
    targets = {top: count(rows, sizes, top, scale) for top in itertools.combinations(sizes, 2)}
    miss = misses(build(sizes, targets), targets)
    assert miss[1].max() <= 1
    assert rms(miss[2]) < 1
