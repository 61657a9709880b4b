import itertools
import json
import math
import subprocess
import sys
from fractions import Fraction

import numpy as np
import pytest
from known_table import KnownTable, sparse_survey
from making import SHARED, needs_shared, plan_text, write_csv

import hushtable as ht
from hushtable.curator.mechanisms.coefficients import Coefficients
from hushtable.privacy.costs import Cost
from hushtable.privacy.unit import Unit
from hushtable.tables import fourier
from hushtable.tables.fourier.estimates import Spectrum
from hushtable.tables.workload import Workload

PURE, GAUSSIAN = Cost(epsilon=Fraction(1)), Cost(rho=Fraction(1, 40))
UNITS = [Unit(), Unit(neighbours="replace"), Unit(protects="person", max_rows=3)]


def published_bound(order, coefficients, epsilon):
    return 2**order * 8 * coefficients * math.log(coefficients / 0.05) / epsilon + coefficients


def test_two_way_tables_of_17_bits_need_154_coefficients_at_scale_154():
    sizes = dict.fromkeys(map(str, range(17)), 2)
    asked = fourier.questions(
        Workload(sizes=sizes, tops=tuple(itertools.combinations(sizes, 2))), PURE, Unit()
    )
    assert [each.cost for each in asked] == [PURE * Fraction(1, 154)] * 154
    (answer,) = KnownTable([3, 4]).answers([Coefficients(("a",), asked[0].cost)], 0)
    assert (answer.noise.kind, answer.noise.parameter) == ("laplace", 154)


@pytest.mark.parametrize("unit", UNITS)
def test_the_sensitivity_covers_every_pair_of_neighbours(unit):
    def exact(table):
        return KnownTable(table, unit).answers([Coefficients(("a", "b"), PURE * 10**12)], 0)[0].values

    people = [exact(cell.reshape(3, 4) * unit.weight) for cell in np.eye(12, dtype=int)]
    moves = [a - b for a in people for b in people] if unit.replaces else people
    stated = Coefficients.sensitivity(9, unit)
    assert stated.l1 / 2 < max(abs(move).sum() for move in moves) <= stated.l1
    assert stated.l2_squared / 2 < max((move**2).sum() for move in moves) <= stated.l2_squared


@pytest.mark.parametrize("rows", [0, 500])
@pytest.mark.parametrize("cost", [PURE, GAUSSIAN, PURE * Fraction(1, 10**4)])
@pytest.mark.parametrize("tops", [["ab", "bc", "acd"], ["a", "b", "c", "d"]])
def test_tables_count_one_small_population(tops, cost, rows):
    known = sparse_survey((3, 5, 2, 1), rows)
    workload = known.workload(*tops)
    assert sum((each.cost for each in fourier.questions(workload, cost, known.unit)), Cost()) == cost
    fitted = known.released(fourier, workload, cost)
    (piece,) = fitted.population.pieces
    whole = np.zeros(known.table.shape, int)
    whole[tuple(piece.levels.T)] = piece.counts
    for table in fitted.tables:
        assert table.count.min() >= 0
        assert np.array_equal(table.count, KnownTable(whole).counts(table.columns))
        assert abs(table.count - known.counts(table.columns)).sum() <= table.total_error


def test_without_noise_the_truth_comes_back_and_an_empty_other_is_hidden():
    table = np.zeros((4, 3), int)
    table[:3] = sparse_survey((3, 3), 300).table + 1
    known = KnownTable(table)
    fitted = known.released(fourier, known.workload("ab", spare="ab"), PURE * 10**4)
    assert fitted.population.sizes == {"a": 3, "b": 3}
    for figure in ("count", "unbiased", "low", "high"):
        assert np.array_equal(getattr(fitted.tables[-1], figure), table[:3])


@pytest.mark.parametrize("unit", UNITS)
@pytest.mark.parametrize("cost", [PURE, GAUSSIAN])
def test_errors_are_as_stated(cost, unit):
    """Over 4,500 cells the limits are four standard errors wide. Halved noise would fail all three."""
    known = sparse_survey((3, 5), 10**5, unit)
    workload = known.workload("ab")
    asked, truth = fourier.questions(workload, cost, unit), known.table / unit.row_weight
    spectra = [Spectrum(known.sizes, known.answers(asked, seed)) for seed in range(300)]
    errors = np.array([each.table(("a", "b")) - truth for each in spectra])
    deviation = spectra[0].noise.variance ** 0.5 * spectra[0].step / 32**0.5
    assert errors.std() == pytest.approx(deviation, rel=0.06)
    assert 0.935 < np.mean(abs(errors) <= spectra[0].half_width(("a", "b"))) < 0.965
    exact = Spectrum(known.sizes, known.answers(fourier.questions(workload, cost * 10**18, unit), 0)).blocks
    worst = [
        max(abs(each.blocks[part].scaled - exact[part].scaled).max() for part in exact) for each in spectra
    ]
    assert np.quantile(worst, 0.9) < spectra[0].reach() < 1.5 * np.quantile(worst, 0.95)


@pytest.mark.parametrize(
    ("columns", "tables", "message"),
    [
        ([f"c{i} = {{ values = [0, 1], other = false }}" for i in range(25)], "all = 1", "24 bits.*need 25"),
        ([f"c{i} = {{ values = [0, 1] }}" for i in range(13)], "all = 1", "24 bits.*need 26"),
        ([f"c{i} = {{ range = [1, 100], integer = true }}" for i in range(2)], "all = 2", "16,384"),
    ],
)
def test_too_large_a_program_is_refused_before_any_charge(columns, tables, message, tmp_path):
    data = tmp_path / "data.csv"
    data.write_text(",".join(f"c{i}" for i in range(25)) + "\n")
    with pytest.raises(ht.PlanError, match=f'{message}.*"optimal" or "adaptive"'):
        ht.Plan(plan_text("\n".join(columns), f'[tables]\n{tables}\nmethod = "fourier"'), tmp_path).publish(
            data
        )


@pytest.mark.parametrize("epsilon", [0.001, 1, 1000])
@pytest.mark.parametrize("known", ["", "rows = 300", 'totals = "sizes.csv"'])
def test_public_facts_are_met_exactly(known, epsilon, tmp_path):
    rows = [(area, age, job) for area in "xyz" for age, job in ("cn", "an", "aw", "aw")] * 25
    data = write_csv(tmp_path / "data.csv", [("area", "age", "job"), *rows])
    write_csv(tmp_path / "sizes.csv", [("area", "count"), *((area, 100) for area in "xyz")])
    columns = 'area.values = ["x", "y", "z"]\nage.values = ["c", "a"]\njob.values = ["n", "w"]'
    rest = f"""[public]\n{known}\nimpossible = ["age = 'c' AND job = 'w'"]
        [tables]\nall = 2\nmethod = "fourier"\nsynthetic = true"""
    plan = ht.Plan(plan_text(columns, rest, privacy=f"epsilon = {epsilon}"), tmp_path)
    release = plan.rehearse(data, seed=0)
    assert release.synthetic().query("age == 'c' and job == 'w'").empty
    assert release.table("age", "job").query("age == 'c' and job == 'w'")["high"].tolist() == [0]
    if known:
        assert release.table().loc[0].tolist() == [300] * 5
    if "totals" in known:
        assert release.table("area")["count"].tolist() == [100] * 3
    for table in release.figures.tables:
        assert abs(table.count - table.true).sum() <= table.total_error


@needs_shared
def test_page_categories_pass_the_scorer_inside_the_published_bound(tmp_path):
    plan = SHARED / "plans/msnbc_fourier.toml"
    for table in ht.Plan.load(plan).rehearse(out=tmp_path / "out", seed=0).figures.tables:
        error = abs(table.count - table.true).sum()
        assert error <= table.total_error <= published_bound(len(table.columns), 154, 1)
    scorer = [sys.executable, SHARED / "tools/score_release.py", plan, tmp_path / "out"]
    score = json.loads(subprocess.run(scorer, capture_output=True, check=True).stdout)
    assert score["ratio"] < 1
