"""Whether known totals still hold once rows are left out, which only a paid measurement may say."""

from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction

import numpy as np

from hushtable.curator.mechanisms.question import Ask
from hushtable.curator.mechanisms.totals import LEFT_OUT, LeftOut
from hushtable.intervals import Terms, tail_bound
from hushtable.measurement import Measurement
from hushtable.privacy.costs import Cost
from hushtable.tables.facts.limits import Limits
from hushtable.tables.unbiased import Unbiased
from hushtable.tables.workload import Workload

FALSE_ALARM = 5e-5  # for each of two tests: this one, and one that a method may make on its own answers
_SHARE = Fraction(1, 50)
_LEAST_SHORTFALL = 0.5


class Settling:
    """Gives a method the workload as planned or, where rows are seen to be left out, one that says so."""

    def __init__(self, workload: Workload) -> None:
        self._workload = workload
        self._totals = workload.totals
        self.is_open = self._totals is not None and self._totals.left_out == "perhaps"
        self._short = with_rows_left_out(workload)

    def rest(self, cost: Cost) -> Cost:
        """What the method may spend."""
        return cost * (1 - _SHARE * self.is_open)

    def measure(self, cost: Cost, ask: Ask) -> Workload:
        if not (self._totals and self.is_open):
            return self._workload
        return self.settled([ask(LeftOut(int(self._totals.counts.sum()), cost * _SHARE))])

    def settled(self, measurements: Sequence[Measurement]) -> Workload:
        is_short = any(each.kind == LEFT_OUT and each.values > _threshold(each) for each in measurements)
        return self._short if is_short else self._workload

    def notes(self, size: int) -> list[str]:
        """For a population of this size."""
        if self._totals is None or self._totals.left_out == "never":
            return []
        hidden = int(self._totals.counts.sum()) - size
        if self.is_open and not hidden:
            return [
                "The tables meet the known totals exactly. A noisy count found no sign that rows were left "
                "out; if a few were, the totals still include them."
            ]
        return [
            f"About {max(hidden, 0):,} of the known rows were left out, so the tables need not reach the "
            "known totals. That number is itself noisy."
        ]


def falls_short(unbiased: Unbiased, limits: Limits) -> bool:
    """Whether measured tables lie further below the totals than their noise explains."""
    known = {
        columns: totals for columns in unbiased.tables if (totals := limits.known_table(columns)) is not None
    }
    return any(
        np.max(totals - unbiased.tables[columns])
        > max(unbiased.accuracy.tail_bound(columns, FALSE_ALARM / len(known) / totals.size), _LEAST_SHORTFALL)
        for columns, totals in known.items()
    )


def with_rows_left_out(workload: Workload) -> Workload:
    if workload.facts is None or workload.totals is None:
        return workload
    return replace(
        workload, facts=replace(workload.facts, totals=replace(workload.totals, left_out="surely"))
    )


def _threshold(count: Measurement) -> float:
    return tail_bound([Terms(count.added, np.ones(1), np.ones(1))], FALSE_ALARM)
