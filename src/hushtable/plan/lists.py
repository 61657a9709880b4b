"""Public lists that a plan keeps in files. Each fault is a ValueError, to which the caller adds the key."""

import csv
import io
import re
import unicodedata
from collections.abc import Sequence
from decimal import Decimal
from pathlib import Path

from hushtable.delimited import (
    HEADER_WITHIN_LINES,
    Header,
    ReadingError,
    find_header,
    folded,
    opened,
    records,
)
from hushtable.errors import DataError
from hushtable.workbooks import is_workbook, save_sheet

_PLAIN_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,14}")
_COUNT = re.compile(r"(?P<digits>[0-9]{1,3}([ ,.'\u2019][0-9]{3})+)|(?P<plain>[0-9]{1,15})([.,]0{1,2})?")


def read_text(path: Path) -> str:
    """A text file, or a workbook's one sheet as CSV."""
    try:
        if is_workbook(path) and path.exists():
            save_sheet(path, None, None, out := io.StringIO())
            return out.getvalue()
        with opened(path, "utf-8", str(path)) as file:
            return file.read().encode().decode()  # which fails on the bytes that were not UTF-8
    except ReadingError as error:
        advice = "Keep the one that is meant." if is_workbook(path) else "Save it as UTF-8."
        raise ValueError(f"{error.cause} {advice}") from None
    except DataError as error:
        raise ValueError(str(error)) from None


def plain_value(text: str) -> Decimal | str:
    """A number where the text is an integer. A leading zero marks a code, which must match as text."""
    return Decimal(text) if _PLAIN_INTEGER.fullmatch(text) else text


class Sheet:
    """A small delimited file, whose header is the first line that holds one of `names`."""

    def __init__(self, path: Path, names: Sequence[str]) -> None:
        self.path = path
        self._lines = io.StringIO(read_text(path), newline="").readlines()
        headers = [find_header(self._lines[:HEADER_WITHIN_LINES], [name]) for name in names]
        found = [
            (each, name) for each, name in zip(headers, names, strict=True) if _place(each, name) is not None
        ]
        self.header, name = found[0] if found else (headers[0], None)
        self.key = None if name is None else _place(self.header, name)
        """The place of that name in the header, or None where there is no such header."""

    def place(self, name: str) -> int | None:
        return _place(self.header, name)

    def rows(self, *, with_header: bool = False) -> list[list[str]]:
        """Trimmed and of the header's width, leaving out the empty ones."""
        width, start = len(self.header.names), self.header.start if with_header else self.header.end
        try:
            rows = [
                [cell.strip() for cell in row]
                for row in records(self._lines[start:], self.header.separator, strict=True)
            ]
        except csv.Error:
            raise ValueError(f"{self.path} has a quote that is not closed at the end of its cell.") from None
        if wide := next((row for row in rows if any(row[width:])), None):
            raise ValueError(f"{self.path}: the line of {wide[0]} has more cells than the header.")
        return [(row + [""] * width)[:width] for row in rows if any(row)]


def _place(header: Header, name: str) -> int | None:
    return next((place for place, head in enumerate(header.names) if folded(head) == folded(name)), None)


def read_values(path: Path, names: Sequence[str]) -> list[tuple[Decimal | str, str]]:
    """Values and labels: the column headed by one of `names` and any headed `label`, or a bare list."""
    sheet = Sheet(path, names)
    if sheet.key is None and any(sheet.header.names[1:]):
        raise ValueError(
            f'{path} has several columns, and none is headed "{names[0]}". Give the values that heading.'
        )
    value_at = sheet.key or 0
    label_at = value_at if sheet.key is None or (place := sheet.place("label")) is None else place
    rows = sheet.rows(with_header=sheet.key is None)
    return [(plain_value(row[value_at]), row[label_at] or row[value_at]) for row in rows if row[value_at]]


def read_map(path: Path, parent: str, child: str) -> list[tuple[str, str]]:
    """Each level of `parent`, and the level of `child` that it belongs to."""
    sheet = Sheet(path, [parent])
    target = sheet.place(child)
    if sheet.key is not None and target is None and len(sheet.header.names) == 2:
        target = 1 - sheet.key
    if sheet.key is None or target is None:
        raise ValueError(f'{path} needs a header with the columns "{parent}" and "{child}".')
    return [(row[sheet.key], row[target]) for row in sheet.rows()]


def read_totals(path: Path) -> dict[str, object]:
    sheet = Sheet(path, ["count"])
    if sheet.key is None:
        raise ValueError(f'{path} needs a header with the key columns and "count".')
    keys = [place for place, name in enumerate(sheet.header.names) if name and place != sheet.key]
    lines = []
    for row in sheet.rows():
        if not (count := _COUNT.fullmatch(unicodedata.normalize("NFKC", row[sheet.key]))):
            raise ValueError(f'{path}: the count "{row[sheet.key]}" is not a whole number, 0 or more.')
        lines.append(
            ([row[place] for place in keys], int(count["plain"] or re.sub(r"\D", "", count["digits"])))
        )
    return {"names": [sheet.header.names[place] for place in keys], "lines": lines}
