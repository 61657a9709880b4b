"""The names in a file's header, for a plan that does not exist yet."""

import re
from contextlib import closing
from pathlib import Path

from hushtable.curator.duck import DuckEngine
from hushtable.curator.sources.files import as_text, data_files, is_parquet, parquet_types
from hushtable.curator.sources.text_files import check_text, first_lines
from hushtable.delimited import ReadingError, find_header
from hushtable.errors import DataError
from hushtable.plan.spec import Spec

_NUMBER_OR_DATE = re.compile(r"[-+\d\s.,:/TeE]*\d[-+\d\s.,:/TZ]*")


def column_names(path: Path, reading: Spec, header_line: int | None = None) -> list[str]:
    """For `init`, whose options stand in for the plan."""
    try:
        names = header_names(path, reading, header_line)
    except ReadingError as error:
        raise error.without_plan() from None
    if not names:
        line = f"line {header_line}" if header_line else "the first line"
        raise DataError(
            f"{path}: {line} does not look like a header, and a person's cells must not go into a plan. Say "
            "which line names the columns with `hushtable init --header-line N`, or add one."
        )
    return names


def header_names(path: Path, reading: Spec, header_line: int | None = None) -> list[str]:
    """From the first line, or the one stated, if that is a header. A search could find a person's line."""
    file = data_files(path)[0]
    with closing(DuckEngine()) as engine:
        if is_parquet(file):
            return list(parquet_types(file, engine))
        readable, encoding = as_text(file, reading, engine)
        lines = first_lines(readable, encoding, str(file))
    number = header_line or next(n for n, line in enumerate(lines, 1) if line.strip())
    line = "".join(lines[number - 1 : number])
    check_text(line, str(file), number, encoding)
    names = list(dict.fromkeys(filter(None, _cells(line))))
    is_title = len(names) == 1 and not header_line and any(sum(map(bool, _cells(each))) > 1 for each in lines)
    return [] if is_title or any(map(_NUMBER_OR_DATE.fullmatch, names)) else names


def _cells(line: str) -> tuple[str, ...]:
    return find_header([line], ()).names
