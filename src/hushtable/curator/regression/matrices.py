"""The curator of rows that come as arrays X and y. It keeps their exact Gram matrix, and nothing else."""

import hashlib
import math
from dataclasses import dataclass
from fractions import Fraction

import numpy as np
from numpy.typing import NDArray

from hushtable.arrays import Floats, Integers
from hushtable.curator.mechanisms.regression import Mechanism, released
from hushtable.curator.meter import Meter
from hushtable.curator.regression.design import ONE, Design
from hushtable.errors import DataError
from hushtable.measurement import Measurement
from hushtable.noise import SECURE
from hushtable.privacy.costs import Cost
from hushtable.privacy.unit import Unit

# Every partial sum of this many products is a whole number below 2^53, so BLAS is exact in any order.
_BLOCK = 2048
_INSIDE = 1 - 2.0**-24  # leaves room for the rounding in a row's norm
_HUGE = 1e100

Cells = NDArray[np.generic]


@dataclass(frozen=True, kw_only=True, eq=False)
class Scaling:
    """For each number, and last for y: the bounds that it is clipped to, and what become 0 and 1."""

    low: Floats
    high: Floats
    origin: Floats
    unit: Floats


class MatrixCurator:
    def __init__(self, x: Cells, y: Cells, design: Design, scaling: Scaling) -> None:
        self._gram = exact_gram(x, y, design, scaling)

    def digest(self) -> bytes:
        """For the ledger alone, which salts it."""
        return hashlib.sha256(repr(self._gram.tolist()).encode()).digest()

    def measure(self, mechanism: Mechanism, allowance: Cost, least_sigma_squared: Fraction) -> Measurement:
        return released(mechanism, self._gram, Unit(), Meter(allowance, SECURE, least_sigma_squared))


def cells_of(given: object, name: str, axes: int) -> Cells:
    """An array or frame as real numbers. A cell that is not one becomes NaN, and never causes an error."""
    cells = np.asarray(given, object if isinstance(given, list | tuple) else None)
    if axes == 1 and cells.shape[1:] == (1,):
        cells = cells[:, 0]
    if cells.ndim != axes or 0 in cells.shape[1:]:
        shape = "one number for each row" if axes == 1 else "a dense table with one or more columns"
        raise DataError(f"{name} must be {shape}. Nothing was spent.")
    if cells.dtype.kind in "biuf":
        return cells
    return np.fromiter(map(_number, cells.ravel().tolist()), np.float64).reshape(cells.shape)


def exact_gram(x: Cells, y: Cells, design: Design, scaling: Scaling) -> Integers:
    """Each row is rounded by elementwise steps, so its integers depend on no other row, nor on its place."""
    origin, factor = scaling.origin[:, None], ONE / scaling.unit[:, None]
    most = np.append(np.full(design.numbers, _HUGE if design.in_ball else ONE), ONE)[:, None]
    low, high = (
        np.clip((end[:, None] - origin) * factor, -most, most) for end in (scaling.low, scaling.high)
    )
    gram, room = np.zeros((design.size, design.size), object), np.empty((design.size, _BLOCK))
    with np.errstate(all="ignore"):
        for start in range(0, len(y), _BLOCK):
            rows = slice(start, start + _BLOCK)
            block = room[:, : len(y[rows])]
            block[0], block[1:-1], block[-1] = ONE, x[rows].T, y[rows]
            values = block[1:]
            skipped = ~np.isfinite(values).all(0)
            values -= origin
            values *= factor
            np.minimum(np.maximum(values, low, out=values), high, out=values)
            if design.in_ball:
                _into_ball(values[:-1])
            np.rint(values, out=values)
            block[:, skipped] = 0
            gram += (block @ block.T).astype(np.int64).astype(object)
    return gram


def _into_ball(numbers: Floats) -> None:
    """Shorten the rows that are too long, and round towards zero, so that no norm passes ONE."""
    squares = np.zeros(numbers.shape[1])
    for column in numbers:
        squares += column * column
    numbers *= np.minimum(ONE * _INSIDE / np.sqrt(squares), 1.0)
    np.trunc(numbers, out=numbers)


def _number(cell: object) -> float:
    if isinstance(cell, np.complexfloating) or cell is np.ma.masked:  # these would warn
        return math.nan
    try:
        return float(cell)  # type: ignore[arg-type]
    except (TypeError, ValueError, OverflowError):
        return math.nan
