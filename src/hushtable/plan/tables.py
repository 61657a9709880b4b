"""The [tables] section, and the limits on how much it may ask for."""

import itertools
import math
from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, model_validator

from hushtable.errors import suggestion
from hushtable.plan.columns import MAX_LEVELS, Column
from hushtable.plan.fields import Fault, Flag, Text, Whole, first_repeat
from hushtable.plan.item import Item

MAX_CELLS_IN_A_TABLE = 10_000_000
MAX_CELLS = 50_000_000
MAX_COLUMNS_IN_A_TABLE = 12
MAX_TABLES = 20_000
MAX_FOURIER_BITS = 24
MAX_FOURIER_COEFFICIENTS = 2_500  # its program is dense, and has a row for each


def _lists_of_names(given: Any) -> Any:
    if not isinstance(given, list | tuple) or any(isinstance(table, str) for table in given):
        raise ValueError('give a list of tables, each a list of columns: [["region", "sex"], ["age"]].')
    return given


class Tables(Item):
    of: Annotated[tuple[tuple[Text, ...], ...] | None, BeforeValidator(_lists_of_names)] = None
    all: Whole | None = None
    synthetic: Flag = False
    method: Literal["auto", "optimal", "adaptive", "fourier"] = "auto"

    @model_validator(mode="after")
    def _check(self) -> Self:
        if bool(self.of) == (self.all is not None):
            raise ValueError('give either of = [["a", "b"], ...] or all = 2, for every table of 2 columns.')
        if self.within and self.method == "adaptive":
            raise Fault("within", 'the adaptive method bounds no single count. Use method = "optimal".')
        return self

    def asked(self, columns: Mapping[str, Column]) -> list[tuple[str, ...]]:
        """The tables as the plan lists them, each once."""
        if self.of:
            return list({frozenset(table): table for table in reversed(self.of)}.values())[::-1]
        names = [name for name, column in columns.items() if column.has_levels]
        if not self.all or self.all > len(names):
            raise Fault("tables.all", f"the plan has only {len(names)} columns with levels. Give no more.")
        if math.comb(len(names), self.all) > MAX_TABLES:
            raise _too_many_tables()
        return list(itertools.combinations(names, self.all))

    def check_against(self, columns: Mapping[str, Column]) -> None:
        key = "tables.of" if self.of else "tables.all"
        margins: set[frozenset[str]] = set()
        for table in self.of or self.asked(columns):
            check_keys(table, columns, key)
            if len(table) > MAX_COLUMNS_IN_A_TABLE:
                raise Fault(
                    key, f"a table has at most {MAX_COLUMNS_IN_A_TABLE} columns. Ask for narrower ones."
                )
            for order in range(len(table) + 1):
                margins.update(map(frozenset, itertools.combinations(table, order)))
            if len(margins) > MAX_TABLES:
                raise _too_many_tables()
        sizes = {name: columns[name].size for name in frozenset().union(*margins)}
        if (cells := sum(math.prod(sizes[name] for name in margin) for margin in margins)) > MAX_CELLS:
            advice = "Ask for fewer tables, or use fewer levels or wider bins."
            raise Fault(
                key, f"the tables have {cells:,} cells in all, over the limit of {MAX_CELLS:,}. {advice}"
            )
        if self.synthetic and not sizes:
            raise Fault("tables.synthetic", "synthetic rows need a table with at least one column.")
        if self.method == "fourier":
            _check_fourier(margins, {name: (size - 1).bit_length() for name, size in sizes.items()})


def check_keys(names: tuple[str, ...], columns: Mapping[str, Column], key: str) -> None:
    """Refuse key columns that are unknown, repeated, without levels, or too many cells together."""
    if (repeat := first_repeat(names)) is not None:
        raise Fault(key, f'"{repeat}" is given twice in one list. Remove one.')
    for name in names:
        if name not in columns:
            raise Fault(key, f'"{name}" is not under [columns]. {suggestion(name, columns)}')
        if not columns[name].has_levels:
            raise Fault(key, f'"{name}" has a range but no levels. Give it bins, or integer = true.')
        if not columns[name].in_few_levels:
            raise Fault(key, f'"{name}" has over {MAX_LEVELS:,} levels. Give it bins.')
    if (cells := math.prod(columns[name].size for name in names)) > MAX_CELLS_IN_A_TABLE:
        raise Fault(
            key,
            f"({', '.join(names)}) has {cells:,} cells, over the limit of {MAX_CELLS_IN_A_TABLE:,}. "
            "Use fewer columns, fewer levels or wider bins.",
        )


def _check_fourier(margins: set[frozenset[str]], bits: Mapping[str, int]) -> None:
    """Checked with the other limits on size, so that what is found under the budget is coarsened to fit."""
    advice = 'Use method = "optimal" or "adaptive", or leave the method out.'
    if (needed := sum(bits.values())) > MAX_FOURIER_BITS:
        raise Fault(
            "tables.method",
            f'"fourier" takes at most {MAX_FOURIER_BITS} bits of columns, and these need {needed}, '
            f"counting each (other) and (missing) level. {advice}",
        )
    needed = sum(math.prod(2 ** bits[name] - 1 for name in margin) for margin in margins)
    if needed > MAX_FOURIER_COEFFICIENTS:
        raise Fault(
            "tables.method",
            f'"fourier" solves for at most {MAX_FOURIER_COEFFICIENTS:,} coefficients, and these tables '
            f"need {needed:,}. {advice}",
        )


def _too_many_tables() -> Fault:
    return Fault(
        "tables", f"with their margins these are over {MAX_TABLES:,} tables. Ask for fewer or narrower."
    )
