"""The peers read and group with Polars."""

import polars as pl

LEVELS = {"region": 20, "sex": 2, "band": 10, "job": 12}


def scan(path):
    if path.endswith(".csv"):
        return pl.scan_csv(path, schema_overrides=dict.fromkeys(LEVELS, pl.Int32))
    return pl.scan_parquet(path)


def read(path, *columns):
    return scan(path).select(columns).collect()


def by_region(statistic):
    return lambda path: [statistic(each["x"]) for each in read(path, "region", "x").partition_by("region")]
