"""A plan of fixed Gaussian noise is calibrated by its loss distribution, and any other plan by rho."""

import math
from fractions import Fraction
from types import SimpleNamespace

import numpy as np
import pytest
from making import plan_text, write_csv
from scipy.stats import norm

import hushtable as ht
from hushtable.curator.curator import RehearsalCurator
from hushtable.curator.mechanisms.counts import Counts
from hushtable.curator.mechanisms.winners import Contest, OneByOne
from hushtable.curator.tally import Tally, levels
from hushtable.pipeline.allocation import guarantee_of
from hushtable.pipeline.job import Job
from hushtable.plan.loading import parse_plan
from hushtable.privacy.costs import Budget, Cost
from hushtable.privacy.zcdp import rho_within

DELTA = Fraction(1, 10**6)
BY_ZCDP = rho_within(Fraction(1), DELTA)
NAMES = "abcdefgh"
COLUMNS = "\n".join(f"{name} = {{ range = [0, 3], integer = true }}" for name in NAMES)
CHAIN = [list(NAMES[i : i + 2]) for i in range(7)] + [list(NAMES[i : i + 3 : 2]) for i in range(6)]
TABLES = f"[tables]\nof = {CHAIN}\n"
SUMS = "".join(
    f'[statistics.{name}{by}]\nsum = "{name}"\nby = ["{by}"]\n' for name in "abcd" for by in "efgh"
)


def job_of(rest, tmp_path, privacy="epsilon = 1\ndelta = 1e-6", columns=COLUMNS):
    text = plan_text(columns, rest, privacy=privacy)
    return Job(parse_plan(text, tmp_path), text)


@pytest.fixture
def data(tmp_path):
    return write_csv(tmp_path / "data.csv", [[*NAMES, "id"], *([i % 4] * 8 + [i // 2] for i in range(60))])


def rehearsed(job, data):
    budget = job.spec.privacy.budget
    with RehearsalCurator(job.spec, data, seed=0) as curator:
        measurements = job.measure(curator, budget).measurements
    return SimpleNamespace(
        measurements=measurements,
        guarantee=guarantee_of(budget, budget, [each.cost for each in measurements], job.spec.unit),
    )


@pytest.mark.parametrize(
    ("rest", "more"),
    [
        (TABLES, ""),
        (TABLES + 'method = "optimal"\n' + SUMS, ""),
        ('[tables]\nof = [["a", "b"]]\nmethod = "fourier"', ""),
        (SUMS, ""),
        (TABLES, '\nperson = "id"\nmax_rows = 2'),
        ("[public]\nrows = 60\n" + TABLES, ""),
    ],
    ids=["auto", "optimal and sums", "fourier", "sums", "people", "replace"],
)
def test_a_gaussian_plan_gets_five_percent_less_noise_and_records_its_real_rho(rest, more, data, tmp_path):
    release = rehearsed(job_of(rest, tmp_path, "epsilon = 1\ndelta = 1e-6" + more), data)
    check, *gaussians = release.measurements
    rho = sum(each.cost.rho for each in gaussians)
    assert {each.noise.kind for each in gaussians} == {"gaussian"}
    assert math.sqrt(BY_ZCDP / rho) < 0.95
    assert release.guarantee.rho == rho + check.cost.epsilon**2 / 2
    assert (release.guarantee.epsilon, release.guarantee.delta) == (1, DELTA)
    mu = math.sqrt(sum(2 * each.cost.rho / (1 - 0.1 / each.noise.parameter) for each in gaussians))
    left = float(1 - check.cost.epsilon)
    assert norm.cdf(mu / 2 - left / mu) - math.exp(left) * norm.cdf(-mu / 2 - left / mu) <= 1e-6


@pytest.mark.parametrize(
    "rest",
    [
        TABLES + 'method = "adaptive"',
        "[tables]\nall = 2",
        '[public]\nrows = 60\nimpossible = ["a = 0 AND b = 0"]\n' + TABLES + SUMS,
        SUMS + '[statistics.middle]\nmedian = "a"',
        SUMS + '[statistics.most]\ntop = "a"',
    ],
    ids=["adaptive", "auto may adapt", "rows may be left out", "median", "top"],
)
def test_a_plan_that_adapts_or_selects_keeps_to_rho(rest, tmp_path):
    job = job_of(rest, tmp_path)
    allocation = job.allocation(job.spec.privacy.budget)
    assert allocation.total.rho == rho_within(Fraction(99, 100), DELTA)
    assert allocation.least_sigma_squared == 0


def test_private_keys_keep_to_rho(tmp_path):
    job = job_of(
        TABLES, tmp_path, columns=COLUMNS.replace("range = [0, 3], integer = true", 'values = "private"', 1)
    )
    assert job.allocation(job.spec.privacy.budget).total.rho == rho_within(Fraction(99, 100), DELTA / 2)


def test_a_granted_rho_is_never_stretched(tmp_path):
    total = job_of(TABLES, tmp_path).allocation(Budget(rho=BY_ZCDP)).total
    assert total.rho + total.epsilon**2 / 2 == BY_ZCDP


@pytest.mark.parametrize("epsilon", ["0.01", "1", "4", "12"])
def test_the_joint_distribution_of_the_real_counts_keeps_the_promise(epsilon, tmp_path):
    """One row moves each of 30 counts by one, so the loss depends only on the sum of their noises."""
    counts = "".join(f'[statistics.n{i}]\ncount = true\nwhere = "a < {4 + i}"\n' for i in range(30))
    job = job_of(counts, tmp_path, f"epsilon = {epsilon}\ndelta = 1e-6")
    allocation = job.allocation(job.spec.privacy.budget)
    variance = float(1 / (2 * allocation.costs["statistics.n0"].rho))
    reach = math.ceil(9 * math.sqrt(variance))
    one = np.exp(-(np.arange(-reach, reach + 1) ** 2) / (2 * variance))
    size = 60 * reach + 1
    sums = np.fft.irfft(np.fft.rfft(one / one.sum(), size) ** 30, size)
    losses = (30 - 2 * np.arange(-30 * reach, 30 * reach + 1)) / (2 * variance)
    left = float(Fraction(epsilon) - allocation.total.epsilon)
    assert allocation.least_sigma_squared > 0
    assert 1e-7 < sums @ -np.expm1(np.minimum(left - losses, 0)) <= 1e-6


@pytest.mark.parametrize("privacy", ["epsilon = 0.01\ndelta = 0.1", "epsilon = 1000\ndelta = 1e-6"])
def test_extreme_budgets_give_a_finite_cost(privacy, data, tmp_path):
    assert 0 < rehearsed(job_of(TABLES, tmp_path, privacy), data).guarantee.rho < math.inf


@pytest.mark.parametrize(
    ("privacy", "field"),
    [("epsilon = nan", "epsilon"), ("epsilon = -1", "epsilon"), ("epsilon = 1\ndelta = 1", "delta")],
)
def test_senseless_budgets_are_refused_by_name(privacy, field, tmp_path):
    with pytest.raises(ht.PlanError, match=field):
        job_of(TABLES, tmp_path, privacy)


def test_such_an_allowance_buys_neither_narrow_noise_nor_a_selection(data, tmp_path):
    spec, tally = job_of(TABLES, tmp_path).spec, Tally(by=levels(("a",)))
    with RehearsalCurator(spec, data, seed=0) as curator:
        curator.scan(spec, [tally])
        curator.allow(Cost(rho=Fraction(1)), Fraction(10))
        ask = curator.asker("test")
        assert ask(Counts(("a",), Cost(rho=Fraction(1, 20)))).noise.parameter == 10
        narrow = Counts(("a",), Cost(rho=Fraction(1, 19)))
        for question in (narrow, OneByOne(Contest(tally, 4, 1), "exponential", Cost(rho=Fraction(1, 100)))):
            with pytest.raises(RuntimeError, match="calibrated for"):
                ask(question)
