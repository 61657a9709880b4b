"""What one block's people should add up to."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from string import ascii_letters

import numpy as np

from hushtable.arrays import Floats, Integers
from hushtable.tables.facts.masks import Mask, Masks, spread
from hushtable.tables.population.blocks import Block
from hushtable.tables.workload import Columns, subsets

Axes = tuple[int, ...]


@dataclass(frozen=True, kw_only=True)
class Goal:
    """`given` is the table of the leading axes, to be met exactly. `margins` are to be met closely: all the
    tables and margins that involve a later axis, lowest order first. The `forbidden` masks go by the names
    in `columns`, and leave room for everybody who is given.
    """

    shape: tuple[int, ...]
    given: Integers
    margins: Mapping[Axes, Floats]
    columns: Columns = ()
    forbidden: Masks = field(default_factory=dict)

    @cached_property
    def allowed(self) -> Mask:
        """Shaped to broadcast over the block's full table."""
        allowed = np.array(True)
        for names, mask in self.forbidden.items():
            allowed = allowed & ~spread(mask, names, self.columns)
        return allowed

    @property
    def given_axes(self) -> Axes:
        return tuple(range(self.given.ndim))

    @property
    def free_axes(self) -> range:
        return range(self.given.ndim, len(self.shape))

    @property
    def tops(self) -> list[Axes]:
        """The margins that lie inside no other."""
        inner = {axes[:drop] + axes[drop + 1 :] for axes in self.margins for drop in range(len(axes))}
        return [axes for axes in self.margins if axes not in inner]

    @property
    def is_one_table(self) -> bool:
        """Whether the block's full table is itself a target."""
        return tuple(range(len(self.shape))) in self.margins

    def spread(self, margin: Floats, axes: Axes) -> Floats:
        """A margin, shaped to broadcast over the block's full table."""
        return margin.reshape([size if axis in axes else 1 for axis, size in enumerate(self.shape)])


def margin_of(table: Floats, axes: Axes) -> Floats:
    """Sum over all other axes; those kept come in the order asked for."""
    kept = "".join(ascii_letters[axis] for axis in axes)
    return np.asarray(np.einsum(f"{ascii_letters[: table.ndim]}->{kept}", table))


def goal_of(
    block: Block,
    given: Integers,
    sizes: Mapping[str, int],
    targets: Mapping[Columns, Floats],
    forbidden: Masks,
) -> Goal:
    margins: dict[Axes, Floats] = {}
    for top, table in targets.items():
        for part in subsets(tuple(name for name in block.columns if name in top)):
            axes = tuple(map(block.columns.index, part))
            if axes not in margins and not set(part) <= set(block.given):
                margins[axes] = margin_of(table, tuple(map(top.index, part))).clip(min=0)
    return Goal(
        shape=tuple(sizes[name] for name in block.columns),
        given=given,
        margins={axes: margins[axes] for axes in sorted(margins, key=len)},
        columns=block.columns,
        forbidden=forbidden,
    )
