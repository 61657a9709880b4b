"""SQL for a cell's code: a declared level from 0 to k - 1, or k if absent, or k + 1 if unreadable."""

import functools
import math
from collections.abc import Sequence
from dataclasses import replace
from decimal import Decimal

from hushtable.delimited import folded
from hushtable.plan.columns import MISSING, OTHER, Column, Value, shown
from hushtable.rowsql.cells import GARBLED, Cell, finite, whole
from hushtable.rowsql.comparing import spelt_number
from hushtable.rowsql.texts import position_in
from hushtable.rowsql.trees import Part, Sql, Steps, any_of, case, first_of, node, sql

_MOST_SPELT_INTEGERS = 200
_LONGEST_KEY = 200


class Coder:
    """Reads one column. `garbled` says when an empty result of `from` came from an unreadable cell."""

    def __init__(self, column: Column, cell: Cell, steps: Steps, garbled: Sql | None = None) -> None:
        self._column = column
        self.cell = cell
        self._steps = steps
        self._garbled = garbled
        self._markers = column.missing or ()

    @functools.cached_property
    def number(self) -> Sql:
        """Before clamping; NULL where it is missing or unreadable."""
        return self._checked(self.unchecked)

    @functools.cached_property
    def unchecked(self) -> Sql:
        """As `number`, but it may be NaN or infinite. To test for that later saves a pass over every row."""
        return self._unchecked_unless(self._is_spelt_as_marker() if self._markers and self._is_text else None)

    @functools.cached_property
    def clamped(self) -> Sql:
        """The number that a row counts as."""
        low, high = map(float, self._column.bounds)
        number = sql("FLOOR(:x)", x=self.number) if self._column.integer else self.number
        template = "CASE WHEN :x < :low THEN :low WHEN :x > :high THEN :high ELSE :x END"
        return self._steps.named(sql(template, x=number, low=low, high=high))

    @functools.cached_property
    def fit(self) -> Sql:
        """The code of a number, as if all numbers were one level."""
        return self._steps.named(case([(sql("isfinite(:x)", x=self.unchecked), 0)], self._no_level(1)))

    @functools.cached_property
    def code(self) -> Sql:
        column = self._column
        spellings = self._usual_spellings()
        if not spellings:
            return self._steps.named(self._code_in_full(None))
        # Most cells are spelt just as the plan spells them, and one look-up settles those.
        markers = sorted(set(map(shown, self._markers)) - set(spellings))
        usual = self._steps.named(position_in(self.cell.sql, [*spellings, *markers]))
        settled = sql(":x IS NOT NULL", x=usual)
        quick = sql("LEAST(:x, :k)", x=usual, k=column.declared) if markers[1:] else usual
        # Not COALESCE, out of which DuckDB lifts repeated terms and computes them for every row.
        return self._steps.named(case([(settled, quick)], self._code_in_full(settled)))

    @functools.cached_property
    def spelling(self) -> Sql:
        """The key under which a cell can be found: in lower case, and 1.0 as 1. Empty where it has none."""
        lowered = self._steps.named(self.cell.folded())
        plain = sql(
            r"regexp_replace(regexp_replace(:x, '^(0|-?[1-9]\d{0,14})\.0*$', '\1'), '^-0\.?0*$', '0')",
            x=lowered,
        )
        unfit = sql(
            r"LENGTH(:x) > :most OR regexp_matches(:x, '[\x00-\x1f]') OR :x IN (:reserved)",
            x=lowered,
            most=_LONGEST_KEY,
            reserved=[MISSING, OTHER, GARBLED],
        )
        absent = "" if self._column.missing is None else MISSING
        return self._steps.named(
            first_of(
                case([(is_absent(self.cell, self._markers, self._steps), absent), (unfit, "")], plain), ""
            )
        )

    @property
    def _is_text(self) -> bool:
        return self.cell.kind == "text"

    def _usual_spellings(self) -> list[str]:
        column = self._column
        if not self._is_text or column.bins or (column.range and column.declared > _MOST_SPELT_INTEGERS):
            return []
        if not column.is_number:
            return [shown(value) for value, _ in column.entries]
        low, high = column.bounds
        clash = any(low <= marker <= high for marker in _numbers_among(self._markers))
        return [] if clash else column.labels[: column.declared]

    def _code_in_full(self, settled: Sql | None) -> Sql:
        column = self._column
        if column.is_number:
            number = self.number if settled is None else self._number_unless(settled)
            is_plain_integer = self.cell.kind == "integer" and not self._markers
            found = sql(":x IS NOT NULL", x=self.cell.sql if is_plain_integer else number)
            return case([(found, self._rank(number))], self._no_level(column.declared))
        values = [value for value, _ in column.entries]
        level = self._no_level(column.declared)
        if any(isinstance(value, Decimal) for value in values):
            level = self._number_level(values, self._number_unless(settled), level)
        return (
            first_of(self._text_level(values, settled), level)
            if any(isinstance(value, str) for value in values)
            else level
        )

    def _unchecked_unless(self, skipped: Sql | None) -> Sql:
        cell = self.cell
        if skipped is not None:
            cell = replace(cell, sql=self._steps.named(case([(sql("NOT :x", x=skipped), cell.sql)])))
        number = self._steps.named(cell.any_number(self._steps))
        if markers := _numbers_among(self._markers):
            number = sql("CASE WHEN NOT :x IN (:markers) THEN :x END", x=number, markers=markers)
        return self._steps.named(number)

    def _number_unless(self, skipped: Sql | None) -> Sql:
        return self._checked(self._unchecked_unless(skipped))

    def _checked(self, number: Sql) -> Sql:
        return number if self.cell.kind == "integer" else self._steps.named(finite(number))

    def _is_spelt_as_marker(self) -> Sql:
        return sql(":x IN (:markers)", x=self.cell.sql, markers=[shown(marker) for marker in self._markers])

    def _no_level(self, declared: int) -> Sql:
        garbled = [] if self._garbled is None else [(self._garbled, declared + 1)]
        return case([*garbled, (is_absent(self.cell, self._markers, self._steps), declared)], declared + 1)

    def _text_level(self, values: Sequence[Value], settled: Sql | None) -> Sql:
        spellings = [shown(value) for value in values]
        # Found keys were lowered by the engine.
        lowered = [folded(each) for each in spellings] if self._column.has_codebook else spellings
        minds_case = len(set(lowered)) < len(lowered)
        text = self.cell.text() if minds_case else self.cell.folded()
        left = text if settled is None else case([(sql("NOT :x", x=settled), text)])
        return position_in(self._steps.named(left), spellings if minds_case else lowered)

    def _number_level(self, values: Sequence[Value], number: Sql, otherwise: Sql) -> Sql:
        numbers = {place: value for place, value in enumerate(values) if isinstance(value, Decimal)}
        integers = {
            place: int(value)
            for place, value in numbers.items()
            if value == int(value) and abs(value) < 2**53
        }
        as_integer = self.cell.sql if self.cell.kind == "integer" else whole(number)
        first = integers.get(0, 0)
        if list(integers.values()) == list(range(first, first + len(values))):
            template = "CASE WHEN :x BETWEEN :first AND :last THEN :x - :first ELSE :otherwise END"
            return sql(
                template,
                x=self._steps.named(as_integer),
                first=first,
                last=first + len(values) - 1,
                otherwise=otherwise,
            )
        spellings = [str(integers.get(place, f"#{place}")) for place in range(len(values))]
        rest = [
            (sql(":x = :v", x=number, v=float(numbers[place])), place)
            for place in sorted(numbers.keys() - integers)
        ]
        digits = self._steps.named(sql("CAST(:x AS TEXT)", x=as_integer))
        return first_of(position_in(digits, spellings), case(rest, otherwise))

    def _rank(self, number: Sql) -> Sql:
        column = self._column
        if column.bins and self.cell.kind == "integer" and max(map(abs, column.bounds)) < 2**53:
            return edges_passed(self.cell.sql, [math.ceil(float(edge)) for edge in column.bins[1:-1]])
        if column.bins:
            return edges_passed(number, [float(edge) for edge in column.bins[1:-1]])
        low, top = int(column.bounds[0]), column.declared - 1
        if self.cell.kind == "integer" and abs(low) < 2**53:
            template = "LEAST(GREATEST(:x, :low), :high) - :low"
            return sql(template, x=self.cell.sql, low=low, high=low + top)
        return clamped(sql("FLOOR(:x) - :low", x=number, low=float(low)), top)


def clamped(steps: Sql, most: int, *, counts: Part = True) -> Sql:
    """An integer from 0 to `most` for any whole double; 0 for NULL, or if too high and it never `counts`."""
    top = float(most) if int(float(most)) <= most else math.nextafter(float(most), 0)
    integer = "BIGINT" if most < 2**62 else "HUGEINT"
    template = f"CASE WHEN :x BETWEEN 0 AND :top THEN CAST(:x AS {integer}) WHEN :high THEN :most ELSE 0 END"
    return sql(template, x=steps, top=top, most=most, high=sql(":x > 0 AND :counts", x=steps, counts=counts))


def is_absent(cell: Cell, markers: Sequence[Value], steps: Steps) -> Sql:
    """Whether a cell is empty, or one of the plan's markers for missing."""
    tests: list[Part] = [cell.blank()]
    if markers:
        tests.append(
            sql(":x IN (:markers)", x=cell.folded(), markers=[folded(shown(each)) for each in markers])
        )
    if numbers := _numbers_among(markers):
        tests.append(sql(":x IN (:markers)", x=cell.any_number(steps), markers=numbers))
    return any_of(tests)


def _numbers_among(markers: Sequence[Value]) -> list[float]:
    numbers = (spelt_number(shown(marker)) for marker in markers)
    return [number for number in numbers if number is not None and abs(number) < float("inf")]


def edges_passed(number: Sql, edges: Sequence[float], before: int = 0) -> Sql:
    """How many of the rising edges the number has reached."""
    if not edges:
        return node(before)
    half = len(edges) // 2
    below = edges_passed(number, edges[:half], before)
    above = edges_passed(number, edges[half + 1 :], before + half + 1)
    return case([(sql(":x < :edge", x=number, edge=edges[half]), below)], above)
