"""Epsilon by loss distribution beside dp-accounting's, over a grid of mechanisms, and the noise it saves."""

import json
import math
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from benchmarks.harness import Race, Result, Row, peer, seconds
from hushtable import privacy
from hushtable.pipeline.job import Job
from hushtable.plan.loading import parse_plan

# A run is its kind, parameter, sensitivity, sampling rate and number of times.
GRID = {
    "Gaussian": [[("gaussian", sigma, 1, 1, times)] for sigma, times in [(4, 1), (10, 30), (50, 1000)]],
    "discrete Gaussian": [
        [("discrete gaussian", sigma, shift, 1, times)]
        for sigma, shift, times in [(1.5, 1, 3), (20, 2, 50), (300, 5, 1000)]
    ],
    "Laplace": [[("laplace", scale, 1, 1, times)] for scale, times in [(1, 5), (10, 100), (100, 5000)]],
    "discrete Laplace": [
        [("discrete laplace", scale, shift, 1, times)]
        for scale, shift, times in [(3, 1, 10), (10, 1, 100), (90, 4, 1000)]
    ],
    "randomized response": [
        [("response", epsilon, 1, 1, times)] for epsilon, times in [(1.1, 20), (0.3, 100), (0.05, 1000)]
    ],
    "sampled": [
        [("gaussian", 1, 1, 0.01, 10_000)],
        [("gaussian", 0.7, 1, 0.002, 500)],
        [("gaussian", 3, 1, 0.2, 40)],
        [("discrete gaussian", 2, 1, 0.05, 300)],
        [("laplace", 1, 1, 0.05, 500)],
        [("discrete laplace", 2, 3, 0.1, 30)],
    ],
    "mixed": [
        [("gaussian", 8, 1, 1, 10), ("laplace", 7, 1, 1, 20), ("discrete laplace", 13, 2, 1, 5)],
        [("laplace", 10 + n, 1, 1, 1) for n in range(20)],
        [("gaussian", 1.2, 1, 0.02, 1000), ("discrete gaussian", 15, 1, 1, 12)],
    ],
}
DELTAS = (1e-4, 1e-8)


def run() -> Iterator[Result]:
    ratios = []
    for name, mechanisms in GRID.items():
        cases = [(runs, delta) for runs in mechanisms for delta in DELTAS]
        epsilons, times = zip(
            *peer("accounting_peer.py", json.dumps(cases), environment="accounting"), strict=True
        )
        ratios += [_epsilon(*case) / theirs for case, theirs in zip(cases, epsilons, strict=True)]
        ours = sum(seconds(partial(_epsilon, *case), repeats=3) for case in cases)
        yield Race(what=f"Accounting: {name}", ours=[ours], peer=("dp-accounting", sum(times)))
    yield Row(what="Epsilon over dp-accounting's, at worst", ours=max(ratios), unit="", at_most=1.001)
    yield Row(what="Epsilon over dp-accounting's, at best", ours=min(ratios), unit="")
    yield Row(
        what="Gaussian noise over zCDP's, epsilon 1, delta 1e-6", ours=_noise_ratio(), unit="", at_most=0.95
    )


def _epsilon(runs: list[tuple], delta: float) -> float:
    return privacy.sequential(*(_mechanism(*run).repeated(times) for *run, times in runs)).epsilon(delta)


def _mechanism(kind: str, parameter: float, sensitivity: int, rate: float) -> privacy.Mechanism:
    if kind == "response":
        return privacy.randomized_response(parameter)
    noise = privacy.gaussian_noise if kind.endswith("gaussian") else privacy.laplace_noise
    mechanism = noise(parameter, sensitivity=sensitivity, discrete=kind.startswith("discrete"))
    return mechanism.sampled(rate) if rate < 1 else mechanism


def _noise_ratio() -> float:
    """For a chain of 20 two-way tables. The rival spends nothing on the check for misread columns."""
    columns = "".join(f"c{n} = {{ range = [1, 5], integer = true }}\n" for n in range(21))
    tables = [[f"c{n}", f"c{n + 1}"] for n in range(20)]
    text = f"[privacy]\nepsilon = 1\ndelta = 1e-6\n[columns]\n{columns}[tables]\nof = {tables}"
    spec = parse_plan(text, Path())
    return math.sqrt(privacy.largest_rho(1, 1e-6) / Job(spec, text).allocation(spec.privacy.budget).total.rho)
