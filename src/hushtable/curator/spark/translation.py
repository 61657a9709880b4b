"""From a tree with DuckDB's meaning to Spark SQL with the same meaning.

SQLGlot translates most nodes. Those that it would get wrong on some cell are rewritten here. The result
assumes the settings of `sessions.py`, under which no cast or arithmetic raises.
"""

import json
import unicodedata

from sqlglot import ErrorLevel, exp

from hushtable.curator.spark import dates, texts
from hushtable.curator.spark.texts import literal, pattern
from hushtable.errors import PlanError
from hushtable.rowsql.texts import SPACES
from hushtable.rowsql.trees import Sql

_Type = exp.DataType.Type
_WIDE = "DECIMAL(38, 0)"
_LONGEST_LIKE = 500
_LIMB = 21  # bits; the sums of such limbs fit 64 bits for 2^42 rows
_SEPARATORS = "".join(each for each in map(chr, range(0x3001)) if unicodedata.category(each) == "Zs")


def translated(tree: Sql) -> str:
    def rewrite(node: Sql) -> Sql:
        text = _number(node) or _text(node) or _cast(node) or _other(node)
        return node if text is None else exp.Var(this=f"({text})")

    return tree.transform(rewrite).sql("spark", copy=False, identify=True, unsupported_level=ErrorLevel.RAISE)


def _of(node: Sql) -> str:
    return f"({translated(node)})"


def _number(node: Sql) -> str | None:
    match node:
        case exp.Floor() | exp.Ceil():
            return _to_whole(node.key, _of(node.this))
        case exp.Trunc():
            x = _of(node.this)
            return f"IF({x} < 0, {_to_whole('ceil', x)}, {_to_whole('floor', x)})"
        case exp.Round():
            return _rounded(_of(node.this), _of(node.args["decimals"]))
        case exp.Sum():
            return _exact_sum(_of(node.this))
        case exp.Anonymous(name="isfinite", expressions=[x]):
            # NaN is above infinity. Every date is finite, and casts to NULL.
            finite = f"abs(CAST({_of(x)} AS DOUBLE)) < CAST('Infinity' AS DOUBLE)"
            return f"IF(typeof({_of(x)}) = 'date', true, {finite})"
        case exp.Pow() | exp.Exp() | exp.Ln() | exp.Log():
            raise PlanError(
                "power, exp, ln and log can differ in their last digit on Spark, so they are refused there. "
                "Compute that column beforehand, or leave out --engine spark. Nothing was spent."
            )
    return None


def _text(node: Sql) -> str | None:
    match node:
        case exp.Lower() | exp.Upper():
            return texts.in_case(node.key, _of(node.this))
        case exp.Anonymous(name="nfc_normalize", expressions=[x]):
            return texts.normalized(_of(x))
        case exp.Anonymous(name="without_padding", expressions=[x]):
            return f"btrim({_of(x)}, {literal(SPACES)})"
        case exp.Trim() if not node.expression:
            return f"btrim({_of(node.this)}, {literal(_SEPARATORS)})"
        case exp.Substring():
            x, start, length = (_of(node.args[key]) for key in ("this", "start", "length"))
            return f"substring({x}, {start}, {length} - IF({start} = 0, 1, 0))"
        case exp.Like() if node.expression.find(exp.Column) or len(node.expression.sql()) > _LONGEST_LIKE:
            # Java recurses on each wildcard, so a cell could overflow its stack.
            raise PlanError(
                f"On Spark, LIKE takes only a quoted pattern of under {_LONGEST_LIKE} characters. Use "
                "contains or starts_with, or leave out --engine spark. Nothing was spent."
            )
        case exp.Like():  # a backslash escapes nothing
            escaped = literal("\\"), literal("\\\\")
            return f"{_of(node.this)} LIKE replace({_of(node.expression)}, {', '.join(escaped)})"
        case exp.RegexpLike() | exp.RegexpFullMatch():
            java = pattern(node.expression.name, whole=isinstance(node, exp.RegexpFullMatch))
            return f"{_of(node.this)} RLIKE {java}"
        case exp.RegexpReplace():  # ours replace every match, or can match only once
            replacement = literal(node.args["replacement"].name.replace("\\", "$"))
            return f"regexp_replace({_of(node.this)}, {pattern(node.expression.name)}, {replacement})"
        case exp.RegexpExtract():
            java, group = pattern(node.expression.name), _of(node.args["group"])
            return f"regexp_extract({_of(node.this)}, {java}, {group})"
    return None


def _cast(node: Sql) -> str | None:
    if not isinstance(node, exp.Cast):
        return None
    value, is_tried = node.this, isinstance(node, exp.TryCast)
    stated = value.to.this if isinstance(value, exp.Cast) else None
    match node.to.this:
        case _Type.TEXT if stated == _Type.DOUBLE:
            return texts.of_double(_of(value))
        case _Type.TEXT if stated == _Type.FLOAT:
            return texts.of_float(_of(value))
        case _Type.TEXT if stated == _Type.DATE:
            return dates.as_text(_of(value))
        case _Type.DOUBLE if is_tried and stated == _Type.TEXT:  # the digits of a stored number
            return f"CAST({_of(value)} AS DOUBLE)"
        case _Type.DOUBLE if is_tried:
            return texts.to_double(_of(value))
        case _Type.BOOLEAN if is_tried:
            return texts.to_boolean(_of(value))
        case _Type.DATE if is_tried:
            return dates.from_iso(_of(value))
        case _Type.INT128:
            return _wide(_of(value))
    return None


def _other(node: Sql) -> str | None:
    match node:
        case exp.Try():
            return translated(node.this)
        case exp.Anonymous(name="list_position", expressions=[listed, x]):
            places = {option: place for place, option in enumerate(json.loads(listed.expressions[0].name), 1)}
            table = f"from_json({literal(json.dumps(places, ensure_ascii=False))}, 'map<string, int>')"
            return f"{table}[{_of(x)}]"
        case exp.Anonymous(name="from_json", expressions=[numbers, _]):
            return f"from_json({literal(numbers.name)}, 'array<int>')"
        case exp.Anonymous(name="LIST_EXTRACT", expressions=[options, place]):
            return f"element_at({_of(options)}, CAST({_of(place)} AS INT))"
        case exp.Anonymous(name="try_strptime", expressions=[x, formats]):
            return (
                f"coalesce({', '.join(dates.from_format(_of(x), each.name) for each in formats.expressions)})"
            )
        case exp.DateDiff():
            return dates.boundaries_between(node.text("unit").upper(), _of(node.expression), _of(node.this))
        case exp.Window(this=exp.RowNumber()) if not node.args.get("order"):
            return "monotonically_increasing_id()"  # distinct, without moving all rows to one task
    return None


def _to_whole(function: str, x: str) -> str:
    """Spark's FLOOR and CEIL give 64-bit integers. Doubles from 2^52 are whole already."""
    return f"IF(abs({x}) < {2**52}D, CAST({function}({x}) AS DOUBLE), {x})"


def _rounded(x: str, decimals: str) -> str:
    """In binary and with true halves away from zero; Spark would round the decimal digits."""
    is_below_half = f"{decimals} > 0 AND {_excess(f'abs({x})', 'scale', 'size')} < 0"
    is_up = f"size % 1 > 0.5D OR size % 1 = 0.5D AND NOT ({is_below_half})"
    whole = f"sign({x}) * (size - size % 1 + IF({is_up}, 1, 0))"
    result = f"IF({decimals} < 0, {whole} * scale, {whole} / scale)"
    result = f"IF(size = CAST('Infinity' AS DOUBLE), {x}, {result})"
    size = f"abs(IF({decimals} < 0, {x} / scale, {x} * scale))"
    sized = f"transform(array({size}), size -> {result})[0]"
    return f"transform(array(CAST('1e' || abs({decimals}) AS DOUBLE)), scale -> {sized})[0]"


def _excess(a: str, b: str, c: str) -> str:
    """a * b - c with the product unrounded, by Dekker's split of each factor into two halves."""
    a1, b1 = (f"({each} * {2**27 + 1} - ({each} * {2**27 + 1} - {each}))" for each in (a, b))
    a2, b2 = f"({a} - {a1})", f"({b} - {b1})"
    return f"(({a} * {b} - {c}) + ({a1} * {b1} - {a} * {b} + {a1} * {b2} + {a2} * {b1} + {a2} * {b2}))"


def _wide(x: str) -> str:
    """A whole number as a decimal. Spark's cast of a double keeps only its first 17 digits."""
    high, low = f"CAST(({x} - {x} % {2**62}) / {2**62} AS BIGINT)", f"CAST({x} % {2**62} AS BIGINT)"
    return f"IF(typeof({x}) = 'double', CAST({high} AS {_WIDE}) * {2**62} + {low}, CAST({x} AS {_WIDE}))"


def _exact_sum(x: str) -> str:
    """Spark's sum of integers wraps around, and its sum of decimals is slow. `typeof` is a constant."""
    shifted = [f"shiftright(CAST({x} AS BIGINT), {_LIMB * place})" for place in range(3)]
    limbs = [f"{each} & {2**_LIMB - 1}" for each in shifted[:-1]] + shifted[-1:]
    total = " + ".join(f"CAST(SUM({limb}) AS {_WIDE}) * {2 ** (_LIMB * n)}" for n, limb in enumerate(limbs))
    return f"IF(typeof(MAX({x})) LIKE 'decimal%', SUM(CAST({x} AS {_WIDE})), {total})"
