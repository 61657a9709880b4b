"""The white-box check passes generated plans on hostile data, and names each kind of fault."""

from dataclasses import replace
from fractions import Fraction

import pytest
from generated_plans import generated
from making import plan_text, write_csv
from typer.testing import CliRunner

import hushtable as ht
from hushtable.audit.cases import CASES
from hushtable.audit.shipped import replay_case
from hushtable.cli import app
from hushtable.curator import meter
from hushtable.curator.mechanisms import keys, moments, winners
from hushtable.pipeline.job import Job
from hushtable.privacy.calibration import Sensitivity, calibrate
from hushtable.privacy.costs import Cost


@pytest.mark.parametrize("seed", range(14))
def test_a_generated_plan_keeps_to_its_sensitivities(seed, tmp_path):
    replayed = ht.audit.replay(*generated(seed, tmp_path), seed=seed, files=seed < 4)
    assert not replayed.faults
    assert replayed.questions


def faults_of(name):
    return " ".join(replay_case(next(case for case in CASES if case.name == name)).faults)


def altered(monkeypatch, owner, name, change):
    """`change` gets the true result, and then the arguments."""
    original = getattr(owner, name)
    monkeypatch.setattr(owner, name, lambda *given: change(original(*given), *given))


def test_a_sensitivity_that_is_too_small(monkeypatch):
    altered(monkeypatch, moments.GroupSums, "sensitivity", lambda true, *_: replace(true, l1=true.l1 // 2))
    assert "(GroupSums) used 2 times" in faults_of("GroupSums")


def test_noise_that_is_too_narrow(monkeypatch):
    monkeypatch.setattr(meter, "calibrate", lambda sensitivity, cost: calibrate(sensitivity, cost * 2))
    assert "(GroupCounts) used inf times" in faults_of("GroupCounts, in rho")


def test_a_choice_that_is_too_sharp(monkeypatch):
    altered(monkeypatch, winners.OneByOne, "scale", lambda true, *_: true * Fraction(9, 10))
    assert "(OneByOne) used 1.11 times" in faults_of("OneByOne, exponential")


def test_a_sensitivity_that_depends_on_the_data(monkeypatch):
    def answer(question, exact, meter):
        most = 1 + int(question.exact(exact))
        meter.perturb(
            question.exact(exact), Sensitivity(l1=most, l2_squared=most**2), question.cost * Fraction(1, 2)
        )
        return honest(replace(question, cost=question.cost * Fraction(1, 2)), exact, meter)

    honest = moments.GroupCounts.answer
    monkeypatch.setattr(moments.GroupCounts, "answer", answer)
    assert "depends on the data" in faults_of("GroupCounts")


def test_a_side_output(monkeypatch):
    def with_count(measurement, question, exact, _):
        return replace(measurement, about={"rows": int(question.exact(exact))})

    altered(monkeypatch, moments.GroupCounts, "answer", with_count)
    assert "besides its noisy answer" in faults_of("GroupCounts")


def test_a_key_that_is_published_without_a_threshold(monkeypatch):
    monkeypatch.setattr(keys.WeightedKeys, "threshold", lambda *_: -(2**62))
    assert faults_of("WeightedKeys, a person")


def test_a_split_that_exceeds_the_budget(monkeypatch):
    altered(monkeypatch, Cost, "split", lambda costs, *_: [cost * 2 for cost in costs])
    assert "more than the plan's budget" in faults_of("GroupCounts")


@pytest.fixture
def files(tmp_path):
    (tmp_path / "plan.toml").write_text(plan_text("", "[statistics.n]\ncount = true"))
    return [
        tmp_path / "plan.toml",
        *(write_csv(tmp_path / f"{n}.csv", [["x"], *[[1]] * n]) for n in range(3)),
    ]


def test_a_leak_round_the_curator_shows_in_the_files(monkeypatch, files):
    digests = []
    altered(monkeypatch, Job, "read", lambda digest, *_: digests.append(digest) or digest)
    altered(monkeypatch, Job, "figures", lambda figures, *_: replace(figures, notes=[digests.pop().hex()]))
    assert "report.html differs." in ht.audit.replay(ht.Plan.load(files[0]), *files[1:3]).faults


def test_the_command_replays_a_plan_and_spends_nothing(files, tmp_path):
    plan, none, one, two = map(str, files)
    assert CliRunner().invoke(app, ["audit", plan, "--a", none, "--b", one]).exit_code == 0
    assert CliRunner().invoke(app, ["audit", plan, "--a", none, "--b", two]).exit_code == 1
    assert sorted(tmp_path.iterdir()) == sorted(files)
