"""Stored cells that would make DuckDB fail: text that is not UTF-8, and times that it cannot hold.

Each is replaced by a rule that looks at it alone. Every other cell reads as it did.
"""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from hushtable.arrays import Integers
from hushtable.curator.engine import Unreadable
from hushtable.rowsql.cells import GARBLED
from hushtable.scratch import needing_room

COARSE_UNITS = {"s": 10**6, "ms": 10**3}
"""In microseconds, to which DuckDB converts them."""
_INFINITY = 2**63 - 1
_A_DAY = {"s": 86_400, "ms": 86_400 * 10**3, "us": 86_400 * 10**6, "ns": 86_400 * 10**9}


def in_microseconds(ticks: Integers, unit: str) -> Integers:
    """Times that would overflow become infinite, which is neither a date nor a number."""
    most = _INFINITY // COARSE_UNITS[unit]
    return np.where(
        (ticks >= -most) & (ticks <= most), ticks * COARSE_UNITS[unit], np.sign(ticks) * _INFINITY
    )


def mended_table(table: Any) -> Any:
    import pyarrow as pa

    return pa.table([mended(column) for column in pa.table(table).columns], names=table.column_names)


def mended(column: Any) -> Any:
    """A chunked Arrow array; the very same one where it needs nothing."""
    import pyarrow as pa

    return column if all(map(_is_sound, column.chunks)) else pa.chunked_array(map(_rebuilt, column.chunks))


def save_mended(path: Path, types: Mapping[str, str], copy: Path) -> None:
    """Copy those columns of a Parquet file that `types` names, with DuckDB's type for each."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    risky = [name for name, kind in types.items() if kind.startswith(("VARCHAR", "JSON", "TIME"))]

    def piece(table: Any) -> Any:
        columns = {name: table[name].combine_chunks() for name in table.column_names}
        return pa.table({name: _rebuilt(each) if name in risky else each for name, each in columns.items()})

    try:
        with pq.ParquetFile(path, coerce_int96_timestamp_unit="us") as file, needing_room():
            names = [name for name in file.schema_arrow.names if name in types] or file.schema_arrow.names[:1]
            with pq.ParquetWriter(copy, piece(file.schema_arrow.empty_table().select(names)).schema) as out:
                for batch in file.iter_batches(columns=names):
                    out.write_table(piece(pa.table(batch)))
    except (pa.ArrowException, OSError):
        raise Unreadable from None


def _is_sound(array: Any) -> bool:
    import pyarrow as pa

    kind, types = array.type, pa.types
    if isinstance(kind, pa.BaseExtensionType):
        return _is_sound(array.storage)
    if types.is_dictionary(kind) or types.is_run_end_encoded(kind):
        return _is_sound(array.dictionary if types.is_dictionary(kind) else array.values)
    if _is_coarse(kind):
        ticks, most = _ticks(array), _INFINITY // COARSE_UNITS[kind.unit]
        return bool(-most <= ticks.min(initial=0) and ticks.max(initial=0) <= most)
    if not (_is_text(kind) or types.is_time(kind)):
        return True
    is_flat = types.is_string(kind) or types.is_large_string(kind)
    if is_flat and np.frombuffer(array.buffers()[2] or b"", np.uint8).max(initial=0) < 128:
        return True  # ASCII is far quicker to recognise than UTF-8
    try:
        array.validate(full=True)
    except pa.ArrowInvalid:
        return False
    return True


def _rebuilt(array: Any) -> Any:
    """Its type follows from the array's type alone, so that all the pieces of a column agree."""
    import pyarrow as pa
    import pyarrow.compute as pc

    kind, types = array.type, pa.types
    if isinstance(kind, pa.BaseExtensionType):
        return _rebuilt(array.storage)
    if types.is_dictionary(kind):
        return _rebuilt(array.dictionary).take(array.indices)
    if types.is_run_end_encoded(kind):
        return _rebuilt(pc.run_end_decode(array))
    if _is_coarse(kind):
        finer = pa.timestamp("us", kind.tz) if types.is_timestamp(kind) else pa.duration("us")
        is_null = array.is_null().to_numpy(zero_copy_only=False)
        return pa.array(in_microseconds(_ticks(array), kind.unit), mask=is_null).view(finer)
    if types.is_time(kind):
        ticks = _ticks(array)
        return pc.if_else((ticks >= 0) & (ticks <= _A_DAY[kind.unit]), array, None)
    if not _is_text(kind):
        return array
    if _is_sound(array):
        return array.cast(pa.large_string())
    return pa.array(map(_decoded, array.cast(pa.large_binary()).to_pylist()), pa.large_string())


def _is_text(kind: Any) -> bool:
    return str(kind) in ("string", "large_string", "string_view")


def _is_coarse(kind: Any) -> bool:
    return str(kind).startswith(("timestamp", "duration")) and kind.unit in COARSE_UNITS


def _ticks(array: Any) -> Integers:
    """Under the empty cells too, where DuckDB may look."""
    stored = np.frombuffer(array.buffers()[1] or b"", f"i{array.type.byte_width}", array.offset + len(array))
    return np.asarray(stored[array.offset :], np.int64)


def _decoded(cell: bytes | None) -> str | None:
    try:
        return None if cell is None else cell.decode()
    except UnicodeDecodeError:
        return GARBLED
