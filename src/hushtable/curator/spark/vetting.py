"""Refuse what Spark cannot compute exactly, from the plan alone: some queries first run after the charge."""

from sqlglot import exp

from hushtable.curator.spark.translation import translated
from hushtable.plan.formulas import formula_of
from hushtable.plan.spec import Spec
from hushtable.rowsql.cells import Cell, Spelling
from hushtable.rowsql.compiler import Compiler, parse
from hushtable.rowsql.terms import Term, read_cell
from hushtable.rowsql.trees import Steps, query


def vet(spec: Spec) -> None:
    steps, spelling = Steps(), Spelling(date_format=spec.date_format)
    cell = Cell(exp.column("cell"), "text", spelling)
    any_column = Term(type=None, read=lambda wanted: read_cell(cell, wanted, steps))
    compiler = Compiler(lambda _: any_column, steps, spelling)
    trees = [parse(text, spec.columns) for text in spec.conditions().values()]
    for tree in filter(None, [*trees, *map(formula_of, spec.columns.values())]):
        compiler.term(tree)
    translated(steps.over(query("SELECT * FROM cells")))
