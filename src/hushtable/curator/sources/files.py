"""A file, a folder or a glob of CSV, Parquet and workbook files."""

import glob
from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable
from contextlib import closing
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path
from typing import TypeVar

from sqlglot import exp

from hushtable.curator.duck import DuckEngine
from hushtable.curator.engine import Engine, Unreadable
from hushtable.curator.sources.mending import save_mended
from hushtable.curator.sources.source import Marks, Source, combined, table_function, typed_source
from hushtable.curator.sources.text_files import TextFile, layout, text_source
from hushtable.delimited import ReadingError, places
from hushtable.errors import DataError
from hushtable.plan.spec import Spec
from hushtable.rowsql.trees import node
from hushtable.scratch import needing_room
from hushtable.workbooks import WORKBOOKS, is_workbook, save_sheet

_PARQUET = (".parquet", ".pq", ".parq")
_IN_A_FOLDER = (*_PARQUET, *WORKBOOKS, ".csv", ".tsv", ".csv.gz", ".tsv.gz")

T = TypeVar("T")


class Files:
    def __init__(self, path: Path, spec: Spec, engine: Engine, wanted: list[str]) -> None:
        self._described = str(path)
        self._spec = spec
        self._engine = engine
        self._wanted = wanted
        self._path = path
        self._paths = data_files(path)
        self._state = _state_of(self._paths)
        self._parquet = [each for each in self._paths if is_parquet(each)]
        self._as_saved = [self._text_file(each) for each in self._paths if not is_parquet(each)]
        self._text = [file if file.is_plain else self._tidied(file) for file in self._as_saved]

    @property
    def marks(self) -> Marks:
        if any(file.header.separator in ";\t|" for file in self._text):
            return "open"
        return "workbook" if any(map(is_workbook, self._paths)) else "settled"

    def read(self, work: Callable[[Source], T]) -> T:
        try:
            return self._read(work)
        finally:
            if self._has_changed():
                raise DataError(
                    f"{self._described} changed while it was being read. Run the same command again."
                )

    def line_of(self, row: int) -> int | None:
        """The line of a row, counted from 1, where the data is one text file."""
        is_one_file = [file.path for file in self._as_saved[:1]] == self._paths
        return self._as_saved[0].line_of(row) if is_one_file else None

    def merged_lines(self) -> list[str]:
        """Where, in each file, stray quotes first seem to have made one cell of several people's lines."""
        found = (
            (file, file.first_merged_line()) for file in self._as_saved if not is_workbook(Path(file.name))
        )
        return [f"{file.name}, line {line:,}" for file, line in found if line]

    def _read(self, work: Callable[[Source], T]) -> T:
        try:
            return work(self._source())
        except Unreadable:
            # DuckDB's message would quote a cell. Tidying finds the broken line, or mends mixed line ends.
            self._text = [self._tidied(file) for file in self._as_saved]
        try:
            self._parquet = [self._mended(path) for path in self._parquet]
            return work(self._source())
        except Unreadable:
            raise DataError(
                f"{self._described} is damaged and cannot be read. Save or export it again."
            ) from None

    def _source(self) -> Source:
        pieces = [text_source(files, self._wanted) for files in _grouped(self._text, layout)]
        types = {path: parquet_types(path, self._engine) for path in self._parquet}
        for paths in _grouped(self._parquet, lambda path: tuple(types[path].items())):
            _refuse_twins(paths[0], types[paths[0]], self._wanted)
            pieces.append(typed_source(_read_parquet(paths), types[paths[0]], self._wanted, str(paths[0])))
        return replace(combined(pieces, self._spec.decimal, is_steady=not self._text), marks=self.marks)

    def _text_file(self, path: Path) -> TextFile:
        readable, encoding = as_text(path, self._spec, self._engine)
        return TextFile.at(readable, self._wanted, encoding, str(path))

    def _tidied(self, file: TextFile) -> TextFile:
        return file.tidied(self._engine.new_scratch_file())

    def _mended(self, path: Path) -> Path:
        if not find_spec("pyarrow"):
            raise DataError(
                f"{self._described} is damaged, or holds stored text or times that are not valid. To read "
                "past such cells, run: pip install pyarrow"
            )
        types = parquet_types(path, self._engine)
        used = [list(types)[place] for place in places(list(types), self._wanted, str(path)).values()]
        # Folders such as year=2025 are columns.
        folder = self._engine.new_scratch_file().joinpath(
            *(each for each in path.parent.parts if "=" in each)
        )
        folder.mkdir(parents=True)
        save_mended(path, {name: types[name] for name in used}, folder / path.name)
        copied = parquet_types(folder / path.name, self._engine)
        if any(copied.get(name) != types[name].replace("JSON", "VARCHAR") for name in used):
            raise Unreadable  # the other rows would read differently
        return folder / path.name

    def _has_changed(self) -> bool:
        try:
            return _state_of(data_files(self._path)) != self._state
        except DataError:
            return True


def _state_of(paths: list[Path]) -> list[tuple[int, int, int] | None]:
    stats = (path.stat() if path.exists() else None for path in paths)
    return [stat and (stat.st_ino, stat.st_size, stat.st_mtime_ns) for stat in stats]


def data_files(path: Path) -> list[Path]:
    """Each file once, even where a link gives it two names: read twice, its people would count twice."""
    try:
        return _distinct_files(path)
    except OSError as error:
        raise DataError(f"{error.filename} cannot be read: {error.strerror}.") from None


def _distinct_files(path: Path) -> list[Path]:
    if path.is_file():
        return [path]
    if path.is_dir():
        visible = (each for each in path.rglob("*") if not _is_hidden(each.relative_to(path)))
        found = [each for each in visible if each.name.lower().endswith(_IN_A_FOLDER)]
    else:
        found = [Path(each) for each in glob.iglob(str(path), recursive=True)]  # noqa: PTH207 (an absolute pattern)
    files = {(each.stat().st_dev, each.stat().st_ino): each for each in sorted(found) if each.is_file()}
    if not files:
        cause = "holds no CSV, Parquet or xlsx file" if path.is_dir() else "is not a file, or matches none"
        raise ReadingError(
            f"{path} {cause}.",
            "Check the plan's `data`, which is relative to the plan, or the path given.",
            "Check the path.",
        )
    return list(files.values())


def is_parquet(path: Path) -> bool:
    return path.suffix.lower() in _PARQUET


def parquet_types(path: Path, engine: Engine) -> dict[str, str]:
    try:
        return engine.types(_read_parquet([path]))
    except Unreadable:
        raise DataError(f"{path} is not a whole Parquet file. Copy or export it again.") from None


def _refuse_twins(path: Path, names: Collection[str], wanted: Collection[str]) -> None:
    """Of two columns X and x, DuckDB calls the second x_1, so that x would find the first."""
    lowered = {name.lower() for name in names}
    for name in (each for each in wanted if f"{each.lower()}_1" in lowered):
        schema = table_function("parquet_schema", node(glob.escape(str(path))))
        with closing(DuckEngine()) as engine:
            stored = engine.fetch(schema.select("name", append=False))["name"]
        if sum(each.lower() == name.lower() for each in stored) > 1:
            raise DataError(f'{path} has several columns named "{name}", in some case. Rename all but one.')


def as_text(path: Path, spec: Spec, engine: Engine) -> tuple[Path, str]:
    """A delimited file with this one's cells, and its encoding."""
    if not is_workbook(path):
        return path, spec.encoding
    with needing_room(), (copy := engine.new_scratch_file()).open("w", encoding="utf-8", newline="") as out:
        save_sheet(path, spec.sheet, spec.decimal, out)
    return copy, "utf-8"


def _is_hidden(path: Path) -> bool:
    return any(part.startswith((".", "_", "~$")) for part in path.parts)


def _grouped(items: Iterable[T], key: Callable[[T], Hashable]) -> list[list[T]]:
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return list(groups.values())


def _read_parquet(paths: list[Path]) -> exp.Select:
    names = exp.Array(expressions=[node(glob.escape(str(path))) for path in paths])
    # Parquet's statistics leave NaN out, and DuckDB would otherwise trust them and drop our tests for it.
    return table_function("read_parquet", names, hive_types_autocast=node(False), can_have_nan=node(True))
