"""The consistent, non-negative tables that agree best with what was measured and with beliefs about cells."""

from dataclasses import dataclass

import numpy as np

from hushtable.arrays import Floats
from hushtable.tables.basis import Basis

_STIFFNESS = 6
_RELAXATION = 1.7
_MOST_ROUNDS = 400


@dataclass(frozen=True, kw_only=True, eq=False)
class Projection:
    """Minimise sum(weights (coordinates - target)^2) + sum(firmness cells^2 - 2 pull cells).

    Cells lie between 0 and `ceiling`. `deviation` is the noise in each cell, the same throughout a top: the
    solver's steps and its tolerance are in that unit, so the size of the counts does not matter.
    """

    basis: Basis
    target: Floats
    weights: Floats
    deviation: Floats
    ceiling: Floats
    firmness: Floats | float = 0.0
    pull: Floats | float = 0.0

    def solve(self, start: Floats, tolerance: float) -> Floats:
        """By ADMM, whose two steps are closed forms: one makes tables agree, one treats each cell alone."""
        basis = self.basis
        stiffness = _STIFFNESS / self.deviation**2
        inverse = 1 / (self.weights + basis.gram(stiffness))
        measured = self.weights * self.target
        keep, shift = stiffness / (stiffness + self.firmness), self.pull / (stiffness + self.firmness)
        cells, debt = np.clip(start, 0, self.ceiling), np.zeros_like(start)
        for round_ in range(_MOST_ROUNDS):
            consistent = basis.to_cells((measured + basis.from_cells(stiffness * (cells - debt))) * inverse)
            step = consistent - cells
            debt += cells + _RELAXATION * step
            cells = np.minimum(np.maximum(keep * debt + shift, 0), self.ceiling)
            debt -= cells
            if round_ and np.abs(step / self.deviation).max() < tolerance:
                break
        return cells
