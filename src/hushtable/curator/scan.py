"""Read the data once, and compute every aggregate."""

from collections.abc import Callable, Hashable, Iterable, Mapping
from functools import partial

from sqlglot import exp

from hushtable.arrays import Integers
from hushtable.curator.aggregates import Aggregates
from hushtable.curator.engine import Engine
from hushtable.curator.grains import ROWS, DataRows, Grain, PersonTotals
from hushtable.curator.queries import Grouping
from hushtable.curator.rows import RowReader
from hushtable.curator.sources.source import Source
from hushtable.curator.spellings import spellings_query
from hushtable.curator.tally import Aggregate, Spellings, Tally, levels
from hushtable.errors import DataError
from hushtable.plan.spec import Spec
from hushtable.rowsql.trees import sql

_Receiver = Callable[[Mapping[str, Integers]], None]


def scan(engine: Engine, source: Source, spec: Spec, wanted: Iterable[Aggregate]) -> Aggregates:
    reader, aggregates, distinct = RowReader(spec, source), Aggregates(spec.unit), list(dict.fromkeys(wanted))
    tallies = [each for each in distinct if isinstance(each, Tally)]
    rows = DataRows(reader, frozenset(name for tally in tallies for name in tally.columns))
    passes: list[tuple[exp.Select, _Receiver]] = [
        (grouping.query(), partial(aggregates.add, grouping))
        for grouping in _groupings(reader, rows, tallies)
    ]
    passes += [
        (spellings_query(reader, each, rows.tests(Tally())), partial(aggregates.add_holders, each))
        for each in distinct
        if isinstance(each, Spellings)
    ]
    if spec.privacy.person and reader.person_cell().kind == "number":
        passes.append(_check_of_ids(reader))
    if source.is_steady or (len(passes) == 1 and not spec.privacy.person):
        for query, receive in passes:
            for table in [each for each in query.find_all(exp.Table) if each.name == ROWS]:
                table.replace(reader.query().subquery(ROWS, copy=False))
            receive(engine.fetch(query))
        return aggregates
    # Person limits look at the rows twice, and must see the same ones both times.
    read = {column.name for query, _ in passes for column in query.find_all(exp.Column)} & reader.names()
    stored = exp.select(*map(reader.stored, sorted(read)))
    with engine.keeping(ROWS, stored.from_(reader.query().subquery("read", copy=False), copy=False)):
        for query, receive in passes:
            receive(engine.fetch(query))
    return aggregates


def _check_of_ids(reader: RowReader) -> tuple[exp.Select, _Receiver]:
    """Rows with a blurred id are left out. Where that is most of them, the column's type is at fault."""

    def receive(result: Mapping[str, Integers]) -> None:
        if result["mostly"][0]:
            raise DataError(
                f"privacy.person: {reader.spec.privacy.person} is stored as floating point, which cannot "
                "tell such long ids apart. Load it as text or as integers."
            )

    mostly = sql("2 * COUNT(CASE WHEN :x THEN 1 END) > COUNT(*)", x=reader.is_blurred(reader.person_cell()))
    return exp.select(exp.alias_(mostly, "mostly")).from_(ROWS), receive


def _groupings(reader: RowReader, rows: DataRows, tallies: list[Tally]) -> list[Grouping]:
    groupings: dict[Hashable, Grouping] = {}
    for tally in tallies:
        groups = levels(tally.columns)
        identity = tally.per_person and (tally.per_person, groups, tally.where, tally.scope)
        if identity not in groupings:
            grain: Grain = (
                PersonTotals(reader, groups, rows.tests(tally), tally.per_person)
                if tally.per_person
                else rows
            )
            groupings[identity] = Grouping(grain, reader.spec.unit)
        groupings[identity].add(tally)
    return list(groupings.values())
