"""What the one-column tables settle: the number of people, the levels shown, and the levels modelled."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from hushtable.arrays import Floats
from hushtable.curator.mechanisms.merged import Starts
from hushtable.measurement import Measurement
from hushtable.tables.adaptive.histograms import Histogram, adding_up, denoised, merged
from hushtable.tables.facts.limits import Limits, limits_of, shown_together
from hushtable.tables.facts.masks import Mask
from hushtable.tables.unbiased import Unbiased
from hushtable.tables.workload import Workload

_KNOWN_VARIANCE = 1 / 16  # of public totals, beside a measurement's: any firmer only slows the fit
_LEAST_VARIANCE = 1.0  # the model does not resolve single people
_LEAST_RUN = 5.0  # deviations of the noise, in two neighbouring runs together
_MOST_RUNS = 512  # roughly, in a column
_UNSEEN = 1e-3  # people in a level that seems empty, so that every run can be split


@dataclass(frozen=True, kw_only=True, eq=False)
class Outline:
    """Arrays leave out a spare level that is not shown. The model tells only `runs` of levels apart."""

    total: float
    limits: Limits
    histograms: dict[str, Histogram]
    shares: dict[str, Floats]
    runs: dict[str, Starts]
    ordered: frozenset[str]


def outline_of(workload: Workload, measurements: Sequence[Measurement]) -> Outline:
    """From noisy tables, among which are the `counts` of each column."""
    singles = [each for each in measurements if each.kind == "counts"]
    alone = replace(workload, tops=tuple(each.columns for each in singles), facts=None)
    limits = limits_of(workload, shown_together(workload, Unbiased(alone, singles).shown_sizes()))
    total = max(_noisy_total(measurements) if limits.totals is None else float(limits.totals.sum()), 1)
    histograms, shares, runs = {}, {}, {}
    for each in singles:
        (name,), variance = each.columns, variance_of(each)
        if (known := limits.known_table(each.columns)) is None:
            histograms[name] = denoised(each.scaled[: limits.sizes[name]], variance)
        else:
            histograms[name] = Histogram(known * 1.0, np.full(len(known), variance * _KNOWN_VARIANCE))
        counts = adding_up(histograms[name], total) * ~limits.forbidden_in(each.columns) + _UNSEEN
        shares[name] = counts / counts.sum()
        least = max(_LEAST_RUN * variance**0.5 / total, 1 / _MOST_RUNS)
        runs[name] = _parted(merged(shares[name], tuple(range(len(counts))), least), name, limits)
    return Outline(
        total=total, limits=limits, histograms=histograms, shares=shares, runs=runs, ordered=workload.ordered
    )


def variance_of(measurement: Measurement) -> float:
    return max(measurement.variance, _LEAST_VARIANCE)


def edges(mask: Mask, axis: int) -> set[int]:
    """The levels at which a mask changes along one axis."""
    lines = np.moveaxis(mask, axis, 0).reshape(mask.shape[axis], -1)
    return {0, *(np.flatnonzero((lines[1:] != lines[:-1]).any(1)) + 1).tolist()}


def _parted(runs: Starts, name: str, limits: Limits) -> Starts:
    """No run straddles the edge of what is forbidden, unless the edges are too many."""
    masks = [(mask, columns.index(name)) for columns, mask in limits.forbidden.items() if name in columns]
    cuts = set[int]().union(*(edges(*each) for each in masks))
    return tuple(sorted({*runs, *cuts})) if len(cuts) <= _MOST_RUNS else runs


def _noisy_total(measurements: Sequence[Measurement]) -> float:
    precisions = [1 / (variance_of(each) * each.values.size) for each in measurements]
    return float(np.average([each.scaled.sum() for each in measurements], weights=precisions))
