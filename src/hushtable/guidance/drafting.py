"""A first plan, from the names in a header and nothing else."""

import json
import re
from collections.abc import Mapping, Sequence

_MOST_FIRST_TABLES = 12
_DRAFT = """\
# This plan is published with the results, so write into it only what is public: take lists and ranges
# from a codebook or from common knowledge, never from looking at the data.
#
# Next: `hushtable check`, `preview` and `rehearse` are free. Only `publish` spends the budget.

{top}
# If the file has numbers such as 1.234 or 1,234, or dates such as 01/02/2025, say how to read them:
# decimal = ","
# date_format = "%d/%m/%Y"

[privacy]
epsilon = 1      # lower is more private and less accurate: see `hushtable explain --epsilon 1`
delta = 1e-6     # needed for values = "private"; keep it far below 1 / the number of people
# If one person can have several rows, say whose each is, and how many of them count:
# person = "id"
# max_rows = 5

[columns]
# "private" finds a column's common values under the budget. Describing it is free, and more accurate:
#   {{ values = ["north", "south"] }}                   a list
#   {{ values = {{ 1 = "male", 2 = "female" }} }}         codes and their labels
#   {{ bins = [0, 18, 65, 100], integer = true }}       a number in bands
#   {{ range = [0, 500000] }}                           a number, for sums, means and medians
# Add missing = ["?"] for the markers of no answer. Columns that no figure uses cost nothing.
{columns}

[tables]
# Each table comes with all its totals. Cross columns by listing them together: {example}
of = [
{tables}
]
# synthetic = true   # also write made-up rows that reproduce every table

# [statistics.average]
# mean = "a column with a range"    # or count = true, sum, variance, median, quantiles, top, regression
# by = [{first}]
"""


def draft(names: Sequence[str], top: Mapping[str, str]) -> str:
    """`top` holds the keys above the first section, such as `title` and `data`."""
    keys = [name if re.fullmatch(r"[A-Za-z0-9_-]+", name) else _quoted(name) for name in names]
    width = min(max(map(len, keys)), 24)
    return _DRAFT.format(
        top="\n".join(f"{key} = {_quoted(value)}" for key, value in top.items()),
        columns="\n".join(f'{key:{width}} = {{ values = "private" }}' for key in keys),
        example=f"[{', '.join(map(_quoted, names[:2]))}]",
        tables="\n".join(f"  [{_quoted(name)}]," for name in names[:_MOST_FIRST_TABLES]),
        first=_quoted(names[0]),
    )


def _quoted(text: str) -> str:
    """JSON's escapes are all TOML's too, which also wants DEL escaped."""
    return json.dumps(text, ensure_ascii=False).replace("\x7f", "\\u007f")
