"""Cells that can be read in two ways stop a release at the price of the check."""

import itertools
from fractions import Fraction

import numpy as np
import pytest
from making import plan_text, write_csv
from typer.testing import CliRunner

import hushtable as ht
from hushtable.cli import app
from hushtable.curator.curator import RehearsalCurator
from hushtable.privacy.costs import Cost

NUMBER = "x = { range = [0, 5000] }"
MONTH = 'x = { from = "month(x)", range = [1, 12] }'


def plan(column, top="", privacy="epsilon = 1"):
    return plan_text(column, '[statistics.m]\nmean = "x"', top=top, privacy=privacy)


def saved(folder, cells, separator=";"):
    return write_csv(folder / "d.csv", [["x", "id"], *([x, 1] for x in cells)], delimiter=separator)


AMBIGUOUS = [
    (NUMBER, ";", ["2.000", "6"], 'decimal = "."', 4),
    (NUMBER, "\t", ["2,000", "6"], 'decimal = ","', 4),
    (NUMBER, ";", ["2,000", "6"], 'decimal = "."', 1003),
    (MONTH, ",", ["03.01.2025", "2025-05-01"], 'date_format = "%m.%d.%Y"', 4),
    (MONTH, ",", ["03/01/2025", "05/01/2025"], 'date_format = "%m/%d/%Y"', 4),
]


@pytest.mark.parametrize(("column", "separator", "cells", "key", "mean"), AMBIGUOUS)
def test_the_message_names_the_key_and_the_corrected_plan_runs_on_the_rest(
    tmp_path, column, separator, cells, key, mean
):
    data = saved(tmp_path, cells * 4000, separator)
    with pytest.raises(ht.DataError, match=f"`{key.split()[0]}`.* a hundredth"):
        ht.Plan(plan(column), tmp_path).publish(data)
    figures = ht.Plan(plan(column, key), tmp_path).publish(data).figures
    assert figures.statistics[0].value[0] == pytest.approx(mean, abs=15 if column == NUMBER else 0.1)


@pytest.mark.parametrize(("column", "separator", "cells", "key", "_"), AMBIGUOUS)
def test_a_rehearsal_says_so_however_few_the_rows(tmp_path, column, separator, cells, key, _):
    words = ["rehearse", tmp_path / "p.toml", saved(tmp_path, cells, separator), "--out", tmp_path / "out"]
    for top in ("", key):
        (tmp_path / "p.toml").write_text(plan(column, top))
        said = CliRunner().invoke(app, [*map(str, words)], catch_exceptions=False).output
        assert (key.split()[0] in said) == (not top)


def test_enough_proofs_settle_a_file(tmp_path):
    data = saved(tmp_path, ["1.234"] * 30_000 + ["1.23"] * 3000, "\t")
    assert ht.Plan(plan(NUMBER), tmp_path).publish(data).figures.private


class Noiseless:
    def perturb(self, values, sensitivity, cost):
        self.l1 = sensitivity.l1
        return values, None


def test_a_row_moves_the_figure_by_at_most_the_stated_sensitivity(tmp_path):
    loaded, meter, figure = ht.Plan(plan(NUMBER)), Noiseless(), np.zeros((4, 3, 3), int)
    for place in itertools.product(*map(range, figure.shape)):
        data = saved(tmp_path, np.repeat(["1.234", "2,5", "junk"], place))
        with RehearsalCurator(loaded.spec, data, seed=0) as curator:
            check = loaded.job.check(curator, Cost(epsilon=Fraction(14)))
            curator.scan(loaded.spec, check.tallies())
            [figure[place]] = check.answer(curator.exact, meter).values
    assert figure[:, 0, 0].tolist() == [0, 1, 2, 2]
    assert max(np.abs(np.diff(figure, axis=axis)).max() for axis in range(3)) == meter.l1
