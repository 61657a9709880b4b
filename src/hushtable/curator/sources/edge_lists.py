"""An edge list as it is found, as a query of two ends. Each line is read by a rule that looks at it alone."""

import glob
import itertools
import re
import unicodedata
from collections.abc import Callable
from os import PathLike
from pathlib import Path
from typing import TypeVar

from sqlglot import exp

from hushtable.curator.engine import Engine, Unreadable
from hushtable.curator.header import header_names
from hushtable.curator.sources.files import Files, as_text, data_files, is_parquet
from hushtable.curator.sources.frames import Frame, frame_header
from hushtable.curator.sources.source import table_function
from hushtable.curator.sources.text_files import in_pieces
from hushtable.delimited import HEADER_WITHIN_LINES, NO_SEPARATOR, opened
from hushtable.errors import DataError
from hushtable.plan.spec import Spec
from hushtable.rowsql.cells import Cell
from hushtable.rowsql.trees import Sql, case, node, sql
from hushtable.workbooks import is_workbook

_ROLE = r"(source|target|src|dst|dest|from|to|start|end|u|v|ego|alter)[_ ]?(node)?[_ ]?(id)?"
_NOUN = r"(node|vertex|id|person|user|friend)[_ ]?(id)?[_ ]?"
_PAIR = r"""(?i)^\W*({}|{}{})"?[,;|\s]\W*({}|{}{})"?([,;|\s]|$)"""
# Dropped wherever it stands: if only a first line were, one link could decide whether another counts.
_SURE_HEADER = _PAIR.format(_ROLE, _NOUN, "a?", _ROLE, _NOUN, "b?")
_HEADER_OR_LINK = _PAIR.format(_ROLE, _NOUN, "1", _ROLE, _NOUN, "2")
_ENDS_ELSEWHERE = rf'(?i)[,;|\s]\W*{_ROLE}"?[,;|\s]\W*{_ROLE}"?([,;|\s]|$)'
_NUMBERS_ROWS = r'(?i)"?(id)?"?[,;|\t]'  # as the first column of a header
_SEPARATED = r"\S\s*[,;|\t]"
_NAMING_COLUMNS = 'Name the columns of the two ends under [graph], such as columns = ["source", "target"]'
_COMMENT = r"^[ \t]*([#%]|$)"  # no \s, which Python and the engines read differently
_DELIMITED = r'^\s*("[^"]*"|[^,;|\t]*)\s*[,;|\t]\s*("[^"]*"|[^,;|\t]*)'
_SPACED = r'^\s*("[^"]*"|\S+)\s+("[^"]*"|\S+)'

T = TypeVar("T")


def read_edges(data: object, spec: Spec, engine: Engine, work: Callable[[exp.Select], T]) -> T:
    """Run `work` on a query whose columns `a` and `b` are the two ends as text, or NULL."""
    names = list(spec.graph.columns or ()) if spec.graph else []
    if not isinstance(data, str | PathLike):
        table: Files | Frame = Frame(data, spec, engine, names or _first_two(frame_header(data)))
    elif names or any(_has_columns(each, spec) for each in data_files(Path(data))):
        table = Files(Path(data), spec, engine, names or _first_two(_header(Path(data), spec)))
    else:
        try:
            return work(_from_lines(data_files(Path(data)), spec, engine))
        except Unreadable:
            raise DataError(f"{data} is not an edge list. Give a link on each line.") from None
    return table.read(
        lambda source: work(_ends(source.rows, *(_name(Cell(*cell)) for cell in source.cells.values())))
    )


def _has_columns(path: Path, spec: Spec) -> bool:
    return is_parquet(path) or (is_workbook(path) and not (spec.graph and spec.graph.header is False))


def _header(path: Path, spec: Spec) -> list[str]:
    if names := header_names(path, spec):
        return names
    raise DataError(f"{path} does not start with a header. {_NAMING_COLUMNS}, or say header = false.")


def _name(cell: Cell) -> Sql:
    """In one Unicode form, unless it holds a NUL, at which DuckDB would cut it."""
    if cell.kind != "text":
        return cell.identity()
    return sql(
        "CASE WHEN contains(:x, CHR(0)) THEN :name ELSE nfc_normalize(:name) END",
        x=cell.sql,
        name=cell.identity(),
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


def _check_start(lines: list[str], path: Path) -> None:
    """Refuse a title or a header that would be read as a link. To skip it would let one line drop others."""
    header = next((place for place, line in enumerate(lines) if re.match(_SURE_HEADER, line)), None)
    if header != 0 and re.match(_HEADER_OR_LINK, lines[0]):
        raise DataError(
            f"{path}: its first line may be a header or a link. Say [graph] header = true or false."
        )
    if (header != 0 or re.match(_NUMBERS_ROWS, lines[0])) and re.search(_ENDS_ELSEWHERE, lines[0]):
        raise DataError(f"{path}: its header does not start with the two ends of a link. {_NAMING_COLUMNS}.")
    if header and re.search(_SEPARATED, lines[header]):
        unlike = (line for line in lines[:header] if not re.search(_SEPARATED, line))
        if any(re.match(_SPACED, line) for line in unlike):
            raise DataError(
                f"{path}: a title above its header would count as a link. Start the title with #."
            )


def _lines(path: Path, spec: Spec, engine: Engine) -> exp.Select:
    """From a copy with no header and one kind of line end: a mix makes DuckDB lose lines."""
    stated, copy = spec.graph and spec.graph.header, engine.new_scratch_file()
    with (
        opened(*as_text(path, spec, engine), str(path), newline=None) as file,
        copy.open("w", encoding="utf-8", newline="") as out,
    ):
        first = list(
            itertools.islice((line for line in file if not re.match(_COMMENT, line)), HEADER_WITHIN_LINES)
        )
        if stated is None and first:
            _check_start(first, path)
        for lines in itertools.chain(first[bool(stated) :], in_pieces(file)):
            out.write(unicodedata.normalize("NFC", lines))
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
