"""What a row shows about the spellings that can be read in two ways: 1.234 or 1,234, and 01.02.2025.

This never changes how a cell is read. It is counted, so that the plan can be asked to settle the matter.
"""

from collections import defaultdict

from sqlglot import exp

from hushtable.curator.sources.source import Source
from hushtable.curator.tally import Setting
from hushtable.plan.columns import Column
from hushtable.plan.formulas import declared_name, formula_of, names_in_source
from hushtable.plan.spec import Spec
from hushtable.rowsql.cells import Spelling
from hushtable.rowsql.compiler import Compiler, parse
from hushtable.rowsql.terms import Term, Type, null
from hushtable.rowsql.trees import Sql, Steps, any_of, case, sql

PROVES, SILENT, DOUBTFUL = range(3)
"""A row proves that the usual reading is right, or says nothing, or rests on that reading unproved."""
ADVICE: dict[Setting, str] = {
    "decimal": "a number such as 1.234 or 1,234, which can be read in two ways. Say which mark starts a "
    'fraction, with decimal = "." or "," at the top of the plan.',
    "date_format": "a date such as 01.02.2025, which can be read in two ways. Give the order, with "
    'date_format = "%d.%m.%Y" or "%m.%d.%Y" at the top of the plan.',
}

_EITHER_WAY = r"[^0-9.,]*[1-9]\d{0,2}[.,]\d{3}[^0-9.,]*"
# A workbook's stored numbers are in no doubt, and are never spelt with a comma or a last zero.
_EITHER_WAY_AS_TYPED = r"[^0-9.,]*[1-9]\d{0,2}(,\d{3}|\.\d\d0)[^0-9.,]*"
_DAY_FIRST = r"\s*(1[3-9]|2\d|3[01])\.(0?[1-9]|1[0-2])\.\d{4}[^\n]*"
_PERHAPS_MONTH_FIRST = r"\s*(0?[1-9]|1[0-2])\.\d\d?\.\d{4}[^\n]*"


def has_no_thousands(column: Column) -> bool:
    return column.has_bounds and max(map(abs, column.bounds)) < 1000


def open_settings(spec: Spec) -> tuple[Setting, ...]:
    """Those that the plan leaves out, and that could change its figures."""
    reads = _reads(spec)
    matters: dict[Setting, bool] = {"decimal": bool(reads["number"]), "date_format": bool(reads["date"])}
    return tuple(setting for setting in matters if matters[setting] and getattr(spec, setting) is None)


def evidence(spec: Spec, source: Source, setting: Setting) -> Sql:
    """PROVES, SILENT or DOUBTFUL, from that row's cells alone."""
    reads = _reads(spec)

    def texts(*uses: str) -> list[Sql]:
        cells = (source.cells[name] for use in uses for name in reads[use])
        return [value for value, kind in cells if kind == "text"]

    proofs, doubts = list[Sql](), list[Sql]()
    if setting == "date_format":
        proofs = [_matches(cell, ".", _DAY_FIRST) for cell in texts("date")]
        doubts = [_matches(cell, ".", _PERHAPS_MONTH_FIRST) for cell in texts("date")]
    elif source.marks != "settled":
        form = _EITHER_WAY if source.marks == "open" else _EITHER_WAY_AS_TYPED
        doubts = [_matches(cell, mark, form) for cell in texts("number") for mark in ".,"]
        if source.marks == "open":
            proofs = [_proves(cell, source.usual_decimal) for cell in texts("number", "small number")]
    return case([(any_of(proofs), PROVES), (any_of(doubts), DOUBTFUL)], SILENT)


def _matches(cell: Sql, mark: str, form: str) -> Sql:
    return sql("contains(:x, :mark) AND regexp_full_match(:x, :form)", x=cell, mark=mark, form=form)


def _proves(cell: Sql, mark: str) -> Sql:
    """As 2,5 and 1.234.567 prove that the decimal mark is a comma."""
    other = "." if mark == "," else ","
    return sql(
        "(:fraction AND NOT regexp_full_match(:x, :either)) OR :grouped",
        x=cell,
        either=_EITHER_WAY,
        fraction=_matches(cell, mark, rf"[^{mark}]*\d[{mark}]\d[^.,]*"),
        grouped=_matches(cell, other, rf"[^{mark}]*\d[{other}]\d{{3}}[{other}]\d{{3}}[^.,]*"),
    )


def _reads(spec: Spec) -> dict[str, list[str]]:
    """The file's columns, under each type that the plan reads them as."""
    reads = defaultdict[str, list[str]](list)

    def in_file(name: str) -> Term:
        def read(wanted: Type) -> Sql:
            reads[wanted].append(name)
            return null(wanted)

        return Term(type=None, read=read)

    def in_condition(name: str) -> Term:
        return Term(type=None, read=null) if declared_name(name, spec.columns) else in_file(name)

    used = spec.used_columns() if spec.tables or spec.statistics else spec.columns
    for name, column in spec.columns.items():
        if name not in used or column.map:
            continue
        formula = formula_of(column)
        if formula is not None and not isinstance(formula, exp.Column):
            term = Compiler(in_file, Steps(), Spelling()).term(formula)
            term.read(term.type or ("number" if column.is_number else "text"))
        elif column.is_number:
            reads["small number" if has_no_thousands(column) else "number"] += names_in_source(name, column)
    for text in spec.conditions().values():
        Compiler(in_condition, Steps(), Spelling()).condition(parse(text, spec.columns))
    return reads
