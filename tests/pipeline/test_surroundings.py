"""Faults around a run of the command. Each gets one clear line, and the same command then finishes."""

import sqlite3
from contextlib import closing

import pytest
from making import files_in

GROW = "open('data/one.csv', 'a').write('a,Rome\\n')"
REMOVE = "os.remove('data/two.csv')"
ADD = "Path('data/three.csv').write_text('x,town\\na,Rome\\n')"
IMPATIENT = "import hushtable.ledger.database as database; database.WAIT_SECONDS = 0.05"
LOCK = "import sqlite3; other = sqlite3.connect('hushtable.ledger'); other.execute('BEGIN EXCLUSIVE')"


def refusal(ending):
    assert ending.status == 2, ending.said
    [line] = ending.said.splitlines()
    assert "SECRET" not in line
    return line


def finishes_on_one_charge(office):
    ending = office.publish()
    assert (ending.status, office.states(), office.litter()) == (0, ["written"], []), ending.said


@pytest.mark.parametrize(
    ("at", "words", "states"),
    [
        ({"plan": "fill_disk()"}, "TMPDIR", []),
        ({"open": "fill_disk(1000)"}, "TMPDIR", []),
        ({"charge": "fill_disk()"}, "free space", []),
        ({"store": "fill_disk()"}, "free space", ["charged"]),
        ({"write": "fill_disk(1000)"}, "out: the release cannot be written", ["measured"]),
        ({"finish": "fill_disk()"}, "free space", ["measured"]),
        ({"plan": IMPATIENT, "store": LOCK}, "locked by another program", ["charged"]),
        ({"plan": IMPATIENT, "finish": LOCK}, "locked by another program", ["measured"]),
        ({"scan": GROW}, "data changed while", []),
        ({"scan": REMOVE}, "data changed while", []),
        ({"scan": ADD}, "data changed while", []),
        ({"measure": ADD}, "data changed while", ["charged"]),
        ({"measure": GROW}, "data changed while", ["charged"]),
        ({"measure": REMOVE}, "data changed while", ["charged"]),
    ],
)
def test_a_fault_in_mid_run(office, at, words, states):
    assert words in refusal(office.publish(**at))
    assert (office.states(), office.out.exists(), office.litter()) == (states, "finish" in at, [])
    shown = files_in(office.out)
    finishes_on_one_charge(office)
    assert shown in ({}, files_in(office.out))


def test_a_full_disk_keeps_the_earlier_release(office):
    office.publish()
    earlier = files_in(office.out)
    assert "cannot be written" in refusal(office.publish(write="fill_disk(1000)"))
    assert files_in(office.out) == earlier


@pytest.mark.parametrize(
    ("name", "mode", "words"),
    [
        (".", 0o500, "out: the release cannot be written"),
        ("out", 0o500, "out is read-only"),
        ("hushtable.ledger", 0o400, "hushtable.ledger is read-only"),
        ("hushtable.ledger", 0, "hushtable.ledger cannot be opened"),
        ("data/two.csv", 0, "two.csv cannot be read"),
        ("data", 0o400, "Permission denied"),
        ("plan.toml", 0, "plan.toml cannot be read"),
    ],
)
def test_a_file_or_folder_without_permission_spends_nothing(office, name, mode, words):
    office.out.mkdir()
    office.command(office.folder, "ledger", "create", "--epsilon", "1", "--delta", "1e-6")
    (office.folder / name).chmod(mode)
    assert words in refusal(office.publish(plan="heed_permissions()"))
    (office.folder / name).chmod(0o700)
    assert office.states() == []
    finishes_on_one_charge(office)


def test_a_ledger_that_is_damaged_or_newer_is_left_alone_with_its_release(office):
    office.publish()
    sound, earlier = office.ledger.read_bytes(), files_in(office.out)
    with closing(sqlite3.connect(office.ledger)) as connection:
        connection.execute("PRAGMA user_version = 2")
    for content, words in [
        (office.ledger.read_bytes(), "Upgrade"),
        (sound[:-5000], "damaged"),
        (b"", "damaged"),
    ]:
        office.ledger.write_bytes(content)
        assert words in refusal(office.publish())
        assert (office.ledger.read_bytes(), files_in(office.out)) == (content, earlier)
    office.ledger.write_bytes(sound)
    finishes_on_one_charge(office)
    assert files_in(office.out) == earlier


@pytest.mark.parametrize(("stage", "states"), [("plan", []), ("swap", ["measured"])])
def test_a_file_that_is_put_in_the_output_folder_is_kept(office, stage, states):
    office.out.mkdir()
    assert "thesis.txt" in refusal(office.publish(**{stage: "Path('out/thesis.txt').write_text('mine')"}))
    assert (files_in(office.out), office.states()) == ({"thesis.txt": b"mine"}, states)
    (office.out / "thesis.txt").unlink()
    finishes_on_one_charge(office)


def test_every_file_is_on_the_disk_before_the_release_takes_its_place(office):
    """What a power cut would spare is what was flushed."""
    office.publish(
        write="flushed = set(); os.fsync = lambda handle: flushed.add(os.fstat(handle).st_ino)",
        swap="Path('flushed').write_text(' '.join(map(str, flushed)))",
    )
    flushed = (office.folder / "flushed").read_text().split()
    assert set(map(int, flushed)) == {path.stat().st_ino for path in [office.out, *office.out.rglob("*")]}


def test_ctrl_c_between_the_two_renames_puts_the_earlier_release_back(office):
    office.publish()
    earlier = files_in(office.out)
    ending = office.publish(
        swap="rename = Path.rename\n"
        "Path.rename = lambda old, new: signal.raise_signal(2) if old.name == 'new' else rename(old, new)"
    )
    assert (ending.status, files_in(office.out), office.litter()) == (130, earlier, [])
