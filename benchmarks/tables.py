"""The main job, on real survey records: accuracy against separate noise, and speed against no privacy."""

import json
import shutil
import statistics
import subprocess
import sys
import tempfile
import tomllib
from collections.abc import Iterator
from pathlib import Path

import duckdb
import numpy as np

import hushtable as ht
from benchmarks.harness import HUSHTABLE, Race, Result, Row, command, seconds, shared

RELEASES = 10
MANY_ROWS = 10_000_000


def run() -> Iterator[Result]:
    plan, data = shared("plans/office.toml").read_text(), shared("data/nist_national2019.csv")
    with tempfile.TemporaryDirectory() as scratch:
        yield from accuracy(plan, data, Path(scratch))
        yield from warm_command(plan, data, Path(scratch))
        yield from many_rows(plan.replace("synthetic = true", ""), data, Path(scratch))


def fresh(folder: Path, plan: str) -> Path:
    """The plan in a folder with no ledger."""
    shutil.rmtree(folder / "run", ignore_errors=True)
    (folder / "run").mkdir()
    (folder / "run" / "plan.toml").write_text(plan)
    return folder / "run" / "plan.toml"


def scores(plan: str, data: Path, folder: Path, releases: int = RELEASES) -> list[dict]:
    found = []
    for _ in range(releases):
        path = fresh(folder, plan)
        ht.Plan.load(path).publish(data, path.with_name("out"))
        scorer = [sys.executable, shared("tools/score_release.py"), path, path.with_name("out"), data]
        found.append(json.loads(subprocess.run(scorer, capture_output=True, check=True).stdout))
    return found


def mean(found: list[dict], name: str) -> float:
    return statistics.mean(score[name] for score in found)


def accuracy(plan: str, data: Path, folder: Path) -> Iterator[Result]:
    found = scores(plan, data, folder)
    error, separate = mean(found, "error"), mean(found, "separate_noise")
    yield Row(
        what="office.toml: error", ours=error, unit="", rival="separate noise", theirs=separate, at_most=0.5
    )
    yield Row(
        what="office.toml: margins, count / unbiased", ours=mean(found, "margins_ratio"), unit="", at_most=1
    )
    yield Row(
        what="office.toml: coverage", ours=mean(found, "coverage"), unit="", at_least=0.94, at_most=0.97
    )
    found = scores(plan.replace("delta = 1e-6", ""), data, folder)
    yield Row(what="With no delta: error", ours=mean(found, "error"), unit="", at_most=0.034)
    yield Row(
        what="With no delta: coverage", ours=mean(found, "coverage"), unit="", at_least=0.94, at_most=0.97
    )
    yield against_unbiased("At epsilon 10", plan.replace("epsilon = 1", "epsilon = 10"), data)


def against_unbiased(what: str, plan: str, data: Path) -> Row:
    tables = [table for seed in range(3) for table in ht.Plan(plan).rehearse(data, seed=seed).figures.tables]
    ours, theirs = (
        float(np.concatenate([np.abs(getattr(table, name) - table.true).ravel() for table in tables]).mean())
        for name in ("count", "unbiased")
    )
    return Row(
        what=f"{what}: mean error of `count`",
        ours=ours,
        unit="",
        rival="`unbiased`",
        theirs=theirs,
        at_most=1,
    )


def publishing(plan: str, data: Path, folder: Path, repeats: int = 5) -> tuple[float, float]:
    """The least seconds of the whole command, and its megabytes."""
    paths = (fresh(folder, plan) for _ in range(repeats))
    return min(command(HUSHTABLE, "publish", path, data, "--out", path.with_name("out")) for path in paths)


def warm_command(plan: str, data: Path, folder: Path) -> Iterator[Result]:
    ours, megabytes = publishing(plan, data, folder)
    imports = min(command(sys.executable, "-c", "import numpy, scipy, pandas, duckdb")[0] for _ in range(5))
    plain = "importing NumPy, SciPy, pandas and DuckDB", imports
    yield Race(what="office.toml: the command", ours=[ours], plain=plain, of_plain=4)
    yield Row(what="office.toml: peak memory", ours=megabytes, unit="MB", at_most=500)


def many_rows(plan: str, data: Path, folder: Path) -> Iterator[Result]:
    tables = tomllib.loads(plan)["tables"]["of"]
    columns = ", ".join(dict.fromkeys(name for table in tables for name in table))
    sets = ", ".join(f"({', '.join(table)})" for table in tables)
    database = duckdb.connect()
    database.execute("CREATE TABLE survey AS FROM read_csv(?, sample_size = -1)", [str(data)])
    drawn = f"SELECT hash(range) % (SELECT count(*) FROM survey) AS drawn FROM range({MANY_ROWS})"
    few, _ = publishing(plan, data, folder)
    for kind, reader in (("csv", "read_csv(?, all_varchar = true)"), ("parquet", "read_parquet(?)")):
        path = folder / f"many.{kind}"
        database.execute(
            f"COPY (SELECT survey.* FROM ({drawn}) JOIN survey ON survey.rowid = drawn) TO '{path}'"
        )
        query = f"SELECT {columns}, count(*) FROM {reader} GROUP BY GROUPING SETS ({sets})"
        plain = seconds(lambda query=query, path=path: database.execute(query, [str(path)]).fetchall(), 3)
        added = publishing(plan, path, folder, 3)[0] - few
        what = f"office.toml: time added by 10 million {kind} rows"
        yield Race(what=what, ours=[added], plain=("DuckDB", plain), of_plain=2)
    yield against_unbiased("At 10 million rows", plan, path)
