"""The features of benchmarks/features.py in OpenDP's Polars API."""

import itertools

import opendp.prelude as dp
import polars as pl
from reading import LEVELS, scan
from stopwatch import report

dp.enable_features("contrib")
X = pl.col("x").fill_nan(0.0).fill_null(0.0)
CANDIDATES = [n / 10 for n in range(1001)]


def context(path, queries=1, person=None, delta=None):
    return dp.Context.compositor(
        data=scan(path),
        privacy_unit=dp.unit_of(contributions=1, identifier=person),
        privacy_loss=dp.loss_of(epsilon=1.0, delta=delta),
        split_evenly_over=queries,
        margins=[dp.polars.Margin(max_length=100_000_000)],
    )


def grouped(query, *answers, by=("region",)):
    cells = list(itertools.product(*(range(LEVELS[name]) for name in by)))
    keys = pl.LazyFrame(cells, dict.fromkeys(by, pl.Int32), orient="row")
    return query.group_by(*by).agg(*answers).with_keys(keys).release().collect()


def ratio(query):
    return grouped(query, dp.len(signed=True), X.dp.sum((0.0, 100.0))).select(pl.col("x") / pl.col("len"))


def quantiles(path, levels):
    return grouped(context(path).query(), *(X.dp.quantile(at, CANDIDATES).alias(str(at)) for at in levels))


def top(path):
    counts = scan(path).group_by("job").len().sort("job").collect()["len"].to_list()
    space = dp.vector_domain(dp.atom_domain(T=int)), dp.linf_distance(T=int, monotonic=True)
    return dp.m.make_noisy_top_k(*space, dp.max_divergence(), 3, 3.0)(counts)


def tables(path):
    pairs = list(itertools.combinations(LEVELS, 2))
    shared = context(path, len(pairs))
    return [grouped(shared.query(), dp.len(signed=True), by=pair) for pair in pairs]


report(
    {
        "count": lambda path: grouped(context(path).query(), dp.len(signed=True)),
        "sum": lambda path: grouped(context(path).query(), X.dp.sum((0.0, 100.0))),
        "mean": lambda path: ratio(context(path).query()),
        "person limits": lambda path: ratio(context(path, person="id").query().truncate_per_group(5)),
        "median": lambda path: quantiles(path, [0.5]),
        "deciles": lambda path: quantiles(path, [n / 10 for n in range(1, 10)]),
        "top": top,
        "private keys": lambda path: (
            context(path, delta=1e-6).query().group_by("town").agg(dp.len(signed=False)).release().collect()
        ),
        "tables": tables,
    }
)
