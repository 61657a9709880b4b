"""Put a folder in place whole or not at all, and never over anything that is not a release.

Each writer builds in a hidden workshop of its own beside the destination, and renames the result into place.
"""

import errno
import fnmatch
import itertools
import os
import shutil
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path

from hushtable.errors import OutputError
from hushtable.release.manifest import MANIFEST, read_manifest
from hushtable.scratch import Scratch

_DESKTOP_LITTER = (".DS_Store", "._*", "Thumbs.db", "desktop.ini", ".directory", "~$*.xlsx", ".~lock.*#")
_SWAP_ATTEMPTS = 50
_FLUSHES_AT_ONCE = 16  # the disk serves those that wait together in one write


def check_destination(out: Path) -> None:
    """Raise OutputError unless a release can be written at `out` without loss. Changes nothing."""
    with _explained(out):
        folder = _real(out)
        if folder.exists():
            _check_replaceable(folder, out)
        nearest = next(parent for parent in folder.parents if parent.exists())
        tempfile.TemporaryFile(dir=nearest).close()


@contextmanager
def replacing(out: Path) -> Iterator[Path]:
    """An empty folder that takes the place of `out` if the block ends without an error."""
    check_destination(out)
    with _explained(out):
        folder = _real(out)
        folder.parent.mkdir(parents=True, exist_ok=True)
        with Scratch(folder.parent, f".{folder.name[:50]}.unfinished-") as workshop:
            fresh = workshop / "new"
            fresh.mkdir()
            yield fresh
            with ThreadPoolExecutor(_FLUSHES_AT_ONCE) as threads:
                list(threads.map(_flush, [fresh, *fresh.rglob("*")]))
            _swap(fresh, folder, out)
            _flush(folder.parent)


def _real(out: Path) -> Path:
    return Path(os.path.realpath(out))


@contextmanager
def _explained(out: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise OutputError(
            f"{out}: the release cannot be written here ({error.strerror}). "
            "Mend that, or choose another folder."
        ) from None


def _check_replaceable(folder: Path, out: Path) -> None:
    if folder.is_file():
        raise OutputError(f"{out} is a file, and a release is a folder. Choose another name for the release.")
    if strangers := _strangers(folder):
        named = ", ".join(strangers[:3]) + (", ..." if strangers[3:] else "")
        raise OutputError(
            f"{out} holds files that are not part of a release ({named}), and writing a release replaces "
            "the whole folder. Move them, or choose a new folder."
        )
    if os.path.ismount(folder) or Path.cwd().is_relative_to(folder):
        raise OutputError(
            f"{out} is in use as the current folder or a mount point, so it cannot be replaced whole. "
            "Choose another folder, such as a new one inside it."
        )
    if not os.access(folder, os.W_OK) and folder.exists():
        raise OutputError(f"{out} is read-only. Allow writing to it, or choose another folder.")


def _strangers(folder: Path) -> list[str]:
    """The first few entries that the folder's manifest does not list."""
    while True:
        try:
            before = folder.stat()
            found = list(itertools.islice(_unlisted(folder, folder, _listed(folder)), 4))
            after = folder.stat()
        except FileNotFoundError:
            return []  # another writer has just moved it aside, having checked it
        if (before.st_ino, before.st_ctime_ns) == (after.st_ino, after.st_ctime_ns):
            return found


def _listed(folder: Path) -> set[str]:
    try:
        files = {MANIFEST, *read_manifest(folder)["files"]}
    except (OutputError, KeyError, TypeError):
        return set()
    return files | {str(name).rpartition("/")[0] for name in files}


def _unlisted(top: Path, folder: Path, listed: set[str]) -> Iterator[str]:
    for path in sorted(folder.iterdir()):
        name = path.relative_to(top).as_posix()
        if name not in listed:
            if not any(fnmatch.fnmatchcase(path.name, litter) for litter in _DESKTOP_LITTER):
                yield name
        elif path.is_dir():
            yield from _unlisted(top, path, listed)


def _flush(path: Path) -> None:
    """Or a power cut could leave empty files in place of the earlier release, and a ledger that says done."""
    if path.is_file():
        with path.open("rb+") as file:
            os.fsync(file.fileno())
        return
    with suppress(OSError):  # not every system can flush a folder
        handle = os.open(path, os.O_RDONLY)
        try:
            os.fsync(handle)
        finally:
            os.close(handle)


def _swap(fresh: Path, folder: Path, out: Path) -> None:
    """A rename cannot replace a full folder, and a racing writer may fill the gap between two renames."""
    for attempt in range(_SWAP_ATTEMPTS):
        aside = fresh.with_name(f"old-{attempt}")
        try:
            with suppress(FileNotFoundError):
                folder.stat()
                _check_replaceable(folder, out)
                shutil.copymode(folder, fresh)
                folder.rename(aside)
            fresh.rename(folder)
        except BaseException as error:
            was_raced = isinstance(error, OSError) and (
                error.errno in (errno.ENOTEMPTY, errno.EEXIST) or folder.exists() or not aside.exists()
            )
            if not was_raced or attempt + 1 == _SWAP_ATTEMPTS:
                with suppress(OSError):
                    aside.rename(folder)
                raise
        else:
            return
