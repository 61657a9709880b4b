"""values = "private"."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from decimal import Decimal
from fractions import Fraction

import numpy as np

from hushtable.curator.mechanisms.keys import WHOLE, SingleKeys, WeightedKeys
from hushtable.curator.mechanisms.question import Ask, Exact
from hushtable.curator.tally import Spellings
from hushtable.discovery.finder import Finder, with_column
from hushtable.figures import Figures, Statistic
from hushtable.intervals import margin
from hushtable.measurement import Measurement
from hushtable.part import Costs, Forecast, Rows
from hushtable.plan.columns import MAX_LEVELS, MISSING, FoundColumn
from hushtable.plan.lists import plain_value
from hushtable.plan.spec import Spec
from hushtable.privacy.calibration import Sensitivity, calibrate
from hushtable.privacy.costs import Cost

_MOST_KEYS_OF_A_PERSON = 100
_KEYS_WHERE_THE_LIMIT_IS_PRIVATE = 4
_TYPICAL_KEYS = 20
_LONGEST_LADDER = 20_000


class KeysFinder(Finder):
    """A plain count by this column is the same noisy answer, so it adds its share and is paid for once."""

    def __init__(self, spec: Spec, column: str) -> None:
        self._column = column
        self._unit = spec.unit
        self._chance = spec.privacy.chance
        self.name = f"columns.{column}"
        self.needs_delta = [self.name]
        limit = spec.privacy.max_rows or 1
        most = (
            min(limit, _MOST_KEYS_OF_A_PERSON) if isinstance(limit, int) else _KEYS_WHERE_THE_LIMIT_IS_PRIVATE
        )
        self._spellings = Spellings(column=column, most=most)
        self._counts = {
            name: each
            for name, each in spec.statistics.items()
            if each.count and each.by == (column,) and each.where is None and each.within is None
            if not (spec.privacy.person or spec.privacy.sample or spec.columns[column].other)
        }
        self.shares = {self.name: Fraction(spec.columns[column].share or 1)} | {
            f"statistics.{name}": Fraction(each.share) for name, each in self._counts.items()
        }

    def stand_in(self, spec: Spec) -> Spec:
        return self._with_keys(spec, [])

    def assumed(self, spec: Spec) -> Spec:
        return self._with_keys(spec, [str(number) for number in range(_TYPICAL_KEYS)])

    def resolved(self, spec: Spec, measurements: Sequence[Measurement]) -> Spec:
        [found] = measurements
        commonest = np.argsort(-found.scaled, kind="stable")[:MAX_LEVELS]
        return self._with_keys(spec, [found.about["keys"][place] for place in commonest])

    def subject(self) -> list[Spellings]:
        return [self._spellings]

    def predicted_errors(self, costs: Costs) -> Mapping[str, float]:
        return dict.fromkeys(self.shares, self._threshold(costs))

    def forecasts(self, costs: Costs, rows: Rows) -> Mapping[str, Forecast]:
        noise = calibrate(Sensitivity.each(WHOLE, self._unit.sides), self._question(costs).cost)
        error = margin(noise, 1 / WHOLE)
        notes = [
            "A value that so many people hold is listed; one with far fewer is not. Other errors here "
            f"suppose that {_TYPICAL_KEYS} values are found."
        ]
        notes += ["A person with several values counts for less in each."] * (self._spellings.most > 1)
        listed = Forecast(
            description=f"Finding the values of {self._column}",
            error=math.ceil((self._threshold(costs) + error) / self._chance),
            scale="people",
            notes=notes,
        )
        counted = Forecast(description=f"Number of rows, by {self._column}", error=error)
        return dict.fromkeys(self.shares, counted) | {self.name: listed}

    def measure(self, costs: Costs, ask: Ask) -> None:
        ask(self._question(costs))

    def added_to(
        self,
        release: Figures,
        measurements: Sequence[Measurement],
        rng: np.random.Generator,
        truth: Exact | None,
    ) -> Figures:
        [found] = measurements
        needed = round(found.about["threshold"] * found.step / self._chance)
        note = (
            f"The values of {self._column} were found under the budget, and are shown in lower case. "
            f"A value held by fewer than about {needed} people is unlikely to be listed."
        )
        counts = [self._count(name, found, truth) for name in self._counts]
        return replace(release, notes=[*release.notes, note], statistics=[*release.statistics, *counts])

    def _question(self, costs: Costs) -> SingleKeys | WeightedKeys:
        cost = self.pooled(costs)
        is_single = self._spellings.most == 1 and cost.is_pure and not self._unit.replaces
        if is_single and _ladder_length(cost) <= _LONGEST_LADDER:
            return SingleKeys(self._column, cost)
        return WeightedKeys(self._spellings, cost)

    def _threshold(self, costs: Costs) -> float:
        """About how many units a key needs to be kept half the time."""
        question = self._question(costs)
        if isinstance(question, SingleKeys):
            return _ladder_length(question.cost) / 2
        return question.threshold(self._unit) / WHOLE

    def _with_keys(self, spec: Spec, keys: Sequence[str]) -> Spec:
        """`keys` go commonest first, and stay so until the plan's limits on size have been met."""
        entries = tuple((plain_value(key), key) for key in keys if key != MISSING)
        column = spec.columns[self._column]
        return with_column(
            spec,
            self._column,
            FoundColumn.of(column, values=entries, other=column.other or not entries or None),
        )

    def _count(self, name: str, found: Measurement, truth: Exact | None) -> Statistic:
        order = sorted(range(len(found.values)), key=lambda place: key_order(found.about["keys"][place]))
        keys, noisy = [found.about["keys"][place] for place in order], found.scaled[order]
        error = found.about["margin"] if found.noise is None else margin(found.noise, float(found.step))
        # A key that only just passed may have been a far rarer one, lifted by its noise.
        is_clear = noisy - error > found.about["threshold"] * float(found.step)
        value, true = np.maximum(noisy.round(), 1), None
        if truth:
            holders = truth.holders(self._spellings)
            units = dict(
                zip((holders.names[key] for key in holders.keys), holders.units.tolist(), strict=True)
            )
            true = np.array([units[key] for key in keys], float)
        return Statistic(
            name=name,
            description=f"Number of rows, by {self._column}",
            keys={self._column: keys},
            value=value,
            low=np.where(is_clear, np.minimum(np.ceil(noisy - error), value), 1),
            high=np.maximum(np.floor(noisy + error), value),
            notes=[
                f"Rows whose {self._column} is too rare to list are in no line. "
                "To count them, give that column other = true."
            ],
            true=true,
        )


def _ladder_length(cost: Cost) -> float:
    """About how many steps `keep_chances` has."""
    growth = min(float(cost.epsilon), 50.0)
    return 2 * math.log1p(math.expm1(growth) / (2 * float(cost.delta))) / growth


def key_order(key: str) -> tuple[bool, bool, Decimal, str]:
    """Numbers by size, then text, then (missing)."""
    is_number = bool(re.fullmatch(r"-?[0-9]+(\.[0-9]+)?", key))
    return key == MISSING, not is_number, Decimal(key if is_number else 0), key
