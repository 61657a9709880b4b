"""The data that executors read for themselves: a Spark DataFrame, and plain columns of Parquet files."""

import re
import uuid
from collections.abc import Mapping, Sequence

from pyspark.sql import Column, DataFrame, SparkSession, types
from pyspark.sql import functions as f

from hushtable.errors import DataError
from hushtable.rowsql.cells import GARBLED

_SPARK_TYPES = {
    "BOOLEAN": "boolean",
    "TINYINT": "tinyint",
    "SMALLINT": "smallint",
    "INTEGER": "int",
    "BIGINT": "bigint",
    "UTINYINT": "smallint",
    "USMALLINT": "int",
    "UINTEGER": "bigint",
    "FLOAT": "float",
    "DOUBLE": "double",
    "DATE": "date",
    "VARCHAR": "string",
}
# Spark would take other names as patterns, or skip them in silence.
_PLAIN_PATH = re.compile(r"([^][{}*?\\:]*/)?(?![._])[^][{}*?\\:/]+")


def declared_types(frame: DataFrame) -> dict[str, str]:
    """Under DuckDB's names."""
    names = {spark: duck for duck, spark in reversed(_SPARK_TYPES.items())}
    return {name: names.get(kind, kind.upper()) for name, kind in frame.dtypes}


def with_plain_types(frame: DataFrame) -> DataFrame:
    """Times become text as DuckDB spells it, and text loses any collation that would merge unlike cells."""
    columns = []
    for field in frame.schema:
        value = f.col(field.name)
        match field.dataType:
            case types.TimestampType():
                value = f.concat(value.cast("string"), f.lit("+00"))
            case types.StringType() | types.CharType() | types.VarcharType():
                value = _valid(f.collate(value.cast("string"), "UTF8_BINARY"))
            case types.TimestampNTZType() | types.NullType():
                value = value.cast("string")
            case types.NumericType() | types.BooleanType() | types.DateType():
                pass
            case other:
                raise DataError(
                    f"The data frame holds a column of {other.typeName()} that the plan uses. Cast it to "
                    "text, a number or a date. Nothing was spent."
                )
        columns.append(value.alias(field.name))
    return frame.select(columns)


def parquet_schema(columns: Mapping[str, str], paths: Sequence[str]) -> str | None:
    """For columns with these DuckDB types, or None where Spark might read them differently."""
    fields = []
    for name, declared in columns.items():
        kind = declared if declared.startswith("DECIMAL") else _SPARK_TYPES.get(declared)
        if kind is None or "`" in name or any(f"/{name}=".lower() in f"/{path}".lower() for path in paths):
            return None
        fields.append(f"`{name}` {kind}")
    return ", ".join(fields) if all(map(_PLAIN_PATH.fullmatch, paths)) else None


def read_parquet(session: SparkSession, paths: Sequence[str], schema: str) -> DataFrame:
    reader = session.read.schema(schema) if schema else session.read
    # An option of its own keeps the read from matching one that the caller cached from older files.
    rows = reader.option("hushtable", uuid.uuid4().hex).parquet(*(f"file:{path}" for path in paths))
    texts = [name for name, kind in rows.dtypes if kind == "string"] if schema else []
    return rows.withColumns({name: _valid(f.col(f"`{name}`")) for name in texts})


def _valid(text: Column) -> Column:
    return f.when(~f.is_valid_utf8(text), GARBLED).otherwise(text)
