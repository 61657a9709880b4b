"""Whole releases that are stopped at random moments, or race.

For 200 stops with each signal: KILLS=200 pytest -s -o faulthandler_timeout=0 tests/pipeline/test_kills.py
"""

import itertools
import os
import random
import shutil
import signal
from collections import Counter
from fractions import Fraction

import pytest
from making import files_in
from warm_command import STAGES, Run

import hushtable as ht
from hushtable.ledger import Ledger

KILLS = int(os.environ.get("KILLS", "0"))
SCENES = ["first", "again", "rerun"]


@pytest.fixture
def published(new_office):
    """An office with one release and room for a second, and the seconds that each stage of it took."""
    office = new_office("published")
    seconds = office.publish().stages
    assert list(seconds) == list(STAGES)
    with Ledger.open(office.ledger) as ledger:
        ledger.raise_cap(None, epsilon=Fraction(2), delta=Fraction("2e-6"))
    return office, seconds


def stop_and_resume(office, scene, stop):
    """Gives how the stopped run ended."""
    earlier, charges = files_in(office.out), 1 + (scene == "again")
    ending = office.publish(*["--again"] * (scene == "again"), stop=stop)
    states, shown = office.states(), files_in(office.out)
    drafts = [files_in(each) for each in office.folder.glob(".out.*/*/new")]
    is_stored = len(states) == charges and states[-1] != "charged"
    assert is_stored or (shown == earlier and not any(drafts))
    assert shown or not office.out.exists()
    if stop[0] != signal.SIGKILL:
        assert "Traceback" not in ending.said, ending.said
        assert ending.status in (0, 130, -stop[0]), ending.said
        assert shown or not earlier

    is_done = states == ["written"] * charges
    resumed = office.publish(*["--again"] * (scene == "again" and not is_done))
    final = files_in(office.out)
    assert (resumed.status, office.states()) == (0, ["written"] * charges), resumed.said
    assert shown == final if is_done and scene != "rerun" else shown in ({}, earlier, final)
    assert scene != "rerun" or final == earlier
    assert all(final[name].startswith(part) for draft in drafts for name, part in draft.items())
    assert not office.litter()
    ht.Release.load(office.out)
    return ending


@pytest.mark.parametrize(("sent", "quick"), [(signal.SIGKILL, 6), (signal.SIGINT, 2), (signal.SIGTERM, 2)])
def test_a_stopped_release_is_finished_on_one_charge_with_one_set_of_figures(
    new_office, published, sent, quick
):
    (model, seconds), rng, landed = published, random.Random(sent), Counter()
    for trial in itertools.count():
        office, scene = new_office(str(trial)), SCENES[trial % len(SCENES)]
        if scene != "first":
            shutil.copytree(model.folder, office.folder, dirs_exist_ok=True)
        stage = rng.choice([each for each in STAGES if scene != "rerun" or each not in ("measure", "store")])
        ending = stop_and_resume(office, scene, (sent, stage, rng.uniform(0, seconds[stage])))
        shutil.rmtree(office.folder)
        landed[list(ending.stages)[-1]] += ending.status != 0
        if landed.total() >= (KILLS or quick):
            break
        assert trial < 10 * (KILLS or quick), "the signal stops nothing"
    print(f"{sent.name} landed in", {stage: landed[stage] for stage in STAGES})


@pytest.mark.parametrize("_", range(1 + KILLS // 20))
def test_eight_runs_of_one_plan_into_one_folder_share_a_charge_and_its_figures(office, _):
    endings = office.command.together([Run(office.folder, office.WORDS, {})] * 8)
    assert [each.status for each in endings] == [0] * 8, [each.said for each in endings]
    assert sum("The release was charged" in each.said for each in endings) == 1
    raced = files_in(office.out)
    assert office.publish().status == 0
    assert (files_in(office.out), office.states(), office.litter()) == (raced, ["written"], [])


@pytest.mark.parametrize("_", range(1 + KILLS // 20))
def test_of_eight_runs_of_four_plans_those_that_fit_the_cap_win_and_agree(office, _):
    office.command(office.folder, "ledger", "create", "--epsilon", "2.5", "--delta", "1e-5")
    for name in "abcd":
        (office.folder / name).write_text(f'title = "{name}"\n' + (office.folder / "plan.toml").read_text())
    outs = [f"{name}{copy}" for copy in "12" for name in "abcd"]
    endings = office.command.together(
        [Run(office.folder, ["publish", out[0], "--out", out], {}) for out in outs]
    )
    assert sorted(each.status for each in endings) == [0] * 4 + [3] * 4
    assert office.states() == ["written"] * 2
    for out, ending in zip(outs, endings, strict=True):
        assert (office.folder / out).exists() == (ending.status == 0)
        assert files_in(office.folder / out) == files_in(office.folder / f"{out[0]}1")


def test_a_kill_as_the_ledger_appears_leaves_no_second_name_for_it(office):
    die = "link = os.link; os.link = lambda *names: (link(*names), os.kill(os.getpid(), signal.SIGKILL))"
    assert office.publish(charge=die).status == -signal.SIGKILL
    assert (office.publish().status, office.ledger.stat().st_nlink, office.litter()) == (0, 1, [])
