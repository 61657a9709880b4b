"""How often each way of choosing a winner names the true one, for the discrete forms that really run."""

import math
import re
from collections.abc import Callable
from fractions import Fraction

import numpy as np

from hushtable.arrays import Floats
from hushtable.errors import PlanError, suggestion
from hushtable.privacy.thresholds import stability_threshold
from hushtable.privacy.zcdp import rho_within

METHODS = {
    "permute-and-flip": "permute-and-flip",
    "exponential": "exponential mechanism",
    "laplace": "noisy max, Laplace",
    "gaussian": "noisy max, Gaussian",
    "stability": "distance to instability",
}
"""Each method's name in a plan, and in words."""

_FILLERS = re.compile(r"[^a-z]|report|noisy|noise|max|mechanism|distance.?to|with|and")
_ALIASES = {"instability": "stability", "gauss": "gaussian", "gumbel": "exponential"}
_WIDEST_LATTICE = 2000


def method_named(given: str, place: str = "method") -> str:
    """The method that `given` spells, in any case and with any separators, such as "Noisy max (Laplace)"."""
    known = {_FILLERS.sub("", name): name for name in METHODS} | _ALIASES
    if (method := known.get(_FILLERS.sub("", str(given).lower()))) is None:
        raise PlanError(
            f'{place}: "{given}" is not a way to choose a winner. {suggestion(str(given), METHODS)}'
        )
    return method


def chance_of_winner(
    method: str, lead: int, epsilon: float, delta: float = 1e-6, candidates: int = 2
) -> float:
    """The chance of naming a level that is `lead` votes ahead of each of the other candidates.

    Neighbours add or remove one voter. Only `gaussian` and `stability` use delta.
    """
    method = method_named(method)
    check_contest(epsilon, delta if method in ("gaussian", "stability") else 0.5, candidates)
    if not isinstance(lead, int | np.integer) or lead < 0:
        raise PlanError(f"lead must be a whole number of votes, 0 or more, not {lead!r}.")
    behind = math.exp(-epsilon * lead)
    if method == "exponential":
        return 1 / (1 + (candidates - 1) * behind)
    if method == "permute-and-flip":
        return float(_first_among(np.array(behind), candidates))
    if method == "laplace":
        return _noisy_max(lambda x: -np.abs(x), 1 / float(epsilon), lead, candidates)
    if method == "gaussian":
        sigma = 1 / math.sqrt(2 * rho_within(Fraction(epsilon), Fraction(delta)))
        return _noisy_max(lambda x: -(x**2) / 2, sigma, lead, candidates)
    needed = 1 + stability_threshold(1 / Fraction(epsilon), Fraction(delta)) - lead
    tail = math.exp(-epsilon * max(needed, 1 - needed)) / (1 + math.exp(-epsilon))
    return (tail if needed > 0 else 1 - tail) / (1 if lead else candidates)


def check_contest(epsilon: float, delta: float, candidates: int) -> None:
    if not (isinstance(epsilon, int | float | Fraction) and 1e-6 <= epsilon < math.inf):
        raise PlanError(f"epsilon must be a number, 0.000001 or more, not {epsilon!r}.")
    if not (isinstance(delta, int | float | Fraction) and 0 < delta < 1):
        raise PlanError(f"delta must be above 0 and below 1 for gaussian and stability, not {delta!r}.")
    if not isinstance(candidates, int | np.integer) or candidates < 2:
        raise PlanError(f"candidates must be a whole number, 2 or more, not {candidates!r}.")


def _first_among(chance: Floats, candidates: int) -> Floats:
    """The chance of winning a fair draw that each other candidate enters with this `chance`."""
    chance = np.clip(chance, 1e-300, 1 - 1e-16)
    return np.asarray(-np.expm1(candidates * np.log1p(-chance)) / (candidates * chance))


def _noisy_max(log_weight: Callable[[Floats], Floats], scale: float, lead: int, candidates: int) -> float:
    """Sum over the leader's noise. Noise too wide to list is summed on a coarser lattice, to about 1e-4."""
    stride = math.ceil(scale / _WIDEST_LATTICE)
    scale, lead = scale / stride, round(lead / stride)
    reach = math.ceil(scale * (40 + math.log(candidates)))
    chances = np.exp(log_weight(np.arange(-reach, reach + 1) / scale))
    chances /= chances.sum()
    tied = np.append(chances, np.zeros(min(lead, len(chances))))[-len(chances) :]
    ahead = np.append(tied[::-1].cumsum()[::-1][1:], 0).clip(0, 1 - 1e-16)
    unbeaten = np.exp((candidates - 1) * np.log1p(-ahead))
    return min(float(chances @ (unbeaten * _first_among(tied / (1 - ahead), candidates))), 1.0)
