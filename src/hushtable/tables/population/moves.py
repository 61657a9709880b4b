"""The compiled inner loop of the repair. Importing this loads Numba."""

import numpy as np

from hushtable.arrays import Floats, Integers
from hushtable.tables.compiling import compiled

_LANES = 8  # lines are padded to whole vector registers


@compiled
def move_people(
    levels: Integers,
    counts: Integers,
    used: int,
    limit: int,
    axis: int,
    excess: Floats,
    starts: Integers,
    others: Integers,
    strides: Integers,
    weights: Floats,
    price: float,
) -> int:
    """Offer each of the first `used` rows its best level in one column; return how many rows there are then.

    `excess` stacks table less target for the margins that hold the column, which runs along its last axis.
    A row meets margin m in line `starts[m] + row[others[:, m]] @ strides[:, m]`. A row moves whole, or
    splits in two if that lowers the loss by `price` more and there are fewer than `limit` rows.
    """
    margins, size = len(weights), excess.shape[1]
    curve = weights.sum()
    # The search reads a weighted copy in single precision, four lines at a time; the last line is zero.
    pressure = np.zeros((len(excess) + 1, -(-size // _LANES) * _LANES), dtype=np.float32)
    for margin in range(margins):
        for line in range(starts[margin], starts[margin + 1]):
            for level in range(size):
                pressure[line, level] = weights[margin] * excess[line, level]
    lines = np.full(margins + 3, len(excess), dtype=np.uint64)
    slope = np.empty(pressure.shape[1], dtype=np.float32)
    end = used
    for row in range(used):
        for margin in range(margins):
            lines[margin] = starts[margin]
        for other in range(len(others)):
            for margin in range(margins):
                lines[margin] += np.uint64(levels[row, others[other, margin]] * strides[other, margin])
        for level in range(len(slope)):
            slope[level] = 0
        for margin in range(0, margins, 4):
            a, b, c, d = lines[margin], lines[margin + 1], lines[margin + 2], lines[margin + 3]
            for level in range(len(slope)):
                slope[level] += (
                    pressure[a, level] + pressure[b, level] + pressure[c, level] + pressure[d, level]
                )
        old = new = np.int64(levels[row, axis])
        least = slope[old]
        for level in range(size):
            if slope[level] < least:
                new, least = np.int64(level), slope[level]
        drop = slope[old] - least
        if drop <= curve:
            continue
        # Moving k people lowers half the squared distance by k * (drop - curve * k).
        whole, part = counts[row], min(counts[row], round(drop / (2 * curve)))
        whole_gain, part_gain = whole * (drop - curve * whole), part * (drop - curve * part)
        if end < limit and part_gain > max(whole_gain, 0) + price:
            for column in range(levels.shape[1]):
                levels[end, column] = levels[row, column]
            levels[end, axis], counts[end], moved = new, part, part
            counts[row] -= part
            end += 1
        elif whole_gain > 0:
            levels[row, axis], moved = new, whole
        else:
            continue
        for margin in range(margins):
            for place, change in (old, -moved), (new, moved):
                excess[lines[margin], place] += change
                pressure[lines[margin], place] = weights[margin] * excess[lines[margin], place]
    return end
