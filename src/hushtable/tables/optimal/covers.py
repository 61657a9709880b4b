"""Sets of whole tables from which every wanted table can be summed.

Laplace noise grows with the number of tables measured, so it can pay to measure one wider table in place of
several. Summed from a table of g cells with share s, a table of a cells has absolute error sqrt(g a) / s.
With the best shares the total is the square of a sum in which that table counts for
sqrt(sqrt(g) * sum of sqrt(a)): its price.
"""

from functools import lru_cache

import numpy as np

from hushtable.tables.workload import Columns, Workload

_MOST_MERGED_CELLS = 2**14
# The price overlooks that overlapping tables sharpen each other, so wider ones than it favours are tried too.
_WIDTH_EXPONENTS = (0.25, 0.2, 0.15, 0.1)


@lru_cache(maxsize=16)
def covers(workload: Workload) -> list[tuple[Columns, ...]]:
    """The wanted tables themselves, then ever wider merges of them."""
    merged = [_greedy_cover(workload, exponent) for exponent in _WIDTH_EXPONENTS]
    return list({frozenset(cover): cover for cover in [workload.tops, *merged]}.values())


def _greedy_cover(workload: Workload, exponent: float) -> tuple[Columns, ...]:
    """Widen the largest table left, a column at a time, and keep the width with the best price."""
    names = list(workload.sizes)
    sizes = np.array([workload.sizes[name] for name in names], float)
    tops = sorted(workload.tops, key=workload.cells, reverse=True)
    has = np.array([[name in top for name in names] for top in tops], float)
    cells = np.array([workload.cells(top) for top in tops], float)
    cover = []
    while len(cells):
        roots, alone = np.sqrt(cells), cells ** (exponent + 0.25)
        chosen = has[0] > 0
        best, best_price = chosen, np.inf
        while True:
            lacking = has @ ~chosen
            inside, width = lacking == 0, sizes[chosen].prod()
            price = width**exponent * np.sqrt(roots[inside].sum()) / alone[inside].sum()
            if price < best_price:
                best, best_price = chosen, price
            # Tables that lack one column count in full, and those further off break ties.
            promise = (roots * 0.1**lacking) @ has / sizes ** (2 * exponent)
            promise[chosen | (width * sizes > _MOST_MERGED_CELLS)] = 0
            if not promise.any():
                break
            chosen = chosen | (np.arange(len(names)) == promise.argmax())
        cover.append(tuple(name for name, taken in zip(names, best, strict=True) if taken))
        left = has @ ~best > 0
        has, cells = has[left], cells[left]
    return tuple(cover)
