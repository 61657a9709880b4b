"""A plan's regression: its columns as terms, and its coefficients as lines of a result."""

import math
from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction

import numpy as np

from hushtable.arrays import Floats
from hushtable.curator.mechanisms.question import Ask, Exact
from hushtable.curator.mechanisms.regression import Regression
from hushtable.curator.regression.gram import Category, GramTallies, Number
from hushtable.curator.tally import Tally
from hushtable.errors import PlanError, suggestion
from hushtable.figures import Statistic
from hushtable.measurement import Measurement
from hushtable.part import Costs, Forecast
from hushtable.plan.columns import OTHER, Column, FoundColumn
from hushtable.plan.fields import first_repeat
from hushtable.privacy.calibration import Noise
from hushtable.statistics.part import StatisticsPart
from hushtable.statistics.regression.fit import Fit
from hushtable.statistics.regression.methods import DEFAULT, method_named
from hushtable.statistics.subject import CLEARLY, Shown, Subject

INTERCEPT = "(intercept)"
_MOST_COLUMNS = 40
_MOST_TERMS = 300
_MOST_SUMS = 1_000_000
_MOST_FOUND_DUMMIES = 50
_SAMPLE_NOTE = (
    "This is the fit to the sample. It has no intervals, since how far it lies from the fit to everyone "
    "was not measured."
)


def parts(subjects: Sequence[Subject]) -> Iterator["RegressionPart"]:
    return map(RegressionPart, subjects)


class RegressionPart(StatisticsPart):
    def __init__(self, subject: Subject) -> None:
        super().__init__(subject)
        _check(subject)
        asked, spec = subject.asked, subject.spec
        self._on = {name: spec.columns[name] for name in asked.on or ()}
        self._sums = GramTallies(
            rows=subject.rows,
            shape=subject.shape,
            numbers=tuple(_number(name, each) for name, each in self._on.items() if each.is_number),
            categories=tuple(_category(name, each) for name, each in self._on.items() if not each.is_number),
            target=_number(subject.column, spec.columns[subject.column]),
        )
        self._method = method_named(asked.method or DEFAULT, asked.ridge, spec.unit, f"{subject.key}.")(
            name=subject.key,
            share=Fraction(asked.share),
            design=self._sums.design,
            unit=spec.unit,
            ridge=None if asked.ridge is None else Fraction(asked.ridge),
        )
        self.needs_delta = self._method.needs_delta

    def subject(self) -> list[Tally]:
        return self._sums.tallies()

    def predicted_errors(self, costs: Costs) -> Mapping[str, float]:
        return self._method.predicted_errors(costs)

    def fixed_noise(self, costs: Costs) -> list[Noise]:
        return self._method.fixed_noise(costs)

    def forecast(self, subject: Subject, costs: Costs, rows: float | None) -> Forecast:
        note = (
            "The error depends on how much the columns vary, and how alike they are. It falls in proportion "
            "to the rows. To see it, rehearse on made-up or public data of the same kind."
        )
        return Forecast(description=self._title(), notes=[note])

    def measure(self, costs: Costs, ask: Ask) -> None:
        ask(Regression(self._sums, self._method.mechanism(costs[self.name])))

    def results(self, measurements: Sequence[Measurement], truth: Exact | None) -> list[Statistic]:
        [noisy], subject, method = measurements, self.lead, self._method
        counts = method.first_row(noisy)
        shown = subject.shown() if counts is None else subject.shown(counts[0][..., 0], counts[1][0])
        terms = self._shown_terms(counts)
        slopes = np.array(sorted(terms), np.intp)[1:]
        fits = method.fits(noisy, slopes)
        value, low, high = self._lines(fits, list(terms))
        true = None
        if truth is not None:
            grams = self._sums.gram(truth).reshape(-1, method.design.size, method.design.size)
            true = self._lines([method.true_fit(each, noisy.cost, slopes) for each in grams], list(terms))[0]
        has_intervals = bool(fits[0].region) and not subject.sampling
        statistic = subject.result(
            shown,
            self._title(),
            value=value,
            low=low if has_intervals else None,
            high=high if has_intervals else None,
            true=true,
            further={"term": list(terms.values())},
            notes=[
                *self._notes(),
                *method.notes(noisy.cost, has_intervals),
                *self._swamped_notes(fits, shown),
            ],
        )
        return [statistic]

    def _title(self) -> str:
        return f"Regression of {self.lead.column} on {', '.join(self._on)}"

    def _shown_terms(self, counts: tuple[Floats, Floats] | None) -> dict[int, str]:
        """Labels by place in the scaled row, in the order of `on`. An empty (other) has none."""
        labels = {each.column: {place: each.column} for place, each in enumerate(self._sums.numbers, 1)}
        last = len(labels)
        for category in self._sums.categories:
            name, column, first = category.column, self._on[category.column], last + 1
            last += category.dummies
            levels = [*column.labels[1 : category.dummies], column.labels[-1]][: category.dummies]
            labels[name] = {place: f"{name} = {level}" for place, level in enumerate(levels, first)}
            is_pooled = category.dummies < column.size - 1
            if levels and column.other is None and not is_pooled and not _has_rows(counts, last):
                del labels[name][last]
        return {0: INTERCEPT} | {place: label for name in self._on for place, label in labels[name].items()}

    def _lines(self, fits: Sequence[Fit], places: list[int]) -> Floats:
        """Values, low ends and high ends, each with an axis for each of `by` and one for the terms."""
        ends = [(each.low, each.high) for each in (*self._sums.numbers, self._sums.target)]
        dummies = sum(self._method.design.dummies)
        ends[-1:-1] = [(Fraction(-1), Fraction(1))] * dummies  # these stay as they are
        low, high = np.array(ends, np.float64).T
        lines = np.stack([fit.in_units((low + high) / 2, (high - low) / 2)[:, places] for fit in fits], 1)
        return lines.reshape(3, *self.lead.shape, len(places))

    def _notes(self) -> list[str]:
        notes = ["Rows that lack any of the numbers are left out."]
        notes += [_SAMPLE_NOTE] * bool(self.lead.sampling)
        for category in self._sums.categories:
            column = self._on[category.column]
            notes.append(f"The terms of {category.column} are differences from {column.labels[0]}.")
            if category.dummies < column.size - 1:
                notes.append(f"Its levels after {column.labels[category.dummies - 1]} count as {OTHER}.")
        return notes

    def _swamped_notes(self, fits: Sequence[Fit], shown: Shown) -> list[str]:
        flags = np.reshape([fit.is_swamped for fit in fits], self.lead.shape)[tuple(map(slice, shown))]
        if not flags.any():
            return []
        where = f" in {flags.sum():,} of the {flags.size:,} groups" if shown else ""
        return [
            f"The noise swamps the data{where}: there are too few rows, or some terms hardly vary or nearly "
            "repeat others. Any intervals are wide, and may still miss. Use fewer terms, narrower ranges "
            "or a larger share."
        ]


def _has_rows(counts: tuple[Floats, Floats] | None, place: int) -> bool:
    if counts is None:
        return False
    sums = counts[0][..., place]
    return bool(sums.sum() > CLEARLY * counts[1][place] * math.sqrt(sums.size))


def _number(name: str, column: Column) -> Number:
    return Number(name, *map(Fraction, column.bounds))


def _category(name: str, column: Column) -> Category:
    """Any number of values may be found, and by then it is too late to refuse the plan."""
    dummies = column.size - 1
    return Category(name, min(dummies, _MOST_FOUND_DUMMIES) if isinstance(column, FoundColumn) else dummies)


def _check(subject: Subject) -> None:
    on, columns, key = subject.asked.on or (), subject.spec.columns, f"{subject.key}.on"
    if not 0 < len(on) <= _MOST_COLUMNS:
        raise PlanError(f'{key}: give from 1 to {_MOST_COLUMNS} columns, such as on = ["age", "sex"].')
    for name in on:
        if name not in columns:
            raise PlanError(
                f'{key}: "{name}" needs a range or values under [columns], chosen without looking at the '
                f"data. {suggestion(name, columns)}"
            )
    if repeat := first_repeat([subject.column, *on]) or next((x for x in on if x in subject.asked.by), None):
        raise PlanError(f'{key}: "{repeat}" is already in this regression. Name each column once.')

    def declared(name: str) -> int:
        return 1 if isinstance(columns[name], FoundColumn) else columns[name].size

    terms = 1 + sum(1 if columns[name].is_number else declared(name) - 1 for name in on)
    if terms > _MOST_TERMS or math.prod(map(declared, subject.asked.by)) * terms**2 > _MOST_SUMS:
        raise PlanError(
            f"{key}: the model is too large. It may have {_MOST_TERMS} terms, and its groups times the "
            f"square of its terms may be {_MOST_SUMS:,}. Merge levels with `from`, or use fewer columns."
        )
