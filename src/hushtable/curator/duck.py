"""DuckDB, kept from showing a cell: its messages quote them, and it spills them to disk."""

import errno
import functools
import itertools
import os
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import duckdb
from sqlglot import exp

from hushtable import scratch
from hushtable.arrays import Integers
from hushtable.curator.engine import Unreadable
from hushtable.errors import DataError
from hushtable.rowsql.texts import MACROS
from hushtable.rowsql.trees import DIALECT

_MEMORY = f"{1024 + 96 * (os.cpu_count() or 1)}MiB"


class _Database:
    """An empty database that outlives its engines, since opening one takes longer than most small queries.

    Each engine's tables are temporary ones of its own connection, and no file is cached, so it keeps no rows.
    """

    def __init__(self, ordered: bool) -> None:
        self._spill = scratch.temporary()
        self.connection = duckdb.connect(
            config={
                "temp_directory": str(self._spill.path),
                "memory_limit": _MEMORY,
                "preserve_insertion_order": ordered,
                "perfect_ht_threshold": 21,  # small integer keys need no hashing
                "enable_external_file_cache": False,
                "autoinstall_known_extensions": False,
                "python_enable_replacements": False,
            }
        )
        self.connection.execute(MACROS)


_database = functools.cache(_Database)
if hasattr(os, "register_at_fork"):  # its threads would not follow into a child
    os.register_at_fork(before=_database.cache_clear)


class DuckEngine:
    """Whatever outgrows a fixed amount of memory spills to a private folder."""

    logs_queries = False

    def __init__(self, *, ordered: bool = False) -> None:
        self._scratch: scratch.Scratch | None = None
        self._scratch_files = itertools.count()
        self._database = _database(ordered)
        self._connection = self._database.connection.cursor()
        self._connection.execute("SET enable_progress_bar = false; SET TimeZone = 'UTC'")

    def close(self) -> None:
        try:
            self._connection.close()
        finally:
            if self._scratch:
                self._scratch.close()

    def new_scratch_file(self) -> Path:
        self._scratch = self._scratch or scratch.temporary()
        return self._scratch.path / str(next(self._scratch_files))

    def register(self, name: str, frame: Any) -> None:
        if type(frame).__module__.startswith("pyspark."):
            raise DataError("Only publish, rehearse and protect take a Spark DataFrame. Give a path instead.")
        with self._quietly():
            self._connection.register(name, frame)

    def types(self, query: exp.Query) -> dict[str, str]:
        with self._quietly():
            rows = self._connection.execute(exp.Describe(this=query).sql(dialect=DIALECT)).fetchall()
        return {name: declared for name, declared, *_ in rows}

    def fetch(self, query: exp.Query) -> dict[str, Integers]:
        with self._quietly():
            return self._run(query.sql(dialect=DIALECT, copy=False))

    @contextmanager
    def keeping(self, name: str, query: exp.Query) -> Iterator[None]:
        temporary = exp.Properties(expressions=[exp.TemporaryProperty()])
        create = exp.Create(this=exp.table_(name), kind="TABLE", expression=query, properties=temporary)
        with self._quietly():
            self._run(create.sql(dialect=DIALECT, copy=False))
        try:
            yield
        finally:
            self._connection.execute(f"DROP TABLE {name}")

    def saved(self, query: exp.Query) -> Path:
        """Stream the rows to a Parquet file in the scratch folder."""
        path = self.new_scratch_file()
        target = exp.Literal.string(path).sql(dialect=DIALECT)
        with self._quietly():
            self._run(f"COPY ({query.sql(dialect=DIALECT)}) TO {target} (FORMAT parquet)")
        return path

    def _run(self, statement: str) -> dict[str, Any]:
        try:
            return self._interruptibly(statement)
        except duckdb.OutOfMemoryException:
            # A very wide plan needs more than the limit for what cannot spill.
            _database.cache_clear()
            self._connection.execute("RESET memory_limit")
            return self._interruptibly(statement)

    def _interruptibly(self, statement: str) -> dict[str, Any]:
        """On a thread of its own: DuckDB can set its caller to work, which then does not hear Ctrl-C."""
        with ThreadPoolExecutor(1) as thread:
            thread.submit(int).result()  # or Ctrl-C while the thread starts would leave the query running
            running = thread.submit(lambda: self._connection.execute(statement).fetchnumpy())
            try:
                return running.result()
            finally:
                while not running.done():
                    self._connection.interrupt()
                    wait([running], timeout=0.05)

    @contextmanager
    def _quietly(self) -> Iterator[None]:
        try:
            yield
        except duckdb.OutOfMemoryException:
            raise DataError(
                "There is too little memory and temporary disk for this data. Free some, or set TMPDIR."
            ) from None
        except (duckdb.ParserException, duckdb.BinderException, duckdb.CatalogException):
            raise  # a fault in our own SQL, found before any row is read
        except duckdb.IOException as error:
            is_full = (cause := os.strerror(errno.ENOSPC)) in str(error)
            raise scratch.no_room(cause) if is_full else Unreadable from None
        except duckdb.Error as error:
            if isinstance(error, duckdb.InternalException | duckdb.FatalException):
                _database.cache_clear()  # it would refuse every later query
            raise Unreadable from None
