"""Every feature through the command, a plan and `ht.protect`: on few rows and many, cold and warm.

FEATURES="mean,top" in the environment times only those.
"""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import duckdb

from benchmarks.features import FEATURES, LEVELS
from benchmarks.harness import HUSHTABLE, Race, command, fastest, json_from, peer

NAMES = {"opendp": "OpenDP", "diffprivlib": "diffprivlib", "python_dp": "Google"}
FILES = [
    ("1,000 rows", 1000, "parquet", FEATURES),
    ("10 million rows", 10**7, "parquet", FEATURES),
    ("10 million rows of CSV", 10**7, "csv", ["mean", "person limits", "private keys"]),
]
PATIENCE, LONGEST_IMPORT = 18, 3
QUICK = 2  # seconds; a cold start that is quicker than this is timed twice


def run() -> Iterator[Race]:
    names = os.environ.get("FEATURES", ",".join(FEATURES)).split(",")
    with tempfile.TemporaryDirectory() as scratch:
        for size, rows, kind, features in FILES:
            path = write_rows(Path(scratch, f"{rows}.{kind}"), rows)
            for name in filter(names.__contains__, features):
                yield from races(f"{name.capitalize()}, {size}", name, path)


def write_rows(path: Path, rows: int) -> Path:
    """Nearly every number is distinct, and a person has ten rows on average."""
    columns = [f"floor(random() * {size})::INT AS {name}" for name, size in LEVELS.items()]
    columns += [f"random() * 100 AS {name}" for name in "xyz"]
    columns += ["'Town ' || floor(pow(random(), 3) * 500)::INT AS town"]
    columns += [f"floor(random() * {rows // 10})::BIGINT AS id"]
    duckdb.sql("SET enable_progress_bar = false")
    duckdb.sql(f"COPY (SELECT {', '.join(columns)} FROM range({rows})) TO '{path}'")
    return path


def races(what: str, name: str, path: Path) -> Iterator[Race]:
    plan, protect, plain = (
        cold_and_warm(partial(json_from, [sys.executable, "-m", "benchmarks.features", name, path, door]))
        for door in ("plan", "protect", "plain")
    )
    peers = dict(timed_peer(each, name, path) for each in FEATURES[name].peers)
    whole = min(publishing(name, path) for _ in range(2))
    for place, (heat, others) in enumerate([("cold", [whole]), ("warm", [])]):
        yield Race(
            what=f"{what}, {heat}",
            ours=[*others, plan[place], protect[place]],
            peer=fastest({rival: times[place] for rival, times in peers.items()}),
            plain=("DuckDB", plain[place]),
        )


def timed_peer(rival: str, name: str, path: Path) -> tuple[str, tuple[float, float]]:
    program = partial(peer, f"{rival}_features.py", name, path, environment=rival, patience=PATIENCE)
    try:
        return NAMES[rival], cold_and_warm(program)
    except subprocess.TimeoutExpired:
        return f"{NAMES[rival]}, stopped unfinished", (PATIENCE, PATIENCE - LONGEST_IMPORT)


def cold_and_warm(program: Callable[[], list[float]]) -> tuple[float, float]:
    """From the start of a process to its first answer, and for a later answer."""

    def once() -> tuple[float, float]:
        start = time.time()
        answered, warm = program()
        return answered - start, warm

    first = once()
    return tuple(map(min, first, once())) if first[0] < QUICK else first


def publishing(name: str, path: Path) -> float:
    with tempfile.TemporaryDirectory() as folder:
        plan = Path(folder, "plan.toml")
        plan.write_text(FEATURES[name].plan())
        return command(HUSHTABLE, "publish", plan, path, "--out", Path(folder, "release"))[0]
