"""The ledger's SQLite file: making it, checking it, transactions, and its faults in plain words."""

import os
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from hushtable.errors import LedgerError
from hushtable.ledger.rows import SCHEMA, Damaged, Rows
from hushtable.scratch import Scratch, sweep

FORMAT = 1
APPLICATION_ID = int.from_bytes(b"hush")
WAIT_SECONDS = 20.0

_DRAFTS = ".ledger-unfinished-"
_HEADER = f"PRAGMA application_id = {APPLICATION_ID}; PRAGMA user_version = {FORMAT};"
_DAMAGED = (
    "is damaged, or is not a hushtable ledger. Check the path, or restore the file from a backup. "
    "Do not delete it: a new ledger would forget what was spent."
)
_UNWRITABLE = "Both the file and its folder must be readable and writable by you."
_FAULTS = {
    sqlite3.SQLITE_BUSY: "is locked by another program. Close that, then run the command again.",
    sqlite3.SQLITE_READONLY: f"is read-only. {_UNWRITABLE}",
    sqlite3.SQLITE_CANTOPEN: f"cannot be opened. {_UNWRITABLE}",
    sqlite3.SQLITE_FULL: "is on a full disk. Free some space, then run the command again.",
    sqlite3.SQLITE_IOERR: "met a disk error. Check free space and quota, then run the command again.",
    sqlite3.SQLITE_TOOBIG: "cannot hold a release of this size. Ask for fewer or smaller tables.",
}


class Database:
    """One connection, made on first use and shared by threads in turn. With no path, it is in memory."""

    def __init__(self, path: Path | None) -> None:
        self.path = path
        self._connection: sqlite3.Connection | None = None
        self._turn = threading.RLock()

    def create_if_absent(self) -> None:
        """The file appears whole and private, so one that is empty can only be a damaged one."""
        with self._plain_faults():
            if self.path is None:
                return
            if self.path.exists():
                sweep(self.path.parent, _DRAFTS)  # a draft that outlived its maker is this same file
                return
            with Scratch(self.path.parent, _DRAFTS) as workshop:
                draft = workshop / "ledger"
                draft.touch(0o600)
                with closing(sqlite3.connect(draft)) as connection:
                    connection.executescript(f"BEGIN; {_HEADER} {SCHEMA} COMMIT;")
                with suppress(FileExistsError):  # unlike a rename, a link never replaces a racer's ledger
                    os.link(draft, self.path)

    @contextmanager
    def transaction(self, *, write: bool) -> Iterator[Rows]:
        """All or nothing. A writer takes the lock before it reads, so the room that it sees is its own.

        Ctrl-C as the caller's block opens or closes leaves this suspended, holding the turn. So the same
        thread may take the turn again, and undoes what was left.
        """
        with self._turn, self._plain_faults():
            if self._connection is None:
                self._connection = self._connect()
            self._connection.rollback()
            try:
                self._connection.execute("BEGIN IMMEDIATE" if write else "BEGIN")
                yield Rows(self._connection)
                self._connection.commit()
            except (Exception, KeyboardInterrupt):  # not GeneratorExit, which can come in a later transaction
                self._connection.rollback()
                raise

    def close(self) -> None:
        with self._turn:
            if self._connection is not None:
                self._connection.close()

    def _connect(self) -> sqlite3.Connection:
        if self.path is None:
            connection = sqlite3.connect(":memory:", isolation_level=None, check_same_thread=False)
            connection.executescript(SCHEMA)
            return connection
        if not self.path.is_file():
            raise LedgerError(
                f"There is no ledger at {self.path}. Check the path, or make one with "
                "`hushtable ledger create`."
            )
        uri = f"{self.path.as_uri()}?mode=rw"
        connection = sqlite3.connect(
            uri, timeout=WAIT_SECONDS, isolation_level=None, check_same_thread=False, uri=True
        )
        try:
            self._check(connection)
            # A commit is the journal's deletion. Only EXTRA syncs that, so that a power cut undoes no charge.
            connection.executescript("PRAGMA synchronous = EXTRA; PRAGMA fullfsync = ON;")
        except BaseException:
            connection.close()
            raise
        return connection

    def _check(self, connection: sqlite3.Connection) -> None:
        identity, version, integrity = (
            connection.execute(f"PRAGMA {name}").fetchall()[0][0]
            for name in ("application_id", "user_version", "integrity_check")
        )
        if identity == APPLICATION_ID and version > FORMAT:
            raise LedgerError(
                f"The ledger {self.path} has format {version}, and this hushtable reads format {FORMAT}. "
                "Upgrade hushtable. The file was left as it is."
            )
        if (identity, version, integrity) != (APPLICATION_ID, FORMAT, "ok"):
            raise Damaged

    @contextmanager
    def _plain_faults(self) -> Iterator[None]:
        name = f"The ledger {self.path or 'in memory'}"
        try:
            yield
        except sqlite3.ProgrammingError:
            raise
        except (sqlite3.Error, Damaged, UnicodeDecodeError) as error:
            primary_code = getattr(error, "sqlite_errorcode", 0) & 0xFF
            raise LedgerError(f"{name} {_FAULTS.get(primary_code, _DAMAGED)}") from None
        except UnicodeEncodeError:
            raise LedgerError(f"{name} cannot hold a title or account name that is not valid text.") from None
        except OSError as error:
            raise LedgerError(
                f"{name} cannot be made or reached: {error.strerror}. Its folder must exist, be writable and "
                "have free space; or name a ledger elsewhere with --ledger."
            ) from None
