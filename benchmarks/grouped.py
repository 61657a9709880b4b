"""Counts, sums and means by group, and the keys found in real columns."""

import json
import sys
import tempfile
from collections.abc import Iterator
from fractions import Fraction
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd

import hushtable as ht
from benchmarks.harness import Race, Result, Row, command, peer, seconds, shared
from hushtable.privacy.thresholds import CERTAIN, keep_chances

ROWS, GROUPS, PEOPLE, MAX_ROWS = 10_000_000, 1_000, 1_000_000, 5
PLAN = f"""
privacy.epsilon = 1
columns.g = {{ range = [0, {GROUPS - 1}], integer = true }}
columns.x = {{ range = [0, 100] }}
statistics.count = {{ count = true, by = "g" }}
statistics.sum = {{ sum = "x", by = "g" }}
statistics.mean = {{ mean = "x", by = "g" }}
"""
WITH_PEOPLE = f'{PLAN}privacy.person = "id"\nprivacy.max_rows = {MAX_ROWS}'
KEY_COLUMNS = [
    ("adult_raw.csv", "capital-gain"),
    ("nist_national2019.csv", "INDP"),
    ("loc_uber_nyc.csv", "Lat"),
]


def run() -> Iterator[Result]:
    with tempfile.TemporaryDirectory() as scratch:
        yield from keys_found(Path(scratch))
        yield from speed(Path(scratch))


def keys_found(folder: Path) -> Iterator[Result]:
    """Both are averages worked out from the chance of keeping each key. A real release must be near ours."""
    chances = np.array([chance / CERTAIN for chance in keep_chances(Fraction(1), Fraction(1, 10**6))])
    for file, name in KEY_COLUMNS:
        cells = pd.read_csv(shared(f"data/{file}"), dtype=str, skipinitialspace=True)[[name]]
        sizes = cells.value_counts().to_numpy()
        (folder / "sizes.json").write_text(json.dumps(sizes.tolist()))
        kept = chances[np.minimum(sizes, len(chances) - 1)]
        found = ht.protect(cells, {name: "private"}, epsilon=1, delta=1e-6).count(by=name, share=1)
        assert abs(len(found) - kept.sum()) <= 1 + 5 * np.sqrt(kept @ (1 - kept))
        theirs = peer("google_keys.py", folder / "sizes.json", 1, 1e-6, environment="python_dp")
        yield Row(
            what=f"Keys found in {name}",
            ours=round(kept.sum(), 4),
            unit="",
            rival="Google's best",
            theirs=round(theirs, 4),
            at_least=1,
        )


def speed(folder: Path) -> Iterator[Result]:
    path, database = folder / "rows.parquet", duckdb.connect()
    columns = f"(random() * {GROUPS - 1})::INT AS g, round(random() * 100, 2) AS x"
    columns += f", (random() * {PEOPLE})::BIGINT AS id"
    database.execute(f"COPY (SELECT {columns} FROM range({ROWS})) TO '{path}'")

    def publishing(plan: str) -> float:
        return seconds(lambda: ht.Plan(plan, tempfile.mkdtemp(dir=folder)).publish(path), 7)

    query = f"SELECT g, count(*), sum(x), avg(x) FROM '{path}' GROUP BY g"
    ours, plain = publishing(PLAN), seconds(lambda: database.execute(query).fetchnumpy(), 7)
    what = "Count, sum and mean of 10 million rows by 1,000 groups"
    theirs = "OpenDP", peer("opendp_grouped.py", path, GROUPS, 0)
    yield Race(what=what, ours=[ours], peer=theirs, of_peer=0.1, plain=("DuckDB", plain), of_plain=2.5)
    what, ours = f"{what}, with a million people and limits", publishing(WITH_PEOPLE)
    theirs = "OpenDP", peer("opendp_grouped.py", path, GROUPS, MAX_ROWS)
    yield Race(what=what, ours=[ours], peer=theirs, of_peer=0.1, plain=("DuckDB", plain))
    program = f"import hushtable as ht; ht.Plan({WITH_PEOPLE!r}, {str(folder)!r}).publish({str(path)!r})"
    yield Row(
        what=f"{what}: peak memory", ours=command(sys.executable, "-c", program)[1], unit="MB", at_most=2000
    )
