"""Two functions of our own that queries may call, and DuckDB's definitions of them.

Its own ways are slow: TRIM with a list of letters takes a microsecond a cell, and a cast to an ENUM spells
out every label for each cell that matches none.
"""

import json
from collections.abc import Sequence

from sqlglot import exp

from hushtable.rowsql.trees import Sql, node, sql

SPACES = "".join(letter for letter in map(chr, range(0x3001)) if letter.isspace())
_MOST_TO_TRY_IN_TURN = 24

# TRIM with no list removes the separators of Unicode's class Zs, which leaves only these control letters.
DEFINITIONS = rf"""
CREATE MACRO without_padding(x) AS CASE
    WHEN x >= '!' AND x < '~' AND right(x, 1) BETWEEN '!' AND '~' THEN x
    WHEN regexp_matches(x, '[\t-\r\x1c-\x1f\x85\x{{2028}}\x{{2029}}]') THEN trim(x, '{SPACES}')
    ELSE trim(x) END;
CREATE MACRO look_up(listed, wanted) AS (
    SELECT entry_place
    FROM unnest(from_json(listed, '["VARCHAR"]')) WITH ORDINALITY AS entries(entry, entry_place)
    WHERE entry = wanted
)"""


def without_padding(text: Sql) -> Sql:
    """With no SPACES at either end. `text` must be cheap to repeat."""
    return exp.Anonymous(this="without_padding", expressions=[node(text)])


def position_in(text: Sql, options: Sequence[str]) -> Sql:
    """The place of `text` among distinct options, or NULL.

    A long list is looked up by a join. That computes `text` for every row, and may change the rows' order.
    """
    if not options:
        return sql("CAST(NULL AS INT)")
    listed: Sql
    if len(options) <= _MOST_TO_TRY_IN_TURN:
        function, listed = "list_position", exp.Array(expressions=[node(option) for option in options])
    else:  # as one literal, since a node for each of a million labels takes a minute
        function, listed = "look_up", node(json.dumps(options, ensure_ascii=False))
    return sql("CAST(:x AS INT) - 1", x=exp.Anonymous(this=function, expressions=[listed, node(text)]))
