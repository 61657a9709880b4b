"""A plan's row-wise SQL: checked before any data is read, and the columns of the file that it needs."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from sqlglot import exp

from hushtable.delimited import folded
from hushtable.plan.columns import Column
from hushtable.plan.fields import Fault
from hushtable.plan.terms import label_term
from hushtable.rowsql.cells import Spelling
from hushtable.rowsql.compiler import TOO_DEEP, Compiler, parse
from hushtable.rowsql.terms import Term, Type, Unsupported, null
from hushtable.rowsql.trees import Sql, Steps, query

_MAX_STEPS = 72  # each is a nested query, and writing out some 85 of those exhausts Python's stack
_WORDS = re.compile(r"\w[\w.-]*( \w[\w.-]*)*")


def declared_name(name: str, columns: Mapping[str, Column]) -> str | None:
    """The plan's column that a name in SQL stands for, in any letter case."""
    return name if name in columns else next((each for each in columns if folded(each) == folded(name)), None)


def names_in_condition(text: str, columns: Mapping[str, Column], key: str) -> list[str]:
    """Check a condition, and list the columns that it reads, of the plan or of the file."""
    try:
        return _tried(Compiler.condition, parse(text, columns), columns).names
    except Unsupported as reason:
        raise Fault(key, str(reason)) from None


def converts_cells(text: str, columns: Mapping[str, Column]) -> bool:
    """Whether a condition reads a column that the plan does not declare as anything but text."""
    return any(each != "text" for each in _tried(Compiler.condition, parse(text, columns), columns).types)


def formula_of(column: Column) -> Sql | None:
    """The SQL that `from` holds. Plain words that are no allowed expression are a column's name."""
    if column.source is None:
        return None
    is_words = _WORDS.fullmatch(column.source.strip())
    if is_words and " " not in column.source.strip():
        return None
    try:
        tree = parse(column.source)
        _tried(Compiler.term, tree, {})
    except Unsupported:
        if is_words:
            return None
        raise
    return tree


def names_in_source(name: str, column: Column) -> list[str]:
    """Check `from`, and list the file's columns that this column is made of."""
    if column.map is not None:
        return []
    try:
        tree = formula_of(column)
    except Unsupported as reason:
        hint = "If it is a column's name, put it in double quotes: from = '\"Pay (gross)\"'."
        raise Fault(f"columns.{name}.from", f"{reason} {hint}") from None
    if tree is None:
        return [(column.source or name).strip()]
    return _tried(Compiler.term, tree, {}).names


@dataclass
class _Reads:
    names: list[str] = field(default_factory=list)
    types: list[Type] = field(default_factory=list)
    """Those under which the file's own columns are read."""


def _tried(translate: Callable[[Compiler, Sql], object], tree: Sql, columns: Mapping[str, Column]) -> _Reads:
    """Compile with no data, which refuses whatever could not be run."""
    steps, reads = Steps(), _Reads()

    def read(wanted: Type) -> Sql:
        reads.types.append(wanted)
        return null(wanted)

    def term(written: str) -> Term:
        name = declared_name(written, columns)
        reads.names.append(name or written)
        if name is None:
            return Term(type=None, read=read)
        if columns[name].has_codebook:
            return label_term(name, columns[name], null("number"), steps)
        return Term(type="number" if columns[name].is_number else None, read=null)

    translate(Compiler(term, steps, Spelling()), tree)
    if len(steps.names()) > _MAX_STEPS and _depth(steps) > _MAX_STEPS:
        raise Unsupported(TOO_DEEP)
    return reads


def _depth(steps: Steps) -> int:
    return len(list(steps.over(query("SELECT 1")).find_all(exp.Subquery)))
