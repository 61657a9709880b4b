"""A Spark session whose settings are ours alone, and calls into it that pass on none of its messages."""

import functools
import logging
import os
import shutil
import signal
import threading
import uuid
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from py4j.protocol import Py4JError
from pyspark.errors import PySparkException
from pyspark.logger import PySparkLogger
from pyspark.sql import SparkSession

from hushtable import scratch
from hushtable.curator.engine import Unreadable
from hushtable.errors import DataError

_RULES = "org.apache.spark.sql.catalyst.optimizer"
_SETTINGS = {
    "spark.sql.ansi.enabled": "false",  # or a cell could raise
    "spark.sql.session.timeZone": "UTC",
    "spark.sql.caseSensitive": "true",
    "spark.sql.variable.substitute": "false",  # ${...} in a plan's text stays text
    "spark.sql.autoBroadcastJoinThreshold": "-1",  # a broadcast would collect people's ids on the driver
    "spark.sql.adaptive.autoBroadcastJoinThreshold": "-1",
    "spark.sql.join.preferSortMergeJoin": "false",
    "spark.sql.parquet.filterPushdown": "false",  # Parquet's statistics leave NaN out
    "spark.sql.optimizer.inSetConversionThreshold": str(2**31 - 1),  # a set tells -0.0 from 0.0
    "spark.sql.codegen.hugeMethodLimit": "8000",  # the JVM never compiles longer methods
    # These copy a named value into each of its uses. It must be computed once, to be the one that is clamped.
    "spark.sql.optimizer.excludedRules": ",".join(
        f"{_RULES}.{rule}"
        for rule in ("CollapseProject", "PushDownPredicates", "InferFiltersFromConstraints")
    ),
}
_INHERITED = ("spark.sql.shuffle.partitions", "spark.sql.files.maxPartitionBytes")
_LOGS_THAT_QUOTE = ("SQLQueryContextLogger", "DataFrameQueryContextLogger")


@functools.cache
def _spill() -> scratch.Scratch:
    """One for all sessions: the JVM outlives them, and would make the first one's folder again, unguarded."""
    return scratch.temporary()


def running_session(kept: ExitStack) -> SparkSession:
    """The caller's session, or else one that lasts until `kept` is closed, on MASTER or this machine."""
    if session := SparkSession.getActiveSession() or SparkSession._instantiatedSession:
        return session
    if not shutil.which("java", path=f"{home}/bin" if (home := os.environ.get("JAVA_HOME")) else None):
        raise DataError(
            "Spark needs Java 17 or later, and none was found. Install it (on Debian or Ubuntu: apt install "
            "default-jre-headless), or set JAVA_HOME. Nothing was spent."
        )
    settings = {
        "spark.app.name": "hushtable",
        "spark.local.dir": str(_spill().path),
        "spark.log.level": "OFF",
        "spark.eventLog.enabled": "false",
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.driver.maxResultSize": "0",
        "spark.master": os.environ.get("MASTER", "local[*]"),
    }
    if "MASTER" not in os.environ:
        settings |= {
            "spark.driver.host": "127.0.0.1",
            "spark.driver.memory": "2g",
            "spark.sql.shuffle.partitions": str(4 * (os.cpu_count() or 1)),
        }
    if threading.current_thread() is threading.main_thread():  # Spark takes Ctrl-C over, for good
        kept.callback(signal.signal, signal.SIGINT, signal.getsignal(signal.SIGINT))
    try:
        session = SparkSession.builder.config(map=dict(settings)).getOrCreate()
    except (PySparkException, Py4JError):
        raise DataError(
            f"Spark did not start on {settings['spark.master']}. Check that address, and that Java is "
            "version 17 or later. Nothing was spent."
        ) from None
    kept.callback(session.stop)
    return session


def isolated(theirs: SparkSession) -> SparkSession:
    """The same executors, with Spark's default SQL settings and ours. Theirs are neither used nor changed."""
    if ".connect." in type(theirs).__module__:
        raise DataError(
            "Spark Connect cannot keep settings apart, or rows fixed. Run this on the driver, with a classic "
            "session. Nothing was spent."
        )
    ours = theirs.newSession()
    theirs._jvm.SparkSession.setActiveSession(theirs._jsparkSession)  # type: ignore[union-attr]
    SparkSession._activeSession = SparkSession._instantiatedSession = theirs  # a new session takes these over
    for key in ours.conf.getAll:
        if key.startswith("spark.sql.") and ours.conf.isModifiable(key):
            ours.conf.unset(key)
    for key, value in ({key: str(theirs.conf.get(key)) for key in _INHERITED} | _SETTINGS).items():
        ours.conf.set(key, value)
    return ours


@contextmanager
def quietly(session: SparkSession) -> Iterator[None]:
    """Failures lose their text, which can quote cells. Ctrl-C cancels our jobs."""
    context, tag = session.sparkContext, f"hushtable-{uuid.uuid4().hex}"
    # Py4J writes a traceback for Ctrl-C to the root logger.
    logs = [logging.getLogger(), *map(PySparkLogger.getLogger, _LOGS_THAT_QUOTE)]

    def is_theirs(record: logging.LogRecord) -> bool:
        return record.name not in _LOGS_THAT_QUOTE and "py4j" not in Path(record.pathname).parts

    for log in logs:
        log.addFilter(is_theirs)
    # Not setLogLevel, which removes for good the filter that keeps a shell's log to warnings.
    log4j = context._jvm.org.apache.logging.log4j  # type: ignore[union-attr]
    level, set_level = (
        log4j.LogManager.getRootLogger().getLevel(),
        log4j.core.config.Configurator.setRootLevel,
    )
    set_level(log4j.Level.OFF)
    context.addJobTag(tag)
    try:
        with warnings.catch_warnings(
            action="ignore", category=FutureWarning
        ):  # about pandas, which is unused
            yield
    except (PySparkException, Py4JError):
        raise Unreadable from None
    except KeyboardInterrupt:
        context.cancelJobsWithTag(tag)
        raise
    finally:
        context.removeJobTag(tag)
        set_level(level)
        for log in logs:
            log.removeFilter(is_theirs)
