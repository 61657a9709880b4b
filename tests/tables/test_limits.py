import itertools

import numpy as np
import pytest

from hushtable.tables.facts.limits import Limits
from hushtable.tables.facts.masks import joined, spread
from hushtable.tables.population import build, build_population, obeying

NAMES = tuple("abcde")


def margin(table, columns):
    return np.asarray(table.sum(tuple(axis for axis, name in enumerate(NAMES) if name not in columns)))


def some_columns(rng, least, most):
    return tuple(sorted(rng.choice(NAMES, rng.integers(least, most + 1), replace=False).tolist()))


def random_facts(seed):
    """Limits, the full table of allowed rows by brute force, and targets that know nothing of either."""
    rng = np.random.default_rng(seed)
    sizes = dict(zip(NAMES, rng.integers(2, 5, len(NAMES)).tolist(), strict=True))
    allowed = np.zeros(list(sizes.values()), bool)
    while not allowed.any():
        sets = [some_columns(rng, 1, 3) for _ in range(4)]
        masks = joined((each, rng.random([sizes[name] for name in each]) < 0.3) for each in sets)
        allowed[...] = True
        for columns, mask in masks.items():
            allowed &= ~spread(mask, columns, NAMES)
    known = some_columns(rng, 0, 2)
    totals = margin(rng.integers(0, 9, allowed.shape) * allowed, known) if seed % 3 else None
    limits = Limits(sizes=sizes, forbidden=masks, known=() if totals is None else known, totals=totals)
    wild = rng.exponential(size=allowed.shape) * (rng.random(allowed.shape) < rng.choice([0, 0.02, 1]))
    return limits, allowed, {top: margin(wild, top) for top in [some_columns(rng, 1, 3) for _ in range(4)]}


def assert_obeyed(levels, counts, limits, allowed):
    table = np.zeros(allowed.shape, int)
    np.add.at(table, tuple(levels.T), counts)
    assert not table[~allowed].any()
    assert limits.totals is None or np.array_equal(margin(table, limits.known), limits.totals)
    return table


@pytest.mark.parametrize("seed", range(20))
def test_implied_cells_are_those_with_no_allowed_row(seed):
    limits, allowed, _ = random_facts(seed)
    for order in range(4):
        for columns in itertools.combinations(NAMES, order):
            assert np.array_equal(limits.forbidden_in(columns), margin(allowed, columns) == 0)


@pytest.mark.parametrize("largest_fit", [2**19, 0])
@pytest.mark.parametrize("seed", range(20))
def test_a_population_obeys_whatever_its_targets(seed, largest_fit, monkeypatch):
    monkeypatch.setattr(build, "_LARGEST_FIT", largest_fit)
    limits, allowed, targets = random_facts(seed)
    rng = np.random.default_rng(seed)
    population = build_population(targets, limits, rng)
    rows = np.concatenate([np.zeros((0, len(NAMES)), int), *population.rows(rng)])
    table = assert_obeyed(rows, 1, limits, allowed)
    for top in targets:
        assert np.array_equal(population.table(top), margin(table, top))


@pytest.mark.parametrize("largest_fit", [2**19, 0])
@pytest.mark.parametrize("seed", range(6))
def test_targets_that_obey_are_still_met(seed, largest_fit, monkeypatch):
    monkeypatch.setattr(build, "_LARGEST_FIT", largest_fit)
    limits, allowed, tops = random_facts(seed)
    rng = np.random.default_rng(seed)
    truth = rng.integers(0, 200, allowed.shape) * allowed
    limits = Limits(
        sizes=limits.sizes, forbidden=limits.forbidden, known=limits.known, totals=margin(truth, limits.known)
    )
    population = build_population({top: margin(truth, top) * 1.0 for top in tops}, limits, rng)
    for top in tops:
        assert np.abs(population.table(top) - margin(truth, top)).sum() <= 0.02 * truth.sum()


@pytest.mark.parametrize("seed", range(20))
def test_any_rows_can_be_made_to_obey_and_then_stay_as_they_are(seed):
    limits, allowed, _ = random_facts(seed)
    rng = np.random.default_rng(seed)
    levels = rng.integers(0, allowed.shape, (seed % 4 * 20, len(NAMES)))
    rows = obeying(levels, rng.integers(0, 4, len(levels)), limits, rng)
    table = assert_obeyed(*rows, limits, allowed)
    assert np.array_equal(assert_obeyed(*obeying(*rows, limits, rng), limits, allowed), table)
