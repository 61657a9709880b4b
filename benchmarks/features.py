"""Each feature as a plan, as a call and as plain SQL. As a program it times one: FEATURE FILE DOOR."""

import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache, partial
from typing import Any

from benchmarks.peers.stopwatch import report

LEVELS = {"region": 20, "sex": 2, "band": 10, "job": 12}
COLUMNS: dict[str, Any] = {
    **{name: {"range": [0, size - 1], "integer": True} for name, size in LEVELS.items()},
    **{name: {"range": [0, 100]} for name in "xyz"},
}
DECILES = [n / 10 for n in range(1, 10)]
BY_REGION = "SELECT region, {} FROM rows GROUP BY region"
PAIRS = "(region, sex), (region, band), (region, job), (sex, band), (sex, job), (band, job)"
ALL_PEERS = ("opendp", "diffprivlib", "python_dp")


@dataclass(frozen=True)
class Feature:
    """`item` holds the keys of a statistic, whose kind comes first, or of [tables]."""

    item: dict[str, Any]
    plain: str
    peers: tuple[str, ...]
    privacy: dict[str, Any] = field(default_factory=dict)
    columns: dict[str, Any] = field(default_factory=dict)

    @property
    def is_tables(self) -> bool:
        return "all" in self.item

    @property
    def declared(self) -> dict[str, Any]:
        return {name: COLUMNS[name] for name in LEVELS} if self.is_tables else COLUMNS | self.columns

    def plan(self) -> str:
        item = {"tables": self.item} if self.is_tables else {"statistics": {"figure": self.item}}
        whole = {"privacy": {"epsilon": 1, **self.privacy}, "columns": self.declared, **item}
        return "\n".join(f"{key} = {toml(value)}" for key, value in whole.items())

    def call(self, protected: Any) -> object:
        if self.is_tables:
            return protected.tables(**self.item, share=1)
        (kind, column), *keys = self.item.items()
        return getattr(protected, kind)(column, **dict(keys), share=1)


def by_region(peers: tuple[str, ...], plain: str, privacy: Any = None, **item: object) -> Feature:
    return Feature(item | {"by": "region"}, BY_REGION.format(plain), peers, privacy or {})


FEATURES = {
    "count": by_region(ALL_PEERS, "count(*)", count="rows"),
    "sum": by_region(ALL_PEERS, "sum(x)", sum="x"),
    "mean": by_region(ALL_PEERS, "avg(x)", mean="x"),
    "variance": by_region(("diffprivlib", "python_dp"), "var_pop(x)", variance="x"),
    "median": by_region(ALL_PEERS, "median(x)", median="x"),
    "deciles": by_region(("opendp", "python_dp"), f"quantile_disc(x, {DECILES})", quantiles="x", at=DECILES),
    "top": Feature(
        {"top": "job", "k": 3},
        "SELECT job FROM rows GROUP BY job ORDER BY count(*) DESC LIMIT 3",
        ("opendp",),
    ),
    "regression": Feature(
        {"regression": "x", "on": ["y", "z"]},
        "SELECT count(*), sum(x), sum(y), sum(z), sum(x*y), sum(x*z), sum(y*y), sum(y*z), sum(z*z) FROM rows",
        ("diffprivlib",),
    ),
    "person limits": by_region(("opendp",), "avg(x)", {"person": "id", "max_rows": 5}, mean="x"),
    "sample": by_region((), "avg(x) FILTER (random() < 0.1)", {"sample": 0.1}, mean="x"),
    "private keys": Feature(
        {"count": "rows", "by": "town"},
        "SELECT town, count(*) FROM rows GROUP BY town",
        ("opendp",),
        {"delta": 1e-6},
        {"town": {"values": "private"}},
    ),
    "private range": Feature(
        {"mean": "x"}, "SELECT avg(x) FROM rows", ("python_dp",), columns={"x": {"range": "private"}}
    ),
    "tables": Feature(
        {"all": 2},
        f"SELECT {', '.join(LEVELS)}, count(*) FROM rows GROUP BY GROUPING SETS ({PAIRS})",
        ("opendp", "diffprivlib"),
    ),
}


def toml(value: object) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key} = {toml(each)}" for key, each in value.items()) + "}"
    return str(value).lower() if isinstance(value, bool) else repr(value)


def through_plan(feature: Feature, path: str) -> None:
    import hushtable as ht

    with tempfile.TemporaryDirectory() as folder:
        ht.Plan(feature.plan(), folder).publish(path)


def through_protect(feature: Feature, path: str) -> None:
    import hushtable as ht

    feature.call(ht.protect(path, feature.declared, epsilon=1, **feature.privacy))


@cache
def database() -> Any:
    import duckdb

    return duckdb.connect().execute("SET enable_progress_bar = false")


def with_no_privacy(feature: Feature, path: str) -> None:
    database().execute(feature.plain.replace("FROM rows", f"FROM '{path}'")).fetchall()


DOORS: dict[str, Callable[[Feature, str], None]] = {
    "plan": through_plan,
    "protect": through_protect,
    "plain": with_no_privacy,
}

if __name__ == "__main__":
    report({name: partial(DOORS[sys.argv[3]], feature) for name, feature in FEATURES.items()})
