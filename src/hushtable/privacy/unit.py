"""What is protected, and which data sets count as neighbours."""

from dataclasses import dataclass, field
from typing import Literal

Neighbours = Literal["add-remove", "replace"]
Protected = Literal["row", "person", "node", "edge"]

_FIXED_POINT = 2**16


@dataclass(frozen=True, kw_only=True)
class Unit:
    """One unit of protection. A person with n > max_rows rows has each weighted by max_rows / n."""

    protects: Protected = "row"
    max_rows: int = 1
    neighbours: Neighbours = "add-remove"
    fixed: frozenset[str] = field(default=frozenset(), compare=False)
    """Columns with public totals, in which a replacement agrees with the row that it replaces."""

    @property
    def row_weight(self) -> int:
        """The integer that stands for one whole row, so that weighted counts stay exact."""
        return _FIXED_POINT if self.protects == "person" else 1

    @property
    def weight(self) -> int:
        """The most that all the rows of one unit weigh together."""
        return self.max_rows * self.row_weight

    @property
    def replaces(self) -> bool:
        return self.neighbours == "replace"

    @property
    def sides(self) -> int:
        """How many units are in one neighbour and not the other. A replacement removes one and adds one."""
        return 2 if self.replaces else 1
