"""A regression's Gram matrices, put together from the tallies of a scan."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import combinations_with_replacement

import numpy as np

from hushtable.arrays import Integers
from hushtable.curator.mechanisms.question import Exact
from hushtable.curator.regression.design import ONE, Design
from hushtable.curator.tally import FITS, Fit, Grid, Level, Tally


@dataclass(frozen=True)
class Number:
    """A column that is scaled to run from -1 at `low` to 1 at `high`."""

    column: str
    low: Fraction
    high: Fraction

    @property
    def grid(self) -> Grid:
        return Grid(column=self.column, low=self.low, step=(self.high - self.low) / (2 * ONE), steps=2 * ONE)


@dataclass(frozen=True)
class Category:
    """Level 0 is the reference, and level k has dummy k. Any levels past the last dummy share that one."""

    column: str
    dummies: int


@dataclass(frozen=True, kw_only=True)
class GramTallies:
    """`rows` has the groups, of this `shape`, and the condition. Rows that lack any number are skipped."""

    rows: Tally
    shape: tuple[int, ...]
    numbers: tuple[Number, ...]
    categories: tuple[Category, ...]
    target: Number

    @property
    def design(self) -> Design:
        return Design(numbers=len(self.numbers), dummies=tuple(each.dummies for each in self.categories))

    def tallies(self) -> list[Tally]:
        return [tally for tally, *_ in self._blocks()]

    def gram(self, exact: Exact) -> Integers:
        """A matrix for each group, along two last axes."""
        size, owners, axes = self.design.size, self.design.owners, len(self.shape)
        sums = np.zeros((*self.shape, size, size), object)
        for tally, pair, categories in self._blocks():
            found = exact.groups(tally)
            fits = found.keys[axes + len(categories) :]
            kept = np.logical_and.reduce([fit == FITS for fit in fits])
            places = []
            for owner in pair:
                place = np.full(len(kept), np.searchsorted(owners, owner))
                if isinstance(term := self._terms[owner], Category):
                    level = found.keys[axes + categories.index(term)].astype(np.intp)
                    kept &= level > 0
                    place += np.minimum(level, term.dummies) - 1
                places.append(place)
            cells = tuple(key[kept] for key in (*found.keys[:axes], *places))
            np.add.at(sums, cells, found.totals[kept].astype(object))
        return self._centred(sums + np.triu(sums, 1).swapaxes(-1, -2))

    @property
    def _terms(self) -> tuple[Number | Category | None, ...]:
        return (None, *self.numbers, *self.categories, self.target)

    def _blocks(self) -> Iterator[tuple[Tally, tuple[int, int], list[Category]]]:
        """A tally for each pair of columns. Only categorical ones add grouping sets."""
        terms = self._terms
        fits = tuple(Fit(each.column) for each in (*self.numbers, self.target))
        for first, second in combinations_with_replacement(range(len(terms)), 2):
            pair = terms[first], terms[second]
            categories = [each for each in dict.fromkeys(pair) if isinstance(each, Category)]
            by = (*self.rows.by, *(Level(each.column) for each in categories), *fits)
            product = tuple(each.grid for each in pair if isinstance(each, Number))
            if all(each.dummies for each in categories):
                yield replace(self.rows, by=by, product=product), (first, second), categories

    def _centred(self, sums: Integers) -> Integers:
        """From steps above the low end, and counts, to the scaled row."""
        is_number = np.array([isinstance(self._terms[owner], Number) for owner in self.design.owners])
        scale, shift = np.where(is_number, 1, ONE).astype(object), (is_number * ONE).astype(object)
        for _ in range(2):
            sums = (sums * scale - sums[..., :1] * shift).swapaxes(-1, -2)
        return sums
