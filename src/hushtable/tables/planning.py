"""From a plan to its workload: the shapes of its tables, and the public facts that bear on them."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import lru_cache

import numpy as np

from hushtable.arrays import Integers
from hushtable.errors import PlanError
from hushtable.plan.columns import Column
from hushtable.plan.formulas import names_in_condition
from hushtable.plan.nesting import parent_levels
from hushtable.plan.public import Public
from hushtable.plan.spec import Spec
from hushtable.tables.facts.forbidden import covered_cells
from hushtable.tables.facts.limits import limits_of
from hushtable.tables.facts.masks import Masks, eliminate, implied, joined
from hushtable.tables.workload import Columns, Facts, KnownTotals, Nesting, Workload, subsets


def workload_of(spec: Spec, asked: Sequence[Columns]) -> Workload:
    used = frozenset(name for table in asked for name in table)
    sizes = {name: column.size for name, column in spec.columns.items() if name in used}
    tables = [tuple(name for name in sizes if name in table) for table in asked]
    margins = {margin for table in tables for margin in subsets(table) if margin != table}
    workload = Workload(
        sizes=sizes,
        tops=tuple(table for table in tables if table not in margins),
        spare=frozenset(name for name in sizes if spec.columns[name].other is None),
        ordered=frozenset(name for name in sizes if spec.columns[name].is_number),
        facts=facts_of(spec, tuple(sizes)),
    )
    return replace(workload, spare=workload.spare - _needing_other(workload)) if workload.facts else workload


def facts_of(spec: Spec, used: Columns) -> Facts | None:
    """The facts about these columns. Facts about any columns that contradict each other are refused."""
    masks, sizes = _all_masks(spec.public, tuple(spec.columns.items()))
    _refuse_contradictions(spec, masks, sizes)
    forbidden = eliminate(masks, sizes, used)[0]
    nestings = [nesting for name in used if (nesting := _nesting(spec.columns, name, used))]
    totals = _totals(spec, used)
    if not (forbidden or totals or nestings):
        return None
    return Facts(forbidden=forbidden, totals=totals, nestings=nestings)


@lru_cache(maxsize=4)  # a release builds its parts more than once
def _all_masks(public: Public, declared: tuple[tuple[str, Column], ...]) -> tuple[Masks, Mapping[str, int]]:
    """The rules' masks and those of the maps that facts touch, with the size of each column in any fact."""
    columns = dict(declared)
    # Rules on the same columns are tried as one, since together they can cover a bin that neither does.
    alike: dict[frozenset[str], list[str]] = {}
    for rule in public.impossible:
        names = names_in_condition(rule, columns, "public.impossible")
        alike.setdefault(frozenset(names), []).append(rule)
    masks = [covered_cells(rules, columns) for rules in alike.values()]
    known = public.known(columns)
    touched = {name for names in alike for name in names}
    stated = known.columns if known else ()
    maps = [each for name in columns if (each := _nesting(columns, name, tuple(columns)))]
    touched |= {name for name in stated if _nesting(columns, name, stated)}
    for each in [*reversed(maps), *maps]:
        if touched & (pair := {each.fine, each.coarse}):
            touched |= pair
    masks += [
        ((each.fine, each.coarse), each.mask(columns[each.coarse].size))
        for each in maps
        if each.fine in touched
    ]
    sizes = {name: columns[name].size for name in stated}
    sizes |= {name: size for names, mask in masks for name, size in zip(names, mask.shape, strict=True)}
    return joined(masks), {name: sizes[name] for name in columns if name in sizes}


def _refuse_contradictions(spec: Spec, masks: Masks, sizes: Mapping[str, int]) -> None:
    if implied(masks, sizes, ()):
        raise PlanError("public.impossible: this rules out every row. Give only what can never happen.")
    if known := spec.public.known(spec.columns):
        counts = known.counts[tuple(slice(sizes[name]) for name in known.columns)]
        if not counts.any():
            raise PlanError(
                "public.totals: every row is in an (other) that other = false leaves out. Correct either."
            )
        for cell in np.argwhere(implied(masks, sizes, known.columns) & (counts > 0)):
            where = ", ".join(
                f"{name} = {spec.columns[name].labels[level]}"
                for name, level in zip(known.columns, cell, strict=True)
            )
            raise PlanError(
                f"public.totals: {where} has a total of {counts[tuple(cell)]:,}, but `impossible` or a `map` "
                "allows no such row. Correct one of them."
            )


def _needing_other(workload: Workload) -> set[str]:
    """The columns whose (other) must be shown, however empty it seems, for the facts to be met."""
    needing, totals = set(), workload.totals
    if totals and totals.left_out != "surely":
        needing = {name for axis, name in enumerate(totals.columns) if totals.counts.take(-1, axis).any()}
    hidden = workload.spare - needing
    limits = limits_of(workload, {name: size - (name in hidden) for name, size in workload.sizes.items()})
    wanted = True if limits.totals is None else limits.totals > 0
    if np.any(limits.forbidden_in(limits.known) & wanted):
        needing.update(*limits.forbidden)
    return needing


def _nesting(columns: Mapping[str, Column], child: str, among: Columns) -> Nesting | None:
    """To the nearest of these columns that stands above it."""
    if columns[child].map is None:
        return None
    name, levels = child, np.arange(columns[child].size)
    while columns[name].map is not None:
        column, name = columns[name], columns[name].source or ""
        levels = levels[[*parent_levels(column, columns[name]), *range(column.declared, column.size)]]
        if name in among:
            return Nesting(fine=name, coarse=child, levels=levels)
    return None


def _totals(spec: Spec, used: Columns) -> KnownTotals | None:
    """By every used column that the totals name, or that groups one which they name."""
    known = spec.public.known(spec.columns)
    if known is None:
        return None
    stated = np.asarray(known.counts[tuple(slice(spec.columns[name].size) for name in known.columns)])
    cells = dict(zip(known.columns, np.argwhere(stated).T, strict=True))
    keys: dict[str, Integers] = {}
    for name in used:
        if name in cells:
            keys[name] = cells[name]
        elif nesting := _nesting(spec.columns, name, known.columns):
            keys[name] = nesting.levels[cells[nesting.fine]]
    counts = np.zeros([spec.columns[name].size for name in keys], np.int64)
    np.add.at(counts, tuple(keys.values()), stated[stated > 0] if keys else stated.sum())
    may_leave_out = spec.public.impossible or any(column.other is False for column in spec.columns.values())
    return KnownTotals(
        columns=tuple(keys),
        counts=counts,
        left_out="surely" if spec.where else "perhaps" if may_leave_out else "never",
    )
