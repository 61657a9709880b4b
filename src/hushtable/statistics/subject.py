"""What every statistic has: the rows that it is about, its groups, and the lines of its result."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from fractions import Fraction
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from hushtable import figures
from hushtable.arrays import Floats, Integers
from hushtable.curator.tally import Grid, PerPerson, Tally, levels
from hushtable.part import Forecast
from hushtable.plan.columns import shown
from hushtable.plan.notes import column_notes
from hushtable.plan.spec import Spec
from hushtable.plan.statistics import Statistic
from hushtable.sampling_error import Sampling

# Laplace noise passes this many standard deviations about once in 2,000 times, and Gaussian almost never.
CLEARLY = 5.0
_FINE_DIGITS = 9
_INTEGER_DIGITS = 19

Shown = tuple[int, ...]
"""How many levels of each `by` column have a line."""


@dataclass(frozen=True)
class Subject:
    spec: Spec
    name: str

    @property
    def key(self) -> str:
        """Its place in the plan, and so its name in errors and in the split of the budget."""
        return f"statistics.{self.name}"

    @property
    def asked(self) -> Statistic:
        return self.spec.statistics[self.name]

    @property
    def shares(self) -> dict[str, Fraction]:
        return {self.key: Fraction(self.asked.share)}

    @property
    def column(self) -> str:
        return self.asked.column or ""

    @property
    def title(self) -> str:
        """Such as "Mean of income"."""
        if self.asked.count:
            return f"Number of {self.asked.count}"
        return f"{self.asked.kind.title()} of {self.column}"

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(self.spec.columns[name].size for name in self.asked.by)

    @cached_property
    def rows(self) -> Tally:
        """The weight in each group. Other tallies are this with further keys, or a product."""
        asked, rule = self.asked, None
        if asked.is_per_person and self.spec.privacy.person:
            groups = min(asked.max_groups or self.spec.unit.max_rows, math.prod(self.shape))
            rule = PerPerson(groups=groups, total=self.grid() if asked.per_person else None)
        return Tally(by=levels(asked.by), where=asked.where, per_person=rule)

    @property
    def sampling(self) -> Sampling | None:
        return Sampling.of(self.spec, rule.groups if (rule := self.rows.per_person) else None)

    @property
    def chance(self) -> float:
        """That a person is measured at all."""
        return float(self.spec.privacy.chance)

    @cached_property
    def known_sizes(self) -> Integers | None:
        """The rows in each group, where the plan alone fixes them."""
        spec, asked = self.spec, self.asked
        known = spec.public.known(spec.columns)
        if known is None or spec.where or asked.where or not set(asked.by) <= set(known.columns):
            return None
        if self.column and spec.columns[self.column].missing is not None:
            return None
        axes = [known.columns.index(name) for name in asked.by]
        sizes = np.asarray(np.einsum(known.counts, list(range(known.counts.ndim)), axes))
        return np.asarray(sizes[tuple(map(slice, self.shape))])

    @property
    def bounds(self) -> tuple[Decimal, Decimal]:
        return self.asked.per_person or self.spec.columns[self.column].bounds

    def grid(self, digits: int | None = None) -> Grid:
        """By default fine enough that rounding to it never shows, and exact for integers."""
        integer = self.spec.columns[self.column].integer
        finest = _INTEGER_DIGITS if integer else _FINE_DIGITS
        return Grid.over(self.column, self.bounds, integer=integer, digits=digits or finest)

    def shown(self, weights: Floats | None = None, deviation: float = 0.0) -> Shown:
        """Leave out an (other) that was not expected, unless its noisy `weights` are clearly not zero."""
        sizes = list(self.shape)
        for axis, name in enumerate(self.asked.by):
            if self.spec.columns[name].other is None:
                other = np.zeros(0) if weights is None else weights.take(-1, axis)
                sizes[axis] -= int(abs(other.sum()) <= CLEARLY * deviation * math.sqrt(other.size))
        return tuple(sizes)

    def result(
        self,
        shown: Shown,
        description: str,
        *,
        value: Floats | NDArray[np.object_],
        low: Floats | None = None,
        high: Floats | None = None,
        true: Floats | NDArray[np.object_] | None = None,
        further: Mapping[str, Sequence[str]] | None = None,
        notes: Sequence[str] = (),
    ) -> figures.Statistic:
        """From arrays with an axis for each of `by`, then one for each of the `further` keys."""
        axes = {
            name: self.spec.columns[name].labels[:size]
            for name, size in zip(self.asked.by, shown, strict=True)
        }
        for name, labels in (further or {}).items():
            axes[f"{name} of {self.name}" if name in axes else name] = list(labels)
        places = np.indices([len(labels) for labels in axes.values()])

        def lines(array: NDArray[np.generic] | None) -> Floats | None:
            return None if array is None else np.ravel(np.asarray(array)[tuple(map(slice, shown))])

        def labels_or_numbers(array: NDArray[np.generic]) -> Floats | list[str]:
            flat = np.asarray(lines(array))
            return list(flat) if flat.dtype == object else flat.astype(np.float64) + 0.0

        return figures.Statistic(
            name=self.name,
            description=description + self._qualifiers(),
            keys={
                name: np.array(labels, object)[place.ravel()].tolist()
                for (name, labels), place in zip(axes.items(), places, strict=True)
            },
            value=labels_or_numbers(value),
            low=lines(low),
            high=lines(high),
            true=None if true is None else labels_or_numbers(true),
            notes=[*self._notes(), *notes],
        )

    def qualified(self, forecast: Forecast) -> dict[str, Forecast]:
        """By its key, and described as its result will be."""
        return {self.key: replace(forecast, description=forecast.description + self._qualifiers())}

    def _qualifiers(self) -> str:
        asked = self.asked
        per_person = ", totalled for each person" if asked.per_person else ""
        by = f", by {' and '.join(asked.by)}" if asked.by else ""
        return per_person + by + (f", where {asked.where}" if asked.where else "")

    def _notes(self) -> list[str]:
        asked, notes = self.asked, []
        if asked.per_person:
            low, high = map(shown, asked.per_person)
            notes.append(f"A person's total below {low} counts as {low}, and above {high} as {high}.")
        for name in dict.fromkeys(
            [*([] if asked.per_person or not asked.column else [asked.column]), *(asked.on or ()), *asked.by]
        ):
            notes += column_notes(name, self.spec.columns[name])
        if (rule := self.rows.per_person) and rule.groups < math.prod(self.shape):
            notes.append(
                f"A person in more than {rule.groups} of the groups counts that many times, spread evenly."
            )
        return notes
