"""Spark: the same release on a standalone cluster, and speed beside plain Spark and Tumult Analytics."""

import os
import secrets
import socket
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path

import duckdb
import pyspark

from benchmarks.grouped import GROUPS, MAX_ROWS, PEOPLE, ROWS, WITH_PEOPLE
from benchmarks.harness import HUSHTABLE, Race, Result, Row, peer

LOOPBACK = "127.0.0.1"
PATIENCE = 180


def run() -> Iterator[Result]:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        few = write_rows(folder / "few.parquet", 50_000, 5_000)
        yield on_a_cluster(folder, few)
        yield from speed(write_rows(folder / "rows.parquet", ROWS, PEOPLE), few)


def write_rows(path: Path, rows: int, people: int) -> Path:
    columns = f"(random() * {GROUPS - 1})::INT AS g, round(random() * 100, 2) AS x"
    duckdb.sql(f"COPY (SELECT {columns}, (random() * {people})::BIGINT AS id FROM range({rows})) TO '{path}'")
    return path


def speed(path: Path, few: Path) -> Iterator[Race]:
    times = peer("spark_session.py", WITH_PEOPLE, path, few, GROUPS, MAX_ROWS, PATIENCE, environment="tumult")
    what = (
        "On Spark: count, sum and mean of 10 million rows by 1,000 groups, with a million people and limits"
    )
    race = partial(Race, ours=[times["ours"]], of_plain=2)
    theirs = ("Tumult", times["tumult"]) if times["tumult"] else ("Tumult, stopped unfinished", PATIENCE)
    yield race(what=what, peer=theirs, plain=("Spark, with the limit", times["limited"]))
    yield race(what="The same, beside a query with no limit", plain=("Spark", times["unlimited"]))


def on_a_cluster(folder: Path, data: Path) -> Row:
    plan = folder / "plan.toml"
    plan.write_text(f'{WITH_PEOPLE}\ntables.of = [["g"]]')

    def release(engine: str, environment: dict[str, str]) -> dict[Path, bytes]:
        out = folder / engine
        words = [HUSHTABLE, "rehearse", plan, data, "--out", out, "--seed", "1", "--engine", engine]
        subprocess.run(words, env=environment, check=True, capture_output=True, timeout=200)
        return {file.relative_to(out): file.read_bytes() for file in out.rglob("*.csv")}

    with cluster(folder) as environment:
        expected, found = release("duckdb", environment), release("spark", environment)
    assert expected
    assert len(list(folder.glob("worker*/app-*"))) == 2, "both workers must have run an executor"
    differing = sum(expected.get(name) != found.get(name) for name in expected | found)
    return Row(what="Files that differ on a master and two workers", ours=differing, unit="", at_most=0)


@contextmanager
def cluster(folder: Path) -> Iterator[dict[str, str]]:
    """A master and two workers on loopback. Gives the environment in which a command uses them."""
    with socket.create_server((LOOPBACK, 0)) as free:
        port = free.getsockname()[1]
    master, home = f"spark://{LOOPBACK}:{port}", Path(pyspark.__file__).parent
    # Spark has no switch for the daemons' web pages, so they are locked with a key that nobody keeps.
    lock = "org.apache.spark.ui.JWSFilter"
    closed = [
        "master.rest.enabled=false",
        "ui.killEnabled=false",
        f"ui.filters={lock}",
        f"{lock}.param.secretKey={secrets.token_hex(32)}",
    ]
    environment = os.environ | {
        "MASTER": master,
        "SPARK_HOME": str(home),
        "SPARK_LOCAL_IP": LOOPBACK,
        "SPARK_LOCAL_DIRS": str(folder),
        "SPARK_DAEMON_JAVA_OPTS": " ".join(f"-Dspark.{each}" for each in closed),
    }
    with ExitStack() as running:

        def start(role: str, name: str, ready: str, *arguments: object) -> None:
            log = folder / f"{name}.log"
            words = [home / "bin/spark-class", f"org.apache.spark.deploy.{role}", "--host", LOOPBACK]
            words += ["--webui-port", 0, *arguments]
            process = subprocess.Popen(
                list(map(str, words)),
                env=environment,
                stdout=running.enter_context(log.open("w")),
                stderr=subprocess.STDOUT,
            )
            running.callback(process.wait)
            running.callback(process.terminate)
            deadline = time.monotonic() + 60
            while ready not in log.read_text():
                assert process.poll() is None and time.monotonic() < deadline, log.read_text()
                time.sleep(0.2)

        start("master.Master", "master", "ALIVE", "--port", port)
        for name in "worker1", "worker2":
            options = "--cores", 1, "--memory", "1g", "--work-dir", folder / name, master
            start("worker.Worker", name, "Successfully registered", *options)
        yield environment
