from fractions import Fraction

import numpy as np
import pytest
from known_table import KnownTable
from scipy import integrate, linalg, optimize, stats

from hushtable.curator.mechanisms.counts import Counts
from hushtable.privacy.costs import Cost
from hushtable.tables.basis import Basis, with_margins
from hushtable.tables.optimal.fit import fit
from hushtable.tables.optimal.projection import Projection
from hushtable.tables.optimal.shrinkage import expected_from_margins, posterior
from hushtable.tables.unbiased import Unbiased


@pytest.mark.parametrize("offset", [0, 10**7])
@pytest.mark.parametrize("seed", range(3))
def test_the_projection_is_the_non_negative_least_squares_solution(seed, offset):
    """Along a chain, consistent tables are the margins of one table, over which NNLS can search."""
    rng = np.random.default_rng(seed)
    truth = rng.poisson(0.3, (3, 2, 4))
    truth[0, 0, 0] += offset
    known = KnownTable(truth)
    basis = Basis(known.workload("ab", "bc"))
    margins = np.vstack([known.matrix(top) for top in basis.tops])
    to_cells = np.array([basis.to_cells(unit) for unit in np.eye(12)]).T
    coordinates = linalg.pinv(to_cells) @ margins
    target = coordinates @ truth.ravel() + rng.normal(0, 3, 12)
    weights, firmness = rng.uniform(0.2, 5, 12), rng.uniform(0, 1, 14)
    belief = margins @ truth.ravel() + rng.normal(0, 2, 14)
    ceiling = np.where(np.arange(14) == 5, 0, np.inf)

    possible = margins[5] == 0
    rows = np.vstack([np.sqrt(weights)[:, None] * coordinates, np.sqrt(firmness)[:, None] * margins])
    wanted = np.concatenate([np.sqrt(weights) * target, np.sqrt(firmness) * belief])
    expected = margins[:, possible] @ optimize.nnls(rows[:, possible], wanted)[0]

    projection = Projection(
        basis=basis,
        target=target,
        weights=weights,
        deviation=np.ones(14),
        ceiling=ceiling,
        firmness=firmness,
        pull=firmness * belief,
    )
    assert (expected == 0).sum() > 1
    assert projection.solve(basis.to_cells(target), 1e-6) == pytest.approx(expected, abs=1e-3)


def test_two_columns_are_expected_to_be_independent():
    table = np.random.default_rng(0).uniform(1, 50, (4, 1, 5))
    assert expected_from_margins(table)[:, 0] == pytest.approx(stats.contingency.expected_freq(table[:, 0]))


@pytest.mark.parametrize("estimate", [25.0, 40.0, 70.0])
def test_the_posterior_is_that_of_bayes_rule(estimate):
    """Among cells that all match their margins, the prior is the narrowest kind."""
    estimates = np.append(np.full(3000, 40.0), estimate)
    median, variance = posterior(estimates, np.full(3001, 10.0), np.full(3001, 40.0), np.zeros(3001, int))
    counts = np.linspace(0, 200, 4001)
    prior = stats.fisk(np.pi / np.sqrt(3 * (0.2**2 + 1 / 41)), scale=40).pdf(counts)
    density = prior * stats.norm(estimate, 10).pdf(counts)
    cumulative = integrate.cumulative_trapezoid(density, initial=0)
    assert median[-1] == pytest.approx(np.interp(0.5, cumulative / cumulative[-1], counts), abs=0.4)
    assert variance[-1] == pytest.approx(np.cov(counts, aweights=density, ddof=0), rel=0.1)


def test_a_count_far_above_its_noise_is_left_alone_whatever_was_expected():
    estimates = np.array([1e4, 1e7, 1e7, 1e12])
    median, _ = posterior(estimates, np.full(4, 10.0), np.array([0.01, 1e7, 5.0, 1e3]), np.zeros(4, int))
    assert median == pytest.approx(estimates, abs=0.1)


@pytest.mark.parametrize("seed", range(5))
def test_a_thousand_empty_cells_add_up_to_the_noisy_total(seed):
    known = KnownTable(np.zeros(1000, int))
    (noisy,) = known.answers([Counts(("a",), Cost(epsilon=Fraction(1)))], seed)
    fitted = fit(Unbiased(known.workload("a"), [noisy]), known.sizes)["a",]
    assert np.maximum(noisy.values, 0).sum() > 350
    assert fitted.min() >= 0
    assert fitted.sum() == pytest.approx(max(noisy.values.sum(), 0), abs=5)


def test_fitted_tables_agree_and_beat_clipping():
    rng = np.random.default_rng(0)
    shares = np.einsum("a,b,c->abc", *(rng.dirichlet(np.full(n, 0.5)) for n in (15, 12, 20)))
    known = KnownTable(rng.poisson(3000 * shares))
    workload = known.workload("ab", "bc")
    questions = [Counts(top, Cost(epsilon=Fraction(1, 8))) for top in workload.tops]
    unbiased = Unbiased(workload, known.answers(questions, 0))
    fitted = fit(unbiased, known.sizes)
    assert fitted["a", "b"].sum(0) == pytest.approx(fitted["b", "c"].sum(1), abs=0.3)
    errors = [
        sum(abs(np.maximum(tables[table], 0) - known.counts(table)).sum() for table in workload.tables)
        for tables in (with_margins(fitted), unbiased.tables)
    ]
    assert errors[0] < 0.8 * errors[1]
