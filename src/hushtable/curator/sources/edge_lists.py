"""An edge list as it is found, as a query of two ends. Each line is read by a rule that looks at it alone."""

import glob
import re
import shutil
from collections.abc import Callable
from os import PathLike
from pathlib import Path
from typing import TypeVar

from sqlglot import exp

from hushtable.curator.engine import Engine, Unreadable
from hushtable.curator.header import column_names
from hushtable.curator.sources.files import Files, data_files, is_delimited
from hushtable.curator.sources.frames import Frame, frame_header
from hushtable.curator.sources.source import table_function
from hushtable.curator.sources.text_files import opened
from hushtable.delimited import NO_SEPARATOR
from hushtable.errors import DataError
from hushtable.plan.spec import Spec
from hushtable.rowsql.cells import Cell
from hushtable.rowsql.trees import Sql, case, node, sql

_ROLE = r"(source|target|src|dst|dest|from|to|start|end|u|v|ego|alter)[_ ]?(node)?[_ ]?(id)?"
_NOUN = r"(node|vertex|id|person|user|friend)[_ ]?(id)?[_ ]?"
_PAIR = r"""(?i)^\W*({}|{}{})"?[,;|\s]\W*({}|{}{})"?([,;|\s]|$)"""
# Dropped wherever it stands: if only a first line were, one link could decide whether another counts.
_SURE_HEADER = _PAIR.format(_ROLE, _NOUN, "a?", _ROLE, _NOUN, "b?")
_HEADER_OR_LINK = _PAIR.format(_ROLE, _NOUN, "1", _ROLE, _NOUN, "2")
_COMMENT = r"^[ \t]*([#%]|$)"  # no \s, which Python and the engines read differently
_DELIMITED = r'^\s*("[^"]*"|[^,;|\t]*)\s*[,;|\t]\s*("[^"]*"|[^,;|\t]*)'
_SPACED = r'^\s*("[^"]*"|\S+)\s+("[^"]*"|\S+)'

T = TypeVar("T")


def read_edges(data: object, spec: Spec, engine: Engine, work: Callable[[exp.Select], T]) -> T:
    """Run `work` on a query whose columns `a` and `b` are the two ends as text, or NULL."""
    names = list(spec.graph.columns or ()) if spec.graph else []
    if not isinstance(data, str | PathLike):
        table: Files | Frame = Frame(data, spec, engine, names or _first_two(frame_header(data)))
    elif names or not all(map(is_delimited, paths := data_files(Path(data)))):
        table = Files(Path(data), spec, engine, names or _first_two(column_names(Path(data), spec)))
    else:
        try:
            return work(_from_lines(paths, spec, engine))
        except Unreadable:
            raise DataError(f"{data} is not an edge list. Give a link on each line.") from None
    return table.read(
        lambda source: work(_ends(source.rows, *(Cell(*cell).identity() for cell in source.cells.values())))
    )


def _first_two(names: list[str]) -> list[str]:
    if len(names) < 2:
        raise DataError("An edge list needs two columns, one for each end of a link.")
    return names[:2]


def _ends(rows: exp.Select, a: Sql, b: Sql) -> exp.Select:
    return rows.select(exp.alias_(a, "a"), exp.alias_(b, "b"), append=False)


def _from_lines(paths: list[Path], spec: Spec, engine: Engine) -> exp.Select:
    union: exp.Query = _lines(paths[0], spec, engine)
    for path in paths[1:]:
        union = exp.union(union, _lines(path, spec, engine), distinct=False, copy=False)

    # Most lines are two numbers, which need no further pattern.
    flat = sql(
        r"CASE WHEN regexp_full_match(line, '\d+[ ,\t]\d+') THEN :x END",
        x=sql("REPLACE(REPLACE(line, ',', ' '), :tab, ' ')", tab="\t"),
    )
    lines = exp.select("line", exp.alias_(flat, "flat")).from_(
        union.subquery("lines", copy=False), copy=False
    )
    skipped = [_COMMENT, *([_SURE_HEADER] if spec.graph and spec.graph.header is None else [])]

    def end(place: int) -> Sql:
        delimited, spaced = (
            sql("REGEXP_EXTRACT(line, :form, :place)", form=form, place=place)
            for form in (_DELIMITED, _SPACED)
        )
        has_separator = sql(r"regexp_matches(TRIM(line, :padding), '[,;|\t]')", padding=" \t")
        name = sql(
            "NULLIF(TRIM(:x, :padding), '')", x=case([(has_separator, delimited)], spaced), padding=' "\r'
        )
        quick = sql("flat IS NOT NULL"), sql("SPLIT_PART(flat, ' ', :place)", place=place)
        return case(
            [quick, *((sql("regexp_matches(line, :form)", form=form), None) for form in skipped)], name
        )

    return _ends(exp.select("*").from_(lines.subquery("flattened", copy=False), copy=False), end(1), end(2))


def _lines(path: Path, spec: Spec, engine: Engine) -> exp.Select:
    """From a copy with no header and one kind of line end: a mix makes DuckDB lose lines."""
    stated, copy = spec.graph and spec.graph.header, engine.new_scratch_file()
    with (
        opened(path, spec.encoding, str(path), newline=None) as file,
        copy.open("w", encoding="utf-8", newline="") as out,
    ):
        first = next((line for line in file if not re.match(_COMMENT, line)), "")
        if stated is None and re.match(_HEADER_OR_LINK, first) and not re.match(_SURE_HEADER, first):
            raise DataError(
                f"{path}: its first line may be a header or a link. Say [graph] header = true or false."
            )
        out.write("" if stated else first)
        shutil.copyfileobj(file, out)
    return table_function(
        "read_csv",
        node(glob.escape(str(copy))),
        auto_detect=node(False),
        header=node(False),
        delim=node(NO_SEPARATOR),
        quote=node(""),
        escape=node(""),
        strict_mode=node(False),  # this only lets a line hold the separator
        hive_partitioning=node(False),
        columns=sql("{'line': 'VARCHAR'}"),
    )
