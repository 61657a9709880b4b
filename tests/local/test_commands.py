"""The commands, on files as people save them. Epsilon 1000 makes the output show what was read."""

import csv
import gzip
import re
import shlex
from pathlib import Path

import pandas as pd
import pytest
import typer
from making import write_csv
from typer.testing import CliRunner

import hushtable as ht
from hushtable.cli.local import local_app, location_app
from hushtable.errors import DataError, OutputError, PlanError

APP = typer.Typer()
APP.add_typer(local_app, name="local")
APP.add_typer(location_app, name="location")
RANDOMIZE = "local randomize d.csv --column x --levels yes,no --epsilon 1000 --out r.csv"
BLUR = "location blur d.csv --epsilon-per-metre 1000 --out b.csv"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save([["id", "x", "lat", "lon"], ["a", "yes", 1.5, 2.5], ["b", "no", 3, 4], ["a", "YES ", 5, 6]])


def save(rows, name="d.csv", **dialect):
    write_csv(Path(name), rows, **dialect)


def run(line):
    result = CliRunner().invoke(APP, shlex.split(line), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.output


def rows_of(name):
    with Path(name).open(newline="", encoding="utf-8") as file:
        return list(csv.reader(file))


def test_reports_carry_their_parameters_and_only_the_kept_columns():
    assert "no protection: id" in run(f"{RANDOMIZE} --keep id")
    assert rows_of("r.csv")[1:] == [["id", "x"], ["a", "yes"], ["b", "no"], ["a", "yes"]]
    assert "66.67%" in run("local estimate r.csv --out e.csv")
    assert pd.read_csv("e.csv")["share"].tolist() == pytest.approx([2 / 3, 1 / 3])


@pytest.mark.parametrize("count", [3, 60])
def test_awkward_labels_survive_the_file_and_a_spreadsheet(count):
    levels = ["=1+1", 'a,"b";c\nd', "é&level=x", *map(str, range(count - 3))]
    reports = ht.local.randomize(levels * 5, levels=levels, epsilon=1)
    reports.save("r.csv")
    rows = rows_of("r.csv")
    assert not any(cell.startswith("=") for row in rows for cell in row)
    save([row + [""] * (2 - len(row)) * (count > 3) for row in rows], "saved.csv", delimiter=";")
    for name in "r.csv", "saved.csv":
        again = ht.local.Reports.load(name)
        assert again.question == reports.question
        assert (again.starts == reports.starts).all() and (again.steps == reports.steps).all()


def test_a_mean_with_decimal_commas_and_levels_from_a_file():
    save([["Title"], ["pay", "x"], ["2.000,5", 1], ["-7", "02"]], delimiter=";")
    run("local randomize d.csv --column pay --range -5 2000 --epsilon 1000 --out r.csv")
    assert "mean 997.5," in run("local estimate r.csv --out e.csv")
    save([["x", "label"], [1, "one"], [2, "two"]], "levels.csv")
    run(RANDOMIZE.replace("yes,no", "levels.csv"))
    assert rows_of("r.csv")[2:] == [["one"], ["two"]]
    with pytest.raises(OutputError, match="being read"):
        run(RANDOMIZE.replace("yes,no", "levels.csv").replace("r.csv", "levels.csv"))


def test_a_folder_of_reports_must_ask_one_question():
    Path("all").mkdir()
    for name in "ab":
        run(RANDOMIZE.replace("r.csv", f"all/{name}.csv"))
    assert "From 6 reports" in run("local estimate all")
    run(RANDOMIZE.replace("1000", "2").replace("r.csv", "all/c.csv"))
    with pytest.raises(DataError, match="different parameters"):
        run("local estimate all")
    Path("joined.csv").write_text(Path("all/a.csv").read_text() + Path("all/c.csv").read_text())
    with pytest.raises(DataError, match="row 4 after the header"):
        run("local estimate joined.csv")


@pytest.mark.parametrize(
    ("old", "new", "advice"),
    [
        ("# hushtable", "", "does not start"),
        ("format=1", "format=2", "Upgrade"),
        ("size=1", "size=2", "damaged"),
        ("&level=no", "", "damaged"),
        ("epsilon=1000", "epsilon=1%2F0", "damaged"),
        ('"no"', '"maybe"', "row 2"),
    ],
)
def test_changed_reports_are_refused(old, new, advice):
    run(RANDOMIZE)
    Path("r.csv").write_text(Path("r.csv").read_text().replace(old, new))
    with pytest.raises(DataError, match=advice):
        run("local estimate r.csv")


@pytest.mark.parametrize(("command", "out"), [(RANDOMIZE, "r.csv"), (BLUR, "b.csv")])
def test_a_bad_cell_changes_no_message_and_is_never_copied(command, out):
    clean = run(command)
    cells = [
        ["SECRET", "SECRET", 12.3456],
        ["", 91.2345, 12.3456],
        ["1e999", "nan", ""],
        ["no", 12.3456, 181],
    ]
    save([["x", "lat", "lon"], ["yes", 1, 1], *cells])
    assert run(command) == clean
    assert not re.search(r"SECRET|12\.3456\b|91\.2345\b|nan|inf|,\n|\"\"", Path(out).read_text())
    assert len(rows_of(out)) == 6 + (out == "r.csv")
    Path(out).unlink()
    assert re.search(r"Rows: 5\. With .*: [34]\. The first is row 2 ", run(f"{command} --check"))
    assert not Path(out).exists()


@pytest.mark.parametrize("name", ["d.csv.gz", "d.xlsx", "d.parquet", "semicolons.csv"])
def test_every_kind_of_file_blurs_alike_and_kept_cells_stay_text(name):
    frame = pd.DataFrame(
        {"Lat": [40.125, -1.5], "Lon": [-73.125, 0], "note": ["+SUM(A1)", 'x;"y"\nz'], "n": 3}
    )
    {
        "d.csv.gz": lambda: Path(name).write_bytes(gzip.compress(frame.to_csv(index=False).encode())),
        "d.xlsx": lambda: frame.to_excel(name, index=False),
        "d.parquet": lambda: frame.to_parquet(name),
        "semicolons.csv": lambda: frame.to_csv(name, sep=";", decimal=",", index=False),
    }[name]()
    run(f"{BLUR.replace('d.csv', name)} --keep note")
    expected = [["note", "lat", "lon"], ["'+SUM(A1)", "40.125", "-73.125"], ['x;"y"\nz', "-1.5", "0.0"]]
    assert rows_of("b.csv") == expected


def test_people_share_the_budget_in_the_files_order_and_the_next_command_runs():
    save([["id", "lat", "lon"], *[["busy" if row % 2 else row, 10, 20] for row in range(400)]])
    options = "--person id --keep ID --region 9.8,19.8,10.2,20.2"
    said = run(f"location blur d.csv --epsilon 1 --within 10 {options} --out b.csv")
    assert "20 m on average" in said and "10 m apart  73.2%" in said
    moves = (pd.read_csv("b.csv")["lat"] - 10).abs()
    assert moves[1::2].mean() / moves[::2].mean() == pytest.approx(200, rel=0.5)
    run(said.split("Next: hushtable ")[1])
    assert pd.read_csv("density.csv")["estimate"].sum() == pytest.approx(400, rel=0.01)
    assert Path("density.svg").exists()


def test_a_file_with_no_rows_is_protected_but_gives_no_estimate():
    save([["x", "lat", "lon"]])
    run(RANDOMIZE), run(BLUR)
    for line in "local estimate r.csv", "location density b.csv --epsilon-per-metre 1 --out e.csv":
        with pytest.raises(DataError, match=r"no reports|No point"):
            run(line)


@pytest.mark.parametrize(
    ("line", "error", "advice"),
    [
        (f"{RANDOMIZE} --keep X", PlanError, "never keep"),
        (f"{BLUR} --keep LAT", PlanError, "never keep"),
        (f"{BLUR} --person lat", PlanError, "of its own"),
        (f"{BLUR} --person ''", PlanError, "of its own"),
        (f"{BLUR} --lon lat", PlanError, "same column"),
        (f"{BLUR} --epsilon 1", PlanError, "--within"),
        (f"{BLUR} --region 1,2,3,x", PlanError, "south, west"),
        (BLUR.replace("d.csv", "none.csv"), DataError, "Check the path"),
        (f"{BLUR} --keep name", DataError, "no column named"),
        (f"{BLUR} --out ./d.csv", OutputError, "being read"),
        (f"{BLUR} --out link.csv", OutputError, "being read"),
        (f"{BLUR.replace('d.csv', '.')} --out d.csv", OutputError, "being read"),
        (f"{BLUR} --out none/b.csv", OutputError, "folder that exists"),
        (f"{BLUR} --out b.xlsx", OutputError, "ends in .csv"),
        (f"{BLUR} --out .", OutputError, "not a file"),
    ],
)
def test_a_faulty_command_is_told_the_fix_and_changes_nothing(line, error, advice):
    Path("link.csv").symlink_to("d.csv")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    with pytest.raises(error, match=advice):
        run(line)
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_a_failed_write_leaves_the_old_file(monkeypatch):
    def full(block):
        raise OSError(28, "No space left on device")

    Path("b.csv").write_text("old")
    monkeypatch.setattr("hushtable.local.writing._cells", full)
    with pytest.raises(OutputError, match="No space"):
        run(BLUR)
    assert Path("b.csv").read_text() == "old" and len(list(Path().iterdir())) == 2
