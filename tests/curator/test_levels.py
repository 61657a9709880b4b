"""Which level a cell falls in, whatever stores it."""

import bisect
from collections import Counter
from decimal import Decimal

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from making import counts, exact, spec_of, write_csv

import hushtable as ht
from hushtable.curator.tally import Tally, levels


def counted(tmp_path, column, cells, top="", **dialect):
    data = write_csv(tmp_path / "d.csv", [["x", "id"], *([cell, 1] for cell in cells)], **dialect)
    return counts(spec_of(f"x = {{ {column} }}", top=top), data)


@pytest.mark.parametrize(
    ("column", "cells", "expected"),
    [
        ('values = ["a", "é"]', ["a", " A\t", "\xa0E\u0301", "z", ""], {"a": 2, "é": 1, "(other)": 2}),
        ('values = ["a", "A", "b"]', ["a", " A", "B"], {"a": 1, "A": 1, "(other)": 1}),
        ("values = [1, 2]", ["1", "01", "1.0", "+1e0", "1.5", "3"], {"1": 4, "(other)": 2}),
        ("values = [7, 0, 2.5]", ["7.0", "-0.0", "2.50", "2"], {"7": 1, "0": 1, "2.5": 1, "(other)": 1}),
        ('values = ["01", 1]', ["01", "1", "001"], {"01": 1, "1": 2}),
        ('values = { 01 = "one" }', ["01", "1"], {"one": 1, "(other)": 1}),
        (
            'values = [1], missing = ["N", -9]',
            ["N", " n", "-9.0", "", " ", "?"],
            {"(missing)": 5, "(other)": 1},
        ),
        ("values = [1], other = false", ["1", "2", ""], {"1": 1}),
        ("range = [0, 100], integer = true", ["117", "-3", "17.9", "1e300"], {"0": 1, "17": 1, "100": 2}),
        ("range = [0, 9], integer = true, missing = [9]", ["9", "10"], {"9": 1, "(missing)": 1}),
        ("bins = [0, 0.1, 10]", ["0.1", "10", "0.09"], {"0 to under 0.1": 1, "0.1 to 10": 2}),
        ("bins = [0, 10]", ["1", "NaN", "1e999", "-inf", "n/a", "", "12"], {"0 to 10": 2, "(other)": 5}),
        ("values = [\"it's\", 'a\"b', '--']", ["it's", 'a"b', "--"], {"it's": 1, 'a"b': 1, "--": 1}),
    ],
)
def test_levels(tmp_path, column, cells, expected):
    assert counted(tmp_path, column, cells) == expected


@pytest.mark.parametrize(
    ("cell", "separator", "top", "number"),
    [
        ("1,234", ",", "", 1234),
        ("1.234", ",", "", 1.234),
        ("1,234", ";", "", 1.234),
        ("1.234", ";", "", 1234),
        ("1.234", ";", 'decimal = "."', 1.234),
        ("1,234", "\t", 'decimal = ","', 1.234),
        ("0.234", ";", "", 0.234),
        ("2,5", "\t", "", 2.5),
        ("2.5", ";", "", 2.5),
        ("1.234,5", ",", "", 1234.5),
        ("1,234.5", ";", "", 1234.5),
        ("1\u202f234,5 €", ";", "", 1234.5),
        ("$1,234,567", ",", "", 1234567),
        ("\u22121'234", ",", "", -1234),
        ("-$1,234.50", ",", "", -1234.5),
        ("($1,234.50)", ",", "", -1234.5),
        ("$ (12)", ",", "", -12),
        ("\uff0d\uff11\uff0c\uff12\uff13\uff14\uff0e\uff15", ",", "", -1234.5),
    ],
)
def test_spellings_of_numbers(tmp_path, cell, separator, top, number):
    column = f"bins = [-1e7, {number}, {number + 0.0001}, 1e7]"
    [label] = counted(tmp_path, column, [cell], top, delimiter=separator)
    assert label.startswith(f"{number} to")


def test_spellings_of_dates(tmp_path):
    read = ["2025-12-31T08:00", "2025/12/31", "31.12.2025", "31.12.2025 8:05", "31DEC2025", "Dec 31 2025"]
    unread = ["31/12/2025", "31.12.25", "46022", "20251231"]
    column = 'from = "year(x) * 10000 + month(x) * 100 + day(x)", values = [20251231]'
    assert counted(tmp_path, column, read + unread) == {"20251231": len(read), "(other)": len(unread)}


def test_a_narrow_range_rules_out_thousands(tmp_path):
    assert counted(tmp_path, "bins = [0, 2, 9]", ["1.234", "1,234"], delimiter=";") == {"0 to under 2": 2}


def test_many_bins_agree_with_bisection():
    edges = sorted({round(edge, 2) for edge in np.random.default_rng(0).normal(size=90).tolist()})
    numbers = [*edges, *np.random.default_rng(1).normal(size=500).tolist()]
    spec = spec_of(f"x = {{ bins = {edges} }}")
    labels = spec.columns["x"].labels
    expected = Counter(labels[bisect.bisect_right(edges[1:-1], number)] for number in numbers)
    assert counts(spec, pd.DataFrame({"x": numbers})) == expected


def parquet(table, folder):
    pq.write_table(table, folder / "d.parquet")
    return folder / "d.parquet"


@pytest.mark.parametrize(
    "stored",
    [
        parquet,
        lambda table, _: table,
        lambda table, _: table.to_pandas(),
        lambda table, _: table.to_pandas().astype(object),
        lambda table, _: table.to_pandas().astype("category"),
        lambda table, _: pl.from_arrow(table),
        lambda table, _: pl.from_arrow(table).lazy(),
        lambda table, _: duckdb.connect().from_arrow(table),
    ],
)
@pytest.mark.parametrize("cells", [["2", "1", None, "7"], [2, 1, None, 7], [2.0, 1.0, float("nan"), 7.0]])
def test_every_kind_of_table_reads_alike(tmp_path, stored, cells):
    data = stored(pa.table({"unused": [0] * 4, " X ": cells}), tmp_path)
    for values in ("[1, 2]", '["1", "2"]'):
        spec = spec_of(f"x = {{ values = {values}, missing = [] }}")
        assert counts(spec, data) == {"1": 1, "2": 1, "(missing)": 1, "(other)": 1}


def test_narrow_floats_and_decimals_meet_the_plans_edges():
    for cells in (pa.array([0.7], pa.float32()), pa.array([Decimal("0.7")])):
        assert counts(spec_of("x = { bins = [0, 0.7, 1] }"), pa.table({"x": cells})) == {"0.7 to 1": 1}


def test_one_strange_object_changes_no_other_row():
    cells = [1] * 5000 + ["SECRET", b"\xff", [1], "\ud800", 10**30]
    frame = pd.DataFrame({"x": pd.Series(cells, dtype=object)})
    assert counts(spec_of("x = { values = [1] }"), frame) == {"1": 5000, "(other)": 5}


def test_a_row_outside_a_complete_list_is_left_out_of_every_table():
    spec = spec_of("x = { values = [1] }\ny = { values = [1], other = false }")
    assert counts(spec, pd.DataFrame({"x": [1, 1], "y": [1, 2]})) == {"1": 1}


def test_names_that_clash_with_sql_or_with_each_other(tmp_path):
    names = ["count", "Count", "k0", "rows_", 'a"; DROP']
    spec = spec_of("\n".join(f"'{name}' = {{ values = [0, 1, 2, 3, 4] }}" for name in names))
    rows = [names, range(5)]
    for data in (write_csv(tmp_path / "d.csv", rows), pd.DataFrame([range(5)], columns=names)):
        tally = Tally(by=levels(tuple(names)))
        assert exact(spec, data, [tally]).totals(tally)[0, 1, 2, 3, 4] == 1


@pytest.mark.parametrize(
    ("column", "top", "cells"),
    [
        ("range = [0, 1], integer = true", "", pd.Series([True, False, True])),
        ("values = [true, false]", "", pd.Series([True, False, True])),
        ("bins = [0, 2, 5000]", 'decimal = ","', pd.Series([1.234, 2.125])),
        (
            'from = "day(x)", values = [1, 2]',
            "",
            pd.Series([pd.Timestamp("2025-01-02 00:30", tz="Europe/Paris")]),
        ),
        ('values = ["(0, 1]"]', "", pd.Series(pd.cut([1], [0, 1]))),
    ],
)
def test_a_stray_cell_that_changes_a_pandas_type_changes_no_other_row(column, top, cells):
    spec = spec_of(f"x = {{ {column} }}", top=top)
    strays = pd.Series(["?", Decimal("sNaN"), 10**5000], dtype=object)
    mixed = pd.concat([cells.astype(object), strays])
    assert counts(spec, pd.DataFrame({"x": mixed})) == counts(spec, pd.DataFrame({"x": cells})) | {
        "(other)": 3
    }


@pytest.mark.parametrize(
    ("ids", "people"),
    [
        (pa.array([Decimal(10**18 + 1), Decimal(10**18 + 2)], pa.decimal128(20, 0)), 2),
        (["é\0a", "é\0b", "a", "A", " a"], 4),
        ([-9, -9, 1], 1),
        ([1.0, 2.0, float("nan"), 1e19, 1e19], 2),
    ],
)
def test_two_people_are_never_taken_for_one(ids, people):
    spec = spec_of(
        "id = { range = [0, 1], missing = [-9] }", privacy='epsilon = 1\nperson = "id"\nmax_rows = 1'
    )
    assert exact(spec, pa.table({"id": ids}), [Tally()]).totals(Tally()) == people * spec.unit.row_weight


def test_long_ids_in_floating_point_are_refused():
    spec = spec_of("", privacy='epsilon = 1\nperson = "id"\nmax_rows = 1')
    with pytest.raises(ht.DataError, match="floating point"):
        exact(spec, pd.DataFrame({"id": [1e18, 2e18, None]}), [Tally()])
