import itertools
import math
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from making import exact, plan_text, rehearsals, spec_of

import hushtable as ht
from hushtable.curator.curator import RehearsalCurator
from hushtable.curator.tally import Spellings
from hushtable.privacy.calibration import Noise
from hushtable.privacy.thresholds import CERTAIN, exceeded_rarely, keep_chances

CITY = 'city = { values = "private" }'
COUNT = '[statistics.n]\ncount = true\nby = "city"'
APPROXIMATE = "epsilon = 1\ndelta = 1e-6"
PERSON = '\nperson = "id"\nmax_rows = 3'


def rehearsed(columns, items, data, privacy=APPROXIMATE):
    return ht.Plan(plan_text(columns, items, privacy=privacy)).rehearse(pd.DataFrame(data), seed=0)


def test_the_chance_of_keeping_a_key_is_the_best_that_privacy_allows():
    chances = [chance / CERTAIN for chance in keep_chances(Fraction(1), Fraction(1, 10**6))]
    assert chances[1] <= 1e-6
    assert chances[:14] == pytest.approx([1e-6 * math.expm1(n) / math.expm1(1) for n in range(14)])
    for fewer, more in itertools.pairwise(chances):
        assert more <= math.e * fewer + 1e-6
        assert 1 - fewer <= math.e * (1 - more) + 1e-6 + 1e-15


@pytest.mark.parametrize(
    "noise",
    [
        Noise("laplace", Fraction(1)),
        Noise("laplace", Fraction(37)),
        Noise("gaussian", Fraction(1, 2)),
        Noise("gaussian", Fraction(900)),
    ],
)
@pytest.mark.parametrize("chance", [Fraction(1, 10), Fraction(1, 10**6), Fraction(1, 10**30)])
def test_thresholds_against_the_exact_tail(noise, chance):
    values = np.arange(-5000, 5001)
    weights = np.exp(
        -np.abs(values) / float(noise.parameter)
        if noise.kind == "laplace"
        else -(values**2) / float(2 * noise.parameter)
    )
    least = exceeded_rarely(noise, chance)
    assert weights[values >= least].sum() <= chance * weights.sum() < weights[values >= least - 3].sum()


@pytest.mark.parametrize("privacy", ["epsilon = 2\ndelta = 0.1", "rho = 2\ndelta = 0.1"])
@pytest.mark.parametrize("person", ["", PERSON])
def test_one_persons_keys_appear_with_chance_at_most_delta_and_not_far_less(privacy, person):
    people = np.repeat(np.arange(4000), 6 if person else 1)
    data = {"id": people, "city": [f"{who}:{row % 3}" for row, who in enumerate(people)]}
    [figures] = rehearsals(ht.Plan(plan_text(CITY, COUNT, privacy=privacy + person)), pd.DataFrame(data), 1)
    found = figures.statistics[0].keys["city"]
    exposed = len({key.split(":")[0] for key in found} - {"(other)"}) / 4000
    assert 0.05 < exposed < 0.1 + 3 * math.sqrt(0.09 / 4000)


def test_keys_count_people_and_not_rows():
    data = {"id": [0] * 500 + list(range(1, 300)), "city": ["SECRET"] * 500 + ["Oslo"] * 299}
    assert rehearsed(CITY, COUNT, data, APPROXIMATE + PERSON).statistic("n")["city"].tolist() == ["oslo"]


def test_the_keys_kept_of_a_person_depend_on_that_person_alone():
    spec, wanted = spec_of(CITY, privacy=APPROXIMATE + PERSON), Spellings(column="city", most=3)

    def kept(people):
        data = pd.DataFrame([(who, f"{who}{n}") for n in range(9) for who in people], columns=["id", "city"])
        return [name for name in exact(spec, data, [wanted]).holders(wanted).names if name[0] == "m"]

    assert len(kept("m")) == 3
    assert kept("m") == kept("amz")


def test_found_keys_are_normalised_and_sorted_and_serve_everywhere():
    cities = ["b", "B ", "10", "9.0", "9", "-0.0", "0", "it's", "(other)", "a\0b", "x" * 300, "?"] * 400
    items = (
        "[tables]\nof = [[\"city\"]]\n[statistics.n]\ncount = true\nwhere = \"city = 'b' OR city = 'absent'\""
    )
    release = rehearsed('city = { values = "private", missing = ["?"] }', items, {"city": cities})
    table = release.table("city")
    assert table["city"].tolist()[:3] == ["0", "9", "10"]
    assert table.set_index("city")["true"][["0", "9", "b", "it's", "(missing)", "(other)"]].tolist() == [
        800,
        800,
        800,
        400,
        400,
        1200,
    ]
    assert release.statistic("n")["true"].tolist() == [800]


def test_a_count_by_private_keys_pays_once_and_its_intervals_cover():
    sizes = np.random.default_rng(0).integers(1, 40, 3000)
    figures = rehearsed(CITY, COUNT, {"city": np.repeat(np.arange(3000), sizes)}).figures
    [keys], [count] = figures.measurements, figures.statistics
    assert (keys.cost.epsilon, keys.cost.delta) == (1, Fraction(1, 10**6))
    assert np.mean((count.low <= count.true) & (count.true <= count.high)) >= 0.94
    assert np.mean(count.value - count.true, where=count.true > 25) == pytest.approx(0, abs=0.6)


def test_private_keys_need_a_delta():
    with pytest.raises(ht.PlanError, match=r"columns\.city: .* needs a delta"):
        rehearsed(CITY, COUNT, {}, "epsilon = 1")


def test_nothing_found_is_still_a_release():
    columns = CITY + '\nx = { range = "private", integer = true }'
    items = '[tables]\nof = [["city", "x"]]\nsynthetic = true\n[statistics.m]\nmean = "x"\nby = "city"'
    release = rehearsed(columns, items, {"city": ["SECRET"], "x": [123]})
    assert release.table("city")["city"].tolist() == ["(other)"]
    assert release.statistic("m")["value"].isna().all()


@pytest.mark.parametrize(
    ("cells", "bounds"), [([3, 64], (0, 64)), ([-0.3, 900.5], (-0.5, 1024)), ([0], (0, 1))]
)
def test_a_private_range_spans_what_is_common_and_ignores_an_outlier(cells, bounds):
    release = rehearsed(
        'x = { range = "private" }', '[statistics.s]\nmean = "x"', {"x": cells * 500 + [1e15]}, "epsilon = 1"
    )
    about = release.figures.measurements[-1].about
    assert (Fraction(about["low"]), Fraction(about["high"])) == bounds


def test_a_wide_private_range_is_binned_for_tables():
    release = rehearsed(
        'x = { range = "private", integer = true }',
        '[tables]\nof = [["x"]]',
        {"x": [10**9] * 500},
        "epsilon = 1",
    )
    assert len(release.table("x")) == 2048


def test_a_private_limit_keeps_nearly_all_rows_and_ignores_one_busy_person():
    people = np.concatenate([np.repeat(np.arange(3000), np.arange(3000) % 8 + 1), [-1] * 5000])
    release = rehearsed(
        "", "[statistics.n]\ncount = true", {"id": people}, 'epsilon = 1\nperson = "id"\nmax_rows = "private"'
    )
    assert release.guarantee.unit.max_rows == 8


@pytest.mark.parametrize("privacy", [APPROXIMATE, "rho = 0.1\ndelta = 1e-6"])
def test_every_search_is_charged_and_a_rerun_is_free(tmp_path, privacy):
    text = plan_text(
        CITY + '\nx = { range = "private" }',
        '[statistics.m]\nmean = "x"\nby = "city"',
        privacy=f'{privacy}\nperson = "id"\nmax_rows = "private"',
    )
    plan, data = ht.Plan(text, tmp_path), pd.DataFrame({"id": range(2000), "city": "oslo", "x": 5.0})
    first = plan.publish(data)
    costs, budget = [each.cost for each in first.figures.measurements], plan.spec.privacy.budget
    assert len(costs) == 5
    assert sum(cost.delta for cost in costs) <= budget.delta
    assert sum(cost.epsilon for cost in costs) <= (budget.epsilon or 1)
    assert budget.rho is None or sum(cost.rho + cost.epsilon**2 / 2 for cost in costs) <= budget.rho
    assert plan.publish(data[::-1]).statistic("m").equals(first.statistic("m"))
    with pytest.raises(ht.Refused):
        plan.publish(data.replace({"x": {5.0: 5.1}}))


def test_the_stated_rho_does_not_depend_on_what_was_found():
    items = '[statistics.t]\ntop = "city"\n[tables]\nof = [["city"]]'
    stated = {
        rehearsed(CITY, items, {"city": cities}).guarantee.rho
        for cities in (["a"], ["a"] * 500, list("abcdef") * 500)
    }
    assert len(stated) == 1


@pytest.mark.parametrize(
    "change",
    [
        {"pay": [10.25, 20.0, 30.0, 40.0]},  # within one power of two
        {"pay": [11.0, 19.0, 30.0, 40.0]},  # with the same total
        {"city": list("baab")},  # two people swap keys
        {"sex": list("fmmf")},
        {"age": [1, 50, 50, 50]},  # only a condition sees it
    ],
)
def test_the_ledger_notices_changed_rows_before_anything_is_found(tmp_path, change):
    columns = CITY + '\npay = { range = "private" }\nsex = { values = ["f", "m"] }'
    item = '[statistics.m]\nmean = "pay"\nby = ["city", "sex"]\nwhere = "age > 18"'
    plan = ht.Plan(plan_text(columns, item, privacy=APPROXIMATE), tmp_path)
    rows = {"city": list("abab"), "pay": [10.0, 20.0, 30.0, 40.0], "sex": list("mfmf"), "age": [50] * 4}
    plan.publish(pd.DataFrame(rows))
    plan.publish(pd.DataFrame(rows)[::-1].astype(str))
    with pytest.raises(ht.Refused, match="changed"):
        plan.publish(pd.DataFrame(rows | change))


@pytest.mark.parametrize("row", range(4))
def test_the_ledger_notices_a_change_to_a_key_that_the_search_passed_over(tmp_path, row):
    privacy, cities = f'{APPROXIMATE}\nperson = "id"\nmax_rows = 1', list("abcd")
    plan = ht.Plan(plan_text(CITY, COUNT, privacy=privacy), tmp_path)
    plan.publish(pd.DataFrame({"id": 1, "city": cities}))
    cities[row] = "e"
    with pytest.raises(ht.Refused, match="changed"):
        plan.publish(pd.DataFrame({"id": 1, "city": cities}))


def digest(columns, by, rows, privacy=APPROXIMATE):
    plan = ht.Plan(plan_text(columns, f"[statistics.n]\ncount = true\nby = {by}", privacy=privacy))
    with RehearsalCurator(plan.spec, pd.DataFrame(rows), 0) as curator:
        return plan.job.read(curator)


def test_the_digest_sees_how_columns_and_people_go_together():
    two = f'{CITY}\njob = {{ values = "private" }}'
    assert (
        len({digest(two, ["city", "job"], {"city": list("xy"), "job": list(j)}) for j in ("pq", "qp")}) == 2
    )
    three = "\n".join([CITY, *(f"{name} = {{ values = [0, 1] }}" for name in "abc")])
    parities = [
        [{"city": "x", "a": a, "b": b, "c": (a + b + odd) % 2} for a in (0, 1) for b in (0, 1)]
        for odd in (0, 1)
    ]
    assert len({digest(three, ["city", *"abc"], rows) for rows in parities}) == 2
    rows = {"city": "x", "a": [0, 0, 1, 1], "b": 0, "c": 0}
    ids = [list("ppqq"), list("pqpq"), list("1122"), [1, 1, 2, 2]]
    found = [digest(three, ["city", "a"], rows | {"id": each}, APPROXIMATE + PERSON) for each in ids]
    assert len(set(found)) == 3
    assert found[2] == found[3]
