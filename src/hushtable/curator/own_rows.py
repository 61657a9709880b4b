"""Rows one by one and in order, for protection that is applied to each row before it is collected."""

from collections.abc import Collection, Mapping
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from sqlglot import exp

from hushtable.arrays import Integers
from hushtable.curator.doubts import DOUBTFUL, PROVES, evidence, open_settings
from hushtable.curator.duck import DuckEngine
from hushtable.curator.rows import RowReader
from hushtable.curator.sources.files import data_files
from hushtable.curator.sources.opening import open_rows
from hushtable.curator.sources.source import Source
from hushtable.curator.sources.text_files import first_lines
from hushtable.plan.spec import Spec
from hushtable.rowsql.cells import Cell
from hushtable.rowsql.trees import Sql, first_of, sql

__all__ = ["OwnRows", "data_files", "doubtful_rows", "fetch_rows", "first_line"]


@dataclass(frozen=True, kw_only=True, eq=False)
class OwnRows:
    """`values` holds a column's codes, or its unclamped numbers with NaN for none. `texts` are as written.

    `points` is how many rows each row's person has: 0 where it is not known who that is, and 1 throughout
    where the plan names no person.
    """

    values: Mapping[str, Integers]
    texts: Mapping[str, list[str]]
    points: Integers


def fetch_rows(spec: Spec, data: object, as_text: Collection[str]) -> OwnRows:
    """All the plan's columns: those in `as_text` as they stand, and the rest as the plan reads them."""
    with closing(DuckEngine(ordered=True)) as engine:
        rows = open_rows(data, spec, engine)
        places, *fetched = rows.read(lambda source: engine.fetch(_query(spec, source, as_text))).values()
    order = np.argsort(places, kind="stable")  # a window can move rows
    *arrays, points = (each[order] for each in fetched)
    found = dict(zip(spec.columns, arrays, strict=True))
    return OwnRows(
        values={name: np.ma.filled(each, np.nan) for name, each in found.items() if name not in as_text},
        texts={name: found[name].tolist() for name in as_text},
        points=np.asarray(points, np.int64),
    )


def doubtful_rows(spec: Spec, data: object) -> int:
    """How many hold a number that needs `decimal`, unless as many prove its usual value."""
    if "decimal" not in open_settings(spec):
        return 0

    def query(source: Source) -> exp.Select:
        shown = exp.alias_(evidence(spec, source, "decimal"), "shown")
        return exp.select(shown).from_(source.rows.subquery("own"))

    with closing(DuckEngine()) as engine:
        shown = open_rows(data, spec, engine).read(lambda source: engine.fetch(query(source)))["shown"]
    counts = np.bincount(shown, minlength=3)
    return int(counts[DOUBTFUL]) if counts[DOUBTFUL] > counts[PROVES] else 0


def first_line(file: Path) -> str:
    return first_lines(file, "utf-8", str(file))[0]


def _query(spec: Spec, source: Source, as_text: Collection[str]) -> exp.Select:
    source = replace(source, rows=source.rows.select("ROW_NUMBER() OVER () AS place"))
    reader = RowReader(spec, source)

    def value(name: str) -> Sql:
        if name in as_text:
            cell = Cell(*source.cells[name])
            return first_of(cell.sql if cell.kind == "text" else cell.text(), "")
        return reader.coder(name).number if spec.columns[name].is_number else reader.code(name)

    points = sql("COUNT(:x) OVER (PARTITION BY :x)", x=reader.person()) if spec.privacy.person else sql("1")
    values = [exp.column("place"), *map(value, spec.columns), points]
    query = exp.select(*(exp.alias_(each, f"v{place}") for place, each in enumerate(values)))
    return query.from_("own").with_("own", as_=reader.query())
