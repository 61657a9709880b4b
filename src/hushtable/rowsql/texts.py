"""Trimming a text and finding it in a list, without DuckDB's slow ways.

TRIM with a list of letters takes a microsecond a cell. A cast to an ENUM spells out every label for each cell
that matches none. A join under the steps that read a row can take seconds to plan.
"""

import json
from collections.abc import Sequence

from sqlglot import exp

from hushtable.rowsql.trees import Sql, case, node, sql

SPACES = "".join(letter for letter in map(chr, range(0x3001)) if letter.isspace())
_MOST_TO_TRY_IN_TURN = 32
_MOST_HALVINGS = 8  # each part of a list has a fixed cost for each batch of rows

# TRIM with no list removes the separators of Unicode's class Zs, which leaves only these control letters.
MACROS = rf"""
CREATE MACRO without_padding(x) AS CASE
    WHEN x >= '!' AND x < '~' AND right(x, 1) BETWEEN '!' AND '~' THEN x
    WHEN regexp_matches(x, '[\t-\r\x1c-\x1f\x85\x{{2028}}\x{{2029}}]') THEN trim(x, '{SPACES}')
    ELSE trim(x) END"""


def without_padding(text: Sql) -> Sql:
    """With no SPACES at either end. `text` must be cheap to repeat, and a connection needs MACROS."""
    return exp.Anonymous(this="without_padding", expressions=[node(text)])


def position_in(text: Sql, options: Sequence[str]) -> Sql:
    """The place of `text` among distinct options, or NULL. `text` must be cheap to repeat."""
    if not options:
        return sql("CAST(NULL AS INT)")
    if len(options) <= _MOST_TO_TRY_IN_TURN:
        return _searched(text, options, -1, 0)
    # Python and both engines put texts in the order of their code points.
    places = sorted(range(len(options)), key=options.__getitem__)
    rank = _searched(text, [options[place] for place in places], 0, _MOST_HALVINGS)
    return exp.Anonymous(this="LIST_EXTRACT", expressions=[_constant(places, "INTEGER"), rank])


def _searched(text: Sql, options: Sequence[str], offset: int, halvings: int) -> Sql:
    """`offset` more than its place, counted from 1. To be halved, the options must be sorted."""
    if len(options) <= _MOST_TO_TRY_IN_TURN or not halvings:
        place = exp.Anonymous(this="list_position", expressions=[_constant(options, "VARCHAR"), node(text)])
        return sql("CAST(:place AS INT) + :offset", place=place, offset=offset)
    half = len(options) // 2
    below = _searched(text, options[:half], offset, halvings - 1)
    above = _searched(text, options[half:], offset + half, halvings - 1)
    return case([(sql(":x < :middle", x=text, middle=options[half]), below)], above)


def _constant(values: Sequence[object], of_type: str) -> Sql:
    """A list as one literal, since a node for each of a million labels would take minutes."""
    listed = json.dumps(values, ensure_ascii=False)
    return exp.Anonymous(this="from_json", expressions=[node(listed), node(f'["{of_type}"]')])
