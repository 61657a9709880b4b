"""CSV files, read as text with DuckDB's detection off."""

import csv
import glob
import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TextIO

from sqlglot import exp

from hushtable.curator.sources.source import Source, table_function
from hushtable.delimited import (
    HEADER_WITHIN_LINES,
    Header,
    find_header,
    is_gzip,
    opened,
    places,
    records,
    wrong_encoding,
)
from hushtable.errors import DataError
from hushtable.rowsql.trees import node, sql

MAX_LINE_BYTES = 16_000_000


@dataclass(frozen=True, kw_only=True)
class TextFile:
    """`is_plain` says that DuckDB can be trusted with the file as it stands."""

    path: Path
    name: str
    encoding: str
    header: Header
    is_plain: bool

    @classmethod
    def at(cls, path: Path, wanted: Sequence[str], encoding: str, name: str) -> "TextFile":
        lines = first_lines(path, encoding, name)
        header = find_header(lines, wanted)
        for number, line in enumerate(lines[: max(header.end, 1)], 1):
            check_text(line, name, number, encoding)
        places(header.names, wanted, name)
        # DuckDB takes the file's line end from the first that it meets, even in quotes, and where that is
        # not the header's it returns no rows and no error.
        line_ends = {line[len(line.rstrip("\r\n")) :] for line in lines[: header.end]}
        is_simple = header.end == header.start + 1 and '"' not in "".join(lines[: header.start])
        is_plain = encoding == "utf-8" and len(line_ends) == 1 and is_simple
        return cls(path=path, name=name, encoding=encoding, header=header, is_plain=is_plain)

    def tidied(self, copy: Path) -> "TextFile":
        """A copy in UTF-8 with the same cells, one kind of line end, and no title or blank line.

        Raises DataError at the first line whose structure is broken.
        """
        width = len(self.header.names)
        with (
            opened(self.path, self.encoding, self.name) as file,
            copy.open("w", encoding="utf-8", newline="") as out,
        ):
            out.write(self.header.separator.join("c" * width) + "\n")
            for number, text, fields in _records(file, self.header, self.name, strict=True):
                check_text(text, self.name, number, self.encoding)
                if not any(field.strip() for field in fields) and len(fields) != width:
                    continue
                if len(fields) < width or any(fields[width:]):
                    raise DataError(
                        f"{self.name}, line {number}: its number of cells is {len(fields)}, not "
                        f"{width}. Put quotes around a cell that holds the separator, or remove the line."
                    )
                out.write(text.rstrip("\r\n") + "\n")
        return replace(
            self, path=copy, encoding="utf-8", header=replace(self.header, start=0, end=1), is_plain=True
        )

    def line_of(self, row: int) -> int | None:
        lines = (number for number, _, fields in self._as_read() if any(fields))
        return next(itertools.islice(lines, row - 1, None), None)

    def first_merged_line(self) -> int | None:
        """Where a cell first runs over lines that each look like a whole row. It may be honest."""
        with opened(self.path, self.encoding, self.name) as file:
            quoted = (piece for piece in in_pieces(file) if '"' in piece)
            if not any(line.count('"') % 2 for piece in quoted for line in piece.splitlines()):
                return None
        separators = len(self.header.names) - 1
        for number, text, _ in self._as_read():
            lines = [line for line in text.splitlines() if line]
            if lines[1:] and all(line.count(self.header.separator) >= separators for line in lines):
                return number
        return None

    def _as_read(self) -> Iterator[tuple[int, str, list[str]]]:
        """Once DuckDB has accepted the file."""
        with opened(self.path, self.encoding, self.name) as file:
            yield from _records(file, self.header, self.name, strict=False)


def in_pieces(file: TextIO) -> Iterator[str]:
    """Many whole lines at a time."""
    return iter(lambda: file.read(1 << 20) + file.readline(), "")


def first_lines(path: Path, encoding: str, name: str) -> list[str]:
    with opened(path, encoding, name) as file:
        lines = list(itertools.islice(iter(lambda: file.readline(MAX_LINE_BYTES), ""), HEADER_WITHIN_LINES))
    if not "".join(lines).strip():
        raise DataError(f"{name} is empty. It needs at least a header that names the columns.")
    return lines


def text_source(files: Sequence[TextFile], wanted: Sequence[str]) -> Source:
    """From plain files that have one header."""
    header = files[0].header
    columns = [exp.column(f"f{place}") for place in range(len(header.names))]
    rows = table_function(
        "read_csv",
        exp.Array(expressions=[node(glob.escape(str(file.path))) for file in files]),
        auto_detect=node(False),
        skip=node(header.start),
        header=node(True),
        delim=node(header.separator),
        quote=node('"'),
        escape=node('"'),
        strict_mode=node(True),
        hive_partitioning=node(False),
        max_line_size=node(MAX_LINE_BYTES),
        buffer_size=node(2 * MAX_LINE_BYTES),
        compression=node("gzip" if is_gzip(files[0].path) else "none"),
        # In a file of one column, "" is a person with an empty cell, and an empty line is nobody.
        allow_quoted_nulls=node(len(columns) > 1),
        columns=exp.Struct(
            expressions=[
                exp.PropertyEQ(this=each.this.copy(), expression=node("VARCHAR")) for each in columns
            ]
        ),
    )
    # A row of nothing but spaces is nobody. Its first cell usually shows that a row is not one.
    template = "CASE WHEN :first >= '!' THEN true ELSE TRIM(CONCAT_WS('', :cells), ' ') <> '' END"
    is_someone = sql(template if columns[1:] else ":first IS NOT NULL", first=columns[0], cells=columns)
    return Source(
        rows=rows.where(is_someone, copy=False),
        cells={
            name: (columns[place], "text")
            for name, place in places(header.names, wanted, files[0].name).items()
        },
        usual_decimal="," if header.separator == ";" else ".",
    )


def layout(file: TextFile) -> object:
    """Files with the same layout can be read by one call."""
    return file.header, is_gzip(file.path)


def _records(
    file: TextIO, header: Header, name: str, *, strict: bool
) -> Iterator[tuple[int, str, list[str]]]:
    """Each record after the header: the line where it starts, its text, and its cells."""
    number, pending = header.end + 1, list[str]()

    def remembered() -> Iterator[str]:
        for line in itertools.islice(file, header.end, None):
            pending.append(line)
            yield line

    limit = csv.field_size_limit(MAX_LINE_BYTES)
    try:
        for fields in records(remembered(), header.separator, strict=strict):
            yield number, "".join(pending), fields
            number += len(pending)
            pending.clear()
    except csv.Error:
        raise DataError(
            f"{name}, line {number}: a quote is opened and not closed at the end of its cell. "
            'Close it, and write a quote inside a quoted cell twice ("").'
        ) from None
    finally:
        csv.field_size_limit(limit)


def check_text(text: str, name: str, number: int, encoding: str) -> None:
    try:
        size = len(text.encode())
    except UnicodeError:
        raise wrong_encoding(f"{name}, line {number},", encoding) from None
    if size >= MAX_LINE_BYTES:
        raise DataError(f"{name}, line {number}: it is over {MAX_LINE_BYTES:,} bytes long. Check its quotes.")
