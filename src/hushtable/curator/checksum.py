"""A hash of what a plan sees in a row, by which the ledger notices changed data before any levels are known.

It is integer arithmetic, since an engine's own hash changes between versions and MD5 takes longer than the
rest of a scan. It guards against mistakes, and no guarantee rests on it.
"""

from sqlglot import exp

from hushtable.curator.rows import RowReader
from hushtable.curator.tally import Checksum
from hushtable.rowsql.trees import Sql, case, joined, sql

_BASE = 48271  # a primitive root of the modulus, so no two places share a multiplier


def checksum(reader: RowReader) -> Sql:
    """Below `Checksum.steps`. Keys that are yet to be found play no part: `Spellings` ties them to it."""
    spec = reader.spec
    seen = [case([(reader.holds(condition), 1)], 0) for condition in spec.conditions().values()]
    seen += [] if reader.standing is None else [reader.standing]
    for name in sorted(spec.used_columns()):
        is_number = spec.columns[name].is_number
        seen.append(_whole(reader.coder(name).number) if is_number else reader.code(name))
    modulus = Checksum.steps
    terms = [
        sql("(CAST(:x AS BIGINT) % :m + 1) * :k % :m", x=value, m=modulus, k=pow(_BASE, place, modulus))
        for place, value in enumerate(seen, 2)
    ]
    mixed = reader.steps.named(sql(":x % :m", x=joined(exp.Add, terms, empty=1), m=modulus))
    # Squared, or changes to two rows could cancel in the sum.
    return reader.steps.named(sql(":x * :x % :m", x=mixed, m=modulus))


def _whole(number: Sql) -> Sql:
    template = """CASE WHEN ABS(:x) < :small THEN CAST(FLOOR(:x * :fine) AS BIGINT)
        WHEN ABS(:x) < :large THEN CAST(FLOOR(:x) AS BIGINT)
        WHEN :x > 0 THEN -1 WHEN :x < 0 THEN -2 ELSE -3 END"""
    return sql(template, x=number, small=2.0**22, fine=2.0**40, large=2.0**62)
