"""Public facts from a plan to its tables and synthetic rows."""

import numpy as np
import pytest
from known_table import KnownTable
from making import SHARED, needs_shared, plan_text, rehearsals, write_csv

import hushtable as ht
from hushtable.tables.optimal import conditioning
from hushtable.tables.optimal.conditioning import Conditioning
from hushtable.tables.population import rounding
from hushtable.tables.unbiased import Unbiased

NOISES = ["epsilon = 1", "rho = 0.05"]
COLUMNS = """
town = { range = [0, 5], integer = true, other = OTHER }
county = { from = "town", map = "counties.csv" }
age = { bins = [0, 18, 40, 65, 100], integer = true, other = OTHER }
wed = { values = ["no", "yes", "was"], other = OTHER }
"""
RULE = """impossible = ["age < 18 AND wed <> 'no'"]"""
TOTALS = 'totals = "totals.csv"'
APART = '[["town", "age"], ["county", "wed"], ["county", "age"]]'
TOGETHER = '[["town", "age", "wed"], ["county", "wed"]]'


def survey(folder, public, tables, *, privacy="epsilon = 1", rows=3000, breaking=0, closed=False, top=""):
    rng = np.random.default_rng(0)
    town, age = rng.integers(0, 6, rows), rng.integers(0, 100, rows)
    wed = np.where(age < 18, "no", rng.choice(["no", "yes", "was"], rows))
    town[:breaking], age[:breaking], wed[:breaking] = 0, 5, "yes"
    data = write_csv(folder / "data.csv", [("town", "age", "wed"), *zip(town, age, wed, strict=True)])
    write_csv(folder / "counties.csv", [("town", "county"), *enumerate("NNNSSW")])
    write_csv(folder / "totals.csv", [("town", "count"), *enumerate(np.bincount(town))])
    columns = COLUMNS.replace(", other = OTHER", ", other = false" if closed else "")
    rest = f'[public]\n{public}\n[tables]\nof = {tables}\nsynthetic = true\nmethod = "optimal"'
    (folder / "plan.toml").write_text(plan_text(columns, rest, privacy=privacy, top=top))
    return ht.Plan.load(folder / "plan.toml"), data


def by_name(figures):
    return {" ".join(table.columns): table for table in figures.tables}


def assert_exact(table, cells=Ellipsis):
    for figure in (table.count, table.unbiased, table.low, table.high):
        assert np.array_equal(figure[cells], table.true[cells])


@pytest.mark.parametrize("privacy", ["epsilon = 1", "rho = 0.000001"])
@pytest.mark.parametrize("tables", [APART, TOGETHER, '[["age"], ["wed"], ["county"]]'])
def test_no_synthetic_row_breaks_a_rule_though_a_real_one_does(tmp_path, tables, privacy):
    plan, data = survey(tmp_path, RULE, tables, privacy=privacy, breaking=1)
    (figures,) = rehearsals(plan, data, 1)
    listed = np.concatenate([np.zeros((0, len(figures.levels)), int), *figures.synthetic()])
    rows = dict(zip(figures.levels, listed.T, strict=True))
    assert not np.any((rows["age"] == 0) & np.isin(rows["wed"], [1, 2]))
    if "town" in rows:
        assert np.array_equal(np.array([0, 0, 0, 1, 1, 2, 3])[rows["town"]], rows["county"])
    if tables == TOGETHER:
        assert_exact(by_name(figures)["age wed"], (0, slice(1, 3)))


@pytest.mark.parametrize("privacy", ["rho = 0.05", "epsilon = 0.001"])
@pytest.mark.parametrize("public", [TOTALS, f"{TOTALS}\n{RULE}"])
@pytest.mark.parametrize("tables", [APART, '[["county", "wed"]]', '[["town"]]'])
def test_known_totals_are_exact_in_every_figure(tmp_path, tables, public, privacy):
    (figures,) = rehearsals(*survey(tmp_path, public, tables, privacy=privacy), 1)
    known = [table for table in figures.tables if set(table.columns) <= {"town", "county"}]
    assert len(known) >= 2
    for table in known:
        assert_exact(table)
        assert table.error == 0


@pytest.mark.parametrize("privacy", NOISES)
def test_nothing_is_spent_on_a_table_that_is_known(tmp_path, privacy):
    (figures,) = rehearsals(*survey(tmp_path, TOTALS, '[["town"], ["wed"]]', privacy=privacy), 1)
    paid = [each for each in figures.measurements if each.part == "tables" and each.variance]
    assert [each.columns for each in paid] == [("wed",)]


@pytest.mark.parametrize("privacy", NOISES)
@pytest.mark.parametrize(("breaking", "top"), [(900, ""), (120, ""), (0, 'where = "town > 0"')])
def test_rows_left_out_are_taken_from_the_totals(tmp_path, privacy, breaking, top):
    """The hidden count alone could not see 120 rows."""
    plan, data = survey(
        tmp_path, f"{TOTALS}\n{RULE}", '[["town", "wed"]]', privacy=privacy, breaking=breaking, top=top
    )
    stated = np.loadtxt(tmp_path / "totals.csv", int, delimiter=",", skiprows=1)[:, 1]
    for figures in rehearsals(plan, data, 2):
        towns = by_name(figures)["town"]
        assert np.all(towns.count <= stated)
        assert np.abs(towns.count - towns.true).max() < 40
        assert towns.error > 0
        assert any("of the known rows were left out" in note for note in figures.notes)


@pytest.mark.parametrize(
    ("public", "closed", "privacy"), [(TOTALS, False, NOISES[1]), (f"{TOTALS}\n{RULE}", True, NOISES[0])]
)
def test_intervals_cover_the_cells_that_are_not_known(tmp_path, public, closed, privacy, monkeypatch):
    """Over 3,000 cells, the bounds are about four standard errors wide. Halved noise would give 0.999."""
    monkeypatch.setattr(rounding, "_MOST_ROUNDS", 1)  # no interval depends on the whole people
    plan, data = survey(tmp_path, public, TOGETHER, privacy=privacy, closed=closed, rows=8000)
    covered = [
        ((table.low <= table.true) & (table.true <= table.high))[table.low < table.high]
        for figures in rehearsals(plan, data, 30)
        for table in figures.tables
    ]
    assert 0.935 < np.concatenate(covered).mean() < 0.98


@pytest.mark.parametrize("is_dense", [True, False])
@pytest.mark.parametrize("privacy", NOISES)
def test_estimates_are_restricted_least_squares(tmp_path, privacy, is_dense, monkeypatch):
    """Against least squares over the rows that the facts allow, with no notion of residuals."""
    monkeypatch.setattr(conditioning, "_MOST_DENSE_ROWS", 1500 * is_dense)
    plan, data = survey(
        tmp_path, RULE, '[["town", "age"], ["county", "age", "wed"]]', privacy=privacy, closed=True
    )
    (figures,) = rehearsals(plan, data, 1)
    workload = plan.job.parts[0].workload
    measurements = [each for each in figures.measurements if each.part == "tables"]
    whole = KnownTable(np.zeros((6, 3, 4, 3)))
    whole.sizes = workload.sizes
    town, county, age, wed = np.indices((6, 3, 4, 3)).reshape(4, -1)
    allowed = (np.array([0, 0, 0, 1, 1, 2])[town] == county) & ((age > 0) | (wed == 0))
    seen = np.concatenate(
        [whole.matrix(each.columns, each.kind) / each.variance**0.5 for each in measurements]
    )
    inverse = np.linalg.pinv(seen[:, allowed], rcond=1e-9)
    answers = np.concatenate([each.scaled.ravel() / each.variance**0.5 for each in measurements])

    unbiased = Unbiased(workload, measurements)
    sharpened = Conditioning(unbiased)
    tables, widths = unbiased.tables_at(sharpened.coordinates()), sharpened.half_widths()
    for columns in workload.tables:
        estimator = whole.matrix(columns)[:, allowed] @ inverse
        assert tables[columns].ravel() == pytest.approx(estimator @ answers, abs=1e-4)
        deviations = np.linalg.norm(estimator, axis=1)
        assert np.all(widths[columns].ravel() >= 1.95 * deviations - 1e-6)
        assert not is_dense or np.all(widths[columns].ravel() <= 2.25 * deviations + 0.5)
    assert not is_dense or widths["town",].max() < unbiased.accuracy.half_width(("town",))


def test_a_long_nested_column_is_as_accurate_as_its_estimates(tmp_path):
    """Three levels deep, with groups of uneven size."""
    rng = np.random.default_rng(0)
    write_csv(tmp_path / "b.csv", [("a", "b"), *enumerate(np.sqrt(rng.permutation(400)).astype(int))])
    write_csv(tmp_path / "c.csv", [("b", "c"), *enumerate(np.arange(20) % 3)])
    data = write_csv(tmp_path / "data.csv", ["ad", *rng.integers(0, [400, 2], (20_000, 2))])
    columns = """
        a = { range = [0, 399], integer = true }
        b = { from = "a", map = "b.csv" }
        c = { from = "b", map = "c.csv" }
        d = { values = [0, 1] }"""
    (tmp_path / "plan.toml").write_text(plan_text(columns, '[tables]\nof = [["a"], ["b", "d"], ["c", "d"]]'))
    (figures,) = rehearsals(ht.Plan.load(tmp_path / "plan.toml"), data, 1)
    count, unbiased = (
        sum(np.abs(getattr(table, name) - table.true).sum() for table in figures.tables)
        for name in ("count", "unbiased")
    )
    assert count < 1.1 * unbiased
    groups = (
        np.array(figures.levels["c"].labels)[None]
        == np.array([str(int(b) % 3) for b in figures.levels["b"].labels])[:, None]
    )
    assert np.array_equal(groups.T @ by_name(figures)["b d"].count, by_name(figures)["c d"].count)


def test_an_other_that_the_totals_fill_is_shown_in_nested_columns_too(tmp_path):
    _, data = survey(tmp_path, TOTALS, APART, privacy="epsilon = 0.01")
    data.write_text(data.read_text() + "?,30,no\n")
    totals = tmp_path / "totals.csv"
    totals.write_text(totals.read_text() + "(other),1\n")
    (figures,) = rehearsals(ht.Plan.load(tmp_path / "plan.toml"), data, 1)
    assert by_name(figures)["town"].count[-1] == by_name(figures)["county"].count[-1] == 1


@needs_shared
def test_the_office_plan_meets_every_area_total():
    plan = ht.Plan.load(SHARED / "plans/office_public_facts.toml")
    (figures,) = rehearsals(plan, SHARED / "data/nist_national2019.csv", 1)
    assert_exact(by_name(figures)["PUMA"])
    assert_exact(by_name(figures)["AGEP MSP"], (0, slice(6)))
