"""Masks of forbidden cells, and what several of them imply together, by eliminating one column at a time."""

import math
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

Mask = NDArray[np.bool_]
Masks = Mapping[tuple[str, ...], Mask]
"""No row is in a cell where a mask is true. Each has an axis for each of its columns."""


def joined(masks: Iterable[tuple[tuple[str, ...], Mask]]) -> Masks:
    """One mask for each set of columns, less those that forbid nothing."""
    found: dict[tuple[str, ...], Mask] = {}
    for columns, mask in masks:
        if mask.any():
            found[columns] = np.asarray(found.get(columns, False) | mask)
    return found


def spread(table: NDArray[Any], columns: Sequence[str], over: Sequence[str]) -> NDArray[Any]:
    """A table, shaped to broadcast against one of the columns `over`, which hold its own in any order."""
    ordered = table.transpose([columns.index(name) for name in over if name in columns])
    return ordered.reshape([table.shape[columns.index(name)] if name in columns else 1 for name in over])


def summed_to(table: NDArray[Any], columns: Sequence[str], kept: Collection[str]) -> NDArray[Any]:
    return np.asarray(table.sum(tuple(axis for axis, name in enumerate(columns) if name not in kept)))


def eliminate(
    masks: Masks, sizes: Mapping[str, int], kept: Collection[str]
) -> tuple[Masks, list[tuple[str, Masks]]]:
    """Masks of the `kept` columns that forbid just what no levels of the others could make allowed.

    Also each other column with the masks that it took away. Filled in backwards, every one of those columns
    has a level that its masks allow.
    """
    buckets: list[tuple[str, Masks]] = []
    while waiting := [name for name in sizes if name not in kept and any(name in each for each in masks)]:
        linked = {
            name: tuple(
                other
                for other in sizes
                if other != name and any({name, other} <= set(each) for each in masks)
            )
            for name in waiting
        }
        # Short columns go first, so that a long one is filled in before the groups that it falls into.
        name = min(waiting, key=lambda each: (len(linked[each]), sizes[each]))
        bucket = {columns: mask for columns, mask in masks.items() if name in columns}
        rest = [(columns, mask) for columns, mask in masks.items() if name not in columns]
        masks = joined([*rest, (linked[name], _without(name, bucket, linked[name]))])
        buckets.append((name, bucket))
    return masks, buckets


def implied(masks: Masks, sizes: Mapping[str, int], columns: tuple[str, ...]) -> Mask:
    """The cells of a table that hold no allowed row."""
    forbidden = np.zeros([sizes[name] for name in columns], bool)
    for names, mask in eliminate(masks, sizes, columns)[0].items():
        forbidden |= spread(mask, names, columns)
    return forbidden


def _without(name: str, bucket: Masks, others: tuple[str, ...]) -> Mask:
    operands: list[Any] = []
    for columns, mask in bucket.items():
        operands += [(~mask).astype(np.float32), [(*others, name).index(each) for each in columns]]
    is_large = math.prod(mask.size for mask in bucket.values()) > 2**16
    return np.asarray(np.einsum(*operands, list(range(len(others))), optimize=is_large) == 0)
