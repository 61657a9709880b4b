import itertools

import numpy as np
import pandas as pd
import pytest
from making import plan_text

import hushtable as ht
from hushtable.inference.evidence import evidence_for

COLUMNS = "a.values = [0, 1]\nb.values = [0, 1]\nc.values = [0, 1]\nd = { range = [0, 29], integer = true }"
CLOSED = "\n".join(f"{name} = {{ values = [0, 1], other = false }}" for name in "abc")
PAIRS = 'of = [["a", "b"], ["b", "c"], ["a", "c"]]'


@pytest.fixture(scope="module")
def people():
    rng = np.random.default_rng(0)
    a, c = rng.integers(2, size=(2, 3000))
    return pd.DataFrame({"a": a, "b": a ^ (rng.random(3000) < 0.3), "c": c, "d": rng.integers(30, size=3000)})


def rehearsed(people, tables, columns=COLUMNS, out=None, **sections):
    return ht.Plan(plan_text(columns, f"[tables]\n{tables}", **sections)).rehearse(people, out, seed=0)


@pytest.mark.parametrize("synthetic", ["true", "false"])
def test_a_measured_table_that_was_not_asked_for_has_intervals(people, synthetic, tmp_path):
    fresh = rehearsed(
        people, f'{PAIRS}\nsynthetic = {synthetic}\nmethod = "optimal"', CLOSED, tmp_path / "out"
    )
    table = ht.Release.load(tmp_path / "out").table("c", "a", "b")
    pd.testing.assert_frame_equal(table, fresh.table("c", "a", "b"))
    truth = people.groupby(["c", "a", "b"]).size().to_numpy()
    assert (table["high"] - table["low"]).max() <= 8
    assert ((table["low"] <= truth) & (truth <= table["high"])).sum() >= 6
    margin = table.groupby(["a", "b"])[["count", "unbiased"]].sum()
    assert margin["unbiased"].to_numpy() == pytest.approx(fresh.table("a", "b")["unbiased"], abs=0.01)
    if synthetic == "true":
        assert margin["count"].tolist() == fresh.table("a", "b")["count"].tolist()
    else:
        assert table["count"].isna().all()


@pytest.mark.parametrize("method", ["optimal", "fourier", "adaptive"])
def test_an_unmeasured_table_comes_from_the_synthetic_rows_or_not_at_all(people, method):
    tables = f'of = [["a", "b"], ["d"]]\nmethod = "{method}"\n'
    release = rehearsed(people, f"{tables}synthetic = true", privacy="rho = 0.1")
    table = release.table("d", "a")
    assert table["count"].tolist() == release.synthetic().groupby(["d", "a"], observed=False).size().tolist()
    assert table[["unbiased", "low", "high"]].isna().all(axis=None)
    with pytest.raises(ht.PlanError, match=r"never measured \(a, d\)"):
        release.test_independence("a", "d")
    with pytest.raises(ht.PlanError, match=r"no table of \(d, a\).*\(a, b\), \(d\)"):
        rehearsed(people, tables, privacy="rho = 0.1").table("d", "a")


@pytest.mark.parametrize("privacy", ["epsilon = 0.5", "rho = 0.01", 'rho = 1\nperson = "d"\nmax_rows = 3'])
@pytest.mark.parametrize("method", ["optimal", "fourier"])
def test_evidence_is_the_published_estimate_and_simulates_its_error(people, method, privacy):
    """Over 20,000 draws a variance is within 7% by four standard errors. Halved noise would fail."""
    tables = f'of = [["a", "b"], ["b", "c"]]\nmethod = "{method}"'
    figures = rehearsed(people, tables, privacy=privacy).figures
    for table in figures.tables[1:]:
        evidence = evidence_for(figures, table.columns)
        assert evidence.cells[tuple(map(slice, table.count.shape))] == pytest.approx(table.unbiased, abs=1e-4)
        assert evidence.error == pytest.approx(table.error)
        errors = evidence.simulate(np.random.default_rng(0), 20_000)
        assert errors.var(0) == pytest.approx(np.full(evidence.cells.shape, evidence.variance), rel=0.07)


@pytest.mark.parametrize("public", ["", "[public]\nrows = 3000"])
@pytest.mark.parametrize("method", ["optimal", "fourier"])
def test_a_loaded_release_tests_its_pairs_as_the_fresh_one_does(people, method, public, tmp_path):
    fresh = rehearsed(people, f'{PAIRS}\nmethod = "{method}"\n{public}', out=tmp_path / "out")
    loaded = ht.Release.load(tmp_path / "out")
    for pair in itertools.combinations("abc", 2):
        result = loaded.test_independence(*pair)
        assert result == fresh.test_independence(*reversed(pair))
        assert (result.p_value < 0.002) == (pair == ("a", "b"))


@pytest.mark.parametrize("method", ["optimal", "fourier"])
def test_a_pair_with_an_impossible_cell_is_refused_and_the_others_are_tested(people, method, tmp_path):
    """All three columns are independent. Only the rule would tie a to c."""
    rules = '[public]\nimpossible = ["a = 1 AND c = 1", "b = 2"]'
    columns = "a.values = [0, 1]\nb.values = [0, 1, 2]\nc.values = [0, 1]"
    people = people.assign(b=people["d"] % 2)
    fresh = rehearsed(people, f'{PAIRS}\nmethod = "{method}"\n{rules}', columns, tmp_path / "out")
    for release in (fresh, ht.Release.load(tmp_path / "out")):
        with pytest.raises(ht.PlanError, match=r"impossible rules out some cells of \(c, a\)"):
            release.test_independence("c", "a")
        assert release.test_independence("b", "c").p_value > 0.01


def test_a_pair_that_was_measured_but_not_published_is_refused_if_the_rules_name_both(people):
    tables = 'of = [["a"], ["b"], ["c"]]\nmethod = "optimal"\n[public]\nimpossible = "A = 1 AND c = 1"'
    release = rehearsed(people, tables, CLOSED)
    assert release.test_independence("a", "b").p_value < 0.01
    with pytest.raises(ht.PlanError, match="impossible rules out"):
        release.test_independence("a", "c")


def test_bad_columns_are_named(people):
    release = rehearsed(people, "all = 2", "a.values = [0, 1]\nb.values = [0, 1, 2]\nc = { bins = [0, 9] }")
    for pair, message in [("aa", "twice"), ("az", 'column "z"'), ("ac", '"c" has one level')]:
        with pytest.raises(ht.PlanError, match=message):
            release.test_independence(*pair)
