"""A stored cell that no engine can hold is unreadable. It causes no error, and changes no other row."""

import datetime

import duckdb
import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
import pytest
from making import counts, exact, spec_of

import hushtable as ht
from hushtable.curator.own_rows import fetch_rows
from hushtable.curator.tally import Tally

HUGE = 2**63 - 2


def text(*cells):
    return pa.array(cells, pa.binary()).view(pa.string())


def ticks(kind, *cells):
    return pa.array(cells, f"int{kind.bit_width}").view(kind)


TEXT = text("é".encode(), None, b"a", b"\xffSECRET", b"\xed\xa0\x80")
TEXTS = [
    TEXT,
    TEXT.view(pa.binary()).cast(pa.large_binary()).view(pa.large_string()),
    TEXT.view(pa.binary()).cast(pa.binary_view()).view(pa.string_view()),
    TEXT.dictionary_encode(),
]
TIMES = [
    ticks(kind, 1_700_000_001, None, -5, HUGE, -HUGE)
    for unit in ("s", "ms")
    for kind in (pa.timestamp(unit), pa.timestamp(unit, "Europe/Oslo"), pa.duration(unit))
]
CLOCKS = [
    ticks(pa.time32("ms"), 1, None, 86_400_000, 2**31 - 1, -5),
    ticks(pa.time64("us"), 1, None, 86_400 * 10**6, HUGE, -5),
    ticks(pa.time64("ns"), 1, None, 86_400 * 10**9, HUGE, -5),
]


def parquet(table, folder):
    pq.write_table(table, folder / "d.parquet")
    return folder / "d.parquet"


STORES = {
    "arrow": lambda table, _: pa.concat_tables([table[:1], table[1:]]),
    "parquet": parquet,
    "pandas on arrow": lambda table, _: table.to_pandas(types_mapper=pd.ArrowDtype),
    "pandas": lambda table, _: table.to_pandas(),
    "categories": lambda table, _: table.to_pandas().astype("category"),
    "polars": lambda table, _: pl.from_arrow(table),
}
CASES = [
    *((store, each) for store in ("arrow", "parquet", "pandas on arrow") for each in TEXTS + CLOCKS),
    *((store, each) for store in ("arrow", "pandas on arrow", "pandas", "categories") for each in TIMES),
    *((store, each) for store in ("parquet", "polars") for each in TIMES[3:]),
    ("arrow", pc.run_end_encode(TEXT)),
]


def as_read(data, names=("x",)):
    spec = spec_of("\n".join(f'{name} = {{ values = ["a"] }}' for name in names))
    return fetch_rows(spec, data, names).texts


@pytest.mark.parametrize(("store", "cells"), CASES, ids=[f"{store}-{each.type}" for store, each in CASES])
def test_the_other_rows_read_as_they_do_alone(tmp_path, store, cells):
    good = cells.take([0, 1, 2]).cast(pa.string()) if pa.types.is_dictionary(cells.type) else cells[:3]
    alone = as_read(STORES[store](pa.table({"x": good}), tmp_path))["x"]
    together = as_read(STORES[store](pa.table({"x": cells}), tmp_path))["x"]
    assert together[:3] == alone
    assert alone[0] and len(together) == 5
    assert "SECRET" not in str(together)


@pytest.mark.parametrize("store", ["arrow", "parquet"])
def test_they_count_as_unreadable_and_not_as_missing(tmp_path, store):
    data = STORES[store](pa.table({"x": TEXT, "t": TIMES[3]}), tmp_path)
    spec = spec_of(
        'x = { values = ["a", "é"], missing = ["?"] }\n'
        'y = { from = "year(t)", values = [1970], missing = [] }'
    )
    assert counts(spec, data) == {"a": 1, "é": 1, "(missing)": 1, "(other)": 2}
    assert counts(spec, data, "y") == {"1970": 1, "(missing)": 1, "(other)": 3}


@pytest.mark.parametrize("old_times", [False, True])
def test_a_mended_parquet_file_keeps_its_other_columns_and_its_folders(tmp_path, old_times):
    others = {
        "f": pa.array([0.7], pa.float32()),
        "h": pa.array(np.array([0.5], np.float16)),
        "d": pa.array([7]).cast(pa.decimal128(25, 2)),
        "u": pa.array([b"0123456789abcdef"], pa.uuid()),
        "j": pa.array(["{}"], pa.json_()),
        "b": pa.array([b"\xff"]),
        "day": pa.array([datetime.date(2025, 1, 2)]),
        "ns": ticks(pa.timestamp("ns", "UTC"), 1_700_000_000_123_456_789),
        "s": ticks(pa.timestamp("s"), 1_700_000_000),
        "long": ticks(pa.duration("s"), HUGE),
    }
    (tmp_path / "year=2025").mkdir()
    found = []
    for cell in (b"a", b"\xff"):
        table = pa.table({"x": text(cell), **others})
        pq.write_table(table, tmp_path / "year=2025" / "d.parquet", use_deprecated_int96_timestamps=old_times)
        found.append(as_read(tmp_path, ["x", "year", *others]) | {"x": None})
    assert found[0] == found[1]


def test_ids_that_cannot_be_spelt_are_not_taken_for_one_person(tmp_path):
    spec = spec_of("", privacy='epsilon = 1\nperson = "id"\nmax_rows = 1')
    table = pa.table({"id": text(b"a", b"M\xfcller", b"M\xf6ller")})
    objects = pd.DataFrame({"id": pd.Series(["a", "\ud800", "\ud801"], dtype=object)})
    for data in (table, parquet(table, tmp_path), objects):
        assert exact(spec, data, [Tally()]).totals(Tally()) == spec.unit.row_weight


def test_nested_columns_are_refused_by_their_type_whatever_they_hold(tmp_path):
    for cells in ([["a"]], [{"a": 1}]):
        for data in (table := pa.table({"x": cells}), parquet(table, tmp_path)):
            with pytest.raises(ht.DataError, match="lists or records"):
                as_read(data)


@pytest.mark.parametrize(("number", "style"), [(-1e20, "yyyy-mm-dd"), (1e20, "yyyy-mm-dd"), (1e9, "[h]:mm")])
def test_an_absurd_date_in_a_workbook(tmp_path, number, style):
    book = openpyxl.Workbook()
    for row, cell in enumerate(["t", datetime.date(2025, 1, 2), number, datetime.date(2025, 3, 4)], 3):
        book.active.cell(row, 2, cell)
        book.active.cell(row, 3, "note")
    book.active["B5"].number_format = style
    book.save(tmp_path / "d.xlsx")
    spec = spec_of('x = { from = "year(t)", values = [2025], missing = [] }')
    assert counts(spec, tmp_path / "d.xlsx") == {"2025": 2, "(other)": 1}


@pytest.mark.parametrize("categories", [[10**17 + 1, 10**17 + 2], [2**63 + 1, 2**63 + 2], [0.5, 2.0]])
def test_an_empty_cell_changes_no_other_row_of_a_categorical(categories):
    label = str(categories[0])
    spec, kind = spec_of(f'x = {{ values = ["{label}"] }}'), pd.CategoricalDtype(categories)
    for codes in ([0, 0], [0, 0, -1]):
        assert counts(spec, pd.DataFrame({"x": pd.Categorical.from_codes(codes, dtype=kind)}))[label] == 2


BESIDE_TEXT = 'x = {{ values = ["{}"] }}\nn = {{ values = ["a"], other = false }}'


def test_mending_one_pandas_column_changes_no_other(tmp_path):
    for cells in (text(b"a"), text(b"a", b"\xff")):
        frame = pd.read_parquet(parquet(pa.table({"n": cells}), tmp_path)).assign(x=pd.Timedelta(days=3))
        assert counts(spec_of(BESIDE_TEXT.format("3 days")), frame) == {"3 days": 1}


def test_a_file_is_refused_where_mending_would_change_its_other_rows(tmp_path):
    path, rows = tmp_path / "d.parquet", "SELECT INTERVAL 3 DAY AS x, unnest(['a', 'QZQ']) AS n"
    duckdb.sql(f"COPY ({rows}) TO '{path}' (COMPRESSION uncompressed)")
    assert counts(spec_of(BESIDE_TEXT.format("3 days")), path) == {"3 days": 1}
    path.write_bytes(path.read_bytes().replace(b"QZQ", b"Q\xffQ"))
    with pytest.raises(ht.DataError, match="damaged"):
        counts(spec_of(BESIDE_TEXT.format("3 days")), path)


def test_parquet_columns_that_differ_only_in_case_are_not_confused(tmp_path):
    spec = spec_of('x = { values = ["p", "q"] }')
    assert counts(spec, parquet(pa.table({"x": ["p"], "x_1": ["q"]}), tmp_path)) == {"p": 1}
    with pytest.raises(ht.DataError, match='several columns named "x"'):
        counts(spec, parquet(pa.table({"X": ["p"], "x": ["q"]}), tmp_path))


def test_a_sample_reads_no_column_that_was_not_read_before_the_charge(tmp_path, monkeypatch):
    monkeypatch.setattr("hushtable.curator.sources.files.find_spec", lambda _: None)
    path = parquet(pa.table({"x": ["a"] * 99, "n": text(*[b"\xff"] * 99)}), tmp_path)
    plan = "privacy = { epsilon = 9, sample = 0.5 }\nstatistics.c = { count = true, by = 'x' }\n"
    plan += "columns = { x = { values = ['a'] }, n = { values = ['a'] } }"
    assert ht.Plan(plan, tmp_path).publish(path).figures.private


def test_one_category_changes_how_no_other_is_read():
    day, spec = datetime.timedelta(days=1), spec_of('x = { values = ["1 day, 0:00:00"] }')
    for listed in ([day], [day, "?"], [day, "\ud800"]):
        column = pd.Categorical.from_codes(range(len(listed)), pd.Index(listed, dtype=object))
        assert counts(spec, pd.DataFrame({"x": column}))["1 day, 0:00:00"] == 1


@pytest.mark.parametrize("kind", [pa.string(), pa.large_string()])
def test_categories_of_arrow_text_are_read(kind):
    column = pd.Series(["a", "b"], dtype=pd.ArrowDtype(kind)).astype("category")
    assert counts(spec_of('x = { values = ["a"] }'), pd.DataFrame({"x": column})) == {"a": 1, "(other)": 1}
