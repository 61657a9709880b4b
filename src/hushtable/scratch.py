"""Private folders for work in progress, which outlast a killed owner only until the next one is made.

The owner holds a lock that the system drops when it dies: that is how leftovers are told from work in
progress. The lock is taken before anything is put beside it, and is removed last.
"""

import errno
import os
import shutil
import sqlite3
import stat
import tempfile
import time
import weakref
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from hushtable.errors import DataError

_LOCK = "lock"
_SECONDS_TO_TAKE_A_LOCK = 60


class Scratch:
    """An empty folder, `path`, that goes at `close`, collection or exit. Making it can raise OSError."""

    def __init__(self, parent: Path, prefix: str) -> None:
        sweep(parent, prefix)
        outer = Path(tempfile.mkdtemp("", prefix, parent))  # mode 0700
        try:
            (outer / _LOCK).touch()
            self.close = weakref.finalize(self, _remove, outer, _locked(outer), os.getpid())
            self.path = outer / "files"
            self.path.mkdir()
        except BaseException:
            shutil.rmtree(outer, ignore_errors=True)
            raise

    def __enter__(self) -> Path:
        return self.path

    def __exit__(self, *_: object) -> None:
        self.close()


def temporary() -> Scratch:
    """One under TMPDIR, fit for private rows."""
    try:
        return Scratch(Path(tempfile.gettempdir()), "hushtable-scratch-")
    except OSError as error:
        raise no_room(error.strerror) from None


@contextmanager
def needing_room() -> Iterator[None]:
    """Around writes to a temporary folder, so that a full disk is not blamed on the file being copied."""
    try:
        yield
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            raise no_room(os.strerror(error.errno)) from None
        raise


def no_room(cause: str | None) -> DataError:
    return DataError(
        f"Temporary files cannot be written ({cause}). Free some space, or set TMPDIR to a private folder "
        "on another disk, then run the same command again."
    )


def sweep(parent: Path, prefix: str) -> None:
    """Remove this user's folders whose owners have died."""
    with suppress(PermissionError):  # a folder can allow writing and forbid listing
        for name in os.listdir(parent):  # noqa: PTH208 (a Path for each entry of a crowded TMPDIR is slow)
            if name.startswith(prefix):
                with suppress(OSError):
                    _remove_if_abandoned(parent / name)


def _remove_if_abandoned(outer: Path) -> None:
    status = outer.lstat()
    if not stat.S_ISDIR(status.st_mode) or (os.name == "posix" and status.st_uid != os.geteuid()):
        return
    names = {path.name for path in outer.iterdir()}
    if names <= {_LOCK} and time.time() - status.st_mtime < _SECONDS_TO_TAKE_A_LOCK:
        return
    if not names:
        outer.rmdir()
    elif not (outer / _LOCK).is_symlink():
        _remove(outer, _locked(outer), os.getpid())


def _locked(outer: Path) -> sqlite3.Connection:
    """SQLite's is the one file lock in the standard library that works on every system."""
    uri = f"{(outer / _LOCK).absolute().as_uri()}?mode=rw"
    try:
        lock = sqlite3.connect(uri, timeout=0, isolation_level=None, check_same_thread=False, uri=True)
        try:
            lock.executescript("PRAGMA journal_mode = OFF; BEGIN EXCLUSIVE")
        except BaseException:
            lock.close()
            raise
    except sqlite3.Error as error:
        raise OSError(None, str(error)) from None
    return lock


def _remove(outer: Path, lock: sqlite3.Connection, owner: int) -> None:
    """Whatever cannot go now keeps its lock file, so that a later sweep tries again."""
    is_owner = os.getpid() == owner  # a forked child has a copy of the object, but not the lock
    with suppress(OSError):
        try:
            for path in outer.iterdir() if is_owner else ():
                if path.name != _LOCK:
                    shutil.rmtree(path)
        finally:
            lock.close()
        if is_owner:
            (outer / _LOCK).unlink()
            outer.rmdir()
