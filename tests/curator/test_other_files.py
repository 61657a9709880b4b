"""Plans, public lists, edge lists, answers and locations, as people save them."""

import csv
import gzip
import io
import unicodedata

import numpy as np
import openpyxl
import pandas as pd
import pytest
from making import plan_text, spec_of

import hushtable as ht
from hushtable.curator.header import column_names
from hushtable.local.reading import DataFile

TOWNS = 'town = { values = ["Zürich", "Genève"] }'


def as_text(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **{"lineterminator": "\n", **dialect}).writerows(rows)
    return text.getvalue()


def as_workbook(rows):
    book, saved = openpyxl.Workbook(), io.BytesIO()
    for row in rows:
        book.active.append(row)
    book.save(saved)
    return saved.getvalue()


def european(rows):
    return [
        [str(cell).replace(".", ",") if isinstance(cell, float) else cell for cell in row] for row in rows
    ]


FORMS = {
    "clean.csv": as_text,
    "semicolons.csv": lambda rows: "\ufeff" + as_text(european(rows), delimiter=";", lineterminator="\r\n"),
    "tabs.tsv": lambda rows: as_text(rows, delimiter="\t", lineterminator="\r"),
    "title.csv": lambda rows: as_text([["Survey", ""], [], *rows[:2], ["", ""], *rows[2:], []]),
    "padded.csv": lambda rows: as_text(
        [f" {cell} " for cell in row] for row in [map(str.upper, rows[0]), *rows[1:]]
    ),
    "quoted.csv": lambda rows: as_text([[*row, ""] for row in rows], quoting=csv.QUOTE_ALL),
    "mac.csv": lambda rows: as_text(rows[:2]) + unicodedata.normalize("NFD", as_text(rows[2:])),
    "packed.csv.gz": lambda rows: gzip.compress(as_text(rows).encode()),
    "book.xlsx": as_workbook,
}


def write(path, content):
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


@pytest.fixture(params=FORMS)
def saved(request, tmp_path):
    return lambda rows: write(tmp_path / request.param, FORMS[request.param](rows))


def test_totals(saved):
    spec = spec_of(
        TOWNS, f"[public]\ntotals = '{saved([['town', 'count'], ['Genève', 5], ['Zürich', 1200]])}'"
    )
    assert spec.public.known(spec.columns).counts.tolist() == [1200, 5, 0]


@pytest.mark.parametrize("count", ["1.200", "1,200", "1\u202f200", "1\u2019200", "1200.0", "\uff11\uff1200"])
def test_spellings_of_a_total(tmp_path, count):
    path = write(tmp_path / "t.csv", f"town;count\nZürich;{count}\n")
    assert spec_of(TOWNS, f"[public]\ntotals = '{path}'").public.size == 1200


def test_values_and_maps(saved):
    path = saved([["town", "part"], ["Genève", "west"], ["Zürich", "east"]])
    columns = spec_of(f"town = {{ values = '{path}' }}\npart = {{ from = 'town', map = '{path}' }}").columns
    assert [value for value, _ in columns["town"].entries] == ["Genève", "Zürich"]
    assert columns["part"].labels == ["west", "east", "(other)"]


def test_a_bare_list_with_an_empty_column_beside_it(tmp_path):
    path = write(tmp_path / "t.csv", "a;\nb;\n")
    assert spec_of(f"x = {{ values = '{path}' }}").columns["x"].labels == ["a", "b", "(other)"]


def test_a_list_that_cannot_be_read_gets_advice_that_suits_a_list(tmp_path):
    book = openpyxl.Workbook()
    book.create_sheet("Notes")
    book.save(tmp_path / "t.xlsx")
    write(tmp_path / "t.csv", "Zürich".encode("windows-1252"))
    for name, advice in (("t.xlsx", "several sheets. Keep the one"), ("t.csv", "Save it as UTF-8")):
        with pytest.raises(ht.PlanError, match=f"columns.x.values: .*{advice}"):
            spec_of(f"x = {{ values = '{tmp_path / name}' }}")


LINKS = [["source", "target"], ["Zoë", "Bo"], ["Bo", "Cy Di"], ["Cy Di", "Zoë"], ["Zoë", 7]]


def links_and_triangles(data, graph="", public=""):
    statistics = "[statistics]\nlinks = { edges = true }\nthrees = { triangles = true }"
    plan = f'[privacy]\nepsilon = 1\n[graph]\nprotect = "edge"\n{graph}\n[public]\nmax_degree = 9\n{public}\n'
    return [each.true[0] for each in ht.Plan(plan + statistics).rehearse(data, seed=1).figures.statistics]


def test_edge_lists_and_public_graphs(saved):
    assert links_and_triangles(path := saved(LINKS)) == [4, 1]
    private = pd.DataFrame([("Zoe\u0308", "Bo"), ("Cy Di", "Bo"), ("Zoë", "Cy Di"), ("Bo", "Al")])
    assert links_and_triangles(private, public=f"graph = '{path}'") == [3, 1]


@pytest.mark.parametrize(
    ("name", "rows", "advice", "key"),
    [
        ("g.csv", [["Our friends"], *LINKS], "title with #", 'columns = ["source", "target"]'),
        ("g.xlsx", [["Our friends"], *LINKS], "columns = ", 'columns = ["source", "target"]'),
        ("g.csv", [["id", *row] for row in LINKS], "columns = ", 'columns = ["source", "target"]'),
        (
            "g.csv",
            [[n or "", *row] for n, row in enumerate(LINKS)],
            "columns = ",
            'columns = ["source", "target"]',
        ),
        ("g.xlsx", LINKS[:0:-1], "header = false", "header = false"),
    ],
)
def test_an_edge_list_that_would_gain_or_lose_a_link_names_the_key(tmp_path, name, rows, advice, key):
    path = write(tmp_path / name, as_workbook(rows) if name.endswith("xlsx") else as_text(rows))
    with pytest.raises(ht.DataError, match=advice):
        links_and_triangles(path)
    assert links_and_triangles(path, key) == [4, 1]


def test_answers_and_locations(saved):
    data = DataFile(saved([["town", "lat", "lon"], ["Genève", 46.204, 6.143], ["Zürich", 47.5, -8.541]]))
    degrees = {"range": [-180, 180]}
    rows = data.read({"town": {"values": ["Zürich", "Genève"]}, "lat": degrees, "lon": degrees})
    assert np.array([*rows.values.values()]).tolist() == [[1, 0], [46.204, 47.5], [6.143, -8.541]]


def test_commands_without_a_plan_never_speak_of_one(tmp_path):
    book = openpyxl.Workbook()
    book.create_sheet("Notes")
    book.save(tmp_path / "d.xlsx")
    write(tmp_path / "old.txt", "é,x\n".encode("windows-1252"))
    (tmp_path / "two").mkdir()
    write(tmp_path / "two" / "a.csv", "x,y\n")
    write(tmp_path / "two" / "b.csv", "x;y\n")
    advice = {"d.xlsx": "--sheet", "old.txt": "--encoding", "absent": "the path", "two": "one way"}
    for name, expected in advice.items():
        with pytest.raises(ht.DataError, match=expected) as caught:
            DataFile(tmp_path / name).read({"x": {"values": ["a"]}})
        assert "plan" not in str(caught.value).replace(str(tmp_path), "")
    with pytest.raises(ht.DataError, match=r"against the header\.$"):
        DataFile(tmp_path / "two" / "a.csv").read({"other": {"values": ["a"]}})
    with pytest.raises(ht.DataError, match="--sheet"):
        column_names(tmp_path / "d.xlsx", spec_of(""))


def test_a_workbooks_header_line_is_its_row(tmp_path):
    path = write(tmp_path / "d.xlsx", as_workbook([[], ["Survey"], [], ["name", "town"], ["Al", "Bern"]]))
    assert column_names(path, spec_of(""), 4) == ["name", "town"]


PLAN = plan_text(TOWNS, '[tables]\nof = [["town"]]', privacy="epsilon = 1.5")


def test_a_plan_saved_on_windows_or_a_mac_is_the_same_plan(tmp_path):
    text = "\ufeff" + unicodedata.normalize("NFD", PLAN).replace("\n", "\r\n")
    assert ht.Plan.load(write(tmp_path / "p.toml", text)).spec.digest() == ht.Plan(PLAN).spec.digest()


@pytest.mark.parametrize(
    ("content", "advice"),
    [
        (PLAN.replace('"Zürich"', "\u201cZürich\u201d"), "not curly"),
        (PLAN.replace(" = ", " =\xa0"), "no-break spaces"),
        (PLAN.replace("\n", "\r"), "line ends"),
        (f"```toml\n{PLAN}```\n", "backticks"),
        (PLAN.replace("1.5", "1,5"), "decimal point"),
        (PLAN.encode("utf-16"), "Save it as UTF-8"),
    ],
)
def test_a_plan_that_is_not_toml_is_told_why(tmp_path, content, advice):
    with pytest.raises(ht.PlanError, match=advice):
        ht.Plan.load(write(tmp_path / "p.toml", content))
