"""How much one unit can add to a tally."""

from collections.abc import Iterable

from hushtable.curator.tally import Tally
from hushtable.privacy.calibration import Sensitivity
from hushtable.privacy.unit import Unit


def require_fixed(columns: Iterable[str], unit: Unit) -> None:
    """A question's word that these columns have public totals is checked against the plan's."""
    if not unit.fixed.issuperset(columns):
        raise ValueError("A mechanism relies on totals that are not public.")


def unit_weight(tally: Tally, unit: Unit) -> int:
    """The most that one unit's rows weigh together in this tally."""
    return unit.weight if tally.per_person is None else tally.per_person.groups * unit.row_weight


def spread(tally: Tally, unit: Unit, most: int = 1) -> Sensitivity:
    """For answers to which each row adds non-negative amounts, of at most `most` in all, times its weight.

    A unit's rows may all fall in one cell, so L2 = L1. With `per_person` they fall in different groups, and
    none weighs more than a whole row. A replacement takes one such vector away and adds another.
    """
    weight, sides = unit_weight(tally, unit), unit.sides
    heaviest_cell = weight if tally.per_person is None else unit.row_weight
    return Sensitivity(l1=sides * weight * most, l2_squared=sides * weight * heaviest_cell * most**2)
