"""The cells that a plan's `impossible` rules cover wholly, worked out from the plan alone."""

import itertools
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import duckdb
import numpy as np
from numpy.typing import NDArray
from sqlglot import exp

from hushtable.arrays import Floats, Integers
from hushtable.errors import PlanError
from hushtable.plan.columns import Column
from hushtable.plan.formulas import declared_name, names_in_condition
from hushtable.plan.terms import label_term, number_term
from hushtable.rowsql.cells import Spelling
from hushtable.rowsql.comparing import spelt_number
from hushtable.rowsql.compiler import Compiler, parse
from hushtable.rowsql.terms import Term
from hushtable.rowsql.texts import MACROS
from hushtable.rowsql.trees import DIALECT, Steps, any_of, first_of, sql

_MOST_CASES = 20_000_000
_EVERY_INTEGER_UP_TO = 200
_INSIDE = (0.1234567, 0.381966, 0.5, 0.7071067, 0.9)


@dataclass(frozen=True)
class _Cases:
    """Values that stand for all that a column can hold, in order of their levels. NaN stands for NULL."""

    values: Floats
    levels: Integers


def covered_cells(
    rules: Sequence[str], columns: Mapping[str, Column]
) -> tuple[tuple[str, ...], NDArray[np.bool_]]:
    """The columns that the rules share, in order, and where one holds for each value that a cell stands for.

    A column with no levels counts as one level. A bin is tried at its ends, around each number in a rule
    and at points between, or at every integer where there are few.
    """
    mentioned = names_in_condition(rules[0], columns, "public.impossible")
    trees = [parse(rule, columns) for rule in rules]
    names = tuple(name for name in columns if name in mentioned)
    numbers = [
        number
        for tree in trees
        for each in tree.find_all(exp.Literal)
        if (number := spelt_number(each.name)) is not None
    ]
    cases = [_cases(columns[name], [*numbers, *(-number for number in numbers)]) for name in names]
    shape = [len(each.values) for each in cases]
    if math.prod(shape) > _MOST_CASES:
        raise PlanError(f"public.impossible: {rules[0]} spans too many cells. Split it, or use fewer levels.")

    steps = Steps()

    def term(written: str) -> Term:
        name = declared_name(written, columns) or written
        place = names.index(name)
        values = [None if math.isnan(value) else value for value in cases[place].values.tolist()]
        template = "LIST_EXTRACT([:cases], trial // :stride % :size + 1)"
        value = sql(template, cases=values, stride=math.prod(shape[place + 1 :]), size=shape[place])
        if columns[name].is_number:
            return number_term(steps.named(value), steps)
        return label_term(name, columns[name], steps.named(sql("CAST(:x AS INT)", x=value)), steps)

    holds = first_of(any_of([Compiler(term, steps, Spelling()).condition(tree) for tree in trees]), False)
    trials = steps.over(exp.select("range AS trial").from_(f"range({math.prod(shape)})"))
    query = exp.select(exp.alias_(holds, "holds")).from_(trials.subquery("trials")).order_by("trial")
    with duckdb.connect() as database:
        database.execute(MACROS)
        covered = np.asarray(database.execute(query.sql(dialect=DIALECT)).fetchnumpy()["holds"]).reshape(
            shape
        )
    for axis, each in enumerate(cases):
        covered = np.logical_and.reduceat(covered, np.unique(each.levels, return_index=True)[1], axis)
    return names, covered


def _cases(column: Column, numbers: list[float]) -> _Cases:
    if column.is_number:
        values = _numbers(column, numbers)
        edges = (
            [float(edge) for edge in column.bins[1:-1]] if column.bins else values[1:] * column.in_few_levels
        )
        levels = np.searchsorted(edges, values, "right").tolist()
    else:
        values = [float(code) for code in range(column.declared)]
        levels = list(range(column.declared))
    has_levels = not column.is_number or column.in_few_levels
    # The codes for absent and unreadable cells, where such rows are kept.
    for code in range(
        column.declared, column.declared + (2 if column.other is not False else column.missing is not None)
    ):
        values.append(math.nan if column.is_number else float(code))
        levels.append(min(code, column.size - 1) if has_levels else 0)
    return _Cases(np.array(values), np.array(levels))


def _numbers(column: Column, numbers: list[float]) -> list[float]:
    low, high = map(float, column.bounds)
    if column.integer and (high - low <= _EVERY_INTEGER_UP_TO or (column.in_few_levels and not column.bins)):
        return [float(value) for value in range(int(low), int(high) + 1)]
    marks = sorted(
        {*map(float, column.bins or column.bounds), *(each for each in numbers if low < each < high)}
    )
    points = {a + (b - a) * part for a, b in itertools.pairwise(marks) for part in _INSIDE}
    for mark in marks:
        gap = 1 if column.integer else 2 * math.ulp(mark)
        points.update((mark - gap, mark, mark + gap))
    return sorted(
        {float(math.floor(point)) if column.integer else point for point in points if low <= point <= high}
    )
