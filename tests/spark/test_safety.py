"""What must hold on Spark whatever the data, the session or a failing task does."""

import shutil
from contextlib import ExitStack

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from making import counts, exact, plan_text, spec_of

import hushtable as ht
from hushtable.curator import engines
from hushtable.curator.curator import RehearsalCurator
from hushtable.curator.engines import on_engine
from hushtable.curator.spark import sessions
from hushtable.curator.tally import Tally, levels
from hushtable.errors import DataError, PlanError
from hushtable.privacy.costs import Cost

pytestmark = pytest.mark.xdist_group("spark")

X = "x = { values = [0, 1] }"
COUNT = '[statistics.n]\ncount = true\nby = "x"'


def test_protect_answers_with_a_spark_frame_and_leaves_the_session_as_it_was(spark):
    frame = spark.range(1000).selectExpr("id % 2 AS x", "CAST(id DIV 2 AS STRING) AS `who.is`")
    before = dict(spark.conf.getAll)
    found = ht.protect(frame, {"x": [0, 1]}, epsilon=1000, person="who.is", max_rows=2).count(by="x", share=1)
    assert found.sparkSession is spark
    assert [round(row.value) for row in found.collect()][:2] == [500, 500]
    assert spark.conf.getAll == before
    assert spark.getActiveSession() is spark
    assert not spark.sql("SHOW TABLES IN global_temp").collect()
    assert spark.sparkContext._jsc.getPersistentRDDs().isEmpty()


def test_limits_hold_on_rows_that_change_with_each_reading_and_a_retried_task(spark, tmp_path):
    def rows(batches):
        import os

        import pyarrow as pa

        yield pa.RecordBatch.from_pydict({"who": [int.from_bytes(os.urandom(6))] * 100, "x": [1] * 100})
        if not (tmp_path / "failed").exists():
            (tmp_path / "failed").touch()
            raise OSError

    frame = spark.range(1, numPartitions=1).mapInArrow(rows, "who long, x long")
    spec = spec_of(X, privacy='epsilon = 1\nperson = "who"\nmax_rows = 2')
    total = exact(spec, frame, [Tally()]).totals(Tally())
    assert (tmp_path / "failed").exists()
    assert spec.unit.weight - 100 < total <= spec.unit.weight


def test_a_sample_has_a_coin_for_each_row_and_is_the_same_in_every_pass(spark):
    spec = spec_of(X, COUNT, privacy="epsilon = 1\nsample = 0.25")
    frame, by_x = spark.range(4000, numPartitions=2).selectExpr("1 AS x"), Tally(by=levels(("x",)))
    with RehearsalCurator(spec, frame, seed=0) as curator:
        curator.allow(Cost())
        with curator.sampling():
            curator.scan(spec, [Tally()])
            size = curator.exact.totals(Tally())
            curator.scan(spec, [by_x])
            assert curator.exact.totals(by_x).sum() == size
    assert abs(size - 1000) < 140  # five standard deviations


def test_a_failing_frame_quotes_no_cell_and_spends_nothing(spark, tmp_path, capfd, caplog):
    frame = spark.range(2).selectExpr("CAST('secret' || id AS INT) AS x")
    plan = ht.Plan(plan_text(X, COUNT), tmp_path)
    with pytest.raises(DataError, match="Spark could not") as caught:
        plan.publish(frame)
    assert "secret" not in f"{caught.value}{caught.value.__cause__}{capfd.readouterr()}{caplog.text}"
    assert caught.value.__suppress_context__
    assert plan.publish_with_receipt(spark.range(2).toDF("x"), None, ledger=None, again=False).receipt.charged


def test_a_sample_is_refused_where_its_key_would_be_logged(spark, tmp_path, monkeypatch):
    monkeypatch.setattr(
        "pyspark.SparkConf.get", lambda _, key, default=None: "true" if "eventLog" in key else default
    )
    with pytest.raises(ht.PlanError, match="event log"):
        ht.Plan(plan_text(X, COUNT, privacy="epsilon = 1\nsample = 0.5"), tmp_path).publish(
            spark.range(2).toDF("x")
        )
    assert not list(tmp_path.iterdir())


def test_a_collation_merges_no_cells(spark):
    frame = spark.sql("SELECT x COLLATE UTF8_LCASE AS x FROM VALUES 'a', 'A', 'A' AS cells(x)")
    assert counts(spec_of('x = { values = ["a", "A"] }'), frame) == {"a": 1, "A": 2}


def test_a_broken_file_is_refused_by_its_line(spark, tmp_path):
    (data := tmp_path / "rows.csv").write_text('x,t\n1,"ab\n0,c\n1,d\n')
    with pytest.raises(DataError, match="line 2"):
        counts(spec_of(X), on_engine(data, "spark"))


@pytest.mark.parametrize(
    ("top", "formula"), [("", "ln(y)"), ("", "y LIKE y"), ('date_format = "%Y-%j"', "year(y)")]
)
def test_what_could_differ_is_refused_before_the_data_is_opened(top, formula):
    spec = spec_of(X, f'{COUNT}\nwhere = "({formula}) IS NULL"', top=top)
    with pytest.raises(PlanError, match="--engine spark"):
        counts(spec, on_engine("absent.csv", "spark"))


def test_missing_software_is_named(monkeypatch, tmp_path):
    monkeypatch.setattr(sessions.SparkSession, "getActiveSession", lambda: None)
    monkeypatch.setattr(sessions.SparkSession, "_instantiatedSession", None)
    monkeypatch.setattr(shutil, "which", lambda *_, **__: None)
    with pytest.raises(DataError, match="Java 17"):
        sessions.running_session(ExitStack())
    monkeypatch.setattr(engines, "find_spec", lambda name: None)
    with pytest.raises(DataError, match="pip install pyspark"):
        engines.start_engine(on_engine(tmp_path, "spark"), spec_of(X))


def test_files_are_read_afresh_though_the_caller_cached_older_ones(spark, tmp_path):
    path = tmp_path / "rows.parquet"
    pq.write_table(pa.table({"x": [0, 0]}), path)
    cached = spark.read.parquet(f"file:{path}").cache()
    assert cached.count() == 2
    pq.write_table(pa.table({"x": [1, 1, 1]}), path)
    assert counts(spec_of(X), on_engine(path, "spark")) == {"1": 3}
    cached.unpersist()
