"""Every mechanism of the product is registered with the audit, and passes it."""

import importlib
import inspect
import pkgutil
import sys

import pytest
from typer.testing import CliRunner

from hushtable import local
from hushtable.audit import shipped
from hushtable.audit.cases import CASES
from hushtable.audit.direct_cases import DIRECT_CASES
from hushtable.cli import app
from hushtable.curator import mechanisms, meter
from hushtable.curator.mechanisms.regression import Regression
from hushtable.curator.regression import matrices
from hushtable.noise import Seeded, discrete_laplace

CONFIDENCE = 0.9999
SLACK = {"Stated", "OutputPerturbation"}  # one reads no row, and no single row reaches the other's bound


@pytest.fixture(autouse=True)
def seeded(monkeypatch):
    monkeypatch.setattr("ssl.RAND_bytes", Seeded(0).read)


def defined_in(package):
    for module in pkgutil.walk_packages(package.__path__, f"{package.__name__}."):
        members = vars(importlib.import_module(module.name)).values()
        yield from (each for each in members if getattr(each, "__module__", None) == module.name)


def test_every_mechanism_of_the_curator_has_a_case():
    classes = [each for each in defined_in(mechanisms) if inspect.isclass(each)]
    answering = [each for each in classes if hasattr(each, "answer") or hasattr(each, "release")]
    runnable = {each.__name__ for each in answering if not getattr(each, "_is_protocol", False)}
    assert runnable - {Regression.__name__} == {case.mechanism for case in CASES}


def test_every_local_function_that_takes_randomness_runs_in_a_case():
    members = [each for own in defined_in(local) for each in [own, *getattr(own, "__dict__", {}).values()]]
    functions = [each for each in members if inspect.isfunction(each)]
    samplers = {each.__code__ for each in functions if "Randomness" in str(inspect.signature(each))}
    assert samplers
    sys.setprofile(lambda frame, *_: samplers.discard(frame.f_code))
    try:
        for case in DIRECT_CASES:
            if not case.name.startswith("sample"):
                case.batch(case.neighbours[1], 2)
    finally:
        sys.setprofile(None)
    assert not samplers


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_a_case_strains_its_mechanism_and_passes(case, monkeypatch):
    """The replay checks added noise and choices exactly, so only draws and thresholds need the experiment."""
    replayed = shipped.replay_case(case)
    assert not replayed.faults
    question = shipped.most_strained(replayed, case.mechanism)
    if case.mechanism not in SLACK:
        assert question.strain > 0.5  # so a halved sensitivity would show
    if question.cost.delta or any(each.bases and not each.noise for each in question.first.payments):
        monkeypatch.setattr(shipped, "replay_case", lambda _: replayed)
        assert not shipped.audit_case(case, 600, CONFIDENCE).violated


@pytest.mark.parametrize("case", DIRECT_CASES, ids=lambda case: case.name)
def test_a_direct_case_passes(case):
    assert not shipped.audit_direct_case(case, 250, CONFIDENCE).violated


def test_the_cases_for_arrays_catch_rows_that_are_not_clipped(monkeypatch):
    gram = matrices.exact_gram
    monkeypatch.setattr(matrices, "exact_gram", lambda x, *rest: gram(x, *rest) * int(abs(x).max() + 1))
    for case in DIRECT_CASES:
        if case.name.startswith("LinearRegression"):
            assert shipped.audit_direct_case(case, 100, 0.99).violated


def test_the_command_catches_a_sampler_that_gives_half_the_noise(monkeypatch):
    monkeypatch.setattr(shipped, "CASES", CASES[:1])
    monkeypatch.setattr(shipped, "DIRECT_CASES", [])
    assert CliRunner().invoke(app, ["audit", "--trials", "500"]).exit_code == 0
    monkeypatch.setattr(meter, "discrete_laplace", lambda scale, *rest: discrete_laplace(scale / 2, *rest))
    done = CliRunner().invoke(app, ["audit", "--trials", "500"])
    assert done.exit_code == 1
    assert "VIOLATED" in done.output
