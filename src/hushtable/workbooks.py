"""A sheet of a workbook, saved as CSV so that its cells are read by the same rules as any others."""

import csv
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, TextIO

from hushtable.delimited import ReadingError, folded
from hushtable.errors import DataError, suggestion
from hushtable.rowsql.cells import GARBLED, spelt
from hushtable.scratch import needing_room

WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")


def is_workbook(path: Path) -> bool:
    return path.suffix.lower() in WORKBOOKS


def save_sheet(path: Path, sheet: str | None, decimal: str | None, out: TextIO) -> None:
    """An empty row becomes an empty line, so that lines are numbered as the rows are."""
    from python_calamine import CalamineWorkbook

    try:
        with CalamineWorkbook.from_path(path) as workbook, needing_room():
            cells = workbook.get_sheet_by_name(
                _chosen(workbook.sheet_names, sheet, path), load_merged_cells=False
            )
            rows = _rows(cells) if cells.height else ()
            csv.writer(out).writerows(
                [spelt(cell, decimal) for cell in row] if any(cell != "" for cell in row) else []
                for row in rows
            )
    except (DataError, KeyboardInterrupt):
        raise
    except BaseException:  # the reader can panic, which is no Exception
        raise DataError(
            f"{path} cannot be read as a workbook. Save it with no password, or as CSV."
        ) from None


def _rows(sheet: Any) -> Iterator[Sequence[object]]:
    """The reader fails on a row with a date or duration of millions of years, and goes on with the next."""
    rows = sheet.iter_rows()
    for _ in range(sheet.end[0] + 1):
        try:
            row: Sequence[object] = next(rows, [])
        except KeyboardInterrupt:
            raise
        except BaseException:
            row = [GARBLED] * sheet.width
        yield row


def _chosen(names: list[str], sheet: str | None, path: Path) -> str:
    if sheet is None and len(names) > 1:
        raise ReadingError(
            f"{path} has several sheets.",
            f'Name one at the top of the plan, such as sheet = "{names[0]}".',
            f'Name one, such as --sheet "{names[0]}".',
        )
    if matches := [name for name in names if sheet is None or folded(name) == folded(sheet)]:
        return matches[0]
    raise DataError(f'{path} has no sheet "{sheet}". {suggestion(sheet or "", names)}')
