"""Every example in the manual runs, and gives what the page shows.

Each page runs from top to bottom in a folder of its own, with the files of examples/make_survey.py and the
demo's `release`. A block is run by its language:

    toml      A plan, rehearsed. The demo's plan supplies `data`, [privacy] and [columns] if they are
              missing. If the first line is a comment such as `# mine.toml`, it is saved under that name.
    python    `value  # 0.75` must be 0.75 to the digits shown. Names carry on to the page's next block.
    sh        Commands, which must succeed.
    console   `$ command`, then what it prints, in which `[...]` stands for anything.
"""

import ast
import os
import re
import runpy
import shlex
import shutil
import sys
import tomllib
from contextlib import redirect_stderr, redirect_stdout
from io import StringIO
from pathlib import Path
from unittest.mock import patch

import pytest
from making import ROOT

import hushtable as ht
from hushtable.cli import main

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]
DEMO_PLAN = (ROOT / "examples" / "plan.toml").read_text()
make_survey = runpy.run_path(ROOT / "examples" / "make_survey.py")["main"]

NOT_RUN = {
    r"pip install '?\.(\[spark\])?'?": "it installs; see tests/package",
    r"make (demo|test|peers|benchmark)|source \.venv/bin/activate": "it makes or enters an environment",
    r"python -m benchmarks( \w+)*": "it takes minutes",
    r"(MASTER=\S+ )?hushtable .* --engine spark": "it starts Java or needs a cluster; see tests/spark",
}
# What these print rests on fresh noise, so its words are compared and its numbers are not.
NOISY = r"hushtable (publish|rehearse|audit|local estimate|location density) |cat "
NUMBER = r"-?\d+(?:[,.]\d+)*(?:e-?\d+)?"


def blocks(page):
    return re.findall(r"^ *```(\w*).*\n((?s:.*?))^ *```", page.read_text(), re.MULTILINE)


def printed_by(command):
    """The exit status and the output of a command line."""
    match shlex.split(command, comments=True):
        case ["cat", path]:
            return 0, Path(path).read_text()
        case ["cd", folder]:
            os.chdir(folder)
            return 0, ""
        case ["python", "examples/make_survey.py", folder]:
            make_survey(Path(folder))
            return 0, ""
        case ["hushtable", *_] as words:
            output = StringIO()
            with (
                patch.object(sys, "argv", words),
                patch("signal.signal"),
                redirect_stdout(output),
                redirect_stderr(output),
                pytest.raises(SystemExit) as stop,
            ):
                main()
            return stop.value.code, output.getvalue().replace(f"{Path.cwd()}/", "")
    pytest.fail(f"This test cannot run `{command}`.")


def comparable(text, command):
    text = re.sub(r"\d{4}-\d\d-\d\d \d\d:\d\d", "TIME", " ".join(text.split()))
    return re.sub(NUMBER, "#", text) if re.match(NOISY, command) else text


def run_command(command, shown=""):
    if any(re.fullmatch(rule, re.sub(r" +#.*", "", command)) for rule in NOT_RUN):
        return
    status, printed = printed_by(command)
    assert bool(status) == shown.startswith("hushtable: "), f"$ {command}\n{printed}"
    if shown:
        pieces = (re.escape(piece.strip()) for piece in comparable(shown, command).split("[...]"))
        assert re.fullmatch(".*".join(pieces), comparable(printed, command)), f"$ {command}\n{printed}"


def run_sh(text, names):
    for line in text.replace("\\\n", " ").splitlines():
        if line.strip() and not line.startswith("#"):
            run_command(line)


def run_console(text, names):
    before, *exchanges = re.split(r"^\$ ", text, flags=re.MULTILINE)
    assert not before
    for exchange in exchanges:
        run_command(*exchange.split("\n", 1))


def run_toml(text, names):
    if name := re.match(r"# (\S+\.toml)\n", text):
        Path(name[1]).write_text(text)
    keys = tomllib.loads(text)
    text = 'data = "survey.csv"\n' * ("data" not in keys) + text
    for section in sorted({"privacy", *["columns"] * ("graph" not in keys)} - keys.keys()):
        text += re.search(rf"\[{section}\]\n(.+\n)+", DEMO_PLAN)[0]
    figures = ht.Plan(text).rehearse(seed=1).figures
    assert bool(figures.tables) == ("tables" in keys)
    assert {statistic.name for statistic in figures.statistics} == set(keys.get("statistics", ()))


def run_python(text, names):
    for statement in ast.parse(text).body:
        line = text.splitlines()[statement.end_lineno - 1]
        claim = re.search(r"  # (True|False|-?\d+(?:\.(\d+))?)([,:;] |$)", line)
        if not (claim and isinstance(statement, ast.Expr)):
            exec(ast.unparse(statement), names)
            continue
        value = eval(ast.unparse(statement), names)
        assert round(float(value), len(claim[2] or "")) == ast.literal_eval(claim[1]), line


RUNNERS = {"toml": run_toml, "python": run_python, "sh": run_sh, "console": run_console}
NOT_CODE = ("", "text")


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo")
    make_survey(folder)
    ht.Plan.load(folder / "plan.toml").publish(out=folder / "release")
    (folder / "hushtable.ledger").unlink()
    return folder


@pytest.fixture
def in_demo(demo, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(demo, tmp_path / "demo"))
    monkeypatch.setattr(ht.noise.SECURE, "read", ht.noise.Seeded(1).read)  # no rare "(other)" line by luck


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page)], ids=lambda page: page.name)
def test_examples(in_demo, page):
    names = {}
    for language, text in blocks(page):
        if language not in NOT_CODE:
            RUNNERS[language](text, names)


@pytest.mark.parametrize(
    ("language", "text"),
    [
        ("console", "$ hushtable explain --epsilon 1\n[...] right at most 73.3% [...]\n"),
        ("console", "$ cat release/statistics/income.csv\nregion,mean,low,high\n[...]\n"),
        ("sh", "hushtable preview absent.toml\n"),
        ("sh", "make demo && rm survey.csv\n"),
        ("python", "1 / 3  # 0.34\n"),
        ("toml", '[statistics.pay]\nmean = "pay"\n'),
    ],
)
def test_a_wrong_example_fails(in_demo, language, text):
    with pytest.raises((AssertionError, ht.PlanError, pytest.fail.Exception)):
        RUNNERS[language](text, {})


def test_the_readme_shows_the_demos_plan():
    assert ("toml", DEMO_PLAN) in blocks(ROOT / "README.md")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", page.read_text()):
        linked = page.parent / target if target else page
        assert linked.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text(), re.MULTILINE)
            assert anchor in [
                re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings
            ]


def test_the_readme_lists_every_page():
    listed = set(re.findall(r"\]\(docs/([\w-]+\.md)", (ROOT / "README.md").read_text()))
    assert listed == {page.name for page in (ROOT / "docs").glob("*.md")}
