"""The parts of a plan that publish figures, and the columns that they depend on."""

from collections.abc import Collection

from hushtable.curator.tally import CONDITIONS
from hushtable.part import Part
from hushtable.plan.fields import PRIVATE
from hushtable.plan.formulas import converts_cells
from hushtable.plan.spec import Spec
from hushtable.statistics.kinds import statistic_parts


def parts_of(spec: Spec, answered: Collection[str]) -> list[Part]:
    """`answered` holds the keys of the items that other parts answer."""
    if not spec.tables:
        return statistic_parts(spec, answered)
    from hushtable.tables.part import TablesPart  # slow to load

    return [TablesPart(spec, spec.tables), *statistic_parts(spec, answered)]


def checked_columns(spec: Spec) -> tuple[str, ...]:
    """Those that would spoil a figure if they were misread, and that do not expect many strange cells."""
    used = spec.used_columns()
    columns = tuple(
        name
        for name, column in spec.columns.items()
        if name in used and not column.other and column.values != PRIVATE
    )
    converts = any(converts_cells(text, spec.columns) for text in spec.conditions().values())
    return (*columns, CONDITIONS) if converts else columns
