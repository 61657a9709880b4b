"""How far one row can move the classical statistics."""

import math
from fractions import Fraction

from hushtable.errors import PlanError, suggestion
from hushtable.privacy.amounts import float_above, parse_count

_OF_COUNTS = ("count", "counts", "histogram")
_OF_NUMBERS = ("sum", "mean", "median", "lower median", "max", "min")


def sensitivity(
    statistic: str, *, range: tuple[float, float] | None = None, rows: int | None = None, k: int = 1
) -> float:
    """The L1 sensitivity to adding or removing a row or, where the number of `rows` is public, replacing one.

    `range` holds the values. "counts" is `k` counts that may overlap. "median" averages the two middle
    values, and "lower median" does not. A mean or median of no rows is the middle of the range.
    """
    if statistic not in (known := _OF_COUNTS + _OF_NUMBERS):
        raise PlanError(f'statistic: "{statistic}" is unknown. {suggestion(str(statistic), known)}')
    size = None if rows is None else parse_count(rows, "rows")
    if statistic in _OF_COUNTS:
        return {"count": 1, "counts": parse_count(k, "k"), "histogram": 2 if size else 1}[statistic]
    low, high = _ends(range)
    width = high - low
    if statistic == "sum":
        return float_above(width if size else max(abs(low), abs(high)))
    if statistic == "mean":
        return float_above(width / (size or 2))
    # With an odd public number of rows the median is one of them, and a replacement can move it end to end.
    return float_above(width / 2 if statistic == "median" and (size or 0) % 2 == 0 else width)


def _ends(given: tuple[float, float] | None) -> tuple[Fraction, Fraction]:
    try:
        low, high = (Fraction(str(float(end))) for end in given or ())
        if low < high and math.isfinite(high - low):
            return low, high
    except (TypeError, ValueError, OverflowError):
        pass
    raise PlanError("range: give the least and the greatest possible value, such as range=(0, 100).")
