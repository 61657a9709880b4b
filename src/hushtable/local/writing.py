"""Files that appear whole or not at all, and never in place of what they were made from."""

import csv
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

import numpy as np

from hushtable.arrays import Integers
from hushtable.errors import OutputError
from hushtable.local.reading import files_at
from hushtable.release.csv_text import defused
from hushtable.scratch import Scratch

Columns = Mapping[str, list[str] | Integers]

_ROWS_AT_ONCE = 2**16
_OTHER_FORMATS = (".xlsx", ".xlsm", ".xls", ".ods", ".parquet", ".pq", ".parq", ".gz", ".svg")


def check_output(out: Path, *inputs: Path) -> None:
    """Each input is a file, a folder or a glob."""
    with _explained(out):
        if out.exists() and any(out.samefile(file) for each in inputs for file in files_at(each)):
            raise OutputError(f"{out} is one of the files being read. Choose another name for the output.")
        if out.exists() and not out.is_file():
            raise OutputError(f"{out} is not a file. Give the name of a file to write.")


@contextmanager
def whole_file(out: Path) -> Iterator[TextIO]:
    check_output(out)
    with _explained(out):
        target = out.resolve()
        with Scratch(target.parent, ".unfinished-") as workshop:
            draft = workshop / "draft"
            with draft.open("w", encoding="utf-8", newline="") as file:
                yield file
            draft.replace(target)


def write_csv(out: Path, columns: Columns, first_line: str = "") -> None:
    """Text is quoted, and defused so that no spreadsheet runs it."""
    if out.suffix.lower() in _OTHER_FORMATS:
        raise OutputError(f"{out}: the output is CSV. Give it a name that ends in .csv.")
    with whole_file(out) as file:
        file.write(first_line)
        writer = csv.writer(file, quoting=csv.QUOTE_NONNUMERIC, lineterminator="\n")
        writer.writerow(map(defused, columns))
        for start in range(0, max(map(len, columns.values())), _ROWS_AT_ONCE):
            blocks = (column[start : start + _ROWS_AT_ONCE] for column in columns.values())
            writer.writerows(zip(*map(_cells, blocks), strict=True))


def _cells(block: list[str] | Integers) -> list[str] | list[float]:
    if isinstance(block, np.ndarray):
        numbers: list[float] = block.tolist()
        return numbers
    safe = {text: defused(text) for text in set(block)}
    return [safe[text] for text in block]


@contextmanager
def _explained(out: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise OutputError(
            f"Cannot write {out}: {error.strerror}. Name a file in a folder that exists and can be written."
        ) from None
