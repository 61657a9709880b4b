"""Every plan key, command, option and public Python name is in the manual."""

import inspect
import re

import pytest
import typer
from making import ROOT

import hushtable as ht
from hushtable.api.protect import Protected
from hushtable.cli import app
from hushtable.plan.columns import Column
from hushtable.plan.graph import Graph
from hushtable.plan.privacy import Privacy
from hushtable.plan.public import Public
from hushtable.plan.spec import Spec
from hushtable.plan.statistics import Statistic
from hushtable.plan.tables import Tables

# The command line's own way in to a plan.
NOT_FOR_USERS = {"data", "publish_with_receipt", "progress"}


def missing(names, *pages):
    """The names that are in no piece of code on these pages."""
    text = "\n".join((ROOT / "docs" / f"{page}.md").read_text() for page in pages)
    code = " ".join(re.findall(r"```.*?```|`[^`]+`", text, re.DOTALL))
    return [name for name in names if not re.search(rf"(?<![\w-]){re.escape(name)}(?![\w-])", code)]


def commands(command, path=()):
    if not hasattr(command, "commands"):
        yield pytest.param(path, command, id=" ".join(path))
        return
    for name, inner in command.commands.items():
        yield from commands(inner, (*path, name))


def parameters(function):
    found = inspect.signature(function).parameters.values()
    return [each.name for each in found if each.default is not each.empty and each.name not in NOT_FOR_USERS]


@pytest.mark.parametrize(
    ("section", "pages"),
    [
        (Spec, ["plan"]),
        (Privacy, ["plan"]),
        (Column, ["plan"]),
        (Tables, ["plan", "preview"]),
        (Statistic, ["statistics", "graphs", "preview"]),
        (Public, ["public-facts", "graphs"]),
        (Graph, ["graphs"]),
    ],
    ids=lambda each: getattr(each, "__name__", ""),
)
def test_plan_keys(section, pages):
    assert not missing([field.alias or name for name, field in section.model_fields.items()], *pages)


@pytest.mark.parametrize(("path", "command"), list(commands(typer.main.get_command(app))))
def test_commands_and_their_options(path, command):
    page = {"ledger": "ledger", "local": "local", "location": "locations", "audit": "audit"}.get(path[0])
    assert not missing([" ".join(path)], "commands")
    options = [each.opts[0] for each in command.params if each.opts[0].startswith("--")]
    assert not missing(options, page or "commands")


@pytest.mark.parametrize(
    ("module", "pages"),
    [
        (ht, ["python"]),
        (ht.noise, ["noise"]),
        (ht.privacy, ["accounting"]),
        (ht.local, ["local", "locations"]),
        (ht.audit, ["audit"]),
    ],
    ids=lambda each: getattr(each, "__name__", ""),
)
def test_python_names_and_their_optional_arguments(module, pages):
    functions = filter(inspect.isfunction, (getattr(module, name) for name in module.__all__))
    assert not missing([*module.__all__, *(name for each in functions for name in parameters(each))], *pages)


@pytest.mark.parametrize(
    ("door", "page"),
    [(ht.Plan, "python"), (ht.Release, "python"), (Protected, "python"), (ht.LinearRegression, "regression")],
    ids=lambda each: getattr(each, "__name__", ""),
)
def test_methods_and_attributes(door, page):
    names = {name for name in vars(door) if not name.startswith("_")} - NOT_FOR_USERS
    assert not missing(sorted(names), page)
