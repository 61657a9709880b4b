"""How often each way of choosing a winner names the true one, for the discrete forms that really run."""

import math
import os
import re
from collections.abc import Callable
from fractions import Fraction
from pathlib import Path

import numpy as np

from hushtable.arrays import Floats
from hushtable.errors import OutputError, PlanError, suggestion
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
_COLOURS = ["#0072b2", "#e69f00", "#009e73", "#cc79a7", "#444444"]
_DASHES = ["none", "7 3", "2 3", "9 3 2 3", "none"]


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
    _check(epsilon, delta if method in ("gaussian", "stability") else 0.5, candidates)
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


def _check(epsilon: float, delta: float, candidates: int) -> None:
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


class Picture(str):
    """SVG text, which a notebook draws."""

    def _repr_svg_(self) -> str:
        return str(self)


def plot_winners(
    epsilon: float = 1, delta: float = 1e-6, candidates: int = 2, path: str | os.PathLike[str] | None = None
) -> Picture:
    """Every method's chance of naming the true winner against its lead. With `path` it is also saved."""
    _check(epsilon, delta, candidates)
    far = (math.log(candidates / delta) + 8) / epsilon
    power = 10 ** max(0, math.floor(math.log10(far / 6)))
    tick = next(power * factor for factor in (1, 2, 5, 10) if 6 * power * factor >= far)
    last = tick * math.ceil(far / tick)
    leads = sorted({round(last * step / 60) for step in range(61)})

    def x(lead: int) -> str:
        return f"{64 + 440 * lead / last:.1f}"

    def y(chance: float) -> float:
        return round(330 - 270 * chance, 1)

    marks = [
        '<rect width="720" height="390" fill="white"/>',
        '<text x="64" y="24" font-size="16" font-weight="bold">Chance of naming the true winner</text>',
        f'<text x="64" y="43">epsilon {float(epsilon):g}, {candidates:,} candidates; '
        f"delta {float(delta):g} for the last two methods</text>",
        '<text x="284" y="374" text-anchor="middle">Lead in votes</text>',
    ]
    for chance in (0, 0.25, 0.5, 0.75, 1):
        marks.append(f'<path d="M64 {y(chance)}H504" stroke="#ddd"/>')
        marks.append(f'<text x="56" y="{y(chance) + 4}" text-anchor="end">{chance:.0%}</text>')
    marks += [f'<text x="{x(n)}" y="350" text-anchor="middle">{n:,}</text>' for n in range(0, last + 1, tick)]
    for place, (method, words) in enumerate(METHODS.items()):
        pen = f'fill="none" stroke="{_COLOURS[place]}" stroke-width="2" stroke-dasharray="{_DASHES[place]}"'
        points = (f"{x(n)},{y(chance_of_winner(method, n, epsilon, delta, candidates))}" for n in leads)
        marks.append(f'<polyline points="{" ".join(points)}" {pen}/>')
        marks.append(f'<path d="M520 {70 + 24 * place}h28" {pen}/>')
        marks.append(f'<text x="554" y="{74 + 24 * place}">{words}</text>')
    picture = Picture(
        '<svg xmlns="http://www.w3.org/2000/svg" width="720" height="390" viewBox="0 0 720 390" role="img" '
        'font-family="sans-serif" font-size="13">\n' + "\n".join(marks) + "\n</svg>\n"
    )
    if path is not None:
        try:
            Path(path).write_text(picture, encoding="utf-8")
        except OSError as fault:
            raise OutputError(
                f"{path}: cannot save the plot ({fault.strerror}). Give another path."
            ) from None
    return picture
