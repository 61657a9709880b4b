"""The Fourier method: column generation against the dense program, and the error against its bound."""

import math
from collections.abc import Iterator

import numpy as np
from scipy.optimize import linprog

import hushtable as ht
from benchmarks.harness import Race, Result, Row, seconds, shared
from hushtable.curator.mechanisms.coefficients import signs
from hushtable.tables.fourier.program import nearest_table

BITS = 16


def run() -> Iterator[Result]:
    rows = np.loadtxt(shared("data/msnbc_binary.csv"), int, delimiter=",", skiprows=1)[:, :BITS]
    codes, counts = np.unique(rows @ 2 ** np.arange(BITS), return_counts=True)
    masks = np.flatnonzero(np.bitwise_count(np.arange(2**BITS)) <= 2)
    noisy = counts @ signs(codes, masks) + np.random.default_rng(0).laplace(0, len(masks), len(masks))
    ours, dense = [], []
    yield Race(
        what=f"The Fourier method's program, for two-way tables of {BITS} bits",
        ours=[seconds(lambda: ours.append(nearest_table(masks, noisy, np.ones(2**BITS, bool))), 3)],
        peer=("HiGHS on the dense program", seconds(lambda: dense.append(dense_optimum(masks, noisy)), 1)),
        of_peer=0.1,
    )
    yield Row(
        what="Distance from the dense optimum",
        ours=abs(ours[0].deviation(masks, noisy) - dense[0]),
        unit="",
        at_most=1e-4,
    )

    plan = ht.Plan.load(shared("plans/msnbc_fourier.toml"))
    tables = [table for seed in range(5) for table in plan.rehearse(seed=seed).figures.tables]
    errors = [abs(table.count - table.true).sum() for table in tables]
    bounds = {
        "stated": [table.total_error for table in tables],
        "published": [2 ** len(table.columns) * 8 * 154 * math.log(154 / 0.05) + 154 for table in tables],
    }
    for name, bound in bounds.items():
        worst = float(np.max(np.divide(errors, bound)))
        yield Row(
            what=f"msnbc_fourier.toml: worst table's error / {name} bound", ours=worst, unit="", at_most=1
        )


def dense_optimum(masks: np.ndarray, noisy: np.ndarray) -> float:
    """Over every cell, in the form that column generation solves: cells, then misfits, then their bound."""
    n = len(masks)
    fit = np.hstack([signs(masks, np.arange(2**BITS)), np.eye(n), np.zeros((n, 1))])
    limits = np.zeros((2 * n, fit.shape[1]))
    limits[:, -n - 1 : -1], limits[:, -1] = np.vstack([np.eye(n), -np.eye(n)]), -1
    bounds = [(0, None)] * 2**BITS + [(None, None)] * n + [(0, None)]
    return linprog(np.append(np.zeros(2**BITS + n), 1), limits, np.zeros(2 * n), fit, noisy, bounds).fun
