"""A nested column, recoded as a seat within its group.

Postcodes by districts is a vast table that is nearly all forbidden. Districts by seats is about as small as
the postcodes alone, and a district's count is one of its plain margins.
"""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hushtable.arrays import Floats
from hushtable.tables.facts.limits import Limits
from hushtable.tables.facts.masks import joined, spread
from hushtable.tables.population.people import Piece, Population, level_type
from hushtable.tables.workload import Columns


class Seating:
    """For the first nesting of `limits`. The fine column keeps its name, and its levels become seats."""

    def __init__(self, limits: Limits) -> None:
        self._limits, nesting = limits, limits.nestings[0]
        self._fine, self._coarse = nesting.fine, nesting.coarse
        groups = nesting.levels[: limits.sizes[self._fine]]
        members = np.bincount(groups, minlength=limits.sizes[self._coarse])[: limits.sizes[self._coarse]]
        self._is_empty = np.arange(members.max())[:, None] >= members
        self._seated = np.zeros(self._is_empty.shape, np.intp)
        self._seated.T[~self._is_empty.T] = np.argsort(groups, kind="stable")[: members.sum()]

    def limits(self) -> Limits:
        old = self._limits
        masks = [self._table(columns, mask) for columns, mask in old.forbidden.items()]
        known, totals = (old.known, None) if old.totals is None else self._table(old.known, old.totals)
        return Limits(
            sizes={**old.sizes, self._fine: len(self._seated)},
            forbidden=joined([*masks, ((self._fine, self._coarse), self._is_empty)]),
            known=known,
            totals=totals,
            nestings=[each for each in old.nestings if each.fine != self._fine],
        )

    def targets(self, targets: Mapping[Columns, Floats]) -> dict[Columns, Floats]:
        """Those without the fine column come first, and so have the say on the margins that they share."""
        return dict(
            self._table(top, targets[top]) for top in sorted(targets, key=lambda top: self._fine in top)
        )

    def _table(self, columns: Columns, table: NDArray[Any]) -> tuple[Columns, NDArray[Any]]:
        """A table with the fine column gains the coarse one. Its empty seats are zero."""
        if self._fine not in columns:
            return columns, table
        wider = tuple(name for name in self._limits.sizes if name in (*columns, self._coarse))
        pair = (self._fine, self._coarse)
        index = tuple(
            spread(self._seated, pair, wider)
            if name == self._fine
            else spread(np.arange(size), (name,), wider)
            for name, size in zip(columns, table.shape, strict=True)
        )
        return wider, table[index] * ~spread(self._is_empty, pair, wider)

    def restored(self, population: Population) -> Population:
        sizes = self._limits.sizes
        return replace(population, sizes=sizes, pieces=tuple(map(self._restored, population.pieces)))

    def _restored(self, piece: Piece) -> Piece:
        """Seats come with their groups in every table and mask, and so in every block."""
        levels, columns = piece.levels.astype(level_type(self._limits.sizes)), piece.block.columns
        if self._fine in columns:
            fine, coarse = columns.index(self._fine), columns.index(self._coarse)
            levels[:, fine] = self._seated[levels[:, fine], levels[:, coarse]]
        order = np.lexsort(levels.T[::-1])
        return replace(piece, levels=np.asfortranarray(levels[order]), counts=piece.counts[order])
