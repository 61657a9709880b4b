"""What randomized reports say about the people who gave them."""

import os
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from hushtable.arrays import Floats, Integers
from hushtable.errors import DataError
from hushtable.intervals import least_rate
from hushtable.local.encoding import Encoding
from hushtable.local.reports import Reports

_TAIL = 0.025
_NORMAL_REACH = NormalDist().inv_cdf(1 - _TAIL)


@dataclass(frozen=True, kw_only=True, eq=False)
class Shares:
    """For each level, a part of all who reported. `share` is never negative and adds up to 1.

    `low` and `high` are a 95% interval, and `variance` is that of `unbiased` if the truth is `share`.
    """

    reports: int
    levels: list[str]
    share: Floats
    unbiased: Floats
    low: Floats
    high: Floats
    variance: Floats


@dataclass(frozen=True, kw_only=True)
class Mean:
    """Of the clamped numbers. `value` is `unbiased` kept within the range; `low` to `high` is 95%."""

    reports: int
    value: float
    unbiased: float
    low: float
    high: float


def estimate(reports: Reports | str | os.PathLike[str]) -> Shares | Mean:
    """From reports, or the file, folder or glob where they were saved. They carry their own parameters."""
    if not isinstance(reports, Reports | str | os.PathLike):
        raise DataError("Give the reports that `randomize` returned, or the path where they were saved.")
    if not isinstance(reports, Reports):
        reports = Reports.load(reports)
    question, count = reports.question, len(reports)
    if not count:
        raise DataError("There are no reports to estimate from. Collect some first.")
    mentions = question.encoding.mentions(reports.starts, reports.steps)[: len(question.labels)]
    if question.bounds:
        return _mean(question.encoding, question.bounds, int(mentions[1]), count)
    return _shares(question.encoding, list(question.labels), mentions, count)


def _shares(encoding: Encoding, labels: list[str], mentions: Integers, count: int) -> Shares:
    own, other = encoding.chances
    unbiased = (mentions - count * other) / (own - other)
    slope = (1 - own - other) / (own - other)  # of the variance, in the true count

    def end(side: int) -> Floats:
        """The true count that is just too far away by its own deviation, allowing half a mention."""
        centre = unbiased + side * 0.5 / (own - other)
        centre = np.maximum(centre, 0) if side < 0 else np.minimum(centre, count)
        shift = _NORMAL_REACH**2 * slope / 2
        reach = np.sqrt(np.maximum(shift**2 + _NORMAL_REACH**2 * encoding.variance(count, centre), 0))
        return np.asarray(np.clip((centre + shift + side * reach) / count, 0, 1))

    share = nearest_shares(unbiased / count)
    return Shares(
        reports=count,
        levels=labels,
        share=share,
        unbiased=unbiased / count,
        low=end(-1),
        high=end(1),
        variance=encoding.variance(count, share * count) / count**2,
    )


def nearest_shares(values: Floats) -> Floats:
    """The projection onto shares that add up to 1, which is never further from the truth in squares."""
    excess = (np.sort(values)[::-1].cumsum() - 1) / np.arange(1, values.size + 1)
    return np.asarray(np.maximum(values - excess.max(), 0))


def _mean(encoding: Encoding, bounds: tuple[float, float], highs: int, count: int) -> Mean:
    """Clopper and Pearson's interval: coins of unequal chances stray less than equal ones (Hoeffding)."""
    (own, other), (low, high) = encoding.chances, bounds
    least, most = least_rate(highs, count, _TAIL), 1 - least_rate(count - highs, count, _TAIL)
    means = low + (high - low) * (np.array([highs / count, least, most]) - other) / (own - other)
    value, lowest, highest = np.clip(means, low, high).tolist()
    return Mean(reports=count, value=value, unbiased=float(means[0]), low=lowest, high=highest)
