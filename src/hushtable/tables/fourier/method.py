"""Measure the coefficients that the tables need, find the nearest non-negative table, and round it."""

import math
from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction

import numpy as np

from hushtable.curator.mechanisms.coefficients import Coefficients, bits
from hushtable.curator.mechanisms.question import Ask
from hushtable.intervals import margin
from hushtable.measurement import Measurement
from hushtable.privacy.calibration import Noise, calibrate
from hushtable.privacy.costs import Cost
from hushtable.privacy.unit import Unit
from hushtable.tables.facts.limits import Limits, limits_of, shown_sizes
from hushtable.tables.fourier.coding import Coding
from hushtable.tables.fourier.estimates import Spectrum
from hushtable.tables.fourier.program import Totals, nearest_table
from hushtable.tables.fourier.rounding import rounded
from hushtable.tables.method import Fitted
from hushtable.tables.population.people import Population
from hushtable.tables.unbiased import estimated_table
from hushtable.tables.workload import Columns, Workload


def reads(workload: Workload, cost: Cost, unit: Unit) -> list[Columns]:
    return []


def predicted_error(workload: Workload, cost: Cost, unit: Unit) -> float:
    """The standard deviation of an `unbiased` cell, averaged over all the cells of all the tables."""
    noise = _noise(workload, cost, unit)
    shares = [2 ** (-sum(map(bits, workload.shape(table))) / 2) for table in workload.tables]
    share = np.average(shares, weights=[workload.cells(table) for table in workload.tables])
    return float(share * math.sqrt(noise.variance) / unit.row_weight)


def predicted_margins(workload: Workload, cost: Cost, unit: Unit) -> dict[Columns, float]:
    """A cell is the mean of its table's coefficients, each with a sign."""
    noise = _noise(workload, cost, unit)
    codes = {table: 2 ** sum(map(bits, workload.shape(table))) for table in workload.tables}
    errors = {n: margin(noise, 1 / (n * unit.row_weight), np.ones(n)) for n in set(codes.values())}
    return {table: errors[n] for table, n in codes.items()}


def questions(workload: Workload, cost: Cost, unit: Unit) -> list[Coefficients]:
    """Every coefficient gets the same share of `cost`, and so the same noise."""
    numbers = _numbers(workload)
    total = sum(numbers.values())
    return [Coefficients(columns, cost * Fraction(number, total)) for columns, number in numbers.items()]


def measure(workload: Workload, cost: Cost, unit: Unit, ask: Ask) -> None:
    for question in questions(workload, cost, unit):
        ask(question)


def estimate(
    workload: Workload, measurements: Sequence[Measurement], unit: Unit, rng: np.random.Generator
) -> Fitted:
    spectrum, coding = Spectrum(workload.sizes, measurements), Coding(workload.sizes)
    limits = limits_of(workload, shown_sizes(workload, spectrum.table, spectrum.half_width))

    masks = np.concatenate([coding.masks(columns) for columns in spectrum.blocks])
    noisy = np.concatenate([block.scaled.ravel() for block in spectrum.blocks.values()])
    allowed, totals = coding.allowed(limits), _totals(coding, limits)
    people = rounded(nearest_table(masks, noisy, allowed, totals), allowed, totals)

    population = Population.of_rows(limits.sizes, coding.levels(people.codes), people.weights)
    deviation = people.deviation(masks, noisy)
    tables = []
    for columns in workload.tables:
        estimates, error = spectrum.table(columns), spectrum.half_width(columns)
        table = estimated_table(columns, population.table(columns), estimates, error, limits, unit)
        tables.append(replace(table, total_error=spectrum.total_error(columns, deviation)))
    return Fitted(method="fourier", tables=tables, population=population)


def _noise(workload: Workload, cost: Cost, unit: Unit) -> Noise:
    return calibrate(Coefficients.sensitivity(sum(_numbers(workload).values()), unit), cost)


def _numbers(workload: Workload) -> dict[Columns, int]:
    """How many coefficients each set of columns adds to those of its subsets."""
    return {table: n for table in workload.tables if (n := Coefficients.number(workload.shape(table)))}


def _totals(coding: Coding, limits: Limits) -> Totals | None:
    if limits.totals is None:
        return None
    groups = np.arange(limits.totals.size, dtype=np.int32).reshape(limits.totals.shape)
    return Totals(coding.by_code(groups, limits.known), limits.totals.ravel())
