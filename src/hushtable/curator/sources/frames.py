"""A pandas, Polars, Arrow, DuckDB or Spark table."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np
from sqlglot import exp

from hushtable.curator.engine import Engine, Unreadable
from hushtable.curator.libraries import library_of
from hushtable.curator.sources.mending import COARSE_UNITS, in_microseconds, mended, mended_table
from hushtable.curator.sources.source import Source, combined, typed_source
from hushtable.delimited import places
from hushtable.errors import DataError
from hushtable.plan.spec import Spec
from hushtable.rowsql.cells import spelt

_DESCRIBED = "The data frame"

T = TypeVar("T")


class Frame:
    def __init__(self, frame: Any, spec: Spec, engine: Engine, wanted: list[str]) -> None:
        self._frame = frame
        self._wanted = wanted
        self._decimal = spec.decimal
        self._engine = engine

    def read(self, work: Callable[[Source], T]) -> T:
        try:
            names, frame = _narrowed(self._frame, self._wanted, self._decimal)
            self._engine.register("frame", frame)
            rows = exp.select("*").from_("frame")
            types = self._engine.types(rows)
            source = typed_source(rows, types, names, _DESCRIBED)
            cells = {name: source.cells[own] for name, own in zip(self._wanted, names, strict=False)}
            in_memory = library_of(self._frame) in ("pandas", "polars", "pyarrow")
            return work(combined([Source(rows=rows, cells=cells)], None, is_steady=in_memory))
        except Unreadable:
            raise DataError(
                f"{_DESCRIBED} failed as it was read. Check that it can be computed in full."
            ) from None


def frame_header(frame: Any) -> list[str]:
    headers = {"pyarrow": lambda: frame.column_names, "polars": lambda: frame.collect_schema().names()}
    return [str(name) for name in headers.get(library_of(frame), lambda: frame.columns)()]


def _narrowed(frame: Any, wanted: list[str], decimal: str | None) -> tuple[list[str], Any]:
    """Only the wanted columns, renamed: DuckDB would confuse names that differ in letter case."""
    header = frame_header(frame)
    if not header:
        raise DataError(f"{_DESCRIBED} has no columns.")
    found = list(places(header, wanted, _DESCRIBED).values()) or [0]
    own = {f"f{number}": place for number, place in enumerate(found)}
    match library_of(frame):
        case "pandas":
            import pandas as pd

            return list(own), pd.DataFrame(
                {name: _as_stored(frame.iloc[:, place], decimal) for name, place in own.items()}, copy=False
            )
        case "polars":
            import polars as pl

            try:
                table = frame.lazy().select(**{name: pl.nth(place) for name, place in own.items()}).collect()
            except pl.exceptions.PolarsError:
                raise Unreadable from None
            has_times = any(kind.is_temporal() for kind in table.dtypes)  # its text is always valid
            return list(own), mended_table(table.to_arrow()) if has_times else table
        case "pyarrow":
            return list(own), mended_table(frame.select(found).rename_columns(list(own)))
        case "pyspark":
            numbered = frame.toDF(*(f"c{place}" for place in range(len(header))))
            return list(own), numbered.selectExpr(*(f"c{place} AS {name}" for name, place in own.items()))
        case "duckdb":
            return list(own), _Stream(
                frame, ", ".join(f"#{place + 1} AS {name}" for name, place in own.items())
            )


@dataclass(frozen=True)
class _Stream:
    """A relation runs on its own connection, and its rows stream to ours."""

    relation: Any
    columns: str

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self.relation.project(self.columns).__arrow_c_stream__(requested_schema)


def _as_stored(column: Any, decimal: str | None) -> Any:
    """Python objects become text one by one. DuckDB would guess their type from a sample of the cells."""
    import pandas as pd

    if isinstance(column.dtype, pd.CategoricalDtype):
        listed = column.cat.categories  # their type is stated, or pandas would guess one from them
        categories = _as_stored(pd.Series(listed, dtype=listed.dtype), decimal)
        if not pd.api.types.is_string_dtype(categories.dtype):
            # In a type that can hold an empty cell, or one such cell would make doubles of all the others.
            is_plain = isinstance(categories, pd.arrays.NumpyExtensionArray)
            nullable = pd.array(categories.to_numpy()) if is_plain else categories
            return nullable.take(column.cat.codes.to_numpy(), allow_fill=True)
        codes, texts = pd.factorize(categories)
        return pd.Categorical.from_codes(
            np.append(codes, -1)[column.cat.codes], pd.array(texts, dtype="string")
        )
    if getattr(column.dtype, "storage", "") == "pyarrow":
        sound = mended(stored := column.array.__arrow_array__())
        if sound is stored:
            return column.array
        # It stays of its kind: one ArrowDtype changes how DuckDB reads every column.
        is_text = isinstance(column.dtype, pd.StringDtype)
        return pd.array(sound, dtype=column.dtype) if is_text else pd.arrays.ArrowExtensionArray(sound)
    if column.dtype.kind in "mM" and column.array.unit in COARSE_UNITS:
        ticks = column.array.view("i8")
        finer = np.where(column.isna(), ticks, in_microseconds(ticks, column.array.unit))
        times = pd.array(finer.view(f"{column.dtype.kind}8[us]"))
        return times.tz_localize("UTC") if getattr(column.dtype, "tz", None) else times
    if column.dtype.kind != "O":
        return column.array
    blanks = {id(None), id(pd.NA), id(pd.NaT)}

    def text(cell: object) -> str | None:
        is_blank = id(cell) in blanks or (isinstance(cell, float) and math.isnan(cell))
        return None if is_blank else spelt(cell, decimal)

    texts = [cell if type(cell) is str and cell.isascii() else text(cell) for cell in column.tolist()]
    return pd.array(texts, dtype="string")
