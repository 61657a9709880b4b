import json
import math

import numpy as np
import pandas as pd
import pytest
from making import SHARED, needs_shared, plan_text, rehearsals
from typer.testing import CliRunner

import hushtable as ht
from hushtable.cli import app
from hushtable.privacy.winners import chance_of_winner

GROUPS, SIZE = 40, 1000
COLUMNS = f"""g = {{ range = [1, {GROUPS}], integer = true, other = false }}
h = {{ range = [1, 4], integer = true, other = false }}
x = {{ range = [0, 100] }}
low = {{ range = [0, 100] }}"""
ITEMS = """[tables]
of = [["g", "h"]]
[statistics]
count = { count = true, by = "g", where = "x >= 0", share = 0.2 }
sum = { sum = "x", by = "g", where = "x > -1" }
mean = { mean = "x", by = "g" }
low = { mean = "low", by = "g" }
variance = { variance = "x", by = "g", where = "x > -2" }
"""


@pytest.fixture(scope="module")
def data():
    g = np.repeat(np.arange(GROUPS) + 1, SIZE)
    x = np.tile((np.arange(SIZE) + 0.5) * 100 / SIZE, GROUPS)
    return pd.DataFrame({"id": np.arange(len(g)) // 2, "g": g, "h": g % 4 + 1, "x": x, "low": 2.0})


def observed(releases, name):
    errors = [each.value - each.true for one in releases for each in one.statistics if each.name == name]
    return np.quantile(np.abs(errors), 0.95)


@pytest.mark.parametrize(
    ("privacy", "noise"),
    [("epsilon = 2", "laplace"), ('rho = 0.4\nperson = "id"\nmax_rows = 2', "gaussian")],
)
def test_errors_are_within_a_tenth_of_those_in_200_rehearsals(data, privacy, noise):
    """8,000 errors fix a 95th percentile to 2%, so halved noise would be far out."""
    plan = ht.Plan(plan_text(COLUMNS, ITEMS, privacy=privacy))
    preview, releases = plan.preview(len(data)), list(rehearsals(plan, data, 200))
    forecasts = {key.removeprefix("statistics."): each.forecast for key, each in preview.items.items()}
    assert preview.noise == noise
    assert preview.shares == releases[0].shares
    for name in ("count", "sum", "low"):
        assert forecasts[name].error == pytest.approx(observed(releases, name), rel=0.1)
    for name in ("mean", "variance"):
        assert forecasts[name].typical == pytest.approx(observed(releases, name), rel=0.1)
    for place, table in enumerate(releases[0].tables[1:], 1):
        errors = [each.tables[place].unbiased - table.true for each in releases]
        assert forecasts["tables"].tables[table.columns] == pytest.approx(
            np.quantile(np.abs(errors), 0.95), rel=0.1
        )


@pytest.mark.parametrize(
    ("privacy", "at"),
    [
        ("epsilon = 0.5", [0.5]),
        ("rho = 0.05", [0.25, 0.5, 0.75]),
        ("epsilon = 1", [n / 8 for n in range(1, 8)]),
    ],
)
def test_quantiles_are_forecast_in_percentile_points(data, privacy, at):
    plan = ht.Plan(
        plan_text(COLUMNS, f'[statistics.q]\nquantiles = "x"\nat = {at}\nby = "g"', privacy=privacy)
    )
    forecast = plan.preview(len(data)).items["statistics.q"].forecast
    assert forecast.scale == "percentile points"  # which, for this x, are its own units
    assert forecast.error == pytest.approx(
        observed(list(rehearsals(plan, data, 90 // (2 + len(at)))), "q"), rel=0.1
    )


def test_fourier_tables_and_known_means_get_the_intervals_that_were_forecast(data):
    asked = '[tables]\nof = [["h"]]\nmethod = "fourier"\n[statistics.m]\nmean = "x"'
    plan = ht.Plan(plan_text(COLUMNS, f"[public]\nrows = {len(data)}\n{asked}"))
    items, figures = plan.preview().items, plan.rehearse(data, seed=0).figures
    assert items["tables"].forecast.tables["h",] == pytest.approx(figures.tables[1].error, rel=0.02)
    assert items["statistics.m"].forecast.error == pytest.approx(
        (figures.statistics[0].high - figures.statistics[0].value)[0]
    )


@pytest.mark.parametrize("method", ["permute-and-flip", "exponential", "laplace", "stability"])
def test_the_lead_wins_95_times_in_100(method):
    privacy = "epsilon = 0.1" + "\ndelta = 1e-6" * (method == "stability")
    plan = ht.Plan(
        plan_text(
            "c = { values = [1, 2], other = true }",
            f'[statistics.t]\ntop = "c"\nmethod = "{method}"',
            privacy=privacy,
        )
    )
    lead = plan.preview().items["statistics.t"].forecast.error
    assert chance_of_winner(method, lead, 0.1) == pytest.approx(0.955, abs=0.007)


def test_the_people_needed_are_enough_to_list_a_value():
    plan = ht.Plan(
        plan_text(
            'c = { values = "private" }',
            '[statistics.n]\ncount = true\nby = "c"',
            privacy="epsilon = 1\ndelta = 1e-6",
        )
    )
    people = plan.preview().items["columns.c"].forecast.error
    for size, low, high in ((people, 0.95, 1), (people // 2, 0, 0.1)):
        listed = plan.rehearse(pd.DataFrame({"c": np.repeat(range(400), size)}), seed=0).statistic("n")
        assert low <= len(listed) / 400 <= high


def test_without_rows_a_mean_is_given_per_row_and_errors_move_with_epsilon():
    line = (
        ht.Plan(plan_text("x = { range = [0, 100], other = true }", '[statistics.m]\nmean = "x"'))
        .preview()
        .items["statistics.m"]
    )
    assert line.forecast.per_row
    assert [each.error for each in (line.half, line.forecast, line.twice)] == pytest.approx(
        [100 * math.log(20) * k for k in (2, 1, 0.5)], rel=1e-3
    )


def test_a_private_range_is_the_unit_of_its_errors():
    plan = ht.Plan(
        plan_text('x = { range = "private", other = true, share = 1 }', '[statistics.s]\nsum = "x"')
    )
    forecast = plan.preview().items["statistics.s"].forecast
    assert (forecast.scale, forecast.error) == ("range", pytest.approx(2 * math.log(20), rel=0.01))


@pytest.mark.parametrize("rows", [0, -1, 2.5, "9", True, 10**13, 11])
def test_faulty_rows(rows):
    with pytest.raises(ht.PlanError, match="rows: "):
        ht.Plan(plan_text("", "[public]\nrows = 10\n[statistics.n]\ncount = true")).preview(rows)


@needs_shared
@pytest.mark.parametrize("name", ["office", "adult_report", "adult_wide"])
def test_the_command_fits_80_columns_and_needs_no_data(name, tmp_path):
    (plan := tmp_path / "plan.toml").write_text((SHARED / "plans" / f"{name}.toml").read_text())
    text, described = (
        CliRunner().invoke(app, ["preview", str(plan), *more]).output
        for more in ([], ["--json", "--rows", "30000"])
    )
    assert 0 < max(map(len, text.splitlines())) <= 80
    assert sum(json.loads(described)["shares"].values()) == pytest.approx(1)
    assert list(tmp_path.iterdir()) == [plan]
