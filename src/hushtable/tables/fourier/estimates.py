"""Unbiased tables straight from the noisy coefficients, and how far their noise can reach."""

import math
from collections.abc import Mapping, Sequence

import numpy as np

from hushtable.arrays import Floats
from hushtable.curator.mechanisms.coefficients import KIND, bits, signs
from hushtable.intervals import COVERAGE, Terms, half_width
from hushtable.measurement import Measurement
from hushtable.tables.workload import Columns, subsets


class Spectrum:
    """The noisy coefficients. All have the same noise."""

    def __init__(self, sizes: Mapping[str, int], measurements: Sequence[Measurement]) -> None:
        self.sizes = sizes
        self.blocks = {each.columns: each for each in measurements if each.kind == KIND}
        self.noise, self.step = self.blocks[()].added, float(self.blocks[()].step)
        self.number = sum(each.values.size for each in self.blocks.values())

    def codes(self, columns: Columns) -> tuple[int, ...]:
        """The shape of a table with the codes that stand for no level, and so of its coefficients."""
        return tuple(2 ** bits(self.sizes[name]) for name in columns)

    def table(self, columns: Columns) -> Floats:
        coefficients = np.zeros(self.codes(columns))
        for part in self.blocks.keys() & subsets(columns):
            place = tuple(slice(1, None) if name in part else 0 for name in columns)
            coefficients[place] = self.blocks[part].scaled
        return self.inverse(columns, coefficients)

    def inverse(self, columns: Columns, coefficients: Floats) -> Floats:
        """From coefficients on the first axes to cells on the last."""
        for name, codes in zip(columns, self.codes(columns), strict=True):
            matrix = signs(np.arange(codes), np.arange(self.sizes[name])) / codes
            coefficients = np.tensordot(coefficients, matrix, (0, 0))
        return coefficients

    def half_width(self, columns: Columns, coverage: float = COVERAGE) -> float:
        """A cell is the mean of its table's coefficients, each with a sign."""
        codes = math.prod(self.codes(columns))
        return (
            half_width([Terms(self.noise, np.ones(1), np.array([codes]))], 0.0, coverage) * self.step / codes
        )

    def total_error(self, columns: Columns, deviation: float) -> float:
        """A 95% bound on a table's summed error, for a population this far from the noisy coefficients.

        The published argument: the truth is within `reach` of them, so the program's optimum is too. Each
        of the table's cells is then off by at most twice that, and rounding adds one for each coefficient.
        It needs the truth to be a candidate, which a hidden (other) row prevents. The second bound, by
        Parseval and Cauchy-Schwarz, holds for any population, and takes over if the fit is that poor.
        """
        codes, reach = math.prod(self.codes(columns)), self.reach()
        return max(codes * 2 * reach + self.number, math.sqrt(codes) * (reach + deviation))

    def reach(self) -> float:
        """What no coefficient's noise exceeds, 95% of the time.

        A union bound, over the tails P(|noise| > t) <= 2 exp(-t / scale) / (1 + exp(-1 / scale)) of the
        discrete Laplace and 2 exp(-t^2 / (2 sigma^2)) of the discrete Gaussian, which is sub-Gaussian.
        """
        rarity, parameter = self.number / (1 - COVERAGE), float(self.noise.parameter)
        if self.noise.kind == "laplace":
            return self.step * parameter * math.log(2 * rarity / (1 + math.exp(-1 / parameter)))
        return self.step * math.sqrt(2 * parameter * math.log(2 * rarity))
