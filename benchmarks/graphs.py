"""Triangles, beside NetworkX with no privacy."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import duckdb
import networkx as nx

import hushtable as ht
from benchmarks.harness import HUSHTABLE, Race, Result, Row, command, seconds, shared

PLAN = """
privacy.epsilon = 1
graph.protect = "edge"
public.max_degree = 100000
statistics.t.triangles = true
"""
# Squaring gives a few nodes thousands of links, as in real networks.
SKEWED = (
    "SELECT floor(pow(random(), 2) * 500000)::INT, floor(pow(random(), 2) * 500000)::INT FROM range(5000000)"
)


def run() -> Iterator[Result]:
    for name in ("facebook", "grqc"):
        path = shared(f"data/graph_{name}.txt")
        ours = seconds(lambda path=path: ht.Plan(PLAN).rehearse(path))
        theirs = seconds(lambda path=path: sum(nx.triangles(nx.read_edgelist(path)).values()), 3)
        yield Race(what=f"Triangles of {name}", ours=[ours], plain=("NetworkX", theirs), of_plain=1 / 2)
    with tempfile.TemporaryDirectory() as scratch:
        plan, links = Path(scratch, "plan.toml"), Path(scratch, "links.txt")
        plan.write_text(PLAN)
        duckdb.sql(f"COPY ({SKEWED}) TO '{links}' (HEADER false, DELIMITER ' ')")
        elapsed, megabytes = command(HUSHTABLE, "publish", plan, links, "--out", Path(scratch, "out"))
        theirs = seconds(lambda: nx.triangles(nx.read_edgelist(links)), 1)
    what = "Triangles of 5 million links"
    yield Race(what=f"{what}: the command", ours=[elapsed], plain=("NetworkX", theirs), of_plain=1 / 2)
    yield Row(what=f"{what}: peak memory", ours=megabytes, unit="MB", at_most=2000)
