"""Public descriptions of exact aggregates. Every mechanism reads the data through these alone."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from typing import Literal

from hushtable.arrays import Integers

Setting = Literal["decimal", "date_format"]
FITS, ABSENT, UNREADABLE = range(3)
CONDITIONS = ""
"""In place of a column, whose name is never empty: its Fit is whether the plan's conditions could be read."""


@dataclass(frozen=True)
class Level:
    """A row's level in a column, numbered as the column's labels are. `with_other` gives even a complete
    list a last level, for the rows that it leaves out.
    """

    column: str
    with_other: bool = False


@dataclass(frozen=True)
class Fit:
    """Whether a row's cell FITS the column, is ABSENT (empty, or a missing marker) or is UNREADABLE."""

    column: str


@dataclass(frozen=True, kw_only=True)
class Grid:
    """A row's number as whole steps above `low`, clamped to 0..`steps`; 0 where it has no number."""

    column: str
    low: Fraction
    step: Fraction
    steps: int

    @classmethod
    def over(cls, column: str, bounds: tuple[Decimal, Decimal], *, integer: bool, digits: int) -> "Grid":
        """The finest grid of a power of ten, and no finer than integers need, with about 10^digits steps."""
        low, high = map(Fraction, bounds)
        return cls.stepped(
            column, bounds, Fraction(10) ** (math.floor(math.log10(high - low)) - digits), integer
        )

    @classmethod
    def within(cls, column: str, bounds: tuple[Decimal, Decimal], *, integer: bool, most: int) -> "Grid":
        """As `over`, but the finest of 1, 2 or 5 times a power of ten that has about `most` steps at most."""
        least = (Fraction(bounds[1]) - Fraction(bounds[0])) / most
        power = Fraction(10) ** math.floor(math.log10(least))
        return cls.stepped(
            column, bounds, next(n * power for n in (1, 2, 5, 10, 20) if n * power >= least), integer
        )

    @classmethod
    def stepped(
        cls, column: str, bounds: tuple[Decimal, Decimal], step: Fraction, integer: bool = False
    ) -> "Grid":
        step = max(step, Fraction(1)) if integer else step
        first, last = math.floor(Fraction(bounds[0]) / step), math.ceil(Fraction(bounds[1]) / step)
        return cls(column=column, low=first * step, step=step, steps=last - first)

    @property
    def high(self) -> Fraction:
        return self.low + self.step * self.steps


@dataclass(frozen=True)
class Doubt:
    """What a row shows about a setting that the plan leaves out. See `doubts.evidence`."""

    setting: Setting


@dataclass(frozen=True)
class RowCount:
    """How many of these edges the number of a person's rows has reached. For `per_person` tallies."""

    edges: tuple[int, ...]


@dataclass(frozen=True)
class Checksum:
    """A hash of a row. Its sum tells the ledger that data changed before any levels are known."""

    steps = 2**31 - 1


Key = Level | Fit | Doubt | Grid | RowCount
Scope = Literal["kept", "examined", "all"]
"""`kept` rows pass the plan's `where`, complete lists and rules. `examined` rows are those that `where`
does not rule out, and serve to notice a misread column. `all` rows carry no person limit: they test facts."""


@dataclass(frozen=True, kw_only=True)
class PerPerson:
    """Treat each person's rows in each group as one row, whose number is their total on the `total` grid.

    A person in n > `groups` groups has each weighted by groups / n.
    """

    groups: int
    total: Grid | None = None


@dataclass(frozen=True, kw_only=True)
class Tally:
    """For each combination of `by`, the sum over rows of weight times the `product` of their grid numbers.

    A row weighs at most `unit.row_weight`, and one unit's rows at most `unit.weight` together. Weights
    depend on that unit's rows alone, and differ between tallies only with `where`, `scope` and `per_person`.
    """

    by: tuple[Key, ...] = ()
    product: tuple[Grid | Checksum, ...] = ()
    where: str | None = None
    scope: Scope = "kept"
    per_person: PerPerson | None = None

    @property
    def columns(self) -> tuple[str, ...]:
        """The columns whose levels are keys."""
        return tuple(key.column for key in self.by if isinstance(key, Level))


@dataclass(frozen=True, kw_only=True)
class Spellings:
    """The keys that a column holds. Each unit keeps at most `most` distinct ones, picked by a hash."""

    column: str
    most: int


@dataclass(frozen=True)
class Holders:
    """`units[i]` units hold the key `names[keys[i]]`, each among `among[i]` keys. `names` are sorted."""

    names: Sequence[str]
    keys: Integers
    among: Integers
    units: Integers


Aggregate = Tally | Spellings


@dataclass(frozen=True)
class Groups:
    """A tally's non-zero totals, in order of their keys: an array for each of `by`."""

    keys: tuple[Integers, ...]
    totals: Integers


def levels(columns: tuple[str, ...]) -> tuple[Level, ...]:
    return tuple(map(Level, columns))
