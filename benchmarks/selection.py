"""Quantile error beside three peers at the same pure epsilon.

Error is the mean distance from the true quantiles. Ours is that of whole releases, which also pay for
intervals and for the check on misread columns. A peer's is that of its best way, picked in hindsight.
"""

import json
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.harness import Row, peer, shared
from hushtable.curator.curator import Curator
from hushtable.pipeline.job import Job
from hushtable.plan.loading import parse_plan

COLUMNS = [
    ("adult_raw.csv", "age", 100),
    ("adult_raw.csv", "fnlwgt", 1_500_000),
    ("nist_national2019.csv", "PINCP", 500_000),
]
LEVELS = {"median": [0.5], "quartiles": [0.25, 0.5, 0.75], "deciles": [n / 10 for n in range(1, 10)]}
PEERS = {"opendp": "OpenDP", "python_dp": "Google", "diffprivlib": "diffprivlib"}
EPSILON = 0.1  # at 1, most errors on these columns are zero
TRIALS = 100


def run() -> Iterator[Row]:
    for file, column, high in COLUMNS:
        cells = pd.read_csv(shared(f"data/{file}"), skipinitialspace=True, usecols=[column])[column]
        values = pd.to_numeric(cells, errors="coerce").dropna().clip(0, high).to_numpy(float)
        theirs = _peers(values, high)
        for place, (name, levels) in enumerate(LEVELS.items()):
            error = partial(_error, np.quantile(values, levels))
            best, rival = min((error(way), rival) for rival, jobs in theirs.items() for way in jobs[place])
            yield Row(
                what=f"Error of the {name} of {column}, epsilon {EPSILON}",
                ours=error(_ours(values, high, levels)),
                unit="",
                rival=rival,
                theirs=max(best, 1e-9),
                at_most=1,
            )


def _error(true: np.ndarray, trials: list) -> float:
    return float(np.abs(np.array(trials) - true).mean())


def _peers(values: np.ndarray, high: int) -> dict[str, list]:
    with tempfile.TemporaryDirectory() as folder:
        data, jobs = Path(folder, "values.npy"), Path(folder, "jobs.json")
        np.save(data, values)
        common = {"path": str(data), "low": 0, "high": high, "epsilon": EPSILON, "trials": TRIALS}
        jobs.write_text(json.dumps([common | {"levels": levels} for levels in LEVELS.values()]))
        return {
            rival: peer("quantile_peers.py", name, jobs, environment=name) for name, rival in PEERS.items()
        }


def _ours(values: np.ndarray, high: int, levels: list[float]) -> list:
    text = (
        f"privacy.epsilon = {EPSILON}\ncolumns.x = {{ range = [0, {high}], integer = true }}\n"
        f'statistics.q = {{ quantiles = "x", at = {levels} }}'
    )
    job, trials = Job(parse_plan(text, Path()), text), []
    with Curator(job.spec, pd.DataFrame({"x": values})) as curator:
        for _ in range(TRIALS):
            curator.measurements.clear()
            measured = job.measure(curator, job.spec.privacy.budget)
            trials.append(job.figures(measured.measurements, measured.spent, 0).statistics[0].value)
    return trials
