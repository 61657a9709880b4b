"""Columns of a file, and lists in Python, read by the same rules as a plan's data."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from hushtable.arrays import Integers
from hushtable.curator.own_rows import OwnRows, data_files, doubtful_rows, fetch_rows
from hushtable.delimited import ReadingError, folded
from hushtable.errors import PlanError
from hushtable.plan.fields import first_repeat
from hushtable.plan.loading import build_plan
from hushtable.plan.spec import Spec

_ANY_TEXT = {"values": ["text"]}


@dataclass(frozen=True)
class DataFile:
    """A file, folder or glob, with the settings that a plan would state for it."""

    path: Path
    encoding: str = "utf-8"
    decimal: str | None = None
    sheet: str | None = None

    def read(
        self, columns: Mapping[str, object], keep: Sequence[str] = (), person: str | None = None
    ) -> OwnRows:
        """`columns` are declared as in a plan. Those in `keep` are read as text."""
        if (repeat := first_repeat(map(folded, [*columns, *keep]))) is not None:
            raise PlanError(
                f'The column "{repeat}" is named twice. Name each once, and never keep a column that is '
                "being protected: a kept column is copied as it is."
            )
        if person is not None and folded(person) in ("", *map(folded, columns)):
            raise PlanError("--person must name a column of its own, which says whose each row is.")
        spec = _spec({**columns, **dict.fromkeys(keep, _ANY_TEXT)}, person, self._settings)
        try:
            return fetch_rows(spec, self.path, keep)
        except ReadingError as error:
            raise error.without_plan() from None

    def doubtful_rows(self, columns: Mapping[str, object]) -> int:
        return doubtful_rows(_spec(columns, None, self._settings), self.path)

    @property
    def _settings(self) -> dict[str, object]:
        return {"encoding": self.encoding, "decimal": self.decimal, "sheet": self.sheet}


def files_at(path: Path) -> list[Path]:
    try:
        return data_files(path)
    except ReadingError as error:
        raise error.without_plan() from None


def read_list(name: str, cells: Any, column: Mapping[str, object]) -> Integers:
    """The codes or numbers of a list, array or series."""
    spec, frame = _spec({name: column}, None, {}), _frame(name, cells)
    entries, dtype = spec.columns[name].entries, frame[name].dtype
    if not (entries and isinstance(dtype, np.dtype) and dtype.kind in "biu"):
        return fetch_rows(spec, frame, ()).values[name]
    # Whole numbers and truth values have one spelling each, and starting the engine would double the time.
    known = {
        folded(value) if isinstance(value, str) else value: code for code, (value, _) in enumerate(entries)
    }
    places, distinct = frame[name].factorize()
    codes = [known.get(str(cell).lower(), known.get(cell, len(entries) + 1)) for cell in distinct.tolist()]
    return np.asarray(np.array(codes, np.int64)[places])


def rows_of_each(people: Any) -> Integers:
    return fetch_rows(_spec({}, "person", {}), _frame("person", people), ()).points


def _frame(name: str, cells: Any) -> Any:
    """A list keeps its objects, so that no cell's type changes how another is read."""
    import pandas as pd

    is_list = hasattr(cells, "__len__") and not isinstance(cells, str | bytes | Mapping | set | frozenset)
    if not is_list or getattr(cells, "ndim", 1) != 1:
        raise PlanError(f"{name} must be a list, an array or a series, with one entry for each row.")
    is_typed = isinstance(cells, np.ndarray | pd.Series | pd.Index | pd.api.extensions.ExtensionArray)
    listed = cells.to_pylist() if hasattr(cells, "to_pylist") else cells
    return (pd.Series(cells) if is_typed else pd.Series(list(listed), dtype=object)).to_frame(name)


def _spec(columns: Mapping[str, object], person: str | None, settings: Mapping[str, object]) -> Spec:
    # Every plan has a budget. This one only reads.
    privacy = {"epsilon": 1, **({"person": person, "max_rows": 1} if person else {})}
    return build_plan({**settings, "privacy": privacy, "columns": columns}, Path())
