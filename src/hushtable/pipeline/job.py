"""The steps that a release and a rehearsal share."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property

import numpy as np

from hushtable.curator.curator import Curator
from hushtable.curator.doubts import open_settings
from hushtable.curator.mechanisms.misreading import Misreading, is_misread
from hushtable.curator.mechanisms.question import Exact
from hushtable.curator.tally import Aggregate, Checksum, Level, Tally
from hushtable.discovery.search import Search
from hushtable.errors import DataError, PlanError
from hushtable.figures import Figures
from hushtable.ledger.currency import loss, with_loss
from hushtable.measurement import Measurement
from hushtable.part import Costs, Part, Rows
from hushtable.pipeline.allocation import CHECK, guarantee_of, shares_of
from hushtable.pipeline.budgeting import Budgeting
from hushtable.pipeline.parts import checked_columns, parts_of
from hushtable.pipeline.targets import Targets
from hushtable.plan.notes import row_notes
from hushtable.plan.public import Known
from hushtable.plan.spec import Spec
from hushtable.privacy.costs import Budget, Cost

Progress = Callable[[str], None]
"""Is told the name of each step, and never a figure."""


def silently(step: str) -> None:
    pass


@dataclass(frozen=True, kw_only=True)
class Measured:
    measurements: Sequence[Measurement]
    spent: Budget
    stopped: bool


class Job:
    """A plan made ready to run. Building one refuses whatever can be refused from the plan alone.

    A plan that leaves keys, ranges or the row limit private is run in two scans: one to find them, and one
    for the figures. Any other plan has one scan.
    """

    def __init__(self, spec: Spec, plan_text: str) -> None:
        if not (spec.tables or spec.statistics):
            raise PlanError(
                'plan: it asks for nothing. Add [tables] with of = [["a", "b"]], or [statistics.NAME].'
            )
        self.spec = spec
        self._plan_text = plan_text
        self._open = open_settings(spec)
        self._search = Search(spec)
        self._finders = self._search.finders
        self.assumed = self._search.assumed()
        self._planned = self._parts(self.assumed)
        self._checked = checked_columns(spec)
        self._known = spec.public.known(spec.columns)
        if spec.public.impossible and not spec.tables:
            from hushtable.tables.planning import facts_of

            facts_of(spec, ())  # refuses facts that contradict each other
        self.targets = Targets(spec, self._planned)
        self.counters = self.targets.counters(self.assumed)
        self.parts = [*self._finders, *self._planned, *self.counters]
        """As planned: where something is yet to be found, a typical result stands in for it."""
        self.budgeting = Budgeting(spec, self.parts, self.targets, checks=bool(self._checked))
        self.thresholded, self.allocation = self.budgeting.thresholded, self.budgeting.allocation

    def read(self, curator: Curator) -> bytes:
        """Scan the data, which refuses a broken file, and give the digest that the ledger knows it by."""
        self._first_scan(curator, self.allocation(self.spec.privacy.budget).costs)
        if self._known and not curator.confirms(_tally_of(self._known), self._known.counts):
            raise DataError(
                f"public.{'totals' if self._known.columns else 'rows'}: the data does not have the stated "
                "number of rows. Give what is known of the whole file, before `where`. Nothing was spent."
            )
        return curator.digest(self._subject)

    def measure(self, curator: Curator, granted: Budget, *, may_stop: bool = True) -> Measured:
        allocation = self.allocation(granted)
        costs = allocation.costs
        self._first_scan(curator, costs)
        curator.allow(allocation.total, allocation.least_sigma_squared)
        if self._checked:
            check = curator.asker(CHECK)(self.check(curator, costs[CHECK]))
            if may_stop and is_misread(check):
                return Measured(measurements=[check], spent=Budget(epsilon=check.cost.epsilon), stopped=True)
        with curator.sampling():
            if self._finders:
                curator.scan(self._search.stand_in(), _wanted(self._finders, costs))
            for finder in self._finders:
                finder.measure(costs, curator.asker(finder.name))
            if self.targets.any_waits:
                costs = self._count_groups(curator, costs)
            for part in self.scan_for_figures(curator, costs):
                part.measure(costs, curator.asker(part.name))
        return Measured(measurements=curator.measurements, spent=allocation.budget, stopped=False)

    def check(self, curator: Curator, cost: Cost) -> Misreading:
        doubted = tuple(filter(curator.may_doubt, self._open)) if self._checked else ()
        return Misreading(self._checked, cost, doubted, at_least_zero=bool(self._open))

    def scan_for_figures(self, curator: Curator, costs: Costs | None = None) -> list[Part]:
        """Once whatever is private has been found. Without `costs`, only what the figures describe."""
        spec, parts = self.resolved(curator.measurements)
        if wanted := _wanted(parts, costs):
            curator.scan(spec, wanted)
        return parts

    def figures(
        self, measurements: Sequence[Measurement], granted: Budget, seed: int, truth: Exact | None = None
    ) -> Figures:
        """Post-processing. With `truth` it is a rehearsal."""
        spec, parts = self.resolved(measurements)
        allocation = self.allocation(granted)
        costs = self._settled(measurements, allocation.costs) if self.targets.any_waits else allocation.costs
        spent = with_loss(granted, loss(allocation.budget))
        fixed_costs = self._fixed_costs(measurements, allocation.costs)
        release = Figures(
            title=spec.title,
            private=truth is None,
            guarantee=guarantee_of(spent, spec.privacy.budget, fixed_costs, spec.unit),
            plan_text=self._plan_text,
            shares=self.shares(costs),
            measurements=measurements,
            sample=Fraction(spec.privacy.sample) if spec.privacy.sample else None,
            notes=row_notes(spec),
        )
        for place, part in enumerate([*parts, *self._finders]):
            own = [each for each in measurements if each.part == part.name]
            release = part.added_to(release, own, np.random.default_rng([seed, place]), truth)
        release = self.targets.judged(release)
        order = {name: place for place, name in enumerate(spec.statistics)}
        return replace(release, statistics=sorted(release.statistics, key=lambda each: order[each.name]))

    def shares(self, costs: Costs) -> dict[str, float]:
        """Each item's part of what is spent. A count that serves an item is that item's."""
        amounts = {name: cost.epsilon + cost.rho for name, cost in costs.items() if name != CHECK}
        for counter in self.counters:
            amounts[counter.item] += amounts.pop(counter.name)
        whole, check = sum(amounts.values()), 0.01 * bool(self._checked)
        named = {name: (1 - check) * float(amount / whole) for name, amount in amounts.items()}
        return named | ({CHECK: check} if check else {})

    def foreseen(self, costs: Costs, rows: Rows) -> Costs:
        """The split that would follow if the groups were counted and had these rows. Nothing is found."""
        sizes = {
            each.item: each.cautious(np.array(rows[each.item]), costs)
            for each in self.counters
            if each.item in rows and not self.targets.of[each.item].finds
        }
        return self.targets.settled(self._planned, costs, sizes) if sizes else costs

    def _fixed_costs(self, measurements: Sequence[Measurement], costs: Costs) -> list[Cost]:
        """Parts whose questions depend on noisy answers count as one mechanism, which spent all that it had.

        The rho of what they happened to ask would be no bound on what other data could have led to.
        """
        all_adapt = bool(self._finders) or self.targets.any_waits
        adapting = [part for part in self.parts if all_adapt or part.adapts(costs)]
        fixed = {CHECK, *(part.name for part in self.parts if part not in adapting)}
        together = sum((costs[key] for key in shares_of(adapting)), Cost())
        return [together, *(each.cost for each in measurements if each.part in fixed)]

    def _count_groups(self, curator: Curator, costs: Costs) -> Costs:
        """Buy the row counts that targets wait for, and give the split that follows."""
        spec, parts = self.resolved(curator.measurements)
        counters = self.targets.counters(spec)
        curator.scan(spec, _wanted([*parts, *counters], costs))
        for counter in counters:
            counter.measure(costs, curator.asker(counter.name))
        return self._settled(curator.measurements, costs)

    def _settled(self, measurements: Sequence[Measurement], costs: Costs) -> Costs:
        spec, parts = self.resolved(measurements)
        sizes = {key: [each.rows or 0.0] for key, each in self.targets.of.items() if each.waits}
        for counter in self.targets.counters(spec):
            [noisy] = (each for each in measurements if each.part == counter.name)
            sizes[counter.item] = counter.cautious(counter.counted(noisy), costs)
        return self.targets.settled(parts, costs, sizes)

    def resolved(self, measurements: Sequence[Measurement]) -> tuple[Spec, list[Part]]:
        if not self._finders:
            return self.spec, self._planned
        spec = self._search.resolved(measurements)
        return spec, self._parts(spec)

    def _parts(self, spec: Spec) -> list[Part]:
        return parts_of(spec, shares_of(self._finders))

    @cached_property
    def _subject(self) -> list[Aggregate]:
        """What the ledger knows the data by."""
        subject = [each for part in self._finders or self._planned for each in part.subject()]
        if self._finders:
            subject.append(Tally(product=(Checksum(),), scope="examined"))
        return [*subject, *Misreading(self._checked, Cost()).tallies()]

    def _first_scan(self, curator: Curator, costs: Costs) -> None:
        wanted: list[Aggregate] = [*self._subject, *([_tally_of(self._known)] if self._known else [])]
        wanted += self.check(curator, Cost()).tallies()
        if not self.spec.privacy.sample:
            first = self._finders or self.parts
            wanted += _wanted(first, costs)
        curator.scan(self._search.stand_in(), wanted)


def _wanted(parts: Sequence[Part], costs: Costs | None) -> list[Aggregate]:
    return [each for part in parts for each in (*part.subject(), *(part.tallies(costs) if costs else ()))]


def _tally_of(known: Known) -> Tally:
    return Tally(by=tuple(Level(name, with_other=True) for name in known.columns), scope="all")
