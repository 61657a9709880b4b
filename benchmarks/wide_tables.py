"""Hundreds of tables at once: the adaptive method against AIM, and its memory on a wide file."""

import statistics
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

import hushtable as ht
from benchmarks.harness import Race, Result, Row, peer, seconds, shared
from benchmarks.tables import publishing, scores

RELEASES = 5
ROWS, COLUMNS, LEVELS = 1_000_000, 40, 12


def run() -> Iterator[Result]:
    plan, data = shared("plans/adult_wide.toml"), shared("data/adult_coded.csv")
    with tempfile.TemporaryDirectory() as scratch:
        found = scores(plan.read_text(), data, Path(scratch), RELEASES)
        error = statistics.mean(score["error_by_order"]["3"] for score in found)
        yield Row(what="adult_wide.toml: three-way error", ours=error, unit="", at_most=0.14)
        yield wide_file(Path(scratch))
        yield from against_aim(plan, data, error, Path(scratch))


def against_aim(plan: Path, data: Path, error: float, folder: Path) -> Iterator[Result]:
    whole, megabytes = publishing(plan.read_text(), data, folder, 3)
    yield Row(what="adult_wide.toml: peak memory", ours=megabytes, unit="MB", at_most=1500)
    to_rows = seconds(lambda: list(ht.Plan.load(plan).rehearse(data).figures.synthetic()), 3)
    theirs, their_error = peer("aim.py", plan, data, environment="aim")
    what = "adult_wide.toml"
    yield Row(
        what=f"{what}: three-way error", ours=error, unit="", rival="AIM", theirs=their_error, at_most=0.85
    )
    yield Race(what=f"{what}: to synthetic rows", ours=[to_rows], peer=("AIM", theirs), of_peer=0.1)
    yield Race(what=f"{what}: the command", ours=[whole], peer=("AIM", theirs), of_peer=0.2)


def wide_file(folder: Path) -> Row:
    """Each column copies the one before for half of the people, so nearly every row is distinct."""
    rng, columns = np.random.default_rng(0), {}
    levels = rng.integers(LEVELS, size=ROWS)
    for place in range(COLUMNS):
        levels = columns[f"c{place}"] = np.where(
            rng.random(ROWS) < 0.5, levels, rng.integers(LEVELS, size=ROWS)
        )
    pd.DataFrame(columns).to_csv(folder / "wide.csv", index=False)
    declared = "".join(f"{name} = {{ range = [0, {LEVELS - 1}], integer = true }}\n" for name in columns)
    plan = f"[privacy]\nepsilon = 1\ndelta = 1e-9\n[columns]\n{declared}"
    plan += '[tables]\nall = 2\nsynthetic = true\nmethod = "adaptive"\n'
    _, megabytes = publishing(plan, folder / "wide.csv", folder, 1)
    return Row(what="Forty columns, a million rows: peak memory", ours=megabytes, unit="MB", at_most=2000)
