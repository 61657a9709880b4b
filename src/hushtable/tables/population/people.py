"""A population, held as counts of distinct rows, and the stream of its single rows."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from hushtable.arrays import Integers
from hushtable.tables.population.blocks import Block
from hushtable.tables.workload import Columns

_ROWS_AT_ONCE = 2**17
_LARGEST_URN = 10**9 - 1  # NumPy's limit for a hypergeometric draw


@dataclass(frozen=True, kw_only=True)
class Piece:
    """Everybody's levels in one block of columns: `counts[i]` people have the row `levels[i]`.

    The rows are sorted, so those that agree on the block's given columns are adjacent.
    """

    block: Block
    levels: Integers
    counts: Integers


@dataclass(frozen=True, kw_only=True)
class Population:
    """`size` people. Each piece agrees exactly with the earlier ones on its given columns."""

    sizes: Mapping[str, int]
    size: int
    pieces: tuple[Piece, ...]

    @classmethod
    def of_rows(cls, sizes: Mapping[str, int], levels: Integers, counts: Integers) -> "Population":
        """`counts[i]` people have the whole row `levels[i]`."""
        narrow = levels.astype(level_type(sizes), order="F")
        piece = Piece(block=Block(given=(), new=tuple(sizes)), levels=narrow, counts=counts)
        return cls(sizes=sizes, size=int(counts.sum()), pieces=(piece,))

    def table(self, columns: Columns) -> Integers:
        """Count the people by the columns of a target table, or of a margin of one."""
        if not columns:
            return np.array(self.size, dtype=np.int64)
        holders = [piece for piece in self.pieces if set(columns) <= set(piece.block.columns)]
        piece = min(holders, key=lambda holder: len(holder.counts))
        shape = [self.sizes[name] for name in columns]
        table = np.zeros(math.prod(shape), dtype=np.int64)
        np.add.at(table, self._cells(piece.levels, piece.block.columns, columns), piece.counts)
        return table.reshape(shape)

    def rows(self, rng: np.random.Generator) -> Iterator[Integers]:
        """Everybody once, in random order, a bounded number at a time: a level for each column of `sizes`.

        Pieces are paired at random among people who agree on the given columns, so the pairing adds no
        association of its own.
        """
        names = tuple(self.sizes)
        left = [piece.counts.copy() for piece in self.pieces]
        groups = [
            np.unique(self._cells(piece.levels, piece.block.columns, piece.block.given), return_index=True)
            for piece in self.pieces
        ]
        for done in range(0, self.size, _ROWS_AT_ONCE):
            length = min(_ROWS_AT_ONCE, self.size - done)
            rows = np.empty((length, len(names)), dtype=level_type(self.sizes), order="F")
            for piece, urn, (cells, starts) in zip(self.pieces, left, groups, strict=True):
                group = self._cells(rows, names, piece.block.given)
                taken = _draw_by_group(urn, starts, np.bincount(group, minlength=cells[-1] + 1)[cells], rng)
                urn -= taken
                drawn = np.empty(length, dtype=np.intp)
                drawn[shuffled_by_group(group, rng)] = np.repeat(np.arange(len(urn)), taken)
                for axis, name in enumerate(piece.block.new, start=len(piece.block.given)):
                    rows[:, names.index(name)] = piece.levels[:, axis][drawn]
            yield rows

    def _cells(self, levels: Integers, names: Columns, columns: Columns) -> Integers:
        """Each row's flat position in the table of `columns`; `names` heads the rows."""
        cells = np.zeros(len(levels), dtype=np.intp)
        for name in columns:
            cells = cells * self.sizes[name] + levels[:, names.index(name)]
        return cells


def level_type(sizes: Mapping[str, int]) -> np.dtype[np.integer]:
    """The narrowest type that holds every level."""
    return np.min_scalar_type(max(sizes.values(), default=1) - 1)


def shuffled_by_group(group: Integers, rng: np.random.Generator) -> Integers:
    """An order that sorts the groups and is random within each."""
    order = rng.permutation(len(group))
    narrow = group.astype(np.min_scalar_type(group.max(initial=0)))  # narrow keys get a radix sort
    return order[np.argsort(narrow[order], kind="stable")]


def _draw_by_group(urn: Integers, starts: Integers, wanted: Integers, rng: np.random.Generator) -> Integers:
    """Draw `wanted[g]` people without replacement from the run of `urn` that begins at `starts[g]`.

    All runs are halved together, each sharing its draws between its halves, down to single entries.
    """
    before = np.concatenate([[0], np.cumsum(urn)])
    taken = np.zeros_like(urn)
    low, high = starts, np.append(starts[1:], len(urn))
    while len(low):
        single = high - low == 1
        taken[low[single]] = wanted[single]
        unsettled = ~single & (wanted > 0)
        low, high, wanted = low[unsettled], high[unsettled], wanted[unsettled]
        middle = (low + high) // 2
        shrink = (before[high] - before[low]) // _LARGEST_URN + 1
        first = rng.hypergeometric(
            (before[middle] - before[low]) // shrink, (before[high] - before[middle]) // shrink, wanted
        )
        low, high = np.concatenate([low, middle]), np.concatenate([middle, high])
        wanted = np.concatenate([first, wanted - first])
    return taken
