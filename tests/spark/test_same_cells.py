"""Each rule for reading a cell, and each allowed function, gives the same on both engines."""

import datetime
import math
import random
import struct
import unicodedata
from contextlib import closing
from dataclasses import replace

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from making import exact, spec_of
from sqlglot import exp

from hushtable.curator.doubts import evidence
from hushtable.curator.duck import DuckEngine
from hushtable.curator.engines import OnSpark
from hushtable.curator.sources.source import Source
from hushtable.curator.spark.engine import SparkEngine
from hushtable.curator.tally import Tally
from hushtable.rowsql.cells import Cell, Spelling
from hushtable.rowsql.compiler import Compiler, parse
from hushtable.rowsql.terms import Term, read_cell
from hushtable.rowsql.texts import position_in
from hushtable.rowsql.trees import Steps, sql

pytestmark = pytest.mark.xdist_group("spark")

NUMBER_PARTS = [
    *"0123456789.,-+_eEdf' \t\n\v\0$€\xa0\u2212\u0661()\uff11\uff0e",
    *[
        "1",
        "12",
        "000",
        ",000",
        ".000",
        "inf",
        "NaN",
        "Infinity",
        "true",
        "no",
        "Y",
        "0x1p3",
        "e400",
        "nan(1)",
    ],
]
LETTERS = [
    *"aAbß\u0130\u0131\u03a3\u03c2é%_\\'\" \n\xa0\u2003\ufb01\u1f80😀\U00010400,",
    "e\u0301",
    "${env:HOME}",
]
DATE_PARTS = [
    ["2024", "0000", "1582", "31", "1", "05", "Feb", "march", "69", "20240"],
    [*"-----//. \\"],
    ["2", "02", "10", "13", "jan", "JUNE", "29,"],
    [*"-----//. \\", "  "],
    ["1", "09", "29", "31", "2023", "1900", "68"],
    [
        "",
        "",
        "",
        "x",
        "T",
        " 1:2",
        "T23:59:59.5Z",
        " 24:00",
        " 10:61",
        " 01:02:03 +01:00",
        " 1:02 PM",
        " (BC)",
    ],
]
DOUBLES = [None, math.nan, math.inf, -math.inf, -0.0, 0.5, -2.5, 2.0**53, 2.0**63, 1e23, 5e-324, 1e-4, 1.005]


def texts(parts, count, longest, seed=0):
    rng = random.Random(seed)
    return [None, *("".join(rng.choices(parts, k=rng.randint(0, longest))) for _ in range(count - 1))]


def doubles(count, seed=0):
    rng = random.Random(seed)
    any_bits = [struct.unpack("d", rng.randbytes(8))[0] for _ in range(count // 3)]
    usual = [
        round(rng.uniform(-9, 9), rng.randint(0, 17)) * 10.0 ** rng.randint(-6, 18) for _ in range(count)
    ]
    return [*DOUBLES, *any_bits, *usual][:count]


@pytest.fixture(scope="module")
def agree(spark):
    def check(columns, values, steps=None):
        table = pa.table({"n": range(len(next(iter(columns.values())))), **columns})
        rows = (steps or Steps()).over(exp.select("*").from_("cells"))
        named = (exp.alias_(value, f"v{place}") for place, value in enumerate(values.values()))
        query = exp.select("n", *named).from_(rows.subquery("read"))
        results = []
        for engine in DuckEngine(), SparkEngine(spark):
            with closing(engine):
                engine.register("cells", table)
                order, *found = engine.fetch(query.copy()).values()
                results.append([each[order.argsort()].tolist() for each in found])
        differences = {}
        for name, duck, other in zip(values, *results, strict=True):
            assert any(each is not None for each in duck), name
            pairs = enumerate(zip(duck, other, strict=True))
            if wrong := [(n, a, b) for n, (a, b) in pairs if a != b and (a == a or b == b)]:
                differences[name] = [(table.slice(n, 1).to_pylist(), a, b) for n, a, b in wrong[:3]]
        assert not differences

    return check


def test_text_reads_as_the_same_numbers_and_truths(agree):
    steps, x = Steps(), exp.column("x")
    values = {mark: Cell(x, "text", Spelling(thousands=mark)).any_number(steps) for mark in (",", ".")}
    very_long = ["1" + ",000" * 20_000 + "x", "1" + ".000" * 20_000 + "x", "1" + "_0" * 20_000 + "x"]
    cells = texts(NUMBER_PARTS, 10_000, 5) + very_long
    agree({"x": cells}, values | {"truth": Cell(x, "text").truth()}, steps)


def test_the_same_rows_are_in_doubt(agree):
    spec = spec_of('x = { range = [0, 5000] }\nm = { from = "month(x)", range = [1, 12] }')
    source = Source(rows=exp.select("*"), cells={"x": (exp.column("x"), "text")})
    values = {
        (marks, mark): evidence(spec, replace(source, marks=marks, usual_decimal=mark), "decimal")
        for marks, mark in (("open", "."), ("open", ","), ("workbook", "."))
    }
    cells = texts([*NUMBER_PARTS, "1.", "13.", "2025"], 3000, 4)
    cells += ["1.2.2025\n", "13.2.2025 x", "1.000.000"]
    agree({"x": cells}, values | {"dates": evidence(spec, source, "date_format")})


def test_text_that_is_not_utf8_reads_alike(spark, tmp_path):
    cells = pa.array([b"a", b"\xffa", None], pa.binary()).view(pa.string())
    pq.write_table(pa.table({"id": cells, "x": cells}), path := tmp_path / "d.parquet")
    spec = spec_of('x = { values = ["a"] }', privacy='epsilon = 1\nperson = "id"\nmax_rows = 1')
    for data in (path, OnSpark(path), spark.read.parquet(str(path))):
        assert exact(spec, data, [Tally()]).totals(Tally()) == spec.unit.row_weight


def test_text_reads_as_the_same_dates(agree):
    rng, x = random.Random(0), exp.column("x")
    cells = ["".join(map(rng.choice, DATE_PARTS)) for _ in range(6000)]
    cells += [
        "31.12.2025 8:05",
        "1.2.2025 23:59:59",
        "1.2.2025 24:00",
        "31DEC2025",
        "Dec 31 2025",
        "May 1 25",
    ]
    formats = [None, "%d/%m/%y", "%Y-%m-%d %H:%M", "%b %d %Y"]
    dates = {each: Cell(x, "text", Spelling(date_format=each)).date() for each in formats}
    steps = Steps()
    agree({"x": cells}, {key: Cell(steps.named(each), "date").text() for key, each in dates.items()}, steps)


def test_every_letter_has_the_same_case_and_form(agree):
    letters = [
        each for each in map(chr, range(0x1F000)) if unicodedata.category(each) not in ("Cs", "Cn", "Co")
    ]
    cells = ["".join(letters[start : start + 4]) for start in range(0, len(letters), 4)]
    x = exp.column("x")
    values = {
        "folded": Cell(x, "text").folded(),
        "upper": sql("UPPER(x)"),
        "place": position_in(x, [*cells[:200], "${env:HOME}", "a\\u0041'"][1:]),
        "place among few": position_in(x, [*cells[1:9], "${env:HOME}", "a\\u0041'"]),
    }
    agree({"x": [*cells, "${env:HOME}", "a\\u0041'"]}, values)


def test_stored_numbers_have_the_same_digits(agree):
    cells = doubles(10_000)
    values = {
        "text": Cell(exp.column("x"), "number").text(),
        "float": sql("TRY_CAST(CAST(CAST(y AS FLOAT) AS TEXT) AS DOUBLE)"),
        "wide": sql("CASE WHEN x BETWEEN 0 AND 1e37 THEN CAST(CAST(FLOOR(x) AS HUGEINT) AS TEXT) END"),
    }
    agree(
        {
            "x": cells,
            "y": pa.array([each if each is None or abs(each) > 1e-40 else 0 for each in cells]).cast(
                pa.float32(), safe=False
            ),
        },
        values,
    )


def test_every_allowed_function_gives_the_same(agree):
    rng, count, steps = random.Random(0), 3000, Steps()
    days = [datetime.date.fromordinal(rng.randint(1, 800_000)) for _ in range(2 * count)]
    columns = {
        "a": ("text", texts(LETTERS, count, 6)),
        "b": ("text", texts(LETTERS, count, 2, seed=1)[::-1]),
        "x": ("number", doubles(count)),
        "y": ("number", doubles(count, seed=1)[::-1]),
        "i": ("integer", rng.choices([None, *range(-8, 9)], k=count)),
        "j": ("integer", rng.choices([None, *range(-2, 5)], k=count)),
        "d": ("date", days[:count]),
        "e": ("date", days[count:]),
    }

    def column(name):
        cell = Cell(exp.column(name), columns[name][0])
        return Term(type=None, read=lambda wanted: read_cell(cell, wanted, steps))

    formulas = """x + y; x * y - i; x / j; x // y; x % y; -abs(x); floor(x); ceil(x); sqrt(x); round(x);
        round(x, i); least(x, y); x IN (0, 0.5); lower(a); upper(a); trim(replace(a, 'a', ' ')); length(a);
        left(a, i); right(a, i); substring(a, i, j); substring(a, i); split_part(a, b, j); replace(a, b, 'x');
        a || b; starts_with(a, b); ends_with(a, b); contains(a, b); lower(a) < lower(b); year(d);
        a LIKE '%a_'; a LIKE '\\%';
        quarter(d); month(d); day(d); dayofweek(d); date_diff('year', d, e); date_diff('quarter', d, e);
        date_diff('month', d, e); date_diff('day', d, e); coalesce(x, j, 1); CAST(j AS BOOLEAN)"""
    compiler = Compiler(column, steps, Spelling())
    terms = {text.strip(): compiler.term(parse(text)) for text in formulas.split(";")}
    values = {text: term.read(term.type) for text, term in terms.items()}
    agree({name: cells for name, (_, cells) in columns.items()}, values, steps)
