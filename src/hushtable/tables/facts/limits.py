"""What public facts demand of a population: cells that stay empty, and totals that are met."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from hushtable.arrays import Floats, Integers
from hushtable.tables.facts.masks import Mask, Masks, implied, joined, summed_to
from hushtable.tables.workload import Columns, Nesting, Workload

_FALSE_SHOW = 0.001


@dataclass(frozen=True, kw_only=True, eq=False)
class Limits:
    """Nobody is in a `forbidden` cell. Where there are `totals`, they are the table of the `known` columns.

    Planning has made sure that some population meets both. The `nestings` are among the masks too.
    """

    sizes: Mapping[str, int]
    forbidden: Masks = field(default_factory=dict)
    known: Columns = ()
    totals: Integers | None = None
    nestings: Sequence[Nesting] = ()

    def forbidden_in(self, columns: Columns) -> Mask:
        """The cells of this table that the masks, taken together, leave empty."""
        return implied(self.forbidden, self.sizes, columns)

    def known_table(self, columns: Columns) -> Integers | None:
        """The table, if the totals settle it."""
        if self.totals is None or not set(columns) <= set(self.known):
            return None
        return summed_to(self.totals, self.known, columns)


def limits_of(workload: Workload, sizes: Mapping[str, int]) -> Limits:
    """Rules, nestings and totals, for the first `sizes` levels of each column."""
    if (facts := workload.facts) is None:
        return Limits(sizes=sizes)

    def shown(columns: Columns) -> tuple[slice, ...]:
        return tuple(slice(sizes[name]) for name in columns)

    masks = list(facts.forbidden.items())
    masks += [((each.fine, each.coarse), each.mask(workload.sizes[each.coarse])) for each in facts.nestings]
    if totals := facts.totals:
        masks.append((totals.columns, np.asarray(totals.counts == 0)))
    forbidden = joined((columns, mask[shown(columns)]) for columns, mask in masks if columns)
    if totals is None or totals.left_out == "surely":
        return Limits(sizes=sizes, forbidden=forbidden, nestings=facts.nestings)
    counts = np.asarray(totals.counts[shown(totals.columns)])
    return Limits(
        sizes=sizes, forbidden=forbidden, known=totals.columns, totals=counts, nestings=facts.nestings
    )


def shown_sizes(
    workload: Workload, estimate: Callable[[Columns], Floats], half_width: Callable[[Columns, float], float]
) -> dict[str, int]:
    """Each column's levels, less a spare (other) whose count is not clearly above its noise."""
    sizes = dict(workload.sizes)
    for name in workload.spare:
        if (name,) in workload.tables:
            sizes[name] -= int(estimate((name,))[-1] <= half_width((name,), 1 - 2 * _FALSE_SHOW))
    return shown_together(workload, sizes)


def shown_together(workload: Workload, sizes: Mapping[str, int]) -> dict[str, int]:
    """Nested columns share their (other), so where one shows it they all do."""
    shown = dict(sizes)
    nestings = list(workload.facts.nestings) if workload.facts else []
    for each in [*reversed(nestings), *nestings]:
        pair = {name: workload.sizes[name] for name in (each.fine, each.coarse)}
        if any(shown[name] == size for name, size in pair.items()):
            shown |= pair
    return shown
