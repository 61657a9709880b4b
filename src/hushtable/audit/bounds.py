"""From how often an event happened on each input to a lower bound on epsilon.

Under (epsilon, delta)-DP every event has TPR <= e^epsilon FPR + delta, so epsilon >= ln((TPR - delta) / FPR).
"""

import math

import numpy as np

from hushtable.arrays import Floats, Integers
from hushtable.intervals import least_rate


def epsilon_lower(hits: int, false_hits: int, trials: int, delta: float, risk: float) -> float:
    """Too high with chance at most `risk`, by an exact (Clopper-Pearson) bound on each rate."""
    tpr = least_rate(hits, trials, risk / 2)
    fpr = 1 - least_rate(trials - false_hits, trials, risk / 2)
    return math.log(max((tpr - delta) / fpr, 1))


def promise(hits: Integers, false_hits: Integers, trials: int, delta: float, caution: Floats) -> Floats:
    """A quick likeness of e^`epsilon_lower`, `caution` standard errors out (Wilson). It only ranks events."""

    def rate(count: Integers, z: Floats) -> Floats:
        reach = z * np.sqrt(count * (1 - count / trials) + z**2 / 4)
        return np.asarray((count + z**2 / 2 + reach) / (trials + z**2))

    return (rate(hits, -caution) - delta) / rate(false_hits, caution)
