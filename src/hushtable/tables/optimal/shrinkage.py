"""What a noisy cell most likely holds, given the cells around it: empirical Bayes on released values.

A table's margins suggest a count for each cell. The truth is taken to be near it, loosely related to it, or
all but zero, in proportions that are learnt from the noisy table. The tails are heavy, so a count that is
well clear of its noise is left alone.
"""

import numpy as np

from hushtable.arrays import Floats, Integers

# Log-logistic distributions of truth / expected: the mean and standard deviation of the logarithm.
_KINDS = np.array([(0.0, 0.2), (-0.5, 1.0), (-5.0, 1.0)])
_LOGISTIC_SCALE = np.sqrt(3) / np.pi
_EDGES = np.linspace(0, 1, 21)[:, None]
_REACH = 5  # deviations each way from the estimate
_BLOCK = 2**11
_RAKING_ROUNDS = 6
_LEARNING_ROUNDS = 15
_PRIOR_CELLS = 0.5


def expected_from_margins(table: Floats, start: Floats | float = 1.0) -> Floats:
    """The positive table with the same margins, and no interaction of all the columns but that of `start`."""
    margins = {axis: table.sum(axis, keepdims=True) for axis, n in enumerate(table.shape) if n > 1}
    expected = np.full_like(table, table.mean()) * start
    for _ in range(_RAKING_ROUNDS):
        for axis, margin in margins.items():
            expected *= margin / expected.sum(axis, keepdims=True)
    return expected


def posterior(
    estimate: Floats, deviation: Floats, expected: Floats, group: Integers
) -> tuple[Floats, Floats]:
    """Each cell's posterior median and variance. Cells of one `group` share their proportions."""
    blocks = [slice(start, start + _BLOCK) for start in range(0, len(estimate), _BLOCK)]
    evidence = [_chances(estimate[at], deviation[at], expected[at])[1].sum(1) for at in blocks]
    proportions = _learn(np.concatenate(evidence, axis=1), group)
    median, variance = np.empty_like(estimate), np.empty_like(estimate)
    for at in blocks:
        edges, by_kind = _chances(estimate[at], deviation[at], expected[at])
        chances = np.einsum("kc,kbc->bc", proportions[:, group[at]], by_kind)
        chances /= chances.sum(0)
        below_median = np.clip((0.5 - chances.cumsum(0)) / chances + 1, 0, 1)
        median[at] = edges[0] + (below_median * np.diff(edges, axis=0)).sum(0)
        middles = (edges[1:] + edges[:-1]) / 2
        variance[at] = (chances * (middles - (chances * middles).sum(0)) ** 2).sum(0)
    return median, variance


def _chances(estimate: Floats, deviation: Floats, expected: Floats) -> tuple[Floats, Floats]:
    """Bins of true counts, finer towards zero, and prior times likelihood by kind, bin and cell."""
    estimate = np.maximum(estimate, -_REACH * deviation)
    low = np.sqrt(np.maximum(estimate - _REACH * deviation, 0))
    high = np.sqrt(np.maximum(estimate, 0) + _REACH * deviation)
    edges = (low + (high - low) * _EDGES) ** 2
    likelihood = np.exp(-((((edges[1:] + edges[:-1]) / 2 - estimate) / deviation) ** 2) / 2)
    centres, spreads = _KINDS.T[:, :, None, None]
    # Chance alone spreads the logarithm of a count by about 1 / sqrt(count).
    scales = _LOGISTIC_SCALE * np.sqrt(spreads**2 + 1 / (expected + 1))
    cumulative = np.tanh((np.log(edges / expected + 1e-30) - centres) / (2 * scales))
    # Far out in a tail the differences are rounding error, and the floor makes the prior flat.
    return edges, np.maximum(np.diff(cumulative, axis=1), 1e-12) * likelihood


def _learn(evidence: Floats, group: Integers) -> Floats:
    """Each group's proportions of the kinds, up to a factor, by expectation maximisation."""
    proportions = np.ones((len(evidence), group.max() + 1))
    for _ in range(_LEARNING_ROUNDS):
        belongs = evidence * proportions[:, group]
        belongs /= belongs.sum(0)
        proportions = np.array([np.bincount(group, kind) for kind in belongs]) + _PRIOR_CELLS
    return proportions
