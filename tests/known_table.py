"""A table that the test knows in full, standing in for the curator, and dense matrices to check against."""

import functools
import itertools

import numpy as np

from hushtable.curator.meter import Meter
from hushtable.noise import Seeded
from hushtable.privacy.costs import Cost
from hushtable.privacy.unit import Unit
from hushtable.tables.workload import Workload

ROW = Unit()


class KnownTable:
    """Its columns are named a, b, c and so on, so "ac" names a margin."""

    def __init__(self, table, unit=ROW):
        self.table = np.asarray(table)
        self.unit = unit
        self.sizes = dict(zip("abcdefgh", self.table.shape, strict=False))

    def counts(self, columns):
        summed = tuple(axis for axis, name in enumerate(self.sizes) if name not in columns)
        return np.asarray(self.table.sum(summed))

    def workload(self, *tops, spare=""):
        return Workload(sizes=self.sizes, tops=tuple(map(tuple, tops)), spare=frozenset(spare))

    def pairs(self):
        return self.workload(*itertools.combinations(self.sizes, 2))

    def answers(self, questions, seed):
        source = Seeded(seed)
        return [question.answer(self, Meter(question.cost, source)) for question in questions]

    def measured(self, method, workload, cost, seed=0):
        """What a method for tables asks, answered. It must spend exactly `cost`."""
        meter, measurements = Meter(cost, Seeded(seed)), []

        def ask(question):
            measurements.append(question.answer(self, meter))
            return measurements[-1]

        method.measure(workload, cost, self.unit, ask)
        assert meter.spent == cost == sum((each.cost for each in measurements), Cost())
        return measurements

    def released(self, method, workload, cost, seed=0):
        measurements = self.measured(method, workload, cost, seed)
        return method.estimate(workload, measurements, self.unit, np.random.default_rng(seed))

    def matrix(self, columns, kind="counts"):
        """From the cells of the whole table to those of a margin, or of its residual."""
        factors = [
            np.eye(n) - (kind == "residual") / n if name in columns else np.ones((1, n))
            for name, n in self.sizes.items()
        ]
        return functools.reduce(np.kron, factors)


def sparse_survey(shape, rows, unit=ROW):
    """Most of the rows lie in a few cells."""
    rng = np.random.default_rng(0)
    shares = rng.dirichlet(np.full(int(np.prod(shape)), 0.1))
    return KnownTable(rng.multinomial(rows, shares).reshape(shape) * unit.row_weight, unit)
