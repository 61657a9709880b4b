"""A whole row as one integer: each column's level in binary, with the first column in the highest bits."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hushtable.arrays import Integers
from hushtable.curator.mechanisms.coefficients import bits
from hushtable.tables.facts.limits import Limits
from hushtable.tables.facts.masks import spread
from hushtable.tables.workload import Columns


class Coding:
    def __init__(self, sizes: Mapping[str, int]) -> None:
        self._widths = {name: bits(size) for name, size in sizes.items()}
        self.bits = sum(self._widths.values())
        below = self.bits - np.cumsum(list(self._widths.values()))
        self._shifts = dict(zip(sizes, below.tolist(), strict=True))

    def masks(self, columns: Columns) -> Integers:
        """Those of the columns' `Coefficients`, in the same order."""
        masks = np.zeros(1, np.int64)
        for name in columns:
            masks = (masks[:, None] | np.arange(1, 2 ** self._widths[name]) << self._shifts[name]).ravel()
        return masks

    def allowed(self, limits: Limits) -> NDArray[np.bool_]:
        """Whether each code stands for shown levels, and for a row that can exist."""
        return self.by_code(~limits.forbidden_in(tuple(self._widths)), tuple(self._widths))

    def by_code(self, table: NDArray[Any], columns: Columns) -> NDArray[Any]:
        """Each code's entry in a table, or zero where the code stands for no level of it."""
        padded = np.zeros([2 ** self._widths[name] for name in columns], table.dtype)
        padded[tuple(map(slice, table.shape))] = table
        whole = [2**width for width in self._widths.values()]
        return np.broadcast_to(spread(padded, columns, tuple(self._widths)), whole).ravel()

    def levels(self, codes: Integers) -> Integers:
        """A row for each code, and a column for each column."""
        return np.stack([codes >> self._shifts[name] & 2**n - 1 for name, n in self._widths.items()], 1)
