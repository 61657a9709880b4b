"""A fitted model, on the scaled rows and in the user's units."""

from dataclasses import dataclass

import numpy as np

from hushtable.arrays import Floats
from hushtable.intervals import DEVIATIONS
from hushtable.privacy.calibration import Noise


@dataclass(frozen=True, kw_only=True, eq=False)
class Region:
    """A 95% interval for any w.theta is w.centre +- sqrt(w' spread w)."""

    centre: Floats
    spread: Floats

    @classmethod
    def around(cls, centre: Floats, covariance: Floats, noise: Noise) -> "Region":
        return cls(centre=centre, spread=covariance * DEVIATIONS[noise.kind] ** 2)


@dataclass(frozen=True, kw_only=True, eq=False)
class Fit:
    """`theta` has a place for the intercept and for each scaled x, and is 0 where none is fitted."""

    theta: Floats
    region: Region | None = None
    is_swamped: bool = False

    def in_units(self, origin: Floats, unit: Floats) -> Floats:
        """Three rows: the coefficients, and the low and high ends of their intervals or else NaN.

        Each x, and last y, was scaled to (value - origin) / unit.
        """
        change = np.diag(np.append(1.0, 1 / unit[:-1]))
        change[0, 1:] = -origin[:-1] / unit[:-1]
        value = change @ self.theta
        low = high = np.full_like(value, np.nan)
        if self.region:
            centre = change @ self.region.centre
            half = np.sqrt(np.abs((change @ self.region.spread * change).sum(1)))
            low, high = np.minimum(value, centre - half), np.maximum(value, centre + half)
        lines = np.array([value, low, high]) * unit[-1]
        lines[:, 0] += origin[-1]
        return np.asarray(lines)
