"""The features of benchmarks/features.py in Google's library, with Polars to read and group."""

import contextlib

import polars as pl
from pydp.algorithms import laplacian
from pydp.algorithms.quantile_tree import QuantileTree
from stopwatch import report

RANGE = {"lower_bound": 0, "upper_bound": 100}


def by_region(statistic):
    def work(path):
        groups = pl.read_parquet(path, columns=["region", "x"]).partition_by("region")
        return [statistic(each["x"].to_list()) for each in groups]

    return work


def algorithm(kind, **bounds):
    return by_region(lambda values: kind(epsilon=1, dtype="float", **bounds).quick_result(values))


def deciles(values):
    tree = QuantileTree(0.0, 100.0, 4, 16)
    for value in values:
        tree.add_entry(value)
    return tree.compute_quantiles(1.0, 0.0, 1, 1, [n / 10 for n in range(1, 10)], "laplace")


def unbounded_mean(path):
    with contextlib.suppress(RuntimeError):  # it may find no bounds in few rows
        laplacian.BoundedMean(epsilon=1, dtype="float").quick_result(
            pl.read_parquet(path, columns=["x"])["x"].to_list()
        )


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
