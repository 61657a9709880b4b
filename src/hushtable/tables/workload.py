"""The tables that a plan asks for, as shapes alone, and the public facts about them."""

import itertools
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from hushtable.arrays import Integers

Columns = tuple[str, ...]


@dataclass(frozen=True, kw_only=True, eq=False)
class KnownTotals:
    """The rows in each cell of `columns`, which need not be a wanted table, before any row is left out.

    Rows are `left_out` surely under `where`, and perhaps under other = false or `impossible`. Neighbours
    replace one row by another in the same cell, and either may be one that is left out.
    """

    columns: Columns
    counts: Integers
    left_out: Literal["never", "perhaps", "surely"]


@dataclass(frozen=True, kw_only=True, eq=False)
class Nesting:
    """A row at level i of `fine` is at level `levels[i]` of `coarse`."""

    fine: str
    coarse: str
    levels: Integers

    def mask(self, groups: int) -> NDArray[np.bool_]:
        """The pairs of levels that no row has, where `coarse` has this many."""
        return np.asarray(self.levels[:, None] != np.arange(groups))


@dataclass(frozen=True, kw_only=True, eq=False)
class Facts:
    """No counted row is in a cell where a mask of `forbidden` is true. A mask need not lie inside a table."""

    forbidden: Mapping[Columns, NDArray[np.bool_]]
    totals: KnownTotals | None
    nestings: Sequence[Nesting]


@dataclass(frozen=True, kw_only=True)
class Workload:
    """`sizes` counts each column's levels, (missing) and (other) included. Every tuple of columns in this
    package follows the order of `sizes`. `tops` are the wanted tables that lie inside no other.
    In a `spare` column the last level is an (other) that is expected to be empty. In an `ordered` one the
    declared levels are numbers or bins, in rising order.
    """

    sizes: Mapping[str, int]
    tops: tuple[Columns, ...]
    spare: frozenset[str] = frozenset()
    ordered: frozenset[str] = frozenset()
    facts: Facts | None = None

    @cached_property
    def tables(self) -> tuple[Columns, ...]:
        """The wanted tables and all their margins, from the grand total up."""
        margins = dict.fromkeys(margin for top in self.tops for margin in subsets(top))
        return tuple(sorted(margins, key=len))

    @property
    def totals(self) -> KnownTotals | None:
        return self.facts.totals if self.facts else None

    def shape(self, columns: Columns) -> tuple[int, ...]:
        return tuple(self.sizes[name] for name in columns)

    def cells(self, columns: Columns) -> int:
        return math.prod(self.shape(columns))

    def inside(self, columns: Columns) -> list[Columns]:
        """Those of `tables` that are margins of this table, which need not be wanted itself."""
        found: list[Columns] = [()]
        for name in columns:
            found += [wider for table in found if (wider := (*table, name)) in self._wanted]
        return found

    @cached_property
    def _wanted(self) -> frozenset[Columns]:
        return frozenset(self.tables)

    def __hash__(self) -> int:
        return hash((tuple(self.sizes.items()), self.tops, self.spare))


def subsets(columns: Columns) -> list[Columns]:
    return [part for order in range(len(columns) + 1) for part in itertools.combinations(columns, order)]
