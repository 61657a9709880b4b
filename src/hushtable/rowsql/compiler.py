"""Translate a user's expression into one that cannot fail. What is not understood here is refused.

No node of the user's tree reaches a query: the result is built afresh from our own templates.
"""

import logging
import math
import re
from collections.abc import Callable, Collection
from dataclasses import replace

import sqlglot
from sqlglot import exp

from hushtable.rowsql.cells import Spelling, finite
from hushtable.rowsql.comparing import among, common_type, compared
from hushtable.rowsql.functions import ALLOWED, DATE_PARTS, FUNCTIONS, Function
from hushtable.rowsql.terms import Term, Type, Unsupported, computed, null
from hushtable.rowsql.trees import DIALECT, Sql, Steps, case, first_of, joined, node, sql

MAX_LENGTH = 20_000
MAX_DEPTH = 64
_LONGEST_RUN = 16
TOO_DEEP = "the SQL nests too deep. Bracket a long run in halves, such as (a - b) - (c + d)."
_QUOTED = r"""('(?:[^']|'')*'|"[^"]*")"""

logging.getLogger("sqlglot").addHandler(logging.NullHandler())


def parse(text: str, names: Collection[str] = ()) -> Sql:
    """Parse one expression. Among `names`, those like hours-per-week need no quotes."""
    if len(text) > MAX_LENGTH or "\0" in text:
        raise Unsupported(f"the SQL must be plain text of at most {MAX_LENGTH:,} characters.")
    if hyphenated := sorted((name for name in names if re.fullmatch(r"\w+(-\w+)+", name)), reverse=True):
        pattern = rf"{_QUOTED}|(?<![\w-])({'|'.join(hyphenated)})(?![\w-])"
        text = re.sub(pattern, lambda match: match[1] or f'"{match[2]}"', text, flags=re.IGNORECASE)
    try:
        trees = sqlglot.parse(text, dialect=DIALECT)
    except RecursionError:
        raise Unsupported(TOO_DEEP) from None
    except Exception:  # SQLGlot raises many types on malformed calls, not only its own
        raise Unsupported("this is not valid SQL. Check its brackets and quotes.") from None
    if len(trees) != 1 or trees[0] is None:
        raise Unsupported("give exactly one SQL expression.")
    return trees[0].transform(_balanced, copy=False)


def _balanced(tree: Sql) -> Sql:
    """A long run of +, AND or OR, bracketed in halves so that it nests little."""
    if not isinstance(tree, exp.Add | exp.And | exp.Or):
        return tree
    terms = list(tree.flatten(unnest=False))
    return joined(type(tree), terms, empty=None) if len(terms) > _LONGEST_RUN else tree


class Compiler:
    """`column` gives the term for a name in the expression."""

    def __init__(self, column: Callable[[str], Term], steps: Steps, spelling: Spelling) -> None:
        self._column = column
        self._steps = steps
        self._spelling = spelling

    def condition(self, tree: Sql) -> Sql:
        term = self.term(tree)
        if term.type not in (None, "boolean"):
            raise Unsupported("this must be a condition that is true or false, such as age >= 18.")
        return term.read("boolean")

    def term(self, tree: Sql) -> Term:
        if tree.depth > MAX_DEPTH:
            raise Unsupported(TOO_DEEP)
        term = self._translate(tree)
        if tree.args.get("negate"):
            return self._made(sql("NOT :x", x=term.read("boolean")), "boolean")
        return term

    def _translate(self, tree: Sql) -> Term:
        match tree:
            case exp.Paren():
                return self.term(tree.this)
            case exp.Column(this=exp.Identifier()) if not tree.table:
                return self._column(tree.name)
            case exp.Null():
                return Term(type=None, read=null)
            case exp.Boolean():
                return self._made(node(bool(tree.this)), "boolean")
            case exp.Literal() | exp.Neg(this=exp.Literal(is_string=False)):
                return self._constant(tree)
            case exp.EQ() | exp.NEQ() | exp.LT() | exp.LTE() | exp.GT() | exp.GTE():
                return self._made(compared(type(tree), *self._terms(tree, "this", "expression")), "boolean")
            case exp.Between():
                value, low, high = self._terms(tree, "this", "low", "high")
                within = sql(":a AND :b", a=compared(exp.GTE, value, low), b=compared(exp.LTE, value, high))
                return self._made(within, "boolean")
            case exp.In():
                value, *options = self._terms(tree, "this", "expressions")
                return self._made(among(value, options), "boolean")
            case exp.Is(expression=exp.Null()):
                value = self.term(tree.this)
                return self._made(sql(":x IS NULL", x=value.read(value.type or "text")), "boolean")
            case exp.Is(expression=exp.Boolean()):
                return self._made(
                    first_of(compared(exp.EQ, *self._terms(tree, "this", "expression")), False), "boolean"
                )
            case exp.Case() | exp.If() | exp.Nullif() | exp.Coalesce():
                return self._choice(tree)
            case exp.Least() | exp.Greatest():
                terms = self._terms(tree, "this", "expressions")
                of_type = common_type(terms) or "number"
                first, *rest = (node(term.read(of_type)) for term in terms)
                return self._made(type(tree)(this=first, expressions=rest, ignore_nulls=True), of_type)
            case exp.Cast():
                return self._cast(tree)
            case exp.Extract() if tree.name.upper() in DATE_PARTS:
                return self._call(FUNCTIONS[DATE_PARTS[tree.name.upper()]], [self.term(tree.expression)])
            case exp.DateDiff() if (unit := tree.text("unit").upper()) in DATE_PARTS:
                end, start = (
                    term.read("date") for term in self._terms(tree, "this", "expression", but="unit")
                )
                return self._made(
                    sql(f"CAST(DATE_DIFF('{unit}', :a, :b) AS DOUBLE)", a=start, b=end), "number"
                )
            case exp.Log() if not tree.expression:
                return self._call(FUNCTIONS[exp.Log], [self._constant(node(10)), self.term(tree.this)])
            case _ if function := FUNCTIONS.get(type(tree)):
                return self._call(function, self._terms(tree, *function.arguments))
        raise _refusal(tree)

    def _terms(self, tree: Sql, *keys: str, but: str = "") -> list[Term]:
        """The terms under `keys`. Any other argument would change the meaning, so it is refused."""
        for key, argument in tree.args.items():
            if key not in (*keys, but, "negate") and argument and not isinstance(argument, bool):
                raise _refusal(tree)
        found = [tree.args.get(key) for key in keys]
        return [self.term(each) for one in found if one for each in (one if isinstance(one, list) else [one])]

    def _made(self, value: Sql, of_type: Type) -> Term:
        return computed(value, of_type, self._steps, self._spelling)

    def _constant(self, tree: Sql) -> Term:
        if tree.is_string:
            return replace(self._made(node(tree.name), "text"), constant=tree.name)
        try:
            number = float(tree.sql(comments=False))
        except ValueError:
            raise _refusal(tree) from None
        if not math.isfinite(number):
            raise Unsupported(f"{tree.sql()} is too large a number.")
        return replace(self._made(node(number), "number"), constant=number)

    def _call(self, function: Function, terms: list[Term]) -> Term:
        if function.optional is not None and len(terms) == len(function.arguments) - 1:
            terms = [*terms, self._constant(node(function.optional))]
        if len(terms) != len(function.arguments):
            raise Unsupported(
                f"a function that takes {len(function.arguments)} values was given {len(terms)}."
            )
        if (
            "number" in function.arguments.values()
            and function.result == "number"
            and common_type(terms) == "date"
        ):
            raise Unsupported("dates have no arithmetic. Use date_diff('day', start, end) or year(date).")
        values = [
            term.read(of_type) for term, of_type in zip(terms, function.arguments.values(), strict=True)
        ]
        value = sql(function.template, **dict(zip("abc", values, strict=False)))
        return self._made(
            finite(self._steps.named(value)) if function.result == "number" else value, function.result
        )

    def _choice(self, tree: Sql) -> Term:
        """CASE and its kin. Where no branch has a type, neither has the result."""
        conditions: list[Sql] = []
        match tree:
            case exp.Coalesce():
                results = self._terms(tree, "this", "expressions")
            case exp.Nullif():
                value, marker = self._terms(tree, "this", "expression")
                conditions, results = [compared(exp.EQ, value, marker)], [self.term(exp.Null()), value]
            case exp.If():
                conditions, results = (
                    [self.condition(tree.this)],
                    self._terms(tree, "true", "false", but="this"),
                )
            case _:
                subject = tree.this and self.term(tree.this)
                conditions = [
                    compared(exp.EQ, subject, self.term(branch.this))
                    if subject
                    else self.condition(branch.this)
                    for branch in tree.args["ifs"]
                ]
                results = [self.term(branch.args["true"]) for branch in tree.args["ifs"]]
                results += [self.term(default)] if (default := tree.args.get("default")) else []

        def read(of_type: Type) -> Sql:
            values = [result.read(of_type) for result in results]
            if not conditions:
                return self._steps.named(first_of(*values))
            return self._steps.named(case(zip(conditions, values, strict=False), *values[len(conditions) :]))

        types = {result.type for result in results} - {None}
        of_type = "text" if "text" in types else common_type(results)
        return self._made(read(of_type), of_type) if of_type else Term(type=None, read=read)

    def _cast(self, tree: exp.Cast) -> Term:
        [value], target = self._terms(tree, "this", but="to"), tree.to
        if target.is_type(*exp.DataType.INTEGER_TYPES):
            return self._call(FUNCTIONS[exp.Round], [value])
        types: dict[Type, bool] = {
            "number": target.is_type(*exp.DataType.REAL_TYPES),
            "text": target.is_type(*exp.DataType.TEXT_TYPES),
            "date": target.is_type(exp.DataType.Type.DATE),
            "boolean": target.is_type(exp.DataType.Type.BOOLEAN),
        }
        for of_type, matches in types.items():
            if matches:
                return self._made(value.read(of_type), of_type)
        raise _refusal(tree)


def _refusal(tree: Sql) -> Unsupported:
    try:
        written = tree.sql(dialect=DIALECT)[:80]
    except Exception:  # SQLGlot reads some malformed calls that it cannot write
        written = tree.key
    return Unsupported(f"{written} is not row-wise SQL that is allowed. Use: {ALLOWED}.")
