"""A plan's [tables], as a part of its release."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from fractions import Fraction

import numpy as np

from hushtable.curator.mechanisms.question import Ask, Exact
from hushtable.curator.mechanisms.totals import LEFT_OUT
from hushtable.curator.tally import Tally, levels
from hushtable.figures import Figures, Levels, Table
from hushtable.measurement import Measurement
from hushtable.part import Costs, Forecast, Part, Rows
from hushtable.plan.columns import FoundColumn
from hushtable.plan.notes import column_notes
from hushtable.plan.spec import Spec
from hushtable.plan.tables import Tables
from hushtable.privacy.calibration import Noise, Sensitivity, calibrate
from hushtable.privacy.costs import Cost
from hushtable.sampling_error import Sampling
from hushtable.tables.facts.left_out import Settling
from hushtable.tables.forecasting import check_target, tables_forecast
from hushtable.tables.method import Fixed, method_named
from hushtable.tables.planning import workload_of
from hushtable.tables.workload import Columns, subsets

# Past this many tables it is quicker to count distinct rows once, and sum the tables from those.
_MOST_GROUPING_SETS = 32


class TablesPart(Part):
    name = "tables"

    def __init__(self, spec: Spec, tables: Tables) -> None:
        self._spec = spec
        self._tables = tables
        # Only a method that measures every table can promise an error for every count.
        is_forced = tables.within and tables.method == "auto"
        self._method = method_named("optimal" if is_forced else tables.method)
        self._asked = tables.asked(spec.columns)
        self.workload = workload_of(spec, self._asked)
        # Once something has been found the budget is spent, and it is too late to refuse.
        is_declared = not any(isinstance(each, FoundColumn) for each in spec.columns.values())
        if is_forced and is_declared:
            check_target(self.workload)
        self._settling = Settling(self.workload)
        self.shares = {self.name: Fraction(tables.share)}

    def subject(self) -> list[Tally]:
        return self._counting(self.workload.tops)

    def tallies(self, costs: Costs) -> list[Tally]:
        further = self._method.reads(self.workload, self._settling.rest(costs[self.name]), self._spec.unit)
        return self._counting([*self.workload.tops, *further])

    def predicted_errors(self, costs: Costs) -> Mapping[str, float]:
        cost = self._settling.rest(costs[self.name])
        return {self.name: self._method.predicted_error(self.workload, cost, self._spec.unit)}

    def adapts(self, costs: Costs) -> bool:
        return self._questions(costs[self.name]) is None

    def fixed_noise(self, costs: Costs) -> list[Noise]:
        """No question has a sensitivity below one."""
        paid = [each.cost for each in self._questions(costs[self.name]) or () if each.cost != Cost()]
        return [calibrate(Sensitivity.each(1), cost) for cost in paid]

    def forecasts(self, costs: Costs, rows: Rows) -> Mapping[str, Forecast]:
        cost, size = self._settling.rest(costs[self.name]), rows.get(self.name)
        forecast = tables_forecast(self._spec, self._method, self.workload, cost, size)
        asked = {frozenset(table): table for table in self._asked}
        errors = {asked.get(frozenset(table), table): error for table, error in forecast.tables.items()}
        tables = {table: errors[table] for table in self._asked if table in errors} | errors
        count = len(asked)
        description = "One table and its totals" if count == 1 else f"{count:,} tables and their totals"
        return {self.name: replace(forecast, description=description, tables=tables)}

    def measure(self, costs: Costs, ask: Ask) -> None:
        workload = self._settling.measure(costs[self.name], ask)
        self._method.measure(workload, self._settling.rest(costs[self.name]), self._spec.unit, ask)

    def added_to(
        self,
        release: Figures,
        measurements: Sequence[Measurement],
        rng: np.random.Generator,
        truth: Exact | None,
    ) -> Figures:
        own = [each for each in measurements if each.kind != LEFT_OUT]
        if sampling := Sampling.of(self._spec):
            own = [sampling.scaled(each) for each in own]
        fitted = self._method.estimate(self._settling.settled(measurements), own, self._spec.unit, rng)
        tables = fitted.tables if truth is None else [_with_truth(table, truth) for table in fitted.tables]
        if sampling:
            tables = [sampling.widened(table) for table in tables]
        orders = {frozenset(margin): margin for table in reversed(self._asked) for margin in subsets(table)}
        orders |= {frozenset(table): table for table in self._asked}
        columns, seed = self._spec.columns, int(rng.integers(2**63))
        return replace(
            release,
            levels={
                name: Levels(labels=columns[name].labels[:size], notes=column_notes(name, columns[name]))
                for name, size in fitted.population.sizes.items()
            },
            asked=self._asked,
            tables=[table.ordered(orders[frozenset(table.columns)]) for table in tables],
            method=fitted.method,
            notes=[*release.notes, *fitted.notes, *self._settling.notes(fitted.population.size)],
            synthetic=(lambda: fitted.population.rows(np.random.default_rng(seed)))
            if self._tables.synthetic
            else None,
        )

    def _questions(self, cost: Cost) -> Sequence[Fixed] | None:
        return (
            None if self._settling.is_open else self._method.questions(self.workload, cost, self._spec.unit)
        )

    def _counting(self, tables: Sequence[Columns]) -> list[Tally]:
        few = len(tables) <= _MOST_GROUPING_SETS
        return [Tally(by=levels(table)) for table in (tables if few else [tuple(self.workload.sizes)])]


def _with_truth(table: Table, truth: Exact) -> Table:
    shown = truth.counts(table.columns)[tuple(map(slice, table.count.shape))]
    return replace(table, true=np.asarray(shown / truth.unit.row_weight, np.float64))
