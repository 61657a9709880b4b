"""Spark as an engine. Executors compute the aggregates, and only those come to the driver.

Spark's CSV reader guesses, and lets one broken line change others. So what executors cannot be trusted to
read is streamed by DuckDB, under the rules of any other run, into Parquet in the private scratch folder.
"""

import uuid
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from pyspark.sql import DataFrame, SparkSession
from sqlglot import exp

from hushtable.arrays import Integers
from hushtable.curator.duck import DuckEngine
from hushtable.curator.engine import Unreadable
from hushtable.curator.spark.reading import declared_types, parquet_schema, read_parquet, with_plain_types
from hushtable.curator.spark.sessions import isolated, quietly, running_session
from hushtable.curator.spark.translation import translated
from hushtable.errors import DataError
from hushtable.rowsql.trees import DIALECT


class SparkEngine:
    def __init__(self, session: SparkSession | None) -> None:
        with ExitStack() as kept:
            self._local = DuckEngine()
            kept.callback(self._local.close)
            self._session = isolated(session or running_session(kept))
            self._kept = kept.pop_all()
        self._local_frames: set[str] = set()
        self._views: dict[str, exp.Select] = {}

    @property
    def logs_queries(self) -> bool:
        return (
            str(self._session.sparkContext.getConf().get("spark.eventLog.enabled")).strip().lower() == "true"
        )

    def close(self) -> None:
        self._kept.close()

    def new_scratch_file(self) -> Path:
        return self._local.new_scratch_file()

    def register(self, name: str, frame: Any) -> None:
        if not isinstance(frame, DataFrame):
            self._local.register(name, frame)
            self._local_frames.add(name)
            return
        shared = f"hushtable_{uuid.uuid4().hex}"  # the one way from their session into ours
        with quietly(self._session):
            frame.createGlobalTempView(shared)
            self._kept.callback(self._session.catalog.dropGlobalTempView, shared)
            database = self._session.conf.get("spark.sql.globalTempDatabase")
            with_plain_types(self._session.table(f"{database}.{shared}")).createOrReplaceTempView(name)

    def types(self, query: exp.Query) -> dict[str, str]:
        if self._is_local(query):
            return self._local.types(query)
        with quietly(self._session):
            return declared_types(self._frame(query))

    def fetch(self, query: exp.Query) -> dict[str, Integers]:
        with self._running(query) as frame:
            self._local.register("answers", frame.toArrow())
        return self._local.fetch(exp.select("*").from_("answers"))

    @contextmanager
    def keeping(self, name: str, query: exp.Query) -> Iterator[None]:
        """A checkpoint, unlike a cache, is never computed again: a task that finds it lost fails."""
        with self._running(query) as frame:
            fixed = frame.localCheckpoint()
            fixed.createOrReplaceTempView(name)
        try:
            yield
        finally:
            self._session.catalog.dropTempView(name)
            fixed._jdf.queryExecution().logical().rdd().unpersist(True)  # or the rows stay until a collection

    @contextmanager
    def _running(self, query: exp.Query) -> Iterator[DataFrame]:
        """A file that DuckDB cannot read stays `Unreadable`, to be mended or refused as on that engine."""
        placed = query.transform(self._on_executors)
        try:
            with quietly(self._session):
                yield self._frame(placed)
        except Unreadable:
            raise DataError(
                "Spark could not read or compute the data. Its message can quote cells, so it is not shown. "
                "Check that the data can be computed in full, and that every executor has enough memory and "
                "can read the files and TMPDIR. Running the same command again spends nothing twice."
            ) from None

    def _frame(self, query: exp.Expr) -> DataFrame:
        return self._session.sql(translated(query))

    def _is_local(self, node: exp.Expr) -> bool:
        """Whether this selects straight from a file, or from a frame in this process."""
        table = node.args["from_"].this if isinstance(node, exp.Select) and node.args.get("from_") else None
        return isinstance(table, exp.Table) and (
            isinstance(table.this, exp.Anonymous) or table.name in self._local_frames
        )

    def _on_executors(self, node: exp.Expr) -> exp.Expr:
        if not isinstance(node, exp.Select) or not self._is_local(node):
            return node
        text = node.sql(dialect=DIALECT)
        if text not in self._views:
            view = f"piece{len(self._views)}"
            rows, paths, schema = self._in_place(node) or (exp.select("*"), [self._local.saved(node)], "")
            with quietly(self._session):
                read_parquet(self._session, [str(each) for each in paths], schema).createTempView(view)
            self._views[text] = rows.from_(view)
        return self._views[text].copy()

    def _in_place(self, rows: exp.Select) -> tuple[exp.Select, list[Path], str] | None:
        table = rows.args["from_"].this
        if not isinstance(table.this, exp.Anonymous) or table.this.name != "read_parquet":
            return None
        declared = self._local.types(exp.select("*").from_(table))
        columns = {column.name: declared[column.name] for column in rows.find_all(exp.Column)}
        paths = [Path(each.name).absolute() for each in table.this.expressions[0].expressions]
        schema = parquet_schema(columns, [str(path) for path in paths])
        return (rows, paths, schema) if schema else None
