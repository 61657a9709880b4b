"""The columns that a plan needs, from one or more pieces of data."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from sqlglot import exp

from hushtable.delimited import ReadingError, places
from hushtable.errors import DataError
from hushtable.rowsql.cells import Cell, Kind, Spelling
from hushtable.rowsql.trees import Sql, sql

Cells = Mapping[str, tuple[Sql, Kind]]
Marks = Literal["settled", "open", "workbook"]
"""Where a format leaves 1.234 and 1,234 in doubt: in no cell, in any, or in those typed as text."""

_INTEGERS = ("TINYINT", "SMALLINT", "INTEGER", "BIGINT", "UTINYINT", "USMALLINT", "UINTEGER")
_NESTED = re.compile(r"^(STRUCT|TUPLE|MAP|UNION|VARIANT)|\]$")


@dataclass(frozen=True, kw_only=True)
class Source:
    """`cells` gives each wanted name's value in `rows`. The format implies `usual_decimal`."""

    rows: exp.Select
    cells: Cells
    usual_decimal: str = "."
    marks: Marks = "settled"
    is_steady: bool = False
    """Whether it is quick to read again, and sure to give the same rows."""


def typed_source(rows: exp.Select, types: Mapping[str, str], wanted: Sequence[str], described: str) -> Source:
    """From a relation whose columns have declared types."""
    names = list(types)
    found = {name: names[place] for name, place in places(names, wanted, described).items()}
    if any(_NESTED.search(types[each]) for each in found.values()):
        raise DataError(
            f"{described} holds lists or records in a column that is used. Give each cell one value: text, a "
            "number or a date."
        )
    return Source(
        rows=rows,
        cells={name: _typed(exp.column(each, quoted=True), types[each]) for name, each in found.items()},
    )


def _typed(value: Sql, declared: str) -> tuple[Sql, Kind]:
    if declared in _INTEGERS:
        return sql("CAST(:x AS BIGINT)", x=value), "integer"
    if declared == "DOUBLE":
        return value, "number"
    if declared == "FLOAT" or (declared.startswith("DECIMAL") and not declared.endswith(",0)")):
        # Through its digits, so that 0.1 is the plan's 0.1 and falls on the same side of a bin edge.
        stored = sql("CAST(:x AS FLOAT)", x=value) if declared == "FLOAT" else value
        return sql("TRY_CAST(CAST(:x AS TEXT) AS DOUBLE)", x=stored), "number"
    if declared == "DATE":
        return sql("CASE WHEN isfinite(:x) THEN :x END", x=value), "date"
    if declared == "BOOLEAN":
        return value, "boolean"
    return (value if declared == "VARCHAR" else sql("TRY(CAST(:x AS TEXT))", x=value)), "text"


def combined(pieces: Sequence[Source], stated_decimal: str | None, *, is_steady: bool) -> Source:
    """All the pieces' rows, under names of our own. Where they store a column differently it becomes text."""
    if len({piece.usual_decimal for piece in pieces}) > 1 and stated_decimal is None:
        raise ReadingError(
            "Some data files use semicolons and some do not.",
            'State decimal = "." or "," in the plan.',
            "Save them all in one way.",
        )
    kinds: dict[str, Kind] = {}
    for name, (_, kind) in pieces[0].cells.items():
        kinds[name] = kind if all(piece.cells[name][1] == kind for piece in pieces) else "text"

    def selected(piece: Source) -> exp.Select:
        cells = [Cell(*piece.cells[name], Spelling(decimal=stated_decimal)) for name in kinds]
        values = [
            cell.sql if cell.kind == kind else cell.text()
            for cell, kind in zip(cells, kinds.values(), strict=True)
        ]
        named = [exp.alias_(value, f"c{place}") for place, value in enumerate(values)]
        return piece.rows.select(*named or [exp.true()], append=False)

    union: exp.Query = selected(pieces[0])
    for piece in pieces[1:]:
        union = exp.union(union, selected(piece), distinct=False, copy=False)
    return Source(
        rows=exp.select(exp.Star()).from_(union.subquery("pieces", copy=False), copy=False),
        cells={name: (exp.column(f"c{place}"), kind) for place, (name, kind) in enumerate(kinds.items())},
        usual_decimal=pieces[0].usual_decimal,
        is_steady=is_steady,
    )


def table_function(name: str, *arguments: Sql, **options: Sql) -> exp.Select:
    named = [exp.EQ(this=exp.var(key), expression=value) for key, value in options.items()]
    return exp.select(exp.Star()).from_(
        exp.Table(this=exp.Anonymous(this=name, expressions=[*arguments, *named]))
    )
