"""The features of benchmarks/features.py in Google's library."""

import contextlib

from pydp.algorithms import laplacian
from pydp.algorithms.quantile_tree import QuantileTree
from reading import by_region, read
from stopwatch import report

RANGE = {"lower_bound": 0, "upper_bound": 100}


def algorithm(kind, **bounds):
    return by_region(lambda values: kind(epsilon=1, dtype="float", **bounds).quick_result(values.to_list()))


def deciles(values):
    tree = QuantileTree(0.0, 100.0, 4, 16)
    for value in values.to_list():
        tree.add_entry(value)
    return tree.compute_quantiles(1.0, 0.0, 1, 1, [n / 10 for n in range(1, 10)], "laplace")


def unbounded_mean(path):
    with contextlib.suppress(RuntimeError):  # it may find no bounds in few rows
        laplacian.BoundedMean(epsilon=1, dtype="float").quick_result(read(path, "x")["x"].to_list())


report(
    {
        "count": algorithm(laplacian.Count),
        "sum": algorithm(laplacian.BoundedSum, **RANGE),
        "mean": algorithm(laplacian.BoundedMean, **RANGE),
        "variance": algorithm(laplacian.BoundedVariance, **RANGE),
        "median": algorithm(laplacian.Median, **RANGE),
        "deciles": by_region(deciles),
        "private range": unbounded_mean,
    }
)
