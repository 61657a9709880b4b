import itertools
from dataclasses import replace
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from known_table import KnownTable
from making import SHARED, needs_shared, plan_text

import hushtable as ht
from hushtable.plan.loading import parse_plan
from hushtable.privacy.costs import Cost
from hushtable.privacy.unit import Unit
from hushtable.tables import auto, optimal
from hushtable.tables.part import TablesPart
from hushtable.tables.workload import Facts, KnownTotals, Workload

PURE, GAUSSIAN = Cost(epsilon=Fraction(1)), Cost(rho=Fraction(1, 40))


def questions(method, workload, cost):
    asked = []
    method.measure(workload, cost, Unit(), asked.append)
    return asked


def release(known, workload, cost):
    measurements = known.measured(auto, workload, cost)
    return auto.estimate(workload, measurements, known.unit, np.random.default_rng(0)), measurements


@needs_shared
@pytest.mark.parametrize("cost", [PURE, GAUSSIAN])
def test_the_office_plan_is_exactly_optimal(cost):
    spec = parse_plan((SHARED / "plans/office.toml").read_text(), SHARED / "plans")
    workload = TablesPart(spec, spec.tables).workload
    assert auto.questions(workload, cost, Unit())
    assert questions(auto, workload, cost) == questions(optimal, workload, cost)


@pytest.mark.parametrize(("each", "method"), [(1, "adaptive"), (1000, "optimal")])
def test_a_paid_count_of_the_rows_decides_for_many_tables(each, method):
    known = KnownTable(np.full((3,) * 6, each))
    assert auto.questions(known.pairs(), GAUSSIAN * Fraction(1, 10), Unit()) is None
    fitted, (count, *_) = release(known, known.pairs(), GAUSSIAN * Fraction(1, 10))
    assert (count.columns, count.cost) == ((), GAUSSIAN * Fraction(1, 2000))
    assert fitted.method == method
    assert (fitted.tables[-1].low is None) == bool(fitted.notes) == (method == "adaptive")


@pytest.mark.parametrize(("rows", "is_adaptive"), [(100, True), (10**6, False)])
def test_a_public_number_of_rows_decides_for_nothing(rows, is_adaptive):
    totals = KnownTotals(columns=(), counts=np.array(rows), left_out="never")
    facts = Facts(forbidden={}, totals=totals, nestings=[])
    workload = replace(KnownTable(np.ones((3,) * 6)).pairs(), facts=facts)
    assert (auto.questions(workload, GAUSSIAN, Unit(neighbours="replace")) is None) == is_adaptive


def test_optimal_is_never_tried_on_too_many_cells(monkeypatch):
    monkeypatch.delattr(optimal, "design")
    workload = Workload(sizes=dict.fromkeys("abcd", 110), tops=tuple(itertools.combinations("abcd", 3)))
    assert auto.questions(workload, GAUSSIAN, Unit()) is None
    assert auto.reads(workload, GAUSSIAN, Unit()) == []
    assert auto.predicted_error(workload, GAUSSIAN, Unit()) > 0


def test_a_wide_release_of_people_says_what_it_gave_up_and_comes_back_the_same(tmp_path):
    names = list("abcdefghi")
    frame = pd.DataFrame(np.random.default_rng(0).integers(1, 7, (2000, 9)), columns=names)
    frame["who"] = np.arange(2000) // 3
    columns = "\n".join(f"{name} = {{ range = [1, 6], integer = true }}" for name in names)
    privacy = 'epsilon = 1\ndelta = 1e-6\nperson = "who"\nmax_rows = 2'
    (tmp_path / "plan.toml").write_text(plan_text(columns, "[tables]\nall = 2", privacy=privacy))
    first, again = (ht.Plan.load(tmp_path / "plan.toml").publish(frame).figures for _ in range(2))
    assert first.method == "adaptive"
    assert any("no intervals" in note for note in first.notes)
    for one, other in zip(first.tables, again.tables, strict=True):
        assert np.array_equal(one.count, other.count)
        assert one.total_error == other.total_error is not None
