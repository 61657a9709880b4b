"""Regression beside AdaSSP's published errors and diffprivlib.

The protocol is that of Wang 2018, "Revisiting differentially private linear regression": y over its largest
size, columns standardised, rows of length 1, no intercept, ten folds. Excess error is the test MSE less that
of ridge regression with a penalty of 1. Each figure is a geometric mean over the ten data sets.
"""

import csv
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from statistics import geometric_mean

import numpy as np

import hushtable as ht
from benchmarks.harness import Race, Result, Row, peer, seconds, shared

FOLDS = 10
DRAWS = 5
TARGETS = {1: 0.2, 0.1: 0.5}
diffprivlib = partial(peer, "diffprivlib_regression.py", environment="diffprivlib")


def prepared(name: str) -> list[tuple[np.ndarray, ...]]:
    """For each fold: X and y to fit, then X and y to test."""
    table = np.loadtxt(shared(f"data/uci_regression/{name}.csv"), delimiter=",", skiprows=1)
    x, y = table[:, :-1], table[:, -1] / np.abs(table[:, -1]).max()
    x = (x - x.mean(0)) / np.where(np.ptp(x, axis=0) > 0, x.std(0), np.inf)
    x /= np.linalg.norm(x, axis=1, keepdims=True)
    fold = np.random.default_rng(0).permutation(len(y)) % FOLDS
    return [(x[fold != k], y[fold != k], x[fold == k], y[fold == k]) for k in range(FOLDS)]


def excess(folds: list[tuple[np.ndarray, ...]], coefficients: list) -> float:
    """`coefficients` has one or more fits for each fold."""
    errors = []
    for (x, y, test_x, test_y), fits in zip(folds, coefficients, strict=True):
        ridge = np.linalg.solve(x.T @ x + np.eye(x.shape[1]), x.T @ y)
        errors.append(np.mean((np.array(fits) @ test_x.T - test_y) ** 2 - (test_x @ ridge - test_y) ** 2))
    return float(np.mean(errors))


def ours(folds: list[tuple[np.ndarray, ...]], epsilon: float, delta: float | None) -> float:
    model = ht.LinearRegression(epsilon=epsilon, delta=delta, x_norm=1, y_range=(-1, 1), fit_intercept=False)
    return excess(folds, [[model.fit(x, y).coef_ for _ in range(DRAWS)] for x, y, *_ in folds])


def theirs(sets: list[list[tuple[np.ndarray, ...]]], epsilon: float) -> float:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "folds.npz"
        np.savez(path, *(np.column_stack(fold[:2]) for folds in sets for fold in folds))
        fits = iter(diffprivlib("fit", epsilon, path))
    return geometric_mean(excess(folds, [[next(fits)] for _ in folds]) for folds in sets)


def run() -> Iterator[Result]:
    published = list(csv.DictReader(shared("data/uci_regression/published_mse.csv").read_text().splitlines()))
    sets = [prepared(line["dataset"]) for line in published]
    for epsilon, target in TARGETS.items():
        yield Row(
            what=f"Regression on ten UCI sets, epsilon {epsilon}, delta 1e-6",
            ours=geometric_mean(ours(folds, epsilon, 1e-6) for folds in sets),
            unit="excess MSE",
            rival="AdaSSP, as published",
            theirs=geometric_mean(
                float(line[f"adassp_eps{epsilon}"]) - float(line["nonprivate"]) for line in published
            ),
            at_most=target,
        )
    for epsilon in TARGETS:
        yield Row(
            what=f"Regression on ten UCI sets, epsilon {epsilon}, no delta",
            ours=geometric_mean(ours(folds, epsilon, None) for folds in sets),
            unit="excess MSE",
            rival="diffprivlib",
            theirs=theirs(sets, epsilon),
        )
    generator = np.random.default_rng(0)
    x = generator.uniform(-1, 1, (10**6, 20))
    y, rival = x.mean(1), diffprivlib("time")
    for name, bound in {"x_range": (-1, 1), "x_norm": 20**0.5}.items():
        model = ht.LinearRegression(epsilon=1, y_range=(-1, 1), **{name: bound})
        yield Race(
            what=f"`LinearRegression` of a million rows by 20, with `{name}`",
            ours=[seconds(partial(model.fit, x, y))],
            peer=("diffprivlib", rival),
            plain=("NumPy", seconds(lambda: np.linalg.solve(x.T @ x, x.T @ y))),
        )
