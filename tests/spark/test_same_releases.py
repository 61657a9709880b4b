"""Whole plans on hostile data: the same exact aggregates, and the same files."""

import datetime
import math
import random
from decimal import Decimal
from fractions import Fraction

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from making import exact, files_in, plan_text, spec_of, write_csv

import hushtable as ht
from hushtable.curator.engines import on_engine
from hushtable.curator.tally import Checksum, Fit, Grid, Level, PerPerson, Tally

pytestmark = pytest.mark.xdist_group("spark")

PEOPLE = 'epsilon = 50\ndelta = 1e-6\nperson = "id"\nmax_rows = 2'
COLUMNS = """
town = { values = ["Oslo", "Zürich", "İzmir", "ΟΔΟΣ"], missing = ["n/a"], other = true }
x = { bins = [0, 0.1, 10, 100], missing = [0], other = true }
f = { bins = [0, 0.1, 0.7, 1], other = true }
big = { range = [0, 4e18], other = true }
year = { from = "year(day)", values = [2023, 2024], other = true }
"""
HOSTILE = {
    "id": [None, "", " 7", "7", "A", "a", *map(str, range(150))],
    "town": [None, "", "N/A", " oslo\xa0", "OSLO", "Zu\u0308rich", "İZMIR", "ΟΔΟΣ", "οδος", "a\0b", "😀"],
    "x": [None, math.nan, math.inf, -math.inf, -0.0, 0.1, math.nextafter(0.1, 0), 10.0, 100.0, 1e308, 5e-324],
    "f": [None, math.nan, 0.1, 0.7, 0.5, -0.0, 3e38],
    "big": [None, 2**63 - 1, -(2**63), 2**53 + 1, 4 * 10**18, 1],
    "price": [None, Decimal("0.10"), Decimal("-12345.67")],
    "day": [None, datetime.date(2024, 2, 29), datetime.date(2023, 12, 31), datetime.date(1, 1, 1)],
}


def hostile(seed, rows=600):
    rng = random.Random(seed)
    cells = {name: rng.choices(options, k=rows) for name, options in HOSTILE.items()}
    return pa.table(cells | {"f": pa.array(cells["f"], pa.float32())})


def assert_same_release(text, folder, data, on_spark):
    plan = ht.Plan(text, folder)
    plan.rehearse(data, folder / "duckdb", seed=1)
    plan.rehearse(on_spark, folder / "spark", seed=1)
    ours, theirs = (
        {name: body for name, body in files_in(folder / each).items() if name.endswith(".csv")}
        for each in ("duckdb", "spark")
    )
    assert ours
    assert ours == theirs


@pytest.mark.parametrize(("seed", "privacy"), [(0, "epsilon = 1"), (1, PEOPLE)], ids=["rows", "people"])
def test_exact_aggregates_are_identical(spark, tmp_path, seed, privacy):
    uses_all = '[tables]\nof = [["town", "x", "f", "year"]]\n[statistics.s]\nsum = "big"'
    spec = spec_of(COLUMNS, uses_all, privacy=privacy, top='where = "price IS NULL OR price > 0"')
    table = hostile(seed)
    big = Grid(column="big", low=Fraction(0), step=Fraction(1), steps=4 * 10**18)
    x = Grid(column="x", low=Fraction(0), step=Fraction(1, 1000), steps=100_000)
    tallies = [
        Tally(by=(Level("town"), Level("x"), Level("f"))),
        Tally(by=(Level("year"), Fit("big")), product=(big,), where="town <> 'oslo'"),
        Tally(product=(big, x)),
        Tally(product=(Checksum(),), scope="all"),
    ]
    if spec.privacy.person:
        tallies.append(Tally(by=(Level("town"),), product=(x,), per_person=PerPerson(groups=2, total=x)))
        data = spark.createDataFrame(table)
    else:
        pq.write_table(table, tmp_path / "rows.parquet")
        data = on_engine(tmp_path / "rows.parquet", "spark")
    expected, found = exact(spec, table, tallies), exact(spec, data, tallies)
    for tally in tallies:
        assert expected.totals(tally).any()
        assert found.totals(tally).tolist() == expected.totals(tally).tolist(), tally
    assert found.digest(tallies) == expected.digest(tallies)


def test_a_seed_gives_the_same_release_from_an_untidy_csv_file(spark, tmp_path):
    rng = random.Random(2)
    rows = [
        [rng.randrange(400), rng.choice(["Oslo", " ROME", "a\nb", "1.0"]), rng.choice("fm"), age, age * 2 + 1]
        for age in rng.choices(range(90), k=1000)
    ]
    data = write_csv(tmp_path / "rows.csv", [["A title"], ["id", "city", "sex", "age", "pay"], *rows, []])
    columns = """
        city = { values = "private" }
        sex = { values = ["f", "m"] }
        age = { bins = [0, 18, 65, 100], integer = true }
        pay = { range = [0, 200] }"""
    wanted = """
        [tables]
        of = [["sex", "age"]]
        [statistics]
        mean = { mean = "pay", by = "city" }
        median = { median = "pay" }
        line = { regression = "pay", on = ["age"] }"""
    text = plan_text(columns, wanted, privacy=PEOPLE)
    assert_same_release(text, tmp_path, data, on_engine(data, "spark"))


def test_a_seed_gives_the_same_release_of_a_graph(spark, tmp_path):
    rng, data = random.Random(3), tmp_path / "edges.txt"
    lines = [f"{rng.randrange(30)}{rng.choice([' ', ', ', '  '])}{rng.randrange(30)}" for _ in range(200)]
    data.write_text("\n".join(["# a comment", *lines]))
    text = """
        privacy.epsilon = 5
        graph.protect = "edge"
        public.max_degree = 30
        statistics.triangles.triangles = true
        statistics.degrees.degrees = [0, 5, 10, 30]"""
    assert_same_release(text, tmp_path, data, on_engine(data, "spark"))
