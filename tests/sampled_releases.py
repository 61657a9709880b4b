"""Many releases of one two-way table, each of a fresh sample of people, as far as their measurements."""

from dataclasses import replace
from fractions import Fraction

import numpy as np
from known_table import ROW, KnownTable

from hushtable.figures import Figures, Levels, Table
from hushtable.privacy.costs import Guarantee
from hushtable.tables import optimal


def skewed(rows, columns, diagonal=1):
    """Shares of the cells. The columns are independent unless the diagonal is weighted."""
    shares = np.outer(np.arange(1, rows + 1) ** -1.5, np.arange(1, columns + 1) ** -1.5)
    shares *= np.where(np.eye(rows, columns), diagonal, 1)
    return shares / shares.sum()


def releases(shares, people, cost, number, method=optimal, unit=ROW):
    rng, questions = np.random.default_rng(0), method.questions(KnownTable(shares).workload("ab"), cost, unit)
    for seed in range(number):
        known = KnownTable(rng.multinomial(people, shares.ravel()).reshape(shares.shape) * unit.weight, unit)
        yield Figures(
            title="",
            private=True,
            guarantee=Guarantee(epsilon=cost.epsilon, delta=Fraction(0), rho=cost.rho, unit=unit),
            plan_text="",
            shares={},
            measurements=[replace(each, part="tables") for each in known.answers(questions, seed)],
            levels={name: Levels(labels=list(map(str, range(size)))) for name, size in known.sizes.items()},
            tables=[Table(columns=(), count=np.array(people))],
        )
