import itertools

import numpy as np
import pytest
from making import exact, plan_text, write_csv

import hushtable as ht
from hushtable.curator.tally import Tally, levels
from hushtable.errors import DataError, PlanError
from hushtable.plan.loading import parse_plan
from hushtable.tables.facts.limits import limits_of
from hushtable.tables.planning import workload_of

AREAS = 'area = { values = ["01", "Süd", "a, b"] }\nsex = { values = { 1 = "male", 2 = "female" } }'
GROUPED = f'{AREAS}\nzone = {{ from = "area", map = "list.csv" }}'
ZONES = 'area,zone\n01,up\nSüd,down\n"a, b",up\n'


def spec_in(folder, columns, public="", listed=""):
    (folder / "list.csv").write_bytes(listed if isinstance(listed, bytes) else listed.encode())
    return parse_plan(plan_text(columns, f"[public]\n{public}"), folder)


def facts_in(folder, columns, public="", listed="", tables=None):
    spec = spec_in(folder, columns, public, listed)
    return workload_of(spec, tables or [tuple(spec.columns)]).facts


@pytest.mark.parametrize(
    "text",
    [
        'area,count\n01,1200\nSüd,7\n"a, b",0\n',
        "\ufeffArea;Count\r\n01;1.200\r\nSÜD;7,0\r\n;\r\n",
        "Sizes by area\n\ncount\tarea\n1 200\t 01 \n7.00\tSüd",
        'area,count,,\r"01","1,200",,\rSüd,7,,\r',
    ],
)
def test_totals_are_read_as_people_save_them(tmp_path, text):
    totals = facts_in(tmp_path, AREAS, 'totals = "list.csv"', text).totals
    assert (totals.columns, totals.counts.tolist(), totals.left_out) == (("area",), [1200, 7, 0, 0], "never")


def test_totals_take_codes_or_labels_in_any_order_of_columns(tmp_path):
    text = "sex,area,count\n1,01,5\nfemale,Süd,6\n2,(other),7\n"
    totals = facts_in(tmp_path, AREAS, 'totals = "list.csv"', text).totals
    assert totals.counts.tolist() == [[5, 0, 0], [0, 6, 0], [0, 0, 0], [0, 7, 0]]
    assert facts_in(tmp_path, AREAS, 'totals = "list.csv"', text, [("sex",)]).totals.counts.tolist() == [
        5,
        13,
        0,
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("area,n\n01,5\n", '"count"'),
        ("area,count\n01,5\nTotal,5\n", '"Total" is not a level of area'),
        ("area,count\n01,5\n01,6\n", "two lines"),
        ("area,count\n01,-5\n", "not a whole number"),
        ("area,count\n01,2.5\n", "not a whole number"),
        ("area,count\n01,\n", "not a whole number"),
        ("area,count\n01,1,200\n", "more cells than the header"),
        ("area,count\n", "from 1 to"),
        ("", '"count"'),
        ("aera,count\n01,5\n", "area"),
        ("area,area,count\n01,01,5\n", "area"),
        ("area,count\nSüd,5\n".encode("cp1252"), "UTF-8"),
    ],
)
def test_a_bad_totals_file_is_refused(tmp_path, text, message):
    with pytest.raises(PlanError, match=message):
        spec_in(tmp_path, AREAS, 'totals = "list.csv"', text)


@pytest.mark.parametrize(
    "text",
    [
        ZONES,
        "\ufeffRegion;AREA\r\nup;01\r\ndown;süd\r\nup;a, b\r\nup;01\r\n",
        "name\tzone\tarea\nx\tup\t01\ny\tdown\tSüd\nz\tup\ta, b",
    ],
)
def test_maps_are_read_as_people_save_them(tmp_path, text):
    (nesting,) = facts_in(tmp_path, GROUPED, listed=text).nestings
    assert (nesting.fine, nesting.coarse, nesting.levels.tolist()) == ("area", "zone", [0, 1, 0, 2])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("area,zone\n01,up\n", "in no group"),
        (ZONES + "01,down\n", "two groups"),
        (ZONES + "02,down\n", "not a level of area"),
        (ZONES.replace("down", ""), "empty or reserved"),
        (ZONES.replace("down", "(other)"), "empty or reserved"),
        ("01,up\nSüd,down\n", "needs a header"),
    ],
)
def test_a_bad_map_is_refused(tmp_path, text, message):
    with pytest.raises(PlanError, match=message):
        spec_in(tmp_path, GROUPED, listed=text)


CLOSED = "\n".join(f"{name} = {{ values = [1, 2], other = false }}" for name in "abc")


@pytest.mark.parametrize(
    ("public", "message"),
    [
        ('impossible = ["a > 0"]', "every row"),
        ('impossible = ["a = b", "b = c", "a = c"]', "every row"),
        ('impossible = ["b = 1", "b = 2"]', "every row"),
        ('totals = "list.csv"\nimpossible = ["a = 1"]', "a = 1 has a total of 5"),
        ('totals = "list.csv"\nimpossible = ["a = 1 AND b = 1", "b = 2"]', "a = 1 has a total of 5"),
        ('totals = "list.csv"\nrows = 12', "add up to 11"),
    ],
)
@pytest.mark.parametrize("table", [("a", "b", "c"), ("c",)])
def test_facts_that_contradict_each_other_are_refused(tmp_path, public, message, table):
    with pytest.raises(PlanError, match=message):
        facts_in(tmp_path, CLOSED, public, "a,count\n1,5\n2,6\n", [table])


def test_totals_that_leave_every_row_out_are_refused(tmp_path):
    with pytest.raises(PlanError, match="other = false"):
        facts_in(tmp_path, CLOSED, 'totals = "list.csv"', "a,count\n(other),5\n")


def test_totals_that_contradict_a_map_are_refused(tmp_path):
    (tmp_path / "totals.csv").write_text("area,zone,count\n01,down,5\n")
    with pytest.raises(PlanError, match="area = 01, zone = down has a total of 5"):
        facts_in(tmp_path, GROUPED, 'totals = "totals.csv"', ZONES, [("sex",)])


def test_a_rule_on_a_group_forbids_its_members(tmp_path):
    facts = facts_in(tmp_path, GROUPED, """impossible = ["zone = 'up'"]""", ZONES, [("area",)])
    assert facts.forbidden["area",].tolist() == [True, False, True, False]


@pytest.mark.parametrize("public", ["rows = 3", 'totals = "list.csv"'])
def test_a_false_total_is_refused_before_any_charge(tmp_path, public):
    (tmp_path / "list.csv").write_text("a,count\n1,2\n")
    (tmp_path / "plan.toml").write_text(plan_text(CLOSED, f'[public]\n{public}\n[tables]\nof = [["a"]]'))
    data = write_csv(tmp_path / "data.csv", ["abc", "111", "211"])
    with pytest.raises(DataError, match="Nothing was spent"):
        ht.Plan.load(tmp_path / "plan.toml").publish(data, tmp_path / "out")
    assert not (tmp_path / "out").exists()


CELLS = {
    "age": [-3, 0, 9, 10, 14, 14.5, 15, 17, 17.99, 18, 64, 65, 100, 250, "", "N", "?"],
    "grade": [0, 1, 2, 2.5, 3, 7, "", "N", "?"],
    "job": ["none", "paid", "", "N", "?"],
}


@pytest.mark.parametrize(
    ("integer", "extra"),
    [("true", ""), ("false", ', missing = ["N"]'), ("true", ', missing = ["N"], other = false')],
)
@pytest.mark.parametrize(
    "rules",
    [
        ["age < 18 AND grade = 3", "age <= 17 AND job = 'paid'"],
        ["age < 15 AND job <> 'none'", "age >= 15 AND age < 18 AND job <> 'none'", "age > 99"],
        ["(grade IS NULL) <> (job IS NULL)", "age >= 65 AND job NOT IN ('none')"],
        ["NOT (age BETWEEN 10 AND 64) AND grade IS NOT NULL", "age IS NULL AND job = 'paid'"],
        ["age < grade * 6", "COALESCE(job, 'none') = 'none' AND grade = 1"],
    ],
)
def test_the_forbidden_cells_are_those_that_keep_no_row(tmp_path, rules, integer, extra):
    columns = f"""
        age = {{ bins = [0, 10, 18, 65, 100], integer = {integer}{extra} }}
        grade = {{ range = [1, 3], integer = true{extra} }}
        job = {{ values = ["none", "paid"]{extra} }}"""
    spec, names = spec_in(tmp_path, columns, f"impossible = {rules}"), tuple(CELLS)
    data = write_csv(tmp_path / "data.csv", [names, *itertools.product(*CELLS.values())])
    kept = exact(spec, data, [Tally(by=levels(names))]).counts(names)
    workload = workload_of(spec, [names])
    forbidden = limits_of(workload, workload.sizes).forbidden_in(names)
    assert not kept[forbidden].any()
    # An (other) that holds both NULL and text can be emptied by two rules, of which neither covers it.
    plain = np.s_[:, :, :2] if not extra else Ellipsis
    assert np.array_equal(forbidden[plain], kept[plain] == 0)
