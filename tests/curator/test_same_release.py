"""One survey, saved in many forms, gives one release through the command line."""

import csv
import datetime
import gzip
import io
import os
import random
import unicodedata

import pytest
import xlsxwriter
from making import SHARED, files_in, needs_shared, plan_text
from typer.testing import CliRunner

from hushtable.cli import app

TOWNS = ["Zürich", "Genève", "São Paulo", "Århus"]
HEADER = ["age", "sex", "fnlwgt", "Región", "hours", "pay", "seen"]
COLUMNS = f"""
age = {{ bins = [17, 40, 65, 90], integer = true }}
sex = {{ values = ["Female", "Male"] }}
fnlwgt = {{ range = [0, 1500000] }}
town = {{ from = "Región", values = {TOWNS} }}
hours = {{ range = [0, 99] }}
pay = {{ range = [0, 100000] }}
month = {{ from = "month(seen)", range = [1, 12], integer = true }}
"""
FIGURES = """
[tables]
of = [["age", "sex"], ["town", "month"]]
[statistics]
weight = { sum = "fnlwgt", where = "seen >= '2024-03-05'" }
hours = { mean = "hours", by = ["town"] }
pay = { mean = "pay" }
"""


def with_more_columns(people):
    rng, first = random.Random(0), datetime.date(2024, 1, 1)
    return [
        [
            *person,
            rng.choice(TOWNS),
            rng.randrange(1000, 60_000) / 1000,
            rng.randrange(10**7) / 100,
            first + datetime.timedelta(rng.randrange(366)),
        ]
        for person in people
    ]


def made_up():
    rng = random.Random(1)
    return [[rng.randint(17, 90), rng.choice(["Female", "Male"]), rng.randrange(10**6)] for _ in range(200)]


def adult():
    with (SHARED / "data" / "adult_raw.csv").open(newline="") as file:
        rows = csv.DictReader(file, skipinitialspace=True)
        return [[int(row["age"]), row["sex"], int(row["fnlwgt"])] for row in rows]


def as_csv(rows, *, marks=("", "."), dates="%Y-%m-%d", text=str, title=False, gaps=False, **dialect):
    """`marks` go between thousands and before a fraction."""
    in_marks = str.maketrans(dict(zip(",.", marks, strict=True)))

    def spelt(cell):
        if isinstance(cell, datetime.date):
            return cell.strftime(dates)
        return text(cell) if isinstance(cell, str) else f"{cell:,}".translate(in_marks)

    lines = [[*map(spelt, row)] for row in [HEADER, *rows]]
    lines = [*lines[:9], [], [""] * len(HEADER), *lines[9:], []] if gaps else lines
    lines = [["Survey, 2024"], [], *lines] if title else lines
    csv.writer(out := io.StringIO(), **{"lineterminator": "\n", **dialect}).writerows(lines)
    return out.getvalue()


def as_workbook(rows):
    with xlsxwriter.Workbook(out := io.BytesIO(), {"default_date_format": "d/m/yy"}) as book:
        sheet = book.add_worksheet()
        sheet.write(0, 0, "Survey")
        for number, row in enumerate([HEADER, *rows], 2):
            sheet.write_row(number, 1, row)
    return out.getvalue()


def untidy(text):
    return f" {unicodedata.normalize('NFD', text).upper()}  "


GERMAN = {"delimiter": ";", "marks": (".", ","), "dates": "%d.%m.%Y", "lineterminator": "\r\n"}
# Each form has a way to save the rows, and the keys that it needs at the top of the plan.
FORMS = {
    "german.csv": (lambda rows: "\ufeff" + as_csv(rows, **GERMAN, title=True, gaps=True), ""),
    "untidy.tsv.gz": (
        lambda rows: gzip.compress(
            as_csv(rows, delimiter="\t", marks=(",", "."), dates="%d %b %Y", text=untidy).encode(), 1
        ),
        "",
    ),
    "semicolons.csv": (lambda rows: as_csv(rows, delimiter=";", marks=("", ",")), ""),
    "semicolons and points.csv": (lambda rows: as_csv(rows, delimiter=";"), ""),
    "tabs.tsv": (lambda rows: as_csv(rows, delimiter="\t"), ""),
    "mark.csv": (lambda rows: "\ufeff" + as_csv(rows), ""),
    "crlf.csv": (lambda rows: as_csv(rows, lineterminator="\r\n"), ""),
    "title.csv": (lambda rows: as_csv(rows, title=True), ""),
    "gaps.csv": (lambda rows: as_csv(rows, gaps=True), ""),
    "untidy.csv": (lambda rows: as_csv(rows, text=untidy), ""),
    "thousands.csv": (lambda rows: as_csv(rows, marks=(",", "."), dates="%B %d, %Y"), ""),
    "french.csv": (lambda rows: as_csv(rows, delimiter=";", marks=("\u202f", ","), dates="%Y/%m/%d"), ""),
    "packed.csv.gz": (lambda rows: gzip.compress(as_csv(rows).encode(), 1), ""),
    "book.xlsx": (as_workbook, ""),
    "american.csv": (
        lambda rows: as_csv(rows, delimiter=";", marks=(",", "."), dates="%m/%d/%y"),
        'decimal = "."\ndate_format = "%m/%d/%y"',
    ),
    "old.csv": (lambda rows: as_csv(rows, **GERMAN).encode("windows-1252"), 'encoding = "windows-1252"'),
    "unicode.txt": (
        lambda rows: as_csv(rows, **GERMAN | {"delimiter": "\t"}).encode("utf-16"),
        'encoding = "utf-16"\ndecimal = ","',
    ),
}


def released(folder, name, content, top=""):
    (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    (folder / "plan.toml").write_text(plan_text(COLUMNS, FIGURES, top=top), encoding="utf-8")
    out = folder / f"from {name}"
    words = ["rehearse", folder / "plan.toml", folder / name, "--out", out, "--seed", 1]
    assert CliRunner().invoke(app, [*map(str, words)], catch_exceptions=False).exit_code == 0
    return {kind: files_in(out / kind) for kind in ("tables", "statistics")}


@pytest.mark.parametrize(
    ("people", "usual"),
    [
        (made_up, ["german.csv", "untidy.tsv.gz", "french.csv", "book.xlsx", "american.csv", "unicode.txt"]),
        pytest.param(adult, ["german.csv", "untidy.tsv.gz"], marks=needs_shared),
    ],
    ids=["made up", "adult"],
)
def test_every_form_gives_the_release_of_the_clean_file(tmp_path, people, usual):
    """EVERY_FORM=1 tries them all."""
    rows = with_more_columns(people())
    clean = released(tmp_path, "clean.csv", as_csv(rows))
    assert all(clean.values())
    assert not any(b"(other)" in table for table in clean["tables"].values())
    for name in FORMS if os.environ.get("EVERY_FORM") else usual:
        save, top = FORMS[name]
        assert released(tmp_path, name, save(rows), top) == clean, name
