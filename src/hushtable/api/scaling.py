"""The bounds that `LinearRegression` is given, checked, as a design and a scaling."""

import numpy as np

from hushtable.arrays import Floats
from hushtable.curator.regression.design import Design
from hushtable.curator.regression.matrices import Scaling
from hushtable.errors import PlanError

_LARGEST = 1e100
_ADVICE = "Choose bounds without looking at the data."


def scaled_design(
    columns: int, *, x_range: object, x_norm: object, y_range: object, intercept: bool
) -> tuple[Design, Scaling]:
    """With an intercept a range is centred. Without one nothing may move, so its farther end becomes 1."""
    if (x_range is None) == (x_norm is None):
        raise PlanError(
            f"Give one of x_range=(low, high), and x_norm=, the greatest length of a row of X. {_ADVICE}"
        )
    y_ends = _ends(y_range, 1, "y_range: give (low, high), with low below high.")
    if x_norm is None:
        x_ends = _ends(
            x_range,
            columns,
            "x_range: give (low, high), with low below high. Each is a number, or a list with one for each "
            f"of the {columns} columns.",
        )
    else:
        length = _numbers(x_norm)
        x_ends = _ends(
            [-length, length] if not length.ndim else None, columns, "x_norm: give a number above 0."
        )
    low, high = np.hstack([x_ends, y_ends])
    origin = (low + high) / 2 if intercept else np.zeros_like(low)
    unit = np.maximum(high - origin, origin - low)
    if x_norm is not None:  # a long row is shortened as a whole, and keeps its direction
        low[:-1], high[:-1] = -np.inf, np.inf
    design = Design(numbers=columns, intercept=intercept, in_ball=x_norm is not None)
    return design, Scaling(low=low, high=high, origin=origin, unit=unit)


def _ends(given: object, columns: int, fault: str) -> Floats:
    try:
        low, high = (np.broadcast_to(_numbers(end), columns) for end in given)  # type: ignore[attr-defined]
    except (TypeError, ValueError):
        raise PlanError(f"{fault} {_ADVICE}") from None
    if not ((np.abs([low, high]) <= _LARGEST).all() and (high - low >= 1 / _LARGEST).all()):
        raise PlanError(f"{fault} {_ADVICE}")
    return np.array([low, high])


def _numbers(given: object) -> Floats:
    try:
        return np.asarray(given, np.float64)
    except (TypeError, ValueError, OverflowError):
        return np.array(np.nan)
