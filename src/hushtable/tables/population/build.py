"""Populate the blocks in turn."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from hushtable.arrays import Floats, Integers
from hushtable.tables.facts.limits import Limits
from hushtable.tables.facts.masks import Masks, joined
from hushtable.tables.population.blocks import Block, split_into_blocks
from hushtable.tables.population.fitting import fit_table
from hushtable.tables.population.goal import Goal, goal_of
from hushtable.tables.population.obeying import allowed_rows
from hushtable.tables.population.people import Piece, Population, level_type
from hushtable.tables.population.rounding import round_table
from hushtable.tables.population.seating import Seating
from hushtable.tables.workload import Columns

_LARGEST_FIT = 2**19  # cells of a full table, times the tables that it must be fitted to
_TRACE = 1e-12  # gives empty targets a shape


def build_population(
    targets: Mapping[Columns, Floats], limits: Limits, rng: np.random.Generator
) -> Population:
    """Whole people whose tables, and all their margins, are near the targets, and who obey `limits` exactly.

    The targets are non-negative and agree on shared margins, but need not be the tables of any real
    population. A column in no target is spread evenly over its levels.
    """
    sizes = limits.sizes
    if limits.nestings:
        seating = Seating(limits)
        return seating.restored(build_population(seating.targets(targets), seating.limits(), rng))
    if limits.totals is None:
        total = float(np.mean([np.sum(table) for table in targets.values()]))
    else:
        total = float(limits.totals.sum())
        targets = {top: (table + _TRACE) * total / np.sum(table + _TRACE) for top, table in targets.items()}
    unseen = [name for name in sizes if not any(name in columns for columns in targets)]
    targets = {**targets, **{(name,): np.full(sizes[name], total / sizes[name]) for name in unseen}}
    population = Population(sizes=sizes, size=round(total), pieces=())
    blocks = split_into_blocks(sizes, list(targets), list(limits.forbidden), limits.known)
    for place, block in enumerate(blocks):
        if limits.totals is not None and block.columns == limits.known and not place:
            levels, counts = np.argwhere(limits.totals), limits.totals[limits.totals > 0]
        else:
            forbidden = _masks_in(block, blocks[place + 1 :], limits)
            goal = goal_of(block, population.table(block.given), sizes, targets, forbidden)
            levels, counts = _populate(goal, rng)
        piece = Piece(block=block, levels=levels.astype(level_type(sizes), order="F"), counts=counts)
        population = replace(population, pieces=(*population.pieces, piece))
    return population


def _masks_in(block: Block, later: Sequence[Block], limits: Limits) -> Masks:
    """The block's own, and those that leave every row a way on through the later blocks."""
    inside = set(block.columns).issuperset
    own = [(columns, mask) for columns, mask in limits.forbidden.items() if inside(columns)]
    return joined(
        [*own, *((each.given, limits.forbidden_in(each.given)) for each in later if inside(each.given))]
    )


def _populate(goal: Goal, rng: np.random.Generator) -> tuple[Integers, Integers]:
    """A block's rows, sorted by its given columns, and how many people have each."""
    if not goal.given.any():
        return np.zeros((0, len(goal.shape)), dtype=np.int64), np.zeros(0, dtype=np.int64)

    def allowed(levels: Integers, counts: Integers) -> tuple[Integers, Integers]:
        sizes, given = dict(zip(goal.columns, goal.shape, strict=True)), goal.columns[: goal.given.ndim]
        return allowed_rows(levels, counts, sizes, goal.forbidden, given, rng), counts

    if goal.is_one_table or math.prod(goal.shape) * len(goal.tops) <= _LARGEST_FIT:
        table = round_table(fit_table(goal), goal, rng)
        return allowed(np.argwhere(table), table[table > 0])  # a float's last digit can stray a person

    from hushtable.tables.population.repair import repair_rows, starting_rows  # loads Numba

    # Masks can bar every change of one column alone, so the rows first find their places without them.
    rows = repair_rows(*starting_rows(goal, rng), replace(goal, forbidden={}), rng)
    return repair_rows(*allowed(*rows), goal, rng) if goal.forbidden else rows
