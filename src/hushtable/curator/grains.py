"""What counts as one row of a tally: a row of the data, or all of one person's rows in one group."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np
from sqlglot import exp

from hushtable.arrays import Integers
from hushtable.curator.checksum import checksum
from hushtable.curator.codes import clamped, edges_passed
from hushtable.curator.doubts import evidence
from hushtable.curator.rows import EXAMINED, KEPT, RowReader
from hushtable.curator.tally import (
    ABSENT,
    CONDITIONS,
    FITS,
    UNREADABLE,
    Checksum,
    Doubt,
    Fit,
    Grid,
    Key,
    Level,
    PerPerson,
    RowCount,
    Tally,
)
from hushtable.rowsql.trees import Sql, all_of, case, sql

ROWS = "rows_"
"""The name under which queries find the columns of `RowReader.query()`."""

Test = tuple[Sql, int]
"""A row passes when this small integer is at most the limit."""


@dataclass(frozen=True)
class KeySql:
    """A key is `value`, mapped through `fold` where there is one. It is never NULL, and is below `size`."""

    value: Sql
    size: int
    fold: Integers | None = None


class Grain(Protocol):
    @property
    def limit(self) -> int:
        """How many whole rows of this grain a person counts for."""

    def relation(self) -> exp.Query | None:
        """Its rows, where they are not those of ROWS."""

    def person(self) -> Sql: ...
    def tests(self, tally: Tally) -> list[Test]: ...
    def key(self, key: Key | Checksum) -> KeySql: ...


def passes(tests: list[Test]) -> Sql:
    return all_of([sql(":x <= :limit", x=value, limit=limit) for value, limit in tests])


class DataRows:
    """`levelled` names the columns whose levels are computed anyway, so that their fit comes free."""

    def __init__(self, reader: RowReader, levelled: frozenset[str]) -> None:
        self._reader = reader
        self._levelled = levelled
        self._keys: dict[Key | Checksum, KeySql] = {}
        self.limit = reader.spec.unit.max_rows

    def relation(self) -> None:
        return None

    def person(self) -> Sql:
        return self._reader.person()

    def tests(self, tally: Tally) -> list[Test]:
        tests = []
        if tally.scope != "all" and (standing := self._reader.standing) is not None:
            tests.append(
                (standing, KEPT if tally.scope == "kept" or self._reader.keeps_all_examined else EXAMINED)
            )
        if tally.where is not None:
            tests.append((sql("CAST(NOT :x AS TINYINT)", x=self._reader.holds(tally.where)), 0))
        return tests

    def key(self, key: Key | Checksum) -> KeySql:
        if key not in self._keys:
            self._keys[key] = self._new_key(key)
        return self._keys[key]

    def _new_key(self, key: Key | Checksum) -> KeySql:
        if isinstance(key, Checksum):
            return KeySql(checksum(self._reader), key.steps)
        if isinstance(key, RowCount):
            raise ValueError("Only a tally for each person can read their number of rows.")
        if isinstance(key, Doubt):
            shown = evidence(self._reader.spec, self._reader.source, key.setting)
            return KeySql(self._reader.steps.named(shown), 3)
        if key == Fit(CONDITIONS):
            return KeySql(self._reader.steps.named(case([(self._reader.is_garbled(), UNREADABLE)], FITS)), 3)
        if isinstance(key, Grid):
            return KeySql(self._reader.on_grid(key), key.steps + 1)
        reader, column = self._reader, self._reader.spec.columns[key.column]
        if isinstance(key, Level):
            # With other = false the last code belongs to rows that are never kept.
            size = column.size + (key.with_other and column.other is False)
            return KeySql(reader.code(key.column), size, np.minimum(np.arange(column.declared + 2), size - 1))
        if column.is_number and key.column not in self._levelled:
            return KeySql(reader.coder(key.column).fit, 3)
        return KeySql(reader.code(key.column), 3, np.array([FITS] * column.declared + [ABSENT, UNREADABLE]))


class PersonTotals:
    """One row for each person in each of the `groups`, among the rows that pass `tests`."""

    def __init__(
        self, reader: RowReader, groups: tuple[Level, ...], tests: list[Test], rule: PerPerson
    ) -> None:
        self._reader = reader
        self._groups = groups
        self._tests = tests
        self._total = rule.total
        self.limit = rule.groups

    def relation(self) -> exp.Query:
        reader = self._reader
        keys = [exp.alias_(reader.person(), "person")]
        for place, level in enumerate(self._groups):
            # Codes merge into levels first, or a person could count twice in (other).
            last = reader.spec.columns[level.column].size - 1
            merged = sql("LEAST(:code, :last)", code=reader.code(level.column), last=last)
            keys.append(exp.alias_(merged, f"group{place}"))
        totals = [exp.alias_(sql("COUNT(*)"), "row_count")]
        if grid := self._total:
            # Whole steps add up to the same total in any order; doubles would not.
            steps = reader.steps_from(grid.column, reader.coder(grid.column).number, 0 * grid.step, grid.step)
            bounded = "CASE WHEN :x > :most THEN :most WHEN :x < -:most THEN -:most ELSE :x END"
            whole = sql(f"CAST({bounded} AS BIGINT)", x=reader.steps.named(steps), most=2.0**62)
            totals.append(exp.alias_(sql("SUM(:x)", x=whole), "total"))
        rows = exp.select(*keys, *totals).from_(ROWS).where(passes(self._tests))
        return rows.group_by(*(key.unalias().copy() for key in keys), copy=False)

    def person(self) -> Sql:
        return exp.column("person")

    def tests(self, tally: Tally) -> list[Test]:
        return []

    def key(self, key: Key | Checksum) -> KeySql:
        if isinstance(key, RowCount):
            return KeySql(edges_passed(exp.column("row_count"), key.edges), len(key.edges) + 1)
        if isinstance(key, Level):
            size = self._reader.spec.columns[key.column].size
            return KeySql(exp.column(f"group{self._groups.index(key)}"), size)
        if self._total is None or isinstance(key, Checksum | Doubt) or key.column != self._total.column:
            raise ValueError("A tally for each person can read only that person's total.")
        if isinstance(key, Fit):
            return KeySql(case([(sql("total IS NULL"), ABSENT)], FITS), 3)
        template = "FLOOR(CAST(total AS DOUBLE) * :ratio - :origin + :half)"
        steps = sql(
            template, ratio=float(self._total.step / key.step), origin=float(key.low / key.step), half=0.5
        )
        return KeySql(clamped(steps, key.steps), key.steps + 1)
