"""A hundred million rows on one machine: time in proportion to the rows, and memory that is not."""

import os
import tempfile
import tomllib
from collections.abc import Iterator
from pathlib import Path

import duckdb

from benchmarks.harness import HUSHTABLE, Row, command, shared

ROWS, PEOPLE = 100_000_000, 20_000_000
FILES = 10
STATISTICS = """
[columns.PINCP]
range = [0, 500000]
missing = ["N"]
[statistics]
mean_income = { mean = "PINCP", by = ["PUMA", "SEX"] }
total_income = { sum = "PINCP", by = ["EDU"] }
median_income = { median = "PINCP", by = ["SEX"] }
"""


def run() -> Iterator[Row]:
    with_rows = shared("plans/office.toml").read_text() + STATISTICS
    plan = with_rows.replace("synthetic = true", "")
    with_people = plan.replace("[privacy]", '[privacy]\nperson = "id"\nmax_rows = 3')
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        data = write_rows(folder / "rows", list(tomllib.loads(plan)["columns"]))

        def publishing(text: str, rows: Path, cap: int = 0) -> tuple[float, float]:
            with tempfile.TemporaryDirectory(dir=folder) as own:
                Path(own, "plan.toml").write_text(text)
                words = "publish", Path(own, "plan.toml"), rows, "--out", Path(own, "release")
                return command(HUSHTABLE, *words, most_megabytes=cap)

        tenth = min(publishing(plan, data / "0.parquet")[0] for _ in range(2))
        whole, memory = publishing(plan, data)
        what = f"Eight tables and three statistics of {ROWS:,} rows"
        yield Row(what=what, ours=whole, rival="a tenth of the rows", theirs=tenth, at_most=11)
        yield Row(what=f"{what}: peak memory", ours=memory, unit="MB", at_most=2000)
        for what, text, cap, most in [
            ("The same with as many synthetic rows", with_rows, 0, 2000),
            (f"The same with {PEOPLE:,} people and limits, under a cap of 4 GB", with_people, 4000, 4000),
        ]:
            whole, memory = publishing(text, data, cap)
            yield Row(what=what, ours=whole)
            yield Row(what=f"{what}: peak memory", ours=memory, unit="MB", at_most=most)


def write_rows(folder: Path, columns: list[str]) -> Path:
    """Real rows, repeated with other incomes. Each person's rows are scattered over the files."""
    folder.mkdir()
    kept = ", ".join(f"TRY_CAST({name} AS SMALLINT) AS {name}" for name in set(columns) - {"PUMA", "PINCP"})
    with duckdb.connect(config={"temp_directory": os.fspath(folder.parent / "spill")}) as database:
        database.execute("SET enable_progress_bar = false; SET preserve_insertion_order = false")
        real = database.execute(
            f"""CREATE TABLE real AS
            SELECT row_number() OVER () - 1 AS place, PUMA, TRY_CAST(PINCP AS DOUBLE) AS PINCP, {kept}
            FROM read_csv(?, all_varchar = true)""",
            [str(shared("data/nist_national2019.csv"))],
        ).fetchall()[0][0]
        for file in range(FILES):
            database.execute(
                f"""COPY (
                SELECT real.* EXCLUDE (place) REPLACE (PINCP + n % 97 AS PINCP),
                    (hash(n) % {PEOPLE})::INT AS id
                FROM range({ROWS // FILES * file}, {ROWS // FILES * (file + 1)}) AS rows(n)
                JOIN real ON place = n % {real}) TO '{folder / f"{file}.parquet"}'"""
            ).fetchall()
    return folder
