"""A hash of what a plan sees in a row, by which the ledger notices changed data before any levels are known.

It is integer arithmetic where it can be, since an engine's own hash changes between versions and MD5 takes
longer than the rest of a scan. It guards against mistakes, and no guarantee rests on it.
"""

from sqlglot import exp

from hushtable.curator.rows import RowReader
from hushtable.curator.tally import Checksum
from hushtable.plan.columns import FoundColumn
from hushtable.rowsql.trees import Sql, Steps, case, first_of, joined, sql

_SCALED = "CAST(FLOOR(:x * :scale) AS BIGINT)"
_BASE = 48271  # a primitive root of the modulus, so no two places share a multiplier


def checksum(reader: RowReader) -> Sql:
    """Below `Checksum.steps`. The first column whose keys are private is left to `Spellings`."""
    spec, modulus = reader.spec, Checksum.steps
    seen = [case([(reader.holds(condition), 1)], 0) for condition in spec.conditions().values()]
    seen += [] if reader.standing is None else [reader.standing]
    used = {name: spec.columns[name] for name in sorted(spec.used_columns())}
    seen += [
        _whole(reader.coder(name).number) if used[name].is_number else reader.code(name) for name in used
    ]
    unlisted = [name for name, each in used.items() if isinstance(each, FoundColumn) and not each.is_number]
    seen += [_hashed(reader.coder(name).spelling, reader.steps) for name in unlisted[1:]]
    if spec.privacy.person:
        is_whole = reader.person_cell().kind == "integer"
        seen.append(first_of(reader.person() if is_whole else _hashed(reader.person(), reader.steps), -1))
    terms = [
        sql("(CAST(:x AS BIGINT) % :m + 1) * :k % :m", x=value, m=modulus, k=pow(_BASE, place, modulus))
        for place, value in enumerate(seen, 2)
    ]
    mixed = reader.steps.named(sql(":x % :m", x=joined(exp.Add, terms, empty=1), m=modulus))
    squared = reader.steps.named(sql(":x * :x % :m", x=mixed, m=modulus))
    # Any polynomial would let changes to several rows cancel in the sum.
    return reader.steps.named(sql(":x * (:x // 1024 + 1) % :m", x=squared, m=modulus))


def _whole(number: Sql) -> Sql:
    scaled = [
        (sql("ABS(:x) < :limit", x=number, limit=2.0**62 / scale), sql(_SCALED, x=number, scale=scale))
        for scale in (2.0**40, 2.0**20, 1.0)
    ]
    return case([*scaled, (sql(":x > 0", x=number), -1), (sql(":x < 0", x=number), -2)], -3)


def _hashed(text: Sql, steps: Steps) -> Sql:
    """Digits stand for themselves, as they would in a column of integers."""
    is_whole = steps.named(sql("regexp_full_match(:x, '[0-9]{1,18}')", x=text))
    digest = steps.named(case([(sql("NOT :x", x=is_whole), sql("MD5(:x)", x=text))]))
    letters = [
        sql("CAST(ASCII(SUBSTRING(:x, :at, 1)) AS BIGINT) * :k", x=digest, at=place + 1, k=128**place)
        for place in range(6)
    ]
    return case([(is_whole, sql("TRY_CAST(:x AS BIGINT)", x=text))], joined(exp.Add, letters, empty=0))
