"""Exact counts of how the data fits a plan. They are for the data's owner, and no release ever holds them."""

from collections.abc import Mapping
from contextlib import closing
from dataclasses import dataclass, replace

from sqlglot import exp

from hushtable.curator.doubts import DOUBTFUL, PROVES, evidence, open_settings
from hushtable.curator.duck import DuckEngine
from hushtable.curator.engine import Engine
from hushtable.curator.rows import EXCLUDED, KEPT, RowReader
from hushtable.curator.sources.files import Files
from hushtable.curator.sources.opening import open_rows
from hushtable.curator.sources.source import Source
from hushtable.curator.tally import ABSENT, UNREADABLE, Setting
from hushtable.plan.spec import Spec
from hushtable.rowsql.trees import Part, Sql, node, sql

_ROWS = "inspected"


@dataclass(frozen=True, kw_only=True)
class ColumnFit:
    """Counts of rows, among those that `where` does not rule out."""

    absent: int
    unreadable: int
    below: int
    above: int
    first_unreadable: str | None


@dataclass(frozen=True, kw_only=True)
class PeopleFit:
    nameless_rows: int
    people: int
    over_limit: int
    rows_over_limit: int


@dataclass(frozen=True, kw_only=True)
class Inspection:
    rows: int
    examined: int
    kept: int
    columns: Mapping[str, ColumnFit]
    people: PeopleFit | None
    doubts: Mapping[Setting, int]
    """The rows that rest on a setting that the plan leaves out, where fewer prove its usual value."""
    merged_lines: list[str]


def inspect(spec: Spec, data: object) -> Inspection:
    with closing(DuckEngine(ordered=True)) as engine:
        rows = open_rows(data, spec, engine)
        counts = rows.read(lambda source: _counts(engine, spec, source))

        def place(position: int) -> str | None:
            line = rows.line_of(position) if position and isinstance(rows, Files) else None
            return f"line {line:,}" if line else f"row {position:,}" if position else None

        merged_lines = rows.merged_lines() if isinstance(rows, Files) else []
        columns = {
            name: ColumnFit(
                **{
                    count: counts.get(f"{count}{number}", 0)
                    for count in ("absent", "unreadable", "below", "above")
                },
                first_unreadable=place(counts.get(f"first{number}", 0)),
            )
            for number, name in enumerate(spec.columns)
        }
    people = {name: counts[name] for name in PeopleFit.__annotations__} if spec.privacy.person else None
    return Inspection(
        rows=counts["all_rows"],
        examined=counts["examined"],
        kept=counts["kept"],
        columns=columns,
        people=PeopleFit(**people) if people else None,
        doubts={
            setting: counts[f"{setting}{DOUBTFUL}"]
            for setting in open_settings(spec)
            if counts[f"{setting}{DOUBTFUL}"] > counts[f"{setting}{PROVES}"]
        },
        merged_lines=merged_lines,
    )


def _counts(engine: Engine, spec: Spec, source: Source) -> dict[str, int]:
    reader = RowReader(spec, replace(source, rows=source.rows.select("ROW_NUMBER() OVER () AS place")))
    standing = node(KEPT) if reader.standing is None else reader.standing
    examined, kept = sql(":x < :out", x=standing, out=EXCLUDED), sql(":x = :kept", x=standing, kept=KEPT)

    def count(test: Part) -> Sql:
        return sql("COUNT(CASE WHEN :examined AND :test THEN 1 END)", examined=examined, test=test)

    values = {"all_rows": sql("COUNT(*)"), "examined": count(True), "kept": count(kept)}
    for number, (name, column) in enumerate(spec.columns.items()):
        code, declared = (
            (reader.coder(name).fit, 1) if column.is_number else (reader.code(name), column.declared)
        )
        values[f"absent{number}"] = count(sql(":x = :k", x=code, k=declared - 1 + ABSENT))
        if column.is_number or column.has_codebook:
            unreadable = sql(":examined AND :x = :k", examined=examined, x=code, k=declared - 1 + UNREADABLE)
            values[f"unreadable{number}"] = count(unreadable)
            values[f"first{number}"] = sql(
                "COALESCE(MIN(CASE WHEN :test THEN place END), 0)", test=unreadable
            )
        if column.has_bounds:
            low, high = (float(end) for end in column.bounds)
            cell = sql("FLOOR(:x)" if column.integer else ":x", x=reader.coder(name).number)
            values[f"below{number}"] = count(sql(":x < :low", x=cell, low=low))
            values[f"above{number}"] = count(sql(":x > :high", x=cell, high=high))
    for setting in open_settings(spec):
        shown = reader.steps.named(evidence(spec, source, setting))
        values |= {f"{setting}{each}": count(sql(":x = :k", x=shown, k=each)) for each in (PROVES, DOUBTFUL)}
    queries = [exp.select(*(exp.alias_(value, name) for name, value in values.items())).from_(_ROWS)]
    if spec.privacy.person:
        queries.append(_people(reader.person(), kept, spec.unit.max_rows))
    rows = reader.query()
    results = (engine.fetch(query.with_(_ROWS, as_=rows)) for query in queries)
    return {name: int(value[0]) for result in results for name, value in result.items()}


def _people(person: Sql, kept: Sql, limit: int) -> exp.Select:
    each = [
        exp.alias_(person, "person"),
        exp.alias_(sql("COUNT(CASE WHEN :kept THEN 1 END)", kept=kept), "n"),
    ]
    people = exp.select(*each, "COUNT(*) AS all_rows").from_(_ROWS).group_by(person)
    values = {
        "nameless_rows": sql("COALESCE(MAX(CASE WHEN person IS NULL THEN all_rows END), 0)"),
        "people": sql("COUNT(CASE WHEN n > 0 THEN 1 END)"),
        "over_limit": sql("COUNT(CASE WHEN n > :limit THEN 1 END)", limit=limit),
        "rows_over_limit": sql("COALESCE(SUM(GREATEST(n - :limit, 0)), 0)", limit=limit),
    }
    return exp.select(*(exp.alias_(value, name) for name, value in values.items())).from_(
        people.subquery("people")
    )
