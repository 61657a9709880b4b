"""The public shape of a regression: its terms, and how large one row can be."""

from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from hushtable.arrays import Integers
from hushtable.privacy.costs import root_above

ONE = 2**20
"""The integer that stands for 1 in a scaled row."""


@dataclass(frozen=True, kw_only=True)
class Design:
    """A scaled row is z = (1, the numbers, the dummies of each categorical column, y).

    Every entry is from -1 to 1, and at most one of a column's dummies is 1 while the rest are 0. With
    `in_ball` there are no dummies, and the numbers also have a Euclidean norm of at most 1.
    A Gram matrix is the sum of weight * zz' over a group's rows, in units of ONE^2.
    """

    numbers: int
    dummies: tuple[int, ...] = ()
    intercept: bool = True
    in_ball: bool = False

    @property
    def size(self) -> int:
        return 2 + self.numbers + sum(self.dummies)

    @property
    def fitted(self) -> slice:
        """The places in z that have a coefficient."""
        return slice(0 if self.intercept else 1, self.size - 1)

    @property
    def terms(self) -> int:
        return self.size - 2 + self.intercept

    @property
    def columns(self) -> int:
        """The most numbers and dummies that are not zero in one row."""
        return self.numbers + sum(map(bool, self.dummies))

    @property
    def l2_squared(self) -> int:
        """A bound on the sum of squares of one row's numbers and dummies."""
        return 1 if self.in_ball else self.columns

    @property
    def l1(self) -> Fraction:
        """A bound on the sum of their absolute values."""
        return root_above(self.numbers) if self.in_ball else Fraction(self.columns)

    @property
    def stretches_squares(self) -> bool:
        """Whether noisy sums hold 2x^2 - 1 in place of x^2: it has the same bound, and twice the signal."""
        return self.intercept and not self.in_ball

    @property
    def owners(self) -> Integers:
        """Which column each place in z comes from."""
        widths = [1] * (1 + self.numbers) + [*self.dummies, 1]
        return np.repeat(np.arange(len(widths)), widths)
