"""The features of benchmarks/features.py in diffprivlib, with Polars to read and group."""

import itertools

import polars as pl
from diffprivlib import models, tools
from stopwatch import report

LEVELS = {"region": 20, "sex": 2, "band": 10, "job": 12}
RANGE = (0, 100)


def by_region(statistic, *arguments):
    def work(path):
        groups = pl.read_parquet(path, columns=["region", "x"]).partition_by("region")
        return [statistic(each["x"].to_numpy(), *arguments, epsilon=1, bounds=RANGE) for each in groups]

    return work


def counts(path, tables):
    rows = pl.read_parquet(path, columns=sorted({name for table in tables for name in table}))
    for table in tables:
        sizes = [LEVELS[name] for name in table]
        tools.histogramdd(rows[list(table)].to_numpy(), 1 / len(tables), sizes, [(0, n) for n in sizes])


def regression(path):
    rows = pl.read_parquet(path, columns=["x", "y", "z"])
    model = models.LinearRegression(epsilon=1, bounds_X=RANGE, bounds_y=RANGE)
    return model.fit(rows["y", "z"].to_numpy(), rows["x"].to_numpy())


report(
    {
        "count": lambda path: tools.histogram(
            pl.read_parquet(path, columns=["region"])["region"], 1, 20, (0, 20)
        ),
        "sum": by_region(tools.sum),
        "mean": by_region(tools.mean),
        "variance": by_region(tools.var),
        "median": by_region(tools.median),
        "regression": regression,
        "tables": lambda path: counts(path, list(itertools.combinations(LEVELS, 2))),
    }
)
