"""SQL for what a plan sees in one row: codes, numbers, conditions and whose row it is."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import cached_property

from sqlglot import exp

from hushtable.curator.codes import Coder, clamped, is_absent
from hushtable.curator.doubts import has_no_thousands
from hushtable.curator.sources.source import Source
from hushtable.curator.tally import Grid
from hushtable.plan.columns import Column, Value
from hushtable.plan.formulas import declared_name, formula_of
from hushtable.plan.nesting import parent_levels
from hushtable.plan.spec import Spec
from hushtable.plan.terms import label_term, number_term
from hushtable.rowsql.cells import Cell, Spelling
from hushtable.rowsql.compiler import Compiler, parse
from hushtable.rowsql.terms import Term, Type, read_cell
from hushtable.rowsql.trees import Part, Sql, Steps, all_of, any_of, case, first_of, sql

KEPT, EXAMINED, EXCLUDED = range(3)
_Watcher = Callable[[Cell, Sql], None]
"""Is told of each cell that is read as a number, date or truth value, and of what came of it."""


class RowReader:
    """Each result is a column of `query()`, which is built last."""

    def __init__(self, spec: Spec, source: Source) -> None:
        self.spec = spec
        self.steps = Steps()
        self.source = source
        self._coders: dict[str, Coder] = {}
        self._small_codes: set[str] = set()

    def query(self) -> exp.Query:
        return self.steps.over(self.source.rows.copy())

    def names(self) -> set[str]:
        """The columns of `query()`."""
        return self.steps.names() | {value.name for value, _ in self.source.cells.values()}

    def stored(self, name: str) -> Sql:
        """A column of `query()`, in one byte if it is a code that fits: stored rows may spill to disk."""
        column = exp.column(name)
        return exp.alias_(sql("CAST(:x AS TINYINT)", x=column), name) if name in self._small_codes else column

    def coder(self, name: str) -> Coder:
        if name not in self._coders:
            self._coders[name] = self._new_coder(name, self.spec.columns[name])
        return self._coders[name]

    def code(self, name: str) -> Sql:
        column = self.spec.columns[name]
        if column.map is None:
            code = self.coder(name).code
            if column.declared + 1 < 2**7:
                self._small_codes.add(code.name)
            return code
        parent = column.source or ""
        codes = [*parent_levels(column, self.spec.columns[parent]), column.declared, column.declared + 1]
        return self.steps.named(sql("LIST_EXTRACT([:codes], :code + 1)", codes=codes, code=self.code(parent)))

    def on_grid(self, grid: Grid) -> Sql:
        number = self.coder(grid.column).unchecked
        steps = self.steps.named(self.steps_from(grid.column, number, grid.low, grid.step))
        return self.steps.named(clamped(steps, grid.steps, counts=sql("isfinite(:x)", x=number)))

    def steps_from(self, name: str, number: Sql, origin: Fraction, step: Fraction) -> Sql:
        """A column's number in whole steps, as a double that is not yet clamped."""
        if self.spec.columns[name].integer:
            number = sql("FLOOR(:x)", x=number)
        shifted = sql(":x - :origin", x=number, origin=float(origin)) if origin else number
        if step == 1 and self.spec.columns[name].integer:
            return shifted
        return sql("FLOOR(:x * :scale + :half)", x=shifted, scale=float(1 / step), half=0.5)

    def holds(self, condition: str) -> Sql:
        return self.steps.named(first_of(self._condition(condition), False))

    def person(self) -> Sql:
        """NULL where it is not known."""
        cell, column = self.person_cell(), self.spec.columns.get(self.spec.privacy.person or "")
        unknown = [is_absent(cell, column.missing, self.steps)] if column and column.missing else []
        unknown += [self.is_blurred(cell)] * (cell.kind == "number")
        identity = cell.sql if cell.kind == "integer" else cell.identity()
        return self.steps.named(case([(test, None) for test in unknown], identity))

    def person_cell(self) -> Cell:
        name = self.spec.privacy.person or ""
        return self.coder(name).cell if name in self.spec.columns else self._file_cell(name, self._spelling())

    @staticmethod
    def is_blurred(cell: Cell) -> Sql:
        """Whether a double is too large to tell one whole number from the next."""
        return sql("ABS(:x) >= :limit AND NOT isnan(:x)", x=cell.sql, limit=2.0**53)

    @cached_property
    def standing(self) -> Sql | None:
        """KEPT, EXAMINED or EXCLUDED; None where every row is kept."""
        ruled_out: list[Part] = []
        needed = [
            self._is_listed(name) for name, column in self.spec.columns.items() if column.other is False
        ]
        needed += [
            sql("NOT :x", x=first_of(self._condition(rule, clamps=True), False))
            for rule in self.spec.public.impossible
        ]
        if self.spec.where is not None:
            condition = self._condition(self.spec.where)
            ruled_out.append(sql("NOT :x", x=condition))
            needed.append(condition)
        if self.spec.privacy.person:
            ruled_out.append(sql(":x IS NULL", x=self.person()))
        if not needed and not ruled_out:
            return None
        branches = [(test, EXCLUDED) for test in ruled_out] + [(all_of(needed), KEPT)]
        return self.steps.named(sql("CAST(:x AS TINYINT)", x=case(branches, EXAMINED)))

    @property
    def keeps_all_examined(self) -> bool:
        spec = self.spec
        has_complete_list = any(column.other is False for column in spec.columns.values())
        return not (has_complete_list or spec.public.impossible or spec.where is not None)

    def _is_listed(self, name: str) -> Sql:
        column = self.spec.columns[name]
        code, declared = (
            (self.coder(name).fit, 1)
            if column.is_number and not (column.has_bounds and column.in_few_levels)
            else (self.code(name), column.declared)
        )
        return sql(":x < :k", x=code, k=declared + (column.missing is not None))

    def is_garbled(self) -> Sql:
        """Whether a condition is unknown because a cell is not the number or date that it needs."""
        tests = []
        for text in self.spec.conditions().values():
            failures: list[Sql] = []
            condition = self._condition(text, seen=self._noting(failures, ()))
            tests.append(sql(":x IS NULL AND :failed", x=condition, failed=any_of(failures)))
        return any_of(tests)

    def _condition(self, text: str, *, clamps: bool = False, seen: _Watcher | None = None) -> Sql:
        compiler = Compiler(lambda name: self._term(name, clamps, seen), self.steps, self._spelling())
        return compiler.condition(parse(text, self.spec.columns))

    def _noting(self, failures: list[Sql], markers: Sequence[Value]) -> _Watcher:
        def note(cell: Cell, value: Sql) -> None:
            absent = first_of(is_absent(cell, markers, self.steps), False)
            failures.append(sql(":x IS NULL AND NOT :absent", x=value, absent=absent))

        return note

    def _term(self, written: str, clamps: bool, seen: _Watcher | None) -> Term:
        name = declared_name(written, self.spec.columns)
        if name is None:
            return self._untyped(self._file_cell(written, self._spelling()), seen)
        column = self.spec.columns[name]
        if column.has_codebook:
            return label_term(name, column, self.code(name), self.steps)
        coder = self.coder(name)
        if column.is_number:
            return number_term(coder.clamped if clamps else coder.number, self.steps)
        text = self.steps.named(
            case([(is_absent(coder.cell, column.missing or (), self.steps), None)], coder.cell.text())
        )
        return self._untyped(replace(coder.cell, sql=text, kind="text"))

    def _untyped(self, cell: Cell, seen: _Watcher | None = None) -> Term:
        def read(wanted: Type) -> Sql:
            value = read_cell(cell, wanted, self.steps)
            if seen and wanted != "text":
                seen(cell, value)
            return value

        return Term(type=None, read=read)

    def _new_coder(self, name: str, column: Column) -> Coder:
        formula = formula_of(column)
        if formula is None or isinstance(formula, exp.Column):
            header = (column.source or name).strip() if formula is None else formula.name
            return Coder(column, self._file_cell(header, self._spelling(column)), self.steps)
        failures: list[Sql] = []
        note = self._noting(failures, column.missing or ())
        spelling = self._spelling()
        compiler = Compiler(
            lambda each: self._untyped(self._file_cell(each, spelling), note), self.steps, spelling
        )
        term = compiler.term(formula)
        kind = term.type or ("number" if column.is_number else "text")
        value = term.read(kind)
        garbled = sql(":x IS NULL AND :failed", x=value, failed=any_of(failures))
        return Coder(column, Cell(value, kind, spelling), self.steps, garbled)

    def _file_cell(self, header: str, spelling: Spelling) -> Cell:
        value, kind = self.source.cells[header]
        return Cell(value, kind, spelling)

    def _spelling(self, column: Column | None = None) -> Spelling:
        """1,234 and 1.234 are read by the plan's `decimal`, or else by the range and the file's separator."""
        decimal = self.spec.decimal
        if decimal is None and column and has_no_thousands(column):
            thousands = ""
        else:
            thousands = "." if (decimal or self.source.usual_decimal) == "," else ","
        return Spelling(thousands=thousands, decimal=decimal, date_format=self.spec.date_format)
