"""The wheel holds the whole product, declares what it imports, and runs the main job from elsewhere."""

import json
import os
import re
import subprocess
import sys
import sysconfig
import tomllib
import zipfile
from contextlib import chdir

import pytest
from hatchling.build import build_wheel
from making import ROOT

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
SOURCES = [path for path in (ROOT / "src").rglob("*") if path.is_file() and "__pycache__" not in path.parts]
# Imported only to handle the caller's own table of that kind, or for Spark.
OPTIONAL = {"polars", "pyarrow", "pyspark", "py4j"}
DISTRIBUTIONS = {"flint": "python-flint", "python_calamine": "python-calamine"}

MAIN_JOB = """
import sys
from importlib.metadata import entry_points

sys.modules.update(dict.fromkeys({optional}))  # as if they were not installed
[command] = entry_points(group="console_scripts", name="hushtable")
main = command.load()
assert sys.modules["hushtable"].__file__.startswith({site!r})
main()
"""


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    with chdir(ROOT):
        return folder / build_wheel(str(folder))


def test_the_wheel_is_pure_python_with_its_templates_and_nothing_else(wheel):
    with zipfile.ZipFile(wheel) as archive:
        packed = {name for name in archive.namelist() if ".dist-info/" not in name}
    assert wheel.name.endswith("-py3-none-any.whl")
    assert packed == {path.relative_to(ROOT / "src").as_posix() for path in SOURCES}
    assert {name.rsplit(".")[-1] for name in packed} == {"py", "typed", "html", "css"}


def test_the_demo_runs_from_the_wheel_in_another_folder_with_no_java_and_no_extras(wheel, tmp_path):
    site, folder = tmp_path / "site", tmp_path / "work"
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(site)
    subprocess.run([sys.executable, ROOT / "examples" / "make_survey.py", folder], check=True)
    script = MAIN_JOB.format(optional=sorted(OPTIONAL), site=str(site))
    # -S skips the .pth file by which an editable install would reach the source tree.
    subprocess.run(
        [sys.executable, "-S", "-c", script, "publish", "plan.toml", "--out", "release"],
        cwd=folder,
        env={"PYTHONPATH": os.pathsep.join([str(site), sysconfig.get_path("platlib")]), "PATH": ""},
        check=True,
    )
    manifest = json.loads((folder / "release" / "manifest.json").read_text())
    assert manifest["private"]
    assert len(manifest["tables"]) == 10
    assert "Household survey" in (folder / "release" / "report.html").read_text()


def test_what_is_imported_is_declared_and_what_is_declared_is_imported():
    source = "\n".join(path.read_text() for path in SOURCES if path.suffix == ".py")
    imports = re.findall(r"^ *(?:import ([\w.]+)(?: as \w+)?$|from ([\w.]+) import )", source, re.MULTILINE)
    modules = {"".join(names).split(".")[0] for names in imports}
    needed = modules - {*sys.stdlib_module_names, *OPTIONAL, "hushtable"}
    declared = {re.match(r"[\w-]+", requirement)[0] for requirement in PROJECT["dependencies"]}
    assert {DISTRIBUTIONS.get(name, name) for name in needed} == declared
