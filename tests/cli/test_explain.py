"""`hushtable explain`."""

import json
import math
import shlex
import subprocess
import sys

import pytest
from making import plan_text, write_csv
from pytest import approx
from scipy.stats import norm
from typer.testing import CliRunner

import hushtable as ht
from hushtable.audit.cases import CASES
from hushtable.cli import app
from hushtable.curator.curator import RehearsalCurator
from hushtable.guidance.own_noise import is_fixed


def said(line):
    result = CliRunner().invoke(app, ["explain", *shlex.split(line)], catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return " ".join(result.output.split())


def figures(line):
    return json.loads(said(f"{line} --json"))


def released(tmp_path, rest, verb="publish"):
    plan = tmp_path / "plan.toml"
    plan.write_text(plan_text("x = { range = [0, 40] }", rest, privacy="epsilon = 1\ndelta = 1e-6"))
    data = write_csv(tmp_path / "data.csv", [["x"], *([n % 40] for n in range(200))])
    getattr(ht.Plan.load(plan), verb)(data, out=tmp_path / "out")
    return shlex.quote(str(tmp_path / "out"))


def counts(number):
    return "".join(f'[statistics.n{n}]\ncount = true\nwhere = "x > {n}"\n' for n in range(number))


def test_an_epsilon_in_figures():
    found = figures("--epsilon 1 --prior 10%")
    assert (found["epsilon"], found["success"]) == (1, approx(math.e / (1 + math.e)))
    assert found["posterior"] == approx(math.e / (9 + math.e))
    assert {"fpr": 0.05, "tpr": approx(0.05 * math.e)} in found["curve"]


@pytest.mark.parametrize(("success", "epsilon"), [("0.5", 0), ("75%", 1.0986), ("0.95", 2.9444)])
def test_a_tolerated_success_gives_its_epsilon(success, epsilon):
    assert figures(f"--success {success}")["epsilon"] == approx(epsilon, abs=5e-5)
    assert f"an epsilon of at most {epsilon}." in said(f"--success {success}")


def test_the_words_state_the_limits():
    words = said("--epsilon 1 --delta 1e-6")
    assert "right at most 73.2% of the time" in words
    for claim in ("belongs to the process", "true facts about the population", "Delta is not simply"):
        assert claim in words
    assert "Delta" not in said("--epsilon 1")
    assert "whoever collects" in said("--epsilon 1 --local")
    assert "next to no protection" in said("--epsilon 1000")


def test_rho_bounds_what_gaussian_noise_allows_and_beats_its_own_epsilon():
    found, mu = figures("--rho 0.024356"), math.sqrt(2 * 0.024356)
    assert found["epsilon"] == approx(1, abs=1e-4)
    assert norm.cdf(mu / 2) < found["success"] < 0.56
    assert all(point["tpr"] >= norm.cdf(norm.ppf(point["fpr"]) + mu) for point in found["curve"])


@pytest.mark.parametrize(
    "line", ["--per-metre 0.1", "--epsilon 1 --within 10", "--success 0.73106 --within 10"]
)
def test_locations(line):
    by_distance = {each["metres"]: each["success"] for each in figures(line)["by_distance"]}
    assert (by_distance[10], by_distance[50]) == (approx(0.7311, abs=5e-5), approx(0.9933, abs=5e-5))


def test_a_region_is_locally_private_at_its_diameter_times_epsilon():
    assert figures("--per-metre 0.1 --within 30")["success"] == approx(
        figures("--epsilon 3 --local")["success"]
    )


def test_a_gaussian_release_is_judged_by_its_own_noise(tmp_path):
    found = figures(released(tmp_path, counts(30)))
    exact = norm.cdf(math.sqrt(2 * found["rho"]) / 2)
    assert found["own_noise"] and found["success_by_guarantee"] == approx(0.7311, abs=1e-4)
    assert exact - 1e-5 < found["success"] < exact + 1e-4


def test_two_laplace_counts_are_no_easier_to_attack_than_one_of_them(tmp_path):
    assert figures(released(tmp_path, counts(2)))["success"] == approx(1 / (1 + math.exp(-0.495)), abs=2e-3)


def test_a_release_that_selects_falls_back_on_rho_or_on_its_guarantee(tmp_path):
    median = '[statistics.middle]\nmedian = "x"\n'
    for name, rest, success in [("pure", median, 0.7311), ("rho", counts(30) + median, 0.5552)]:
        (tmp_path / name).mkdir()
        assert figures(released(tmp_path / name, rest))["success"] == approx(success, abs=1e-4)


@pytest.mark.parametrize(
    "case", {each.mechanism: each for each in CASES}.values(), ids=lambda each: each.name
)
def test_a_folder_shows_fixed_noise_just_where_its_plan_promised_it(case, tmp_path):
    plan, _, data = case.written_to(tmp_path)
    job, budget = plan.job, plan.spec.privacy.budget
    with RehearsalCurator(plan.spec, data, seed=0) as curator:
        measurements = job.measure(curator, budget, may_stop=False).measurements
    promised = all(part.fixed_noise(job.allocation(budget).costs) for part in job.parts)
    assert is_fixed([each.description() for each in measurements]) == promised


def test_a_rehearsal_and_a_damaged_release_are_refused(tmp_path):
    with pytest.raises(ht.PlanError, match="rehearsal"):
        said(released(tmp_path, counts(1), "rehearse"))
    (tmp_path / "real").mkdir()
    folder = released(tmp_path / "real", counts(1))
    (tmp_path / "real/out/measurements/index.json").write_text("[{}]")
    with pytest.raises(ht.OutputError, match=r"index\.json is missing or damaged"):
        said(folder)


@pytest.mark.parametrize(
    ("line", "named"),
    [
        ("", "Give one thing"),
        ("--epsilon 1 --rho 1", "Give one thing"),
        ("--epsilon nan", "--epsilon"),
        ("--epsilon -1", "--epsilon"),
        ("--epsilon 1 --delta 1", "--delta"),
        ("--epsilon 1 --prior nan", "--prior"),
        ("--success 75", "--success"),
        ("--success 0.3", "at least 0.5"),
        ("--success 1", "below 1"),
        ("--rho 1 --within 5", "--within does not go"),
        ("--epsilon 1 --delta 1e-6 --within 5", "--delta does not go"),
        ("nowhere", "not a release"),
    ],
)
def test_a_fault_is_named(line, named):
    with pytest.raises(ht.HushtableError, match=named):
        said(line)


def test_no_heavy_library_is_loaded():
    script = (
        "import sys; from hushtable.cli import app\n"
        "for option in '--epsilon', '--rho', '--per-metre', '--success':\n"
        "    app(['explain', option, '0.6'], standalone_mode=False)\n"
        "assert not {'numpy', 'duckdb', 'flint'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True, stdout=subprocess.DEVNULL)
