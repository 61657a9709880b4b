"""The query that lists a column's keys, before any levels are known."""

from dataclasses import replace

from sqlglot import exp

from hushtable.curator.checksum import checksum
from hushtable.curator.codes import Coder
from hushtable.curator.grains import ROWS, Test, passes
from hushtable.curator.rows import RowReader
from hushtable.curator.tally import Checksum, Spellings
from hushtable.rowsql.trees import Steps, query

_CHECKSUM = f"CAST(SUM(checksum) % {Checksum.steps} AS BIGINT) AS checksum"
# Equal cells are gathered first, so that each is spelt once.
_CELLS = f"SELECT cell, person, COUNT(*) AS units, {_CHECKSUM} FROM passed GROUP BY cell, person"
_BY_ROW = f"""
SELECT spelling, 1 AS among, CAST(SUM(units) AS BIGINT) AS units, {_CHECKSUM}
FROM spelt WHERE spelling <> '' GROUP BY spelling"""
_BY_PERSON = f"""
SELECT spelling, among, COUNT(*) AS units, {_CHECKSUM} FROM (
    SELECT spelling, checksum, CASE WHEN ROW_NUMBER() OVER (
        PARTITION BY person
        ORDER BY CASE WHEN held > :most THEN MD5(CAST(person AS TEXT) || spelling) END, spelling
    ) <= :most THEN LEAST(held, :most) ELSE 0 END AS among FROM (
        SELECT person, spelling, {_CHECKSUM}, COUNT(*) OVER (PARTITION BY person) AS held
        FROM spelt WHERE spelling <> '' GROUP BY person, spelling
    ) AS pairs
) AS ranked GROUP BY spelling, among"""


def spellings_query(reader: RowReader, spellings: Spellings, tests: list[Test]) -> exp.Select:
    """Its columns are `spelling`, `among`, `units` and `checksum`.

    Which keys a person keeps depends on that person's rows alone. The others have an `among` of 0.
    """
    has_people, cell, steps = bool(reader.spec.privacy.person), reader.coder(spellings.column).cell, Steps()
    columns = {"cell": cell.sql, "person": reader.person() if has_people else exp.true()}
    columns["checksum"] = checksum(reader)
    passed = exp.select(*(exp.alias_(value, name) for name, value in columns.items())).from_(ROWS)
    coder = Coder(reader.spec.columns[spellings.column], replace(cell, sql=exp.column("cell")), steps)
    spelling = exp.alias_(coder.spelling, "spelling")
    spelt = exp.select("*", spelling).from_(steps.over(query(_CELLS)).subquery("cells"))
    held = query(_BY_PERSON, most=spellings.most) if has_people else query(_BY_ROW)
    return held.with_("passed", as_=passed.where(passes(tests))).with_("spelt", as_=spelt)
