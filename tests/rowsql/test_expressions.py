import json

import pytest
from making import counts, exact, spec_of, write_csv
from sqlglot import exp

import hushtable as ht
from hushtable.curator.tally import Tally
from hushtable.rowsql.functions import FUNCTIONS

COLUMNS = """
sex = { values = { 1 = "male", 2 = "female" }, missing = ["9"] }
hours-worked = { range = [0, 40], missing = [-1] }
wave = { values = [2024, 2025] }
"""
ROWS = [
    ["sex", "hours-worked", "wave", "town", "n", "seen"],
    ["1", "60", "2024", " Oslo ", "0", "2024-03-01"],
    ["2", "10", "2025", "ROME", "4", "2025-12-31 23:00:00"],
    ["9", "-1", "2025.0", "", "NaN", "7 Jan 2025"],
    ["7", "many", "", "x-y", "-2.5", "01/02/24"],
]
HOSTILE = ["", "0", "-0.0", "-1", "1e308", "-1e308", "1e999", "nan", "9" * 400, "'", "%_\\", "\0", "😀"]
HOSTILE += ["2025-02-30", "5877641-12-31", "9999-99-99", "infinity", "2025-01-01 00:00:00 Nowhere/None"]


def kept(where, data):
    spec = spec_of(COLUMNS if data.stem == "rows" else "", top=f"where = {json.dumps(where)}")
    return int(exact(spec, data, [Tally()]).totals(Tally()))


@pytest.mark.parametrize(
    ("where", "expected"),
    [
        ("sex = 'Male'", 1),
        ("sex <> 'male'", 2),
        ("sex IS NULL", 1),
        ("sex IN ('male', '(other)')", 2),
        ("sex LIKE '%male'", 2),
        ("hours-worked > 40", 1),
        ('"hours-worked" IS NULL', 2),
        ("wave = 2025", 2),
        ("wave >= 2025", 2),
        ("town = 'oslo' OR TOWN = 'Rome'", 2),
        ("town NOT LIKE 'o%'", 2),
        ("town IS NOT NULL", 3),
        ("8 / n = 2", 1),
        ("8 / n IS NULL", 2),
        ("n > 100", 0),
        ("n * -1 IN (0, 1, 2, 3, 5, 6, 7, 2.5)", 2),
        ("n NOT IN (0, 1, 2, 3, 5, 6, 7)", 2),
        ("n NOT IN (0, NULL)", 0),
        ("town NOT IN ('OSLO', 'a', 'b', 'c', 'd', 'e', 'f')", 2),
        ("seen IN ('2025-01-07', '01/02/24', 7, town)", 2),
        ("n + " * 33 + "n = 136", 1),
        ("n NOT BETWEEN -1 AND 1", 2),
        ("n < wave", 2),
        ("sqrt(n) >= 0 AND ln(n) > 1", 1),
        ("CAST(town AS INT) IS NULL", 4),
        ("coalesce(n, 4) = 4", 2),
        ("CASE WHEN n > 0 THEN 'up' ELSE 'down' END = 'down'", 3),
        ("CASE n WHEN 0 THEN true END", 1),
        ("if(n = 0, 1, 2) = 2 AND nullif(n, 4) IS NULL", 1),
        ("greatest(n, 1) = 1", 3),
        ("round(n) = -3 AND abs(n) // 1 = 2 AND n % 2 = -0.5 AND log(100) = 2", 1),
        ("split_part(town, '-', 2) || left(town, 1) = 'yx'", 1),
        ("substr(town, 2) = 'slo'", 1),
        ("year(seen) = 2025", 2),
        ("extract(month FROM seen) = 3", 1),
        ("seen >= '2025-01-08'", 1),
        ("seen IS NOT NULL AND year(seen) IS NULL", 1),
        ("date_diff('day', DATE '2024-02-28', seen) = 2", 1),
        ("(n > 0) IS NOT TRUE", 3),
    ],
)
def test_conditions(tmp_path, where, expected):
    assert kept(where, write_csv(tmp_path / "rows.csv", ROWS)) == expected


@pytest.mark.parametrize(
    "where",
    [
        "random() < 0.5",
        "unnest([1, 2]) = 1",
        "row_number() OVER () < 5",
        "n > (SELECT avg(n) FROM data)",
        "n IN (SELECT 1)",
        "count(*) > 1",
        "error('x')",
        "getenv('HOME') = 'x'",
        "read_text('/etc/passwd') IS NULL",
        "now() > seen",
        "data.n = 1",
        "COLUMNS(*) = 1",
        "#1 = 1",
        "n = ?",
        "n = 1; DROP TABLE data",
        "repeat(town, 1000000000) = ''",
        "trim(town, n) = ''",
        "n = 1e999",
        "n +",
        "timestamp() IS NULL",
        "json_object(1, (2), 3) IS NULL",
        "n - " * 45 + "n > 0",
        "year(" * 30 + "n" + ")" * 30 + " = 1",
        "n + 1",
        "",
        "sex = 1",
        "sex > 1",
        "sex = 'woman'",
        "(" * 500 + "n" + ")" * 500 + " = 1",
    ],
)
def test_anything_else_is_refused_from_the_plan_alone(where):
    with pytest.raises(ht.PlanError, match=r"^where: "):
        spec_of(COLUMNS, top=f"where = {json.dumps(where)}")


def test_rowid_is_no_column(tmp_path):
    with pytest.raises(ht.DataError, match='no column named "rowid"'):
        kept("rowid < 2", write_csv(tmp_path / "rows.csv", ROWS))


def test_no_cell_makes_any_function_fail(tmp_path):
    data = write_csv(
        tmp_path / "hostile.csv", [["a", "b", "c"], *([a, b, "1"] for a in HOSTILE for b in HOSTILE)]
    )
    calls = ["date_diff('day', a, b)", "CAST(a AS INT)", "CAST(a AS BOOLEAN)", "a < b", "year(a * b || a)"]
    for kind, function in FUNCTIONS.items():
        names = dict(zip(function.arguments, "abb", strict=False))
        calls.append(kind(**{key: exp.column(name) for key, name in names.items()}).sql(dialect="duckdb"))
    for start in range(0, len(calls), 12):
        either_way = " AND ".join(f"(({call}) IS NULL) IS NOT NULL" for call in calls[start : start + 12])
        assert kept(either_way, data) == len(HOSTILE) ** 2


@pytest.mark.parametrize(
    ("column", "expected"),
    [
        ('from = "year(seen)", values = [2024, 2025], missing = []', {"2024": 1, "2025": 2, "(other)": 1}),
        ('from = "hours-worked", bins = [0, 20, 40]', {"0 to under 20": 2, "20 to 40": 1, "(other)": 1}),
        (
            'from = "n * 100", range = [0, 1], integer = true, missing = ["nan"]',
            {"0": 2, "1": 1, "(missing)": 1},
        ),
        ('from = "n > 0", values = [true, false]', {"true": 1, "false": 2, "(other)": 1}),
        ('from = "nullif(n, 0)", values = [4], missing = []', {"4": 1, "(missing)": 1, "(other)": 2}),
    ],
)
def test_from(tmp_path, column, expected):
    assert counts(spec_of(f"x = {{ {column} }}"), write_csv(tmp_path / "rows.csv", ROWS)) == expected


@pytest.mark.parametrize(
    ("header", "source"), [("Age in years", "Age in years"), ("Pay (€)", '\\"Pay (€)\\"')]
)
def test_from_names_a_column(tmp_path, header, source):
    data = write_csv(tmp_path / "d.csv", [[header, "id"], [1, 1]])
    assert counts(spec_of(f'x = {{ from = "{source}", values = [1] }}'), data) == {"1": 1}


def test_date_format_settles_an_ambiguous_date(tmp_path):
    data = write_csv(tmp_path / "d.csv", [["d"], ["01/02/2024"], ["2024-02-09"], ["31/31/2024"]])
    column = 'x = { from = "month(d)", values = [1, 2] }'
    assert counts(spec_of(column), data) == {"2": 1, "(other)": 2}
    assert counts(spec_of(column, top='date_format = "%d/%m/%Y"'), data) == {"2": 2, "(other)": 1}


def test_long_runs_of_one_operator_are_read_in_full(tmp_path):
    names = [f"q{n}" for n in range(120)]
    data = write_csv(tmp_path / "items.csv", [names, range(120), [1] * 120])
    assert kept(" + ".join(names) + f" - q1 = {sum(range(120)) - 1}", data) == 1
    assert kept(" OR ".join(f"{name} = 119" for name in names), data) == 1
    assert kept(" AND ".join(f"{name} < 119" for name in names), data) == 1
