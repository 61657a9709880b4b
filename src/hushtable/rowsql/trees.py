"""Build SQL as trees. Users' text enters only as literal nodes, so it stays text."""

from collections.abc import Iterable, Sequence
from functools import cache
from typing import cast

import sqlglot
from sqlglot import exp

DIALECT = "duckdb"
Sql = exp.Expr
Part = Sql | bool | int | float | str | None


def node(part: Part) -> Sql:
    match part:
        case None:
            return exp.Null()
        case bool():
            return exp.Boolean(this=part)
        case int():
            return exp.Paren(this=exp.Literal.number(part)) if part < 0 else exp.Literal.number(part)
        case float():
            # The exponent makes it a double; without one it would be a decimal.
            digits = repr(abs(part))
            size = exp.Literal(this=digits if "e" in digits else f"{digits}e0", is_string=False)
            return exp.Paren(this=exp.Neg(this=size)) if part < 0 else size
        case str():
            return exp.Literal.string(part)
        case exp.Binary() | exp.Predicate() | exp.Not() | exp.Neg():
            return exp.Paren(this=_free(part))
        case _:
            return _free(part)


def _free(tree: Sql) -> Sql:
    """A node has one parent. To copy at its first use too would copy a deep tree at each of its levels."""
    return tree if tree.parent is None else tree.copy()


def sql(template: str, **parts: Part | Sequence[Part]) -> Sql:
    """One of our own templates, with each :name replaced by a part, or by a list of them."""
    tree = exp.Paren(this=_parsed(template).copy())
    for slot in list(tree.find_all(exp.Placeholder)):
        part = parts[slot.name]
        many = isinstance(part, Sequence) and not isinstance(part, str)
        slot.replace([node(each) for each in part] if many else node(part))  # type: ignore[arg-type,union-attr]
    result: Sql = tree.this.pop()
    return result


def query(template: str, **parts: Part) -> exp.Select:
    """As `sql`, for a whole query."""
    return cast(exp.Select, sql(template, **parts))


@cache
def _parsed(template: str) -> Sql:
    return sqlglot.parse_one(template, dialect=DIALECT)


def case(branches: Iterable[tuple[Part, Part]], otherwise: Part = None) -> Sql:
    ifs = [exp.If(this=node(condition), true=node(result)) for condition, result in branches]
    return exp.Case(ifs=ifs, default=node(otherwise)) if ifs else node(otherwise)


def first_of(*options: Part) -> Sql:
    """The first that is not NULL. Later options are evaluated only on the rows that need them."""
    first, *rest = map(node, options)
    return exp.Coalesce(this=first, expressions=rest) if rest else first


def joined(operator: type[exp.Binary], terms: Sequence[Part], *, empty: Part) -> Sql:
    """`terms` under an associative operator, as a balanced tree so that long lists nest little."""
    if len(terms) <= 1:
        return node(terms[0] if terms else empty)
    half = len(terms) // 2
    left, right = joined(operator, terms[:half], empty=empty), joined(operator, terms[half:], empty=empty)
    return exp.Paren(this=operator(this=left, expression=right))


def all_of(conditions: Sequence[Part]) -> Sql:
    return joined(exp.And, conditions, empty=True)


def any_of(conditions: Sequence[Part]) -> Sql:
    return joined(exp.Or, conditions, empty=False)


class Steps:
    """Named intermediate values of a row, so that a value used twice is written and computed once."""

    def __init__(self) -> None:
        self._names: dict[Sql, str] = {}
        self._depths: dict[str, int] = {}

    def named(self, value: Sql) -> Sql:
        if isinstance(value, exp.Column | exp.Literal | exp.Boolean | exp.Null):
            return value
        if value not in self._names:
            name = self._names[value.copy()] = f"s{len(self._names)}"
            used = (self._depths.get(column.name, 0) for column in value.find_all(exp.Column))
            self._depths[name] = 1 + max(used, default=0)
        return exp.column(self._names[value])

    def names(self) -> set[str]:
        return set(self._depths)

    def over(self, rows: exp.Query) -> exp.Query:
        """`rows`, with a column for every named value."""
        for depth in sorted(set(self._depths.values())):
            values = [
                exp.alias_(value, name) for value, name in self._names.items() if self._depths[name] == depth
            ]
            rows = exp.select(exp.Star(), *values).from_(
                rows.subquery(f"step{depth}", copy=False), copy=False
            )
        return rows
