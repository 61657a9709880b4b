"""The compiled inner loops of the mixture. Importing this loads Numba."""

import numpy as np

from hushtable.arrays import Integers
from hushtable.tables.adaptive.mixture import Singles
from hushtable.tables.compiling import compiled


@compiled
def inner_products(first: Singles, second: Singles) -> Singles:
    """`first @ second.T`. BLAS rounds by its number of threads, and a rerun must give the same figures."""
    products = np.empty((len(first), len(second)), np.float32)
    for i in range(len(first)):
        for j in range(len(second)):
            total = np.float32(0)
            for k in range(first.shape[1]):
                total += first[i, k] * second[j, k]
            products[i, j] = total
    return products


@compiled
def misfit_gradient(
    chances: Singles, spans: Integers, axes: Integers, tables: Integers, targets: Singles, weights: Singles
) -> Singles:
    """The gradient in `chances` of half the sum, over all tables' cells, of weight * (cell - target)^2.

    A cell is the sum over components of the product of its spans' chances. Span s adds up the rows
    `spans[s, 0]:spans[s, 1]` of `chances`, axis a has the spans `axes[a]:axes[a + 1]`, and row t of `tables`
    lists a table's axes, padded with -1. The tables' cells lie end to end in `targets` and `weights`.
    """
    width = chances.shape[1]
    sums = np.zeros((len(spans), width), np.float32)
    for span in range(len(spans)):
        for row in range(spans[span, 0], spans[span, 1]):
            for k in range(width):
                sums[span, k] += chances[row, k]

    slopes = np.zeros_like(sums)
    # A walk over each table's cells. `before[d]` is the product along the first d axes, and `after[d]` the
    # gradient in that product, from the cells that were visited under it.
    before = np.ones((tables.shape[1], width), np.float32)
    after = np.zeros_like(before)
    at = np.zeros(tables.shape[1], np.int64)
    cell = 0
    for table in tables:
        last = (table >= 0).sum() - 1
        depth, at[0] = 0, axes[table[0]]
        while True:
            while depth < last:
                span = at[depth]
                for k in range(width):
                    before[depth + 1, k] = before[depth, k] * sums[span, k]
                    after[depth + 1, k] = 0
                depth += 1
                at[depth] = axes[table[depth]]
            product, back = before[last], after[last]
            for span in range(axes[table[last]], axes[table[last] + 1]):
                own, slope = sums[span], slopes[span]
                fitted = np.float32(0)
                for k in range(width):
                    fitted += product[k] * own[k]
                pull = weights[cell] * (fitted - targets[cell])
                cell += 1
                for k in range(width):
                    slope[k] += pull * product[k]
                for k in range(width):
                    back[k] += pull * own[k]
            depth -= 1
            while depth >= 0:
                span = at[depth]
                for k in range(width):
                    slopes[span, k] += after[depth + 1, k] * before[depth, k]
                for k in range(width):
                    after[depth, k] += after[depth + 1, k] * sums[span, k]
                at[depth] += 1
                if at[depth] < axes[table[depth] + 1]:
                    break
                depth -= 1
            if depth < 0:
                break

    gradient = np.zeros_like(chances)
    for span in range(len(spans)):
        for row in range(spans[span, 0], spans[span, 1]):
            for k in range(width):
                gradient[row, k] += slopes[span, k]
    return gradient
