"""Faults that other tools for differential privacy have had, each on the smallest input that shows it."""

import math
import re
from fractions import Fraction

import duckdb
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from making import counts, exact, plan_text, rehearsals, spec_of, write_csv

import hushtable as ht
from hushtable.curator.curator import RehearsalCurator
from hushtable.curator.tally import Grid, Tally, levels
from hushtable.noise.responses import truth_chance
from hushtable.privacy.calibration import Noise
from hushtable.privacy.thresholds import exceeded_rarely

AB, TABLE = 'x = { values = ["a", "b"] }', '[tables]\nof = [["x"]]'
FOUND, APPROXIMATE = 'x = { values = "private" }', "epsilon = 1\ndelta = 1e-6"
SAME_NOISE = "from hushtable.curator import curator; curator.SECURE = curator.Seeded(0)"


def plan_of(*sections, **named):
    return ht.Plan(plan_text(*sections, **named))


def measured(plan, data):
    with RehearsalCurator(plan.spec, data, seed=0) as curator:
        return plan.job.measure(curator, plan.spec.privacy.budget).measurements


def person(limit, budget="epsilon = 1"):
    return f'{budget}\nperson = "id"\nmax_rows = {limit}'


@pytest.mark.parametrize("total", [0, 1])
def test_noisy_sums_of_zero_and_of_one_lie_on_the_same_grid_and_fill_it(total):
    plan = plan_of("x = { range = [0, 1e7] }", '[statistics.s]\nsum = "x"')
    sums = [each.measurements[-1] for each in rehearsals(plan, pa.table({"x": [total]}), 60)]
    assert {each.step for each in sums} == {Fraction(1, 100)}
    assert {each.values.item() % 4 for each in sums} == {0, 1, 2, 3}


def test_a_square_that_overflows_64_bits_is_exact():
    grid = Grid(column="x", low=Fraction(0), step=Fraction(1), steps=4 * 10**9)
    spec, tally = spec_of("x = { range = [0, 4e9], integer = true }"), Tally(product=(grid, grid))
    assert exact(spec, pa.table({"x": [4 * 10**9]}), [tally]).totals(tally).item() == 16 * 10**18


@pytest.mark.parametrize("column", ["", "x = {}", "x = { range = [5, 5] }", "x = { range = [0, 1e200] }"])
def test_a_sum_with_no_workable_bounds_is_refused_from_the_plan_alone(column):
    with pytest.raises(ht.PlanError, match="range"):
        plan_of(column, '[statistics.s]\nsum = "x"')


def test_a_strange_row_adds_no_key_and_widens_no_bin():
    spec = spec_of(f"{AB}\nage = {{ range = [0, 100], integer = true }}")
    data = pa.table({"x": ["a", "z"], "age": [30, 117]})
    assert (counts(spec, data), counts(spec, data, "age")) == ({"a": 1, "(other)": 1}, {"30": 1, "100": 1})


def test_ten_rows_and_eleven_give_the_same_mean_and_synthetic_rows_from_the_same_noisy_values():
    plan = plan_of(
        f"{AB}\nn = {{ range = [0, 9] }}", f'{TABLE}\nsynthetic = true\n[statistics.m]\nmean = "n"'
    )
    ten, eleven = (pa.table({"x": ["a"] * rows, "n": [5] * rows}) for rows in (10, 11))
    assert not ht.audit.replay(plan, ten, eleven).faults
    assert len({int(each.tables[0].count.sum()) for each in rehearsals(plan, ten, 8)}) > 2


def test_text_deep_in_a_column_of_integers_and_a_division_by_zero_change_no_message(office):
    items = '[tables]\nof = [["n"]]\n[statistics.s]\nsum = "n"\nwhere = "1 / d > 0"'
    plan = plan_text(
        "n = { range = [0, 1], integer = true }", items, top='data = "d.csv"', privacy="epsilon = 0.01"
    )
    (office.folder / "plan.toml").write_text(plan)
    endings = []
    for last in ([1, 1], ["SECRET", 0]):
        write_csv(office.folder / "d.csv", [["n", "d"], *[[0, 1], [1, 1]] * 15_000, last])
        office.ledger.unlink(missing_ok=True)
        endings.append(office.publish(plan=SAME_NOISE))
    assert endings[0].status == endings[1].status == 0
    assert endings[0].said == endings[1].said


def test_forked_children_of_a_parent_that_has_drawn_noise_release_different_figures(new_office):
    noisy = []
    for office in map(new_office, "ab"):
        (office.folder / "plan.toml").write_text(
            plan_text(
                "n = { from = 'x', range = [1, 99], integer = true, other = true }",
                '[tables]\nof = [["n"]]',
                top='data = "data"\nencoding = "latin-1"',
            )
        )
        office.publish()
        noisy.append(ht.Release.load(office.out).table("n")["unbiased"].tolist())
    assert noisy[0] != noisy[1]


@pytest.mark.parametrize("column", [AB, FOUND])
def test_keys_do_not_follow_the_order_of_rows(column):
    plan = plan_of(column, TABLE, privacy=APPROXIMATE)
    for cells in (["b"] * 300 + ["a"] * 200, ["a"] * 300 + ["b"] * 200):
        assert plan.rehearse(pa.table({"x": cells}), seed=0).table("x")["x"].tolist() == ["a", "b"]


def test_a_stored_negative_zero_does_not_name_its_group():
    release = plan_of(FOUND, TABLE, privacy=APPROXIMATE).rehearse(
        pa.table({"x": [-0.0] + [0.0] * 200}), seed=0
    )
    assert release.table("x").set_index("x")["true"].to_dict() == {"0": 201}


def test_an_empty_group_or_file_is_measured_as_any_other(tmp_path):
    kinds = "\n".join(f'{kind} = {{ {kind} = "n", by = "x" }}' for kind in ("sum", "variance", "median"))
    plan = plan_of(
        f"{AB}\nn = {{ range = [0, 9] }}", f"{TABLE}\n[statistics]\n{kinds}", privacy="epsilon = 0.01"
    )
    seen = []
    for rows in ([], [["a", 1]], [["a", 1], ["b", 2], ["z", 3]]):
        answers = measured(plan, write_csv(tmp_path / "d.csv", [["x", "n"], *rows]))
        seen.append([(each.description(), each.values.dtype) for each in answers])
        assert all(each.values.all() for each in answers if each.noise)
    assert seen[0] == seen[1] == seen[2]


def test_a_key_of_one_person_needs_a_noisy_count_of_15():
    assert 1 + exceeded_rarely(Noise("laplace", Fraction(1)), Fraction(1, 10**6)) >= 15


def test_four_unlisted_towns_of_one_person_are_charged_as_one_cell():
    plan = plan_of(
        AB.replace("] }", "], other = true }"),
        '[statistics.n]\ncount = true\nby = "x"',
        privacy=person(4, "rho = 0.5"),
    )
    data = pa.table({"id": [1] * 4, "x": list("pqrs")})
    [answer] = measured(plan, data)
    assert plan.rehearse(data, seed=0).statistic("n")["true"].tolist() == [0, 0, 4]
    assert answer.variance == pytest.approx(4**2, rel=1e-3)


def test_no_statistic_misses_the_clamp_or_the_limit():
    kinds = [f'{kind} = "pay"' for kind in ("sum", "mean", "variance", "median")]
    kinds += [
        "count = true",
        'top = "x"',
        'regression = "pay", on = ["x"]',
        'sum = "pay", per_person = [0, 9]',
    ]
    items = "\n".join(f"s{place} = {{ {kind} }}" for place, kind in enumerate(kinds))
    columns = f'{AB}\npay = {{ from = "raw * 100", range = [0, 10] }}'
    plan = plan_of(columns, f"{TABLE}\n[statistics]\n{items}", privacy=person(2))
    data = pa.table({"id": [1] + [2] * 1000, "x": ["a"] + ["b"] * 1000, "raw": [0.01] + [1e6] * 1000})
    assert not ht.audit.replay(plan, data[:1], data, files=False).faults


def test_a_lookup_with_a_repeated_key_multiplies_nobody_and_loses_no_null():
    joined = duckdb.sql(
        "SELECT id, x FROM (VALUES (1, 'a'), (2, NULL)) people(id, x) "
        "LEFT JOIN (VALUES ('a'), ('a'), ('a'), ('a')) lookup(x) USING (x)"
    )
    plan = plan_of(AB.replace("] }", "], missing = [] }"), TABLE, privacy=person(2))
    assert plan.rehearse(joined, seed=0).table("x")["true"].tolist() == pytest.approx([2, 0, 1], abs=1e-3)


def test_a_fifth_person_in_front_changes_nothing_that_is_kept_of_the_others():
    spec, tally = (
        spec_of("x = { range = [0, 4], integer = true }", privacy=person(2)),
        Tally(by=levels(("x",))),
    )
    data = pa.table({"id": list("eaaab"), "x": range(5)})
    with_fifth, without = (exact(spec, rows, [tally]).totals(tally) for rows in (data, data[1:]))
    assert (with_fifth - without).tolist() == [spec.unit.row_weight, 0, 0, 0, 0, 0]


@pytest.mark.parametrize(
    ("columns", "item"),
    [
        (f'{FOUND}\nn = {{ range = "private" }}', '[statistics.m]\nmean = "n"\nby = "x"'),
        (
            f"{AB}\nn = {{ values = [0, 1] }}\nk = {{ values = [0, 1] }}",
            '[tables]\nall = 2\nmethod = "adaptive"',
        ),
    ],
)
def test_keys_bounds_and_choices_are_paid_for_out_of_the_whole(columns, item):
    data = pa.table({"x": ["a", "b"] * 500, "n": [0, 1] * 500, "k": [1] * 1000})
    answers = measured(plan_of(columns, item, privacy="epsilon = 1" if "all" in item else APPROXIMATE), data)
    assert all(each.cost.epsilon > 0 for each in answers)
    assert 0.999 < sum(each.cost.epsilon for each in answers) <= 1


def test_the_truth_three_times_in_four_and_else_a_coin_is_epsilon_ln_7():
    assert truth_chance(2, 1, Fraction(math.log(7))) == pytest.approx(3 / 4 + 1 / 8)


@pytest.mark.parametrize("method", ["optimal", "adaptive", "fourier"])
def test_no_method_draws_a_married_child_though_the_data_has_one(method):
    columns = 'age = { values = ["child", "adult"] }\nwed = { values = ["no", "yes"] }\n' + AB
    rule = "[public]\nimpossible = [\"age = 'child' AND wed = 'yes'\"]"
    tables = f'[tables]\nof = [["age", "x"], ["wed", "x"]]\nsynthetic = true\nmethod = "{method}"'
    rows = [["child", "no", "a"], ["adult", "yes", "a"]] * 5000 + [["child", "yes", "a"]]
    drawn = (
        plan_of(columns, f"{rule}\n{tables}")
        .rehearse(pd.DataFrame(rows, columns=["age", "wed", "x"]), seed=0)
        .synthetic()
    )
    assert len(drawn) == pytest.approx(10_000, abs=100)
    assert not np.any((drawn["age"] == "child") & (drawn["wed"] == "yes"))


def test_columns_named_count_and_Count_reach_the_release_apart(tmp_path):
    plan = plan_of(
        "count = { values = [0, 1] }\nCount = { values = [0, 1] }",
        "[tables]\nall = 2\nsynthetic = true",
        privacy="epsilon = 99",
    )
    plan.rehearse(pa.table({"count": [0] * 9, "Count": [1] * 9}), tmp_path, seed=0)
    release = ht.Release.load(tmp_path)
    assert [release.table(name)["true"].tolist() for name in ("count", "Count")] == [[9, 0], [0, 9]]


@pytest.mark.parametrize(
    ("text", "line"),
    [
        (
            plan_text(AB, TABLE, privacy='epsilon = 1\nperson = "id"'),
            "privacy.max_rows: .* such as max_rows = 5.",
        ),
        (
            plan_text("x = { range = [10, 0] }", '[statistics.s]\nsum = "x"'),
            r"columns.x.range: .* as in \[0, 10\]",
        ),
    ],
)
def test_a_faulty_plan_gets_one_line_with_the_fix_before_any_data_is_read(office, text, line):
    (office.folder / "plan.toml").write_text(text)
    ending = office.publish()
    assert (ending.status, list(ending.stages), ending.said.count("\n")) == (2, ["plan"], 1)
    assert re.search(line, ending.said)
