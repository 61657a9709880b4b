from fractions import Fraction

import pyarrow as pa
import pytest
from making import plan_text, spec_of

import hushtable as ht
from hushtable.curator.curator import RehearsalCurator

X = 'x = { values = ["a", "b"] }'
TABLE = '[tables]\nof = [["x"]]'


def refusal(text, folder="."):
    with pytest.raises(ht.PlanError) as caught:
        ht.Plan(text, folder)
    assert "\n" not in str(caught.value)
    return str(caught.value)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (plan_text(X, TABLE, privacy="epsilom = 1"), 'privacy.epsilom: unknown key. Did you mean "epsilon"?'),
        (plan_text('x = { value = ["a"] }', TABLE), 'columns.x.value: unknown key. Did you mean "values"?'),
        (plan_text(X, '[table]\nof = [["x"]]'), 'table: unknown key. Did you mean "tables"?'),
        (plan_text(X, TABLE, top="epsilon = 1"), "epsilon: unknown key. Put it under [privacy]."),
        (plan_text(X, '[tables]\nof = [["X"]]'), 'tables.of: "X" is not under [columns]. Did you mean "x"?'),
        (plan_text(X, '[tables]\nof = ["x"]'), "tables.of: give a list of tables"),
        (plan_text(X, '[tables]\nof = [["x", "x"]]'), "given twice"),
        (plan_text(X, "[tables]\nall = 2"), "tables.all: the plan has only 1"),
        (plan_text(X, TABLE + '\nsynthetic = "yes"'), "tables.synthetic: give true or false"),
        (plan_text(X), "asks for nothing"),
        (f"[columns]\n{X}\n{TABLE}", "privacy: this is needed"),
        ("title = “x”", "curly"),
        (plan_text("x = { range = [10, 0], integer = true }", TABLE), "columns.x.range: the low end"),
        (plan_text("x = { range = [0, 10] }", TABLE), "Give it bins, or integer = true"),
        (plan_text("x = { range = [0, inf], integer = true }", TABLE), "finite"),
        (plan_text("x = { bins = [0, 5, 5] }", TABLE), "columns.x.bins: give two or more edges"),
        (plan_text("x = { bins = [0, 0.5], integer = true }", TABLE), "whole numbers"),
        (plan_text('x = { values = ["a", "a"] }', TABLE), "a is listed twice"),
        (plan_text("x = { values = [1, 1.0] }", TABLE), "listed twice"),
        (plan_text('x = { values = ["(other)"] }', TABLE), "reserved"),
        (plan_text('x = { values = ["a"], missing = ["A"] }', TABLE), "also among the values"),
        (plan_text('x = { values = "absent.csv" }', TABLE), "columns.x.values: absent.csv cannot be read"),
        (plan_text("x = {}", TABLE), "columns.x: give values, range or bins"),
        (
            plan_text(X, TABLE, privacy='epsilon = 1\nperson = "id"'),
            "privacy.max_rows: a person column needs",
        ),
        (plan_text(X, TABLE, privacy="epsilon = 1\nrho = 1"), "either epsilon or rho"),
        (plan_text(X, TABLE, top='"\\n" = 1'), '"\\n": unknown key'),
        (
            plan_text(X, '[graph]\nprotect = "edge"\ncolumns = ["a", "a"]'),
            "graph.columns: give two different",
        ),
        (plan_text(X, TABLE, top='encoding = "rot13"'), "encoding:"),
        (plan_text(X, TABLE, top='date_format = "dd/mm/yyyy"'), "date_format:"),
    ],
)
def test_a_fault_is_named_with_its_place(text, expected):
    assert expected in refusal(text)


@pytest.mark.parametrize(
    ("privacy", "key"),
    [
        ("epsilon = nan", "epsilon"),
        ("epsilon = -1", "epsilon"),
        ("epsilon = 0", "epsilon"),
        ("epsilon = true", "epsilon"),
        ("epsilon = 1e999999999", "epsilon"),
        ("epsilon = 1\ndelta = 1", "delta"),
        ("rho = inf", "rho"),
    ],
)
def test_impossible_budgets_name_the_field(privacy, key):
    assert refusal(plan_text(X, TABLE, privacy=privacy)).startswith(f"privacy.{key}:")


def test_a_table_too_large_to_hold_is_refused_from_the_plan_alone():
    wide = "\n".join(f"c{i} = {{ range = [0, 999], integer = true }}" for i in range(60))
    assert "over the limit" in refusal(plan_text(wide, '[tables]\nof = [["c0", "c1", "c2"]]'))
    assert "over the limit" in refusal(plan_text(wide, "[tables]\nall = 2"))
    assert "over 20,000 tables" in refusal(plan_text(wide, "[tables]\nall = 30"))
    assert "levels" in refusal(plan_text("x = { range = [0, 1e30], integer = true }", TABLE))


def test_amounts_are_the_decimals_that_were_written():
    budget = spec_of(X, privacy="epsilon = 0.1\ndelta = 1e-6").privacy.budget
    assert (budget.epsilon, budget.delta) == (Fraction(1, 10), Fraction(1, 10**6))


@pytest.mark.parametrize(
    ("column", "labels"),
    [
        ("bins = [0, 18, 19, 100], integer = true", ["0 to 17", "18 only", "19 to 100", "(other)"]),
        ("bins = [-1.5, 0, 1e3], other = false", ["-1.5 to under 0", "0 to 1000"]),
        ('range = [-1, 1], integer = true, missing = ["N"]', ["-1", "0", "1", "(missing)", "(other)"]),
        (
            'values = { 2 = "female", 1 = "male" }, missing = [], other = false',
            ["female", "male", "(missing)"],
        ),
    ],
)
def test_labels(column, labels):
    assert spec_of(f"x = {{ {column} }}").columns["x"].labels == labels


@pytest.mark.parametrize(
    ("content", "labels"),
    [
        ("x\n01\n2\n", ["01", "2"]),
        ("01\r\n\r\n2\r\n", ["01", "2"]),
        ("\ufeffCodes, 2025\nLabel;X\nOslo;01\nRome;2\n;\n", ["Oslo", "Rome"]),
    ],
)
def test_values_come_from_a_file(tmp_path, content, labels):
    (tmp_path / "list.csv").write_text(content, newline="")
    plan = ht.Plan(plan_text('x = { values = "list.csv" }', TABLE), tmp_path)
    assert plan.spec.columns["x"].labels[:-1] == labels
    assert [value for value, _ in plan.spec.columns["x"].entries] == ["01", 2]


def test_the_digest_follows_meaning_and_not_layout():
    digest = spec_of(X, TABLE).digest()
    assert spec_of(X + " # note", TABLE, top='data = "b.csv"', privacy="epsilon = 1.0").digest() == digest
    assert spec_of(X, TABLE, privacy="epsilon = 2").digest() != digest
    assert spec_of('x = { values = ["b", "a"] }', TABLE).digest() != digest
    assert spec_of(X, TABLE, top="where = \"x = 'a'\"").digest() != digest


def test_keys_that_are_found_are_coarsened_to_fit_the_fourier_method():
    """A refusal would come after the charge."""
    columns = 'x = { values = "private" }\ny = { range = [1, 255], integer = true }'
    tables = '[tables]\nof = [["x", "y"]]\nmethod = "fourier"'
    plan = ht.Plan(plan_text(columns, tables, privacy="epsilon = 9\ndelta = 1e-6"))
    with RehearsalCurator(plan.spec, pa.table({"x": [*range(40)] * 50, "y": [1] * 2000}), seed=0) as curator:
        measurements = plan.job.measure(curator, plan.spec.privacy.budget).measurements
    assert 4 <= plan.job.resolved(measurements)[0].columns["x"].size <= 8
