"""The features of benchmarks/features.py in diffprivlib."""

import itertools

from diffprivlib import models, tools
from reading import LEVELS, by_region, read
from stopwatch import report

RANGE = (0, 100)


def grouped(statistic):
    return by_region(lambda values: statistic(values.to_numpy(), epsilon=1, bounds=RANGE))


def counts(path, tables):
    rows = read(path, *sorted({name for table in tables for name in table}))
    for table in tables:
        sizes = [LEVELS[name] for name in table]
        tools.histogramdd(rows[list(table)].to_numpy(), 1 / len(tables), sizes, [(0, n) for n in sizes])


def regression(path):
    rows = read(path, "x", "y", "z")
    model = models.LinearRegression(epsilon=1, bounds_X=RANGE, bounds_y=RANGE)
    return model.fit(rows["y", "z"].to_numpy(), rows["x"].to_numpy())


report(
    {
        "count": lambda path: tools.histogram(read(path, "region")["region"], 1, 20, (0, 20)),
        "sum": grouped(tools.sum),
        "mean": grouped(tools.mean),
        "variance": grouped(tools.var),
        "median": grouped(tools.median),
        "regression": regression,
        "tables": lambda path: counts(path, list(itertools.combinations(LEVELS, 2))),
    }
)
