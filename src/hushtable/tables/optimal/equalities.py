"""Forbidden cells and nestings, as sums of the top tables' cells that are zero in truth."""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from hushtable.arrays import Floats, Integers
from hushtable.tables.basis import Basis
from hushtable.tables.facts.limits import limits_of
from hushtable.tables.workload import Columns, Nesting


@dataclass(frozen=True, kw_only=True, eq=False)
class Equalities:
    """A sparse matrix of `shape`, with `signs` at `rows` and `cells`. Some rows may follow from others."""

    shape: tuple[int, int]
    rows: Integers
    cells: Integers
    signs: Floats

    def times(self, cells: Floats) -> Floats:
        return np.asarray(np.bincount(self.rows, self.signs * cells[self.cells], self.shape[0]), np.float64)

    def transposed_times(self, rows: Floats) -> Floats:
        return np.asarray(np.bincount(self.cells, self.signs * rows[self.rows], self.shape[1]), np.float64)

    def dense(self) -> Floats:
        matrix = np.zeros(self.shape)
        matrix[self.rows, self.cells] = self.signs
        return matrix


def equalities_of(basis: Basis) -> Equalities:
    workload = basis.workload
    limits = limits_of(workload, workload.sizes)
    forbidden = basis.cells({top: limits.forbidden_in(top).astype(np.float64) for top in basis.tops})
    places = basis.tables(np.arange(len(forbidden), dtype=np.float64))
    cells = [np.flatnonzero(forbidden)]
    rows, signs, count = [np.arange(len(cells[0]))], [np.ones(len(cells[0]))], len(cells[0])
    nestings = workload.facts.nestings if workload.facts else ()
    for shared, tops in _meetings(basis.tops, nestings):
        for top, sign in zip(tops, (1.0, -1.0), strict=True):
            levels = _with_groups(dict(zip(top, np.indices(workload.shape(top)), strict=True)), nestings)
            rows.append(
                count
                + np.ravel_multi_index([levels[name] for name in shared], workload.shape(shared)).ravel()
            )
            cells.append(places[top].ravel().astype(np.intp))
            signs.append(np.full(workload.cells(top), sign))
        count += workload.cells(shared)
    return Equalities(
        shape=(count, len(forbidden)),
        rows=np.concatenate(rows),
        cells=np.concatenate(cells),
        signs=np.concatenate(signs),
    )


def _with_groups(levels: Mapping[str, Integers], nestings: Sequence[Nesting]) -> dict[str, Integers]:
    """Add every column that groups one of these. A nesting comes after that of its fine column."""
    found = dict(levels)
    for each in nestings:
        if each.fine in found and each.coarse not in found:
            found[each.coarse] = each.levels[found[each.fine]]
    return found


def _meetings(
    tops: Sequence[Columns], nestings: Sequence[Nesting]
) -> Iterator[tuple[Columns, tuple[Columns, Columns]]]:
    """Pairs of tables that both add up to a third, though it is a plain margin of at most one."""
    parents = {each.coarse: each.fine for each in nestings}
    reach = {top: tuple(_with_groups(dict.fromkeys(top, np.array(0)), nestings)) for top in tops}

    def source(name: str, top: Columns) -> str:
        return name if name in top else source(parents[name], top)

    ways: dict[Columns, dict[Columns, Columns]] = {}
    for pair in itertools.combinations(tops if nestings else (), 2):
        common = set(reach[pair[0]]) & set(reach[pair[1]])
        shared = tuple(sorted(name for name in common if parents.get(name) not in common))
        for top in pair:
            ways.setdefault(shared, {}).setdefault(tuple(source(name, top) for name in shared), top)
    for shared, holders in ways.items():
        for pair in itertools.pairwise(holders.values()):
            yield shared, pair
