"""Read one cell as text, a number, a date or a truth value, by rules that look at that cell alone.

A value reads the same whether it is stored as text or under a type of its own.
"""

from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Literal

from sqlglot import exp

from hushtable.rowsql.texts import without_padding
from hushtable.rowsql.trees import Sql, Steps, case, first_of, node, sql

Kind = Literal["text", "integer", "number", "date", "boolean"]

GARBLED = "\N{REPLACEMENT CHARACTER}"
"""Stands for a stored cell that cannot be spelt. It is not empty, and is no number, date or person."""

_WHOLE_BELOW = 2.0**63
_USUAL_DATES = (
    *("%d.%m.%Y", "%d %b %Y", "%d %B %Y", "%d-%b-%Y", "%b %d, %Y", "%B %d, %Y", "%Y.%m.%d"),
    *("%d.%m.%Y %H:%M", "%d.%m.%Y %H:%M:%S", "%d%b%Y", "%b %d %Y", "%B %d %Y"),
)
_CLOCK = r"(([01]?\d|2[0-3]):[0-5]?\d(:[0-5]?\d(\.\d*)?)?|24:00(:00)?)"
_ZONE = r"(Z| ?[+-]\d\d(:?\d\d)?| [A-Za-z][A-Za-z0-9_/+-]*)"
_ISO = rf"\d{{4}}[-/ \\]\d\d?[-/ \\]\d\d?( \(BC\))?([T\s] *{_CLOCK}{_ZONE}?)?"
_CURRENCY = r"^(-?)[$€£¥][\s\x{a0}]*|[\s\x{a0}\x{202f}]*[$€£¥]$"
_BRACKETED = r"^([$€£¥]?) *\(([^()+-]+)\)$"  # as accountants write a negative amount
_ASCII = "0123456789.,+-"
_FULL_WIDTH = "".join(chr(ord(each) + 0xFEE0) for each in _ASCII)
_SPACED_THOUSANDS = r"[ '\x{2019}\x{a0}\x{202f}\x{2009}](\d{3})"
_ONE_MARK_THEN_THREE = r"[+-]?[1-9]\d{0,2}[.,]\d{3}"
_COMMA_THOUSANDS = r"[+-]?[1-9]\d{0,2},(\d{2,3},)*\d{3}(\.\d*)?"
_POINT_THOUSANDS = r"[+-]?[1-9]\d{0,2}(\.\d{3})+(,\d*)?"


@dataclass(frozen=True, kw_only=True)
class Spelling:
    """`thousands` holds the marks that group digits in 1,234 and 1.234, which can be read either way.

    `decimal` is the mark that the plan states, with which stored numbers are spelt so as to read back alike.
    """

    thousands: str = ","
    decimal: str | None = None
    date_format: str | None = None


@dataclass(frozen=True)
class Cell:
    """A value of one row. `sql` must be cheap to repeat: a column or a literal."""

    sql: Sql
    kind: Kind
    spelling: Spelling = Spelling()

    def text(self) -> Sql:
        """Trimmed and in one Unicode form; NULL where blank. A whole number has no decimal point.

        A cast to a value's own type tells the translation for Spark which spelling is meant.
        """
        match self.kind:
            case "text":
                return sql("nfc_normalize(:x)", x=self.trimmed())
            case "number":
                other = sql(
                    "CASE WHEN NOT isnan(:x) THEN REPLACE(CAST(CAST(:x AS DOUBLE) AS TEXT), '.', :mark) END",
                    x=self.sql,
                    mark=self.spelling.decimal or ".",
                )
                return first_of(sql("CAST(:x AS TEXT)", x=whole(self.sql)), other)
            case "date":
                return sql("CAST(CAST(:x AS DATE) AS TEXT)", x=self.sql)
            case _:
                return sql("CAST(:x AS TEXT)", x=self.sql)

    def trimmed(self) -> Sql:
        """As `text`, with no two different texts made one but by their padding."""
        if self.kind != "text":
            return self.text()
        return sql("NULLIF(:x, '')", x=without_padding(self.sql))

    def identity(self) -> Sql:
        """Whom the cell names, or NULL. Case counts: were two merged, one would move the other's weights."""
        if self.kind != "text":
            return self.text()
        return sql("NULLIF(:x, :garbled)", x=self.trimmed(), garbled=GARBLED)

    def folded(self) -> Sql:
        return sql("LOWER(:x)", x=self.text())

    def blank(self) -> Sql:
        """NaN counts, since that is how data frames hold an empty cell."""
        match self.kind:
            case "text":
                return sql("COALESCE(:x, '') = ''", x=without_padding(self.sql))
            case "number":
                return sql(":x IS NULL OR isnan(:x)", x=self.sql)
            case _:
                return sql(":x IS NULL", x=self.sql)

    def any_number(self, steps: Steps) -> Sql:
        """A double, or NULL. It may be NaN or infinite: pass it through `finite`."""
        match self.kind:
            case "text":
                return _number_in(self.sql, self.spelling.thousands, steps)
            case "date":
                return sql("CAST(NULL AS DOUBLE)")
            case _:
                return sql("CAST(:x AS DOUBLE)", x=self.sql)

    def date(self) -> Sql:
        if self.kind == "date":
            return self.sql
        text, stated = self.text(), self.spelling.date_format
        # Without the guard DuckDB reads 01/02/24 as the year 1, and engines differ on what may follow.
        iso = sql("CASE WHEN regexp_full_match(:x, :iso) THEN TRY_CAST(:x AS DATE) END", x=text, iso=_ISO)
        formats = exp.Array(expressions=[node(each) for each in ([stated] if stated else _USUAL_DATES)])
        parsed = exp.Anonymous(this="try_strptime", expressions=[text, formats])
        spelt = sql(r"CASE WHEN regexp_matches(:x, '\d') THEN TRY(CAST(:t AS DATE)) END", x=text, t=parsed)
        if not stated:
            spelt = sql(r"CASE WHEN regexp_matches(:x, '\d{4}') THEN :d END", x=text, d=spelt)
        return first_of(spelt, iso) if stated else first_of(iso, spelt)

    def truth(self) -> Sql:
        return self.sql if self.kind == "boolean" else sql("TRY_CAST(:x AS BOOLEAN)", x=self.text())


def spelt(value: object, decimal: str | None) -> str:
    """A Python object as the text that reads as its typed form does."""
    if isinstance(value, float):
        return str(int(value)) if value.is_integer() else repr(float(value)).replace(".", decimal or ".")
    try:
        if isinstance(value, datetime) and value.tzinfo:
            value = value.astimezone(UTC)
        return (str(value).lower() if isinstance(value, bool) else str(value)).encode().decode()
    except Exception:  # whatever an object does, one cell must not cause an error
        return GARBLED


def finite(number: Sql) -> Sql:
    """NaN and the infinities become NULL here, since they would slip through a clamp."""
    return sql("CASE WHEN isfinite(:x) THEN :x END", x=number)


def whole(number: Sql) -> Sql:
    """The integer that a double equals, or NULL."""
    template = "CASE WHEN ABS(:x) < :limit AND :x = FLOOR(:x) THEN CAST(:x AS BIGINT) END"
    return sql(template, x=number, limit=_WHOLE_BELOW)


def _number_in(text: Sql, thousands: str, steps: Steps) -> Sql:
    """Each way of reading is tried only on the cells that the quicker ones left."""
    plain = sql("TRY_CAST(:x AS DOUBLE)", x=text)
    if "." in thousands:
        template = "CASE WHEN NOT :x LIKE '%.___%' THEN TRY_CAST(REPLACE(:x, ',', '.') AS DOUBLE) END"
        plain = sql(template, x=text)
    plain = steps.named(plain)
    stripped = sql(
        "CASE WHEN regexp_matches(:text, '[^ -~]') THEN TRANSLATE(:x, :wide, :narrow) ELSE :x END",
        text=text,
        x=sql("LOWER(:x)", x=without_padding(text)),
        wide=_FULL_WIDTH + "\N{MINUS SIGN}",
        narrow=_ASCII + "-",
    )
    for pattern, kept in ((_BRACKETED, r"-\1\2"), (_CURRENCY, r"\1"), (_SPACED_THOUSANDS, r"\1")):
        stripped = sql("regexp_replace(:x, :pattern, :kept, 'g')", x=stripped, pattern=pattern, kept=kept)
    hopeful = f"[0-9{_FULL_WIDTH[:10]}]|[uU][eE]|[sS][eE]"
    is_left = sql("(:plain IS NULL) AND regexp_matches(:x, :hopeful)", plain=plain, x=text, hopeful=hopeful)
    bare = steps.named(case([(is_left, stripped)]))

    def reads_as(pattern: str, mark: str) -> tuple[Sql, Sql]:
        kept = sql("REPLACE(:x, :mark, '')", x=bare, mark=mark) if mark else bare
        return sql("regexp_full_match(:x, :pattern)", x=bare, pattern=pattern), kept

    forms = [
        reads_as(_ONE_MARK_THEN_THREE, thousands),
        reads_as(_COMMA_THOUSANDS, ","),
        reads_as(_POINT_THOUSANDS, "."),
    ]
    forms += [
        (sql(":x = :word", x=bare, word=word), node(digit)) for word, digit in (("true", "1"), ("false", "0"))
    ]
    respelt = sql("TRY_CAST(REPLACE(:n, ',', '.') AS DOUBLE)", n=case(forms, bare))
    return case([(sql(":x IS NULL", x=bare), plain)], respelt)
