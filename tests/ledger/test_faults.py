import sqlite3
from contextlib import closing
from dataclasses import replace
from fractions import Fraction
from pathlib import Path

import pytest

from hushtable.errors import LedgerError
from hushtable.ledger import Ledger, database


def run_sql(path, script):
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript(script)


@pytest.fixture
def used(tmp_path, path, ask, publish):
    with Ledger.default(tmp_path) as ledger:
        publish(ledger, ask(1))
    return path


def test_a_named_ledger_must_exist(path):
    with pytest.raises(LedgerError, match="ledger create"):
        Ledger.open(path)
    assert not path.exists()


@pytest.mark.parametrize(
    ("harm", "message"),
    [
        (lambda path: path.write_bytes(b""), "damaged"),
        (lambda path: path.write_bytes(b"name,age\n" * 500), "not a hushtable ledger"),
        (lambda path: path.write_bytes(path.read_bytes()[:-5000]), "damaged"),
        (lambda path: run_sql(path, "PRAGMA application_id = 7"), "not a hushtable ledger"),
        (lambda path: run_sql(path, "PRAGMA user_version = 2"), "Upgrade"),
        (lambda path: run_sql(path, "UPDATE accounts SET spent = replace(spent, '1', '0')"), "damaged"),
        (lambda path: run_sql(path, "UPDATE releases SET state = 'charged'"), "damaged"),
        (lambda path: run_sql(path, "UPDATE measurements SET content = x'00'"), "damaged"),
        (lambda path: run_sql(path, "DELETE FROM measurements"), "damaged"),
        (lambda path: run_sql(path, "DELETE FROM accounts"), "damaged"),
        (lambda path: run_sql(path, "DROP TABLE releases"), "damaged"),
    ],
)
def test_a_harmed_ledger_is_reported_and_left_alone(used, ask, harm, message):
    harm(used)
    before = used.read_bytes()
    with Ledger.default(used.parent) as ledger, pytest.raises(LedgerError, match=message):
        ledger.charge(ask(1))
    assert used.read_bytes() == before


def test_no_changed_byte_frees_budget_or_changes_figures(used, ask):
    intact = used.read_bytes()
    for position in [index for index, byte in enumerate(intact) if byte][::3]:
        used.write_bytes(intact[:position] + bytes([intact[position] ^ 1]) + intact[position + 1 :])
        try:
            with Ledger.default(used.parent) as ledger:
                receipt = ledger.charge(ask(1))
        except LedgerError:
            continue
        assert (receipt.measurements, receipt.remaining.epsilon) == (b"figures", 0)


def test_a_locked_ledger_is_reported_and_works_once_freed(capped, path, ask, monkeypatch):
    monkeypatch.setattr(database, "WAIT_SECONDS", 0.05)
    ledger = capped(1)
    with closing(sqlite3.connect(path)) as other:
        other.execute("BEGIN")
        other.execute("SELECT * FROM accounts").fetchall()  # a reader lets a write begin, but not commit
        with pytest.raises(LedgerError, match="locked"):
            ledger.charge(ask(1))
    assert ledger.charge(ask(1)).charged


def test_a_read_only_ledger_refuses_a_charge_and_still_serves_a_rerun(used, ask, publish, monkeypatch):
    connect = sqlite3.connect  # permissions do not bind root, so open the file as SQLite would without them
    monkeypatch.setattr(sqlite3, "connect", lambda name, **rest: connect(name.replace("=rw", "=ro"), **rest))
    with Ledger.default(used.parent) as ledger:
        assert publish(ledger, ask(1)).measurements == b"figures"
        with pytest.raises(LedgerError, match="read-only"):
            ledger.charge(ask(1, account="new"))


def test_a_full_disk_keeps_the_charge_for_the_next_run(capped, path, ask, publish):
    ledger = capped(1)
    ledger._database._connection.execute("PRAGMA max_page_count = 20")
    with pytest.raises(LedgerError, match="full disk"):
        publish(ledger, ask(1), bytes(10**6))
    with Ledger.open(path) as roomy:
        assert not publish(roomy, ask(1), bytes(10**6)).charged


def test_a_missing_folder_is_reported(tmp_path):
    with pytest.raises(LedgerError, match="folder must exist"):
        Ledger.create(tmp_path / "absent" / "x.ledger")


def test_a_ledger_of_format_1_still_opens(path, ask, budget):
    run_sql(path, (Path(__file__).parent / "format-1.sql").read_text())
    with Ledger.open(path) as ledger:
        rerun = ledger.charge(ask(1, 1e-6))
        assert (rerun.measurements, rerun.charged, rerun.remaining) == (b"figures", False, budget(1.49, 9e-6))
        assert ledger.charge(ask(1, plan="stopped")).stopped
        assert ledger.charge(ask(0.5, plan="unfinished")).measurements is None
        assert ledger.remaining("staff") == budget(rho=Fraction(1, 3))
        assert ledger.charge(ask(1.49, plan="new")).remaining.epsilon == 0


def test_a_transaction_that_ctrl_c_left_open_is_undone_and_blocks_nothing(capped, ask):
    ledger = capped(1)
    account, interrupted = ledger.account(), ledger._database.transaction(write=True)
    interrupted.__enter__().save(replace(account, name="half made"))
    assert ledger.charge(ask(1)).charged
    assert [each.account.name for each in ledger.statements()] == ["default"]
    ledger.__exit__()
    interrupted.gen.close()
