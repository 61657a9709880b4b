"""hushtable, plain Spark and Tumult Analytics on one Spark session: PLAN FILE FEW GROUPS MAX_ROWS PATIENCE.

Each gives the count, sum and mean by group, with person limits. Prints their seconds.
"""

import json
import os
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from pyspark.sql import SparkSession
from tmlt.analytics import AddRowsWithID, KeySet, MaxRowsPerID, PureDPBudget, QueryBuilder, Session

import hushtable as ht

plan, whole, few = sys.argv[1:4]
groups, max_rows, patience = map(int, sys.argv[4:])
os.environ["PYSPARK_PYTHON"] = sys.executable
SETTINGS = {
    "spark.master": "local[*]",
    "spark.driver.host": "127.0.0.1",
    "spark.driver.memory": "8g",
    "spark.log.level": "OFF",
    "spark.sql.shuffle.partitions": "8",
    "spark.ui.enabled": "false",
    "spark.ui.showConsoleProgress": "false",
}
LIMITED = (
    f"(SELECT *, row_number() OVER (PARTITION BY id ORDER BY rand()) AS n FROM rows) WHERE n <= {max_rows}"
)


def hushtable(rows):
    with tempfile.TemporaryDirectory() as folder:
        ht.Plan(plan, folder).publish(rows)


def plain(source, rows):
    rows.createOrReplaceTempView("rows")
    rows.sparkSession.sql(f"SELECT g, count(*), sum(x), avg(x) FROM {source} GROUP BY g").collect()


def tumult(rows):
    session = Session.from_dataframe(PureDPBudget(3), "rows", rows, AddRowsWithID("id"))
    # Limited once and cached, which is quicker than limiting for each query.
    session.create_view(QueryBuilder("rows").enforce(MaxRowsPerID(max_rows)), "limited", cache=True)
    grouped = QueryBuilder("limited").groupby(KeySet.from_dict({"g": list(range(groups))}))
    for query in grouped.count(), grouped.sum("x", 0, 100), grouped.average("x", 0, 100):
        session.evaluate(query, PureDPBudget(1)).collect()
    session.delete_view("limited")


def seconds(work):
    work(spark.read.parquet(few))  # to warm the JVM
    times = []
    for _ in range(3):
        start = time.perf_counter()
        work(spark.read.parquet(whole))
        times.append(time.perf_counter() - start)
    return min(times)


def seconds_or_none(work):
    """None if it is still running when patience ends."""
    work(spark.read.parquet(few))
    start, running = time.perf_counter(), ThreadPoolExecutor(1).submit(work, spark.read.parquet(whole))
    try:
        running.result(patience)
    except TimeoutError:
        return None
    return time.perf_counter() - start


with tempfile.TemporaryDirectory() as warehouse:
    spark = SparkSession.builder.config(map=SETTINGS | {"spark.sql.warehouse.dir": warehouse}).getOrCreate()
    works = {"ours": hushtable, "limited": partial(plain, LIMITED), "unlimited": partial(plain, "rows")}
    print(
        json.dumps(
            {name: seconds(work) for name, work in works.items()} | {"tumult": seconds_or_none(tumult)}
        )
    )
    spark.stop()
