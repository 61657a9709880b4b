"""A secret Poisson sample of the people, drawn once for a whole release."""

import base64
import math
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import TypeVar

from sqlglot import exp

from hushtable.curator.engine import Engine
from hushtable.curator.rows import RowReader
from hushtable.curator.sources.source import Source
from hushtable.plan.spec import Spec
from hushtable.rowsql.trees import sql

T = TypeVar("T")
_TABLE = "sampled"


@dataclass(frozen=True)
class Sample:
    source: Source

    def read(self, work: Callable[[Source], T]) -> T:
        return work(self.source)


def draw_sample(engine: Engine, source: Source, spec: Spec, key: bytes, kept: ExitStack) -> Sample:
    """Each person, or else each row by its place, has a coin: SHA-256 of a secret key and their name.

    A row's contents play no part, so duplicates fall in or out independently. The chance is rounded down,
    which only adds privacy. The sample lasts until `kept` is closed.
    """
    reader = RowReader(spec, replace(source, rows=source.rows.select("ROW_NUMBER() OVER () AS place")))
    name = reader.person() if spec.privacy.person else exp.column("place")
    below = f"{math.floor(Fraction(spec.privacy.sample or 0) * 16**60):060x}"
    secret = base64.b64encode(key).decode().rstrip("=")  # short, so that most coins hash one block
    heads = sql("SHA256(:key || CAST(:name AS TEXT)) < :below", key=secret, name=name, below=below)
    # No other column was read before the charge, so one of them might fail now.
    cells = {name: source.cells[name] for name in spec.without_unused_columns().file_columns()}
    rows = (
        exp.select(*[value for value, _ in cells.values()] or [exp.true()])
        .from_(reader.query().subquery("everyone"))
        .where(heads)
    )
    kept.enter_context(engine.keeping(_TABLE, rows))
    return Sample(replace(source, rows=exp.select("*").from_(_TABLE), cells=cells))
