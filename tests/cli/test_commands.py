"""The command as a process: exit status, kills and races."""

import json
import subprocess
import sys

import pytest
from making import SHARED, needs_shared, plan_text, write_csv

PLAN = plan_text('x = { values = ["a", "b"] }', '[tables]\nof = [["x"]]', top='data = "d.csv"')
ROWS = [["x"], *[["a"], ["b"]] * 50]


def start(folder, *words, program=("-m", "hushtable")):
    command = [sys.executable, *program, *map(str, words)]
    return subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)


def run(folder, *words, **options):
    process = start(folder, *words, **options)
    return process.communicate()[0], process.returncode


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "plan.toml").write_text(PLAN)
    write_csv(tmp_path / "d.csv", ROWS)
    return tmp_path


def test_exit_statuses(folder):
    publish = ["publish", "plan.toml", "--out", "out"]
    said, status = run(folder, "publish", "absent.toml", "--out", "out")
    assert (status, len(said.splitlines())) == (2, 1)
    write_csv(folder / "d.csv", [*ROWS, ["SECRET"]])
    said, status = run(folder, *publish)
    assert status == 0
    assert "SECRET" not in said
    write_csv(folder / "d.csv", ROWS)
    said, status = run(folder, *publish)
    assert status == 3
    assert "Traceback" not in said


def test_help_and_ledger_commands_leave_the_numerical_stack_alone(folder):
    run(folder, "ledger", "create", "--epsilon", "1")
    for words in (["--help"], ["ledger", "show"]):
        said, status = run(folder, *words, program=("-X", "importtime", "-m", "hushtable"))
        assert status == 0
        assert not {"numpy", "duckdb", "sqlglot"} & {
            line.split("|")[-1].strip() for line in said.splitlines()
        }


@needs_shared
def test_real_census_data_passes_the_independent_scorer(tmp_path):
    plan = SHARED / "plans" / "office.toml"
    assert run(tmp_path, "rehearse", plan, "--out", "out", "--seed", 1)[1] == 0
    said, status = run(tmp_path, plan, "out", program=[SHARED / "tools" / "score_release.py"])
    score = json.loads(said)
    assert (status, score["faults"], score["tables"]) == (0, [], 41)
    assert score["ratio"] <= 0.5
    assert 0.94 <= score["coverage"] <= 0.97
