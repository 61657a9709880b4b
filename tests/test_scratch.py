"""Scratch folders are private, go with their owner, and are swept only once that owner is dead."""

import multiprocessing
import os
import signal
from concurrent.futures import ThreadPoolExecutor

import pytest

from hushtable import scratch
from hushtable.errors import DataError
from hushtable.scratch import Scratch

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs fork, owners and links")


def in_a_child(work):
    child = multiprocessing.get_context("fork").Process(target=work)
    child.start()
    child.join()
    return child.exitcode


@pytest.fixture
def leftover(tmp_path):
    def die():
        with Scratch(tmp_path, "s-") as folder:
            (folder / "rows").write_text("private")
            os.kill(os.getpid(), signal.SIGKILL)

    assert in_a_child(die) == -signal.SIGKILL
    [outer] = tmp_path.iterdir()
    return outer


def test_the_next_folder_sweeps_what_a_killed_owner_left(tmp_path, leftover):
    assert (leftover.stat().st_mode & 0o777, len(list(leftover.rglob("rows")))) == (0o700, 1)
    with Scratch(tmp_path, "s-") as folder:
        assert not leftover.exists()
        assert not list(folder.iterdir())
    assert not list(tmp_path.iterdir())


def test_a_live_folder_outlasts_age_sweeps_and_a_forked_copy(tmp_path):
    live = Scratch(tmp_path, "s-")
    os.utime(live.path.parent, (0, 0))
    Scratch(tmp_path, "s-").close()
    assert in_a_child(lambda: (live.close(), Scratch(tmp_path, "s-").close())) == 0
    assert live.path.is_dir()
    live = None
    assert not list(tmp_path.iterdir())


def test_no_link_is_followed(tmp_path, leftover):
    moved = leftover.rename(tmp_path / "elsewhere")
    leftover.symlink_to(moved)
    with Scratch(tmp_path, "s-") as folder:
        (folder / "link").symlink_to(moved)
    assert list(moved.rglob("rows"))


def test_another_users_folder_is_left(tmp_path, leftover, monkeypatch):
    monkeypatch.setattr(os, "geteuid", lambda: leftover.stat().st_uid + 1)
    Scratch(tmp_path, "s-").close()
    assert list(leftover.rglob("rows"))


def test_a_folder_with_no_lock_goes_only_if_it_is_old_and_empty(tmp_path):
    for name in ("s-young", "s-old", "s-mine/thesis"):
        (tmp_path / name).mkdir(parents=True)
    for name in ("s-old", "s-mine"):
        os.utime(tmp_path / name, (0, 0))
    Scratch(tmp_path, "s-").close()
    assert {path.name for path in tmp_path.rglob("*")} == {"s-young", "s-mine", "thesis"}


def test_racing_owners_never_lose_their_folders(tmp_path):
    def work(_):
        with Scratch(tmp_path, "s-") as folder:
            (folder / "rows").write_text("mine")
            return (folder / "rows").read_text()

    with ThreadPoolExecutor(8) as pool:
        assert set(pool.map(work, range(200))) == {"mine"}
    assert not list(tmp_path.iterdir())


def test_a_tmpdir_that_has_gone_is_named(tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path / "gone"))
    with pytest.raises(DataError, match=r"No such file.*TMPDIR"):
        scratch.temporary()
