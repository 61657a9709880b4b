"""One GROUP BY that computes many tallies at once, with person limits."""

import math
from dataclasses import dataclass

from sqlglot import exp

from hushtable.arrays import Integers
from hushtable.curator.grains import ROWS, Grain, Test, passes
from hushtable.curator.tally import Tally
from hushtable.privacy.unit import Unit
from hushtable.rowsql.trees import Part, Sql, joined, sql

LOW_BITS = 62
"""A sum leaves the engine as two 64-bit integers: these low bits, and the rest."""


@dataclass(frozen=True, kw_only=True)
class Axis:
    column: str
    size: int
    fold: Integers | None


@dataclass(frozen=True, kw_only=True)
class Extract:
    """Where a tally is in the result: in the rows whose `filters` columns are within their limits."""

    axes: tuple[Axis, ...]
    filters: tuple[tuple[str, int], ...]
    term: str

    @property
    def columns(self) -> frozenset[str]:
        return frozenset([axis.column for axis in self.axes] + [column for column, _ in self.filters])


class Grouping:
    """Conditions become keys, not WHERE clauses, so that tallies with different ones share a scan."""

    def __init__(self, grain: Grain, unit: Unit) -> None:
        self._grain = grain
        self._relation = grain.relation()
        self._table = ROWS if self._relation is None else "grain"
        self._unit = unit
        self._keys: dict[Sql, str] = {}
        self._terms: dict[Sql | None, str] = {}
        self._weights: dict[Sql, str] = {}
        self.extracts: dict[Tally, Extract] = {}

    def add(self, tally: Tally) -> None:
        tests, keys = self._grain.tests(tally), map(self._grain.key, tally.by)
        self.extracts[tally] = Extract(
            axes=tuple(Axis(column=self._key(key.value), size=key.size, fold=key.fold) for key in keys),
            filters=tuple((self._key(value), limit) for value, limit in tests),
            term=self._term(tally, tests),
        )

    def sets(self) -> list[frozenset[str]]:
        """The grouping sets that lie inside no other: the rest are sums of these."""
        widest: list[frozenset[str]] = []
        for columns in sorted((extract.columns for extract in self.extracts.values()), key=len, reverse=True):
            if not any(columns <= wider for wider in widest):
                widest.append(columns)
        return widest

    def query(self) -> exp.Select:
        """Its columns are the keys, NULL outside a row's grouping set, and each term's two halves."""
        values = [
            exp.alias_(value, name)
            for value, name in (*self._keys.items(), *self._terms.items())
            if value is not None
        ]
        keyed = exp.select(*values or [exp.true()]).from_(exp.table_(self._table), copy=False)
        if self._weights:
            keyed = keyed.join(
                self._people().subquery("people"), on=sql(":x = weighed", x=self._grain.person())
            )
        sums = []
        for value, name in self._terms.items():
            total = sql("COUNT(*)") if value is None else sql("COALESCE(SUM(:x), 0)", x=exp.column(name))
            sums.append(exp.alias_(sql("CAST(:x % :base AS BIGINT)", x=total, base=2**LOW_BITS), name))
            sums.append(
                exp.alias_(sql("CAST(:x // :base AS BIGINT)", x=total, base=2**LOW_BITS), f"{name}_high")
            )
        query = exp.select(*map(exp.column, self._keys.values()), *sums).from_(
            keyed.subquery("keyed", copy=False), copy=False
        )
        sets = [
            exp.Tuple(expressions=[exp.column(name) for name in sorted(columns)]) for columns in self.sets()
        ]
        query.set("group", exp.Group(expressions=[exp.GroupingSets(expressions=sets)]))
        return query if self._relation is None else query.with_(self._table, as_=self._relation, copy=False)

    def _key(self, value: Sql) -> str:
        return self._keys.setdefault(value, f"k{len(self._keys)}")

    def _term(self, tally: Tally, tests: list[Test]) -> str:
        factors: list[Part] = [self._grain.key(grid).value for grid in tally.product]
        if self._unit.protects == "person" and tally.scope != "all":
            weight = self._weights.setdefault(passes(tests), f"w{len(self._weights)}")
            factors.append(exp.column(weight))
        if math.prod(grid.steps for grid in tally.product) * self._unit.row_weight >= 2**62:
            factors[0] = sql("CAST(:x AS HUGEINT)", x=factors[0])
        value = joined(exp.Mul, factors, empty=1) if factors else None
        return self._terms.setdefault(value, f"t{len(self._terms)}")

    def _people(self) -> exp.Select:
        """Each row of a person with n > limit rows that pass weighs floor(limit * whole / n).

        Rounding down keeps the person's total within limit * whole. Nobody else's rows play a part, and rows
        of no known person match none of these.
        """
        limit, whole = self._grain.limit, self._unit.row_weight
        weights = []
        for condition, name in self._weights.items():
            rows = sql("GREATEST(COUNT(CASE WHEN :passes THEN 1 END), :limit)", passes=condition, limit=limit)
            weights.append(exp.alias_(sql("CAST(:total // :n AS BIGINT)", total=limit * whole, n=rows), name))
        person = self._grain.person()
        return exp.select(exp.alias_(person, "weighed"), *weights).from_(self._table).group_by(person)
