"""Comparisons, under the type that their two sides call for. Text compares in any letter case."""

import re
from collections.abc import Sequence

from sqlglot import exp

from hushtable.delimited import folded
from hushtable.errors import suggestion
from hushtable.rowsql.terms import Term, Type, Unsupported
from hushtable.rowsql.trees import Sql, any_of, first_of, node, sql

_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")
_PRECEDENCE: tuple[Type, ...] = ("date", "number", "boolean", "text")


def compared(operator: type[exp.Binary], left: Term, right: Term) -> Sql:
    is_equality = operator in (exp.EQ, exp.NEQ)
    for column, other in ((left, right), (right, left)):
        if is_equality and column.is_label and other.constant is not None:
            same = column.is_label(_label_position(column.labels, other.constant))
            return same if operator is exp.EQ else sql("NOT :x", x=same)

    def under(of_type: Type) -> Sql:
        return operator(this=_side(left, of_type), expression=_side(right, of_type))

    if of_type := _type_between(left, right):
        return under(of_type)
    return first_of(under("number"), under("date"), under("text") if is_equality else None)


def among(value: Term, options: Sequence[Term]) -> Sql:
    """`value` = any of the options. Those compared under one type share a list, which is far quicker."""
    lists: dict[Type, list[Sql]] = {}
    tests = []
    for option in options:
        if option.constant is not None and not value.is_label and (of_type := _type_between(value, option)):
            lists.setdefault(of_type, []).append(_side(option, of_type))
        else:
            tests.append(compared(exp.EQ, value, option))
    return any_of(
        [*tests, *(exp.In(this=_side(value, key), expressions=each) for key, each in lists.items())]
    )


def _type_between(*sides: Term) -> Type | None:
    is_date = any(isinstance(each.constant, str) and _ISO_DATE.fullmatch(each.constant) for each in sides)
    return "date" if is_date else common_type(sides)


def _side(term: Term, of_type: Type) -> Sql:
    value = term.read(of_type)
    return sql("LOWER(:x)", x=value) if of_type == "text" else node(value)


def common_type(terms: Sequence[Term]) -> Type | None:
    return next((each for each in _PRECEDENCE if any(term.type == each for term in terms)), None)


def spelt_number(text: str) -> float | None:
    return float(text) if _NUMBER.fullmatch(text.strip()) else None


def _label_position(labels: Sequence[str], constant: str | float) -> int:
    """A label that does not exist would silently match no row, so it is refused."""
    if isinstance(constant, str):
        matches = [place for place, label in enumerate(labels) if label == constant]
        matches = matches or [
            place for place, label in enumerate(labels) if folded(label) == folded(constant)
        ]
    else:
        matches = [place for place, label in enumerate(labels) if spelt_number(label) == constant]
    if not matches:
        shown = constant if isinstance(constant, str) else f"{constant:g}"
        raise Unsupported(f"{shown} is not one of that column's labels. {suggestion(shown, labels)}")
    return matches[0]
