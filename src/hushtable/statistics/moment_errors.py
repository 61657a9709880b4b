"""The errors of counts, sums, means and variances, from their noise alone. It mirrors their intervals."""

import math
from dataclasses import dataclass

import numpy as np

from hushtable.arrays import Floats
from hushtable.curator.mechanisms.moments import GroupCounts, GroupSums, Moments
from hushtable.intervals import margin
from hushtable.part import Forecast
from hushtable.privacy.calibration import Noise
from hushtable.sampling_error import NOISE_ALONE
from hushtable.statistics.ratios import MISS, MISS_OF_THE_SQUARES, deviations
from hushtable.statistics.subject import Subject


@dataclass(frozen=True)
class _Shape:
    """How a number from 0 to 1 lies: the parts' weights in the error, and the variance of a row's term."""

    weights: Floats
    variance: float


def moment_forecast(
    subject: Subject, question: GroupCounts | GroupSums | Moments, noise: Noise, rows: float | None
) -> Forecast:
    step = float(question.step(subject.spec.unit)) / subject.chance
    if not isinstance(question, Moments):
        return _total(subject, margin(noise, step), rows)
    position = np.linspace(0, 1, question.degree + 1)
    if subject.asked.count:
        return _total(subject, margin(noise, step, np.ones(len(position) + 1)), rows)
    low, width = float(question.grid.low), float(question.grid.high - question.grid.low)
    if subject.asked.sum:
        return _total(subject, margin(noise, step, low + width * position), rows)
    return _ratio(subject, noise, step, position, width, rows)


def _total(subject: Subject, noise: float, rows: float | None) -> Forecast:
    sampling = subject.sampling
    if sampling is None or rows is None:
        return Forecast(description=subject.title, error=noise, notes=[NOISE_ALONE] * bool(sampling))
    if subject.asked.count:
        square, worst = 1.0, sampling.count_error(rows, noise)
    else:
        low, high = map(float, subject.bounds)
        square, largest = (low**2 + low * high + high**2) / 3, max(low**2, high**2)
        # The interval rests on a noisy sum of squares, and adds what the sample may have missed.
        seen = sampling.most_counted(rows, 0) + 2 * noise / math.sqrt(largest) + sampling.spread
        worst = sampling.with_luck(noise, seen * largest)
    typical = sampling.with_luck(noise, rows * square)
    return Forecast(description=subject.title, error=worst, typical=typical)


def _ratio(
    subject: Subject, noise: Noise, step: float, position: Floats, width: float, rows: float | None
) -> Forecast:
    """Noise matters most when the numbers lie at one end of the range, and a sample when they lie at both."""
    if subject.asked.mean:
        scale, most, miss = width, 1.0, MISS
        usual, extreme = _Shape(position - 1 / 2, 1 / 12), _Shape(position, 1 / 4)
        note = "The error is least when the mean lies in the middle of the range, and worst at either end."
    else:
        scale, most, miss = width**2, 1 / 4, MISS_OF_THE_SQUARES
        usual, extreme = _Shape(np.array([1, -2, 1]) / 6, 1 / 180), _Shape(np.array([0.0, 0, 1]), 1 / 4)
        note = "The error is least when the numbers spread over the range, and worst when they hug one end."
    reach = deviations(miss, noise.kind == "laplace") * math.sqrt(noise.variance) * step
    typical, worst = margin(noise, step, usual.weights), reach * float(np.linalg.norm(extreme.weights))
    sampling = subject.sampling
    if rows is None:
        return Forecast(
            description=subject.title,
            error=scale * worst,
            typical=scale * typical,
            per_row=True,
            notes=[note, *[NOISE_ALONE] * bool(sampling)],
        )
    doubt = reach * math.sqrt(len(position))  # about the rows, which are noisy too
    if sampling:
        note = "The worst allows for numbers at the ends of the range, which make a sample vary most."
        unseen = sampling.spread + doubt
        typical = sampling.with_luck(typical, rows * usual.variance)
        worst = sampling.with_luck(worst, rows * extreme.variance + unseen)
        doubt = sampling.most_counted(rows, doubt) - rows
    return Forecast(
        description=subject.title,
        error=scale * (min(worst / (rows - doubt), most) if rows > doubt else most),
        typical=scale * min(typical / rows, most),
        notes=[note],
    )
