"""The exact answers of a scan. Nothing here may leave the curator without noise."""

import hashlib
import json
import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from hushtable.arrays import Integers, largest, wide_enough
from hushtable.curator.queries import LOW_BITS, Extract, Grouping
from hushtable.curator.tally import Aggregate, Groups, Holders, Level, Spellings, Tally, levels
from hushtable.privacy.unit import Unit

_MOST_CELLS_TO_KEEP = 2**15  # in a table that is remembered, since adaptive methods read each many times


@dataclass(frozen=True)
class _Held:
    """A tally, and the columns of the grouping set that holds it."""

    extract: Extract
    columns: Mapping[str, Integers]

    @cached_property
    def rows(self) -> tuple[list[Integers], Integers]:
        """Keys, in the narrowest types, and totals. A key may come more than once."""
        kept: Integers | slice = slice(None)
        if self.extract.filters:
            kept = np.logical_and.reduce(
                [self.columns[name] <= limit for name, limit in self.extract.filters]
            )
        keys = []
        for axis in self.extract.axes:
            codes = self.columns[axis.column][kept]
            key = codes if axis.fold is None else axis.fold[codes]
            keys.append(key.astype(_index_type(axis.size)))
        return keys, self.columns[self.extract.term][kept]


class Aggregates:
    def __init__(self, unit: Unit) -> None:
        self.unit = unit
        self._held: dict[Tally, _Held] = {}
        self._groups: dict[Tally, Groups] = {}
        self._holders: dict[Spellings, Holders] = {}
        self._key_digests: dict[Spellings, bytes] = {}
        self._tables: dict[tuple[str, ...], Integers] = {}

    def add(self, grouping: Grouping, result: Mapping[str, Integers]) -> None:
        sets = {columns: _grouping_set(columns, result) for columns in grouping.sets()}
        for tally, extract in grouping.extracts.items():
            holders = (rows for columns, rows in sets.items() if extract.columns <= columns)
            self._held[tally] = _Held(extract, min(holders, key=lambda rows: len(rows[extract.term])))

    def add_holders(self, spellings: Spellings, result: Mapping[str, Integers]) -> None:
        kept = result["among"] > 0  # a key that nobody keeps must not be listed, or it would get noise
        texts = result["spelling"][kept].tolist()
        places = {name: place for place, name in enumerate(sorted(set(texts)))}
        keys = np.fromiter(map(places.__getitem__, texts), np.intp, len(texts))
        self._holders[spellings] = Holders(list(places), keys, result["among"][kept], result["units"][kept])
        rows = sorted(zip(*(column.tolist() for column in result.values()), strict=True))
        self._key_digests[spellings] = hashlib.sha256(json.dumps(rows).encode()).digest()

    def inherit_holders(self, earlier: "Aggregates") -> None:
        """Spellings do not depend on what was found, and a rehearsal shows them after the second scan."""
        self._holders = earlier._holders | self._holders
        self._key_digests = earlier._key_digests | self._key_digests

    def holds(self, wanted: Aggregate) -> bool:
        return (
            wanted in self._holders if isinstance(wanted, Spellings) else self._source_of(wanted) is not None
        )

    def holders(self, spellings: Spellings) -> Holders:
        return self._holders[spellings]

    def counts(self, columns: tuple[str, ...]) -> Integers:
        if columns in self._tables:
            return self._tables[columns].copy()
        table = self.totals(Tally(by=levels(columns)))
        if table.size <= _MOST_CELLS_TO_KEEP:
            self._tables[columns] = table.copy()
        return table

    def totals(self, tally: Tally) -> Integers:
        shape, keys, totals = self._rows(tally)
        cells = np.zeros(len(totals), _index_type(math.prod(shape)))
        for size, key in zip(shape, keys, strict=True):
            cells *= size
            cells += key
        dense = np.zeros(math.prod(shape), totals.dtype)
        np.add.at(dense, cells.astype(np.intp), totals)
        return dense.reshape(shape)

    def groups(self, tally: Tally) -> Groups:
        if tally not in self._groups:
            self._groups[tally] = self._sorted(tally)
        return self._groups[tally]

    def _sorted(self, tally: Tally) -> Groups:
        shape, keys, totals = self._rows(tally)
        present = np.flatnonzero(totals)
        order = present[_order(shape, [key[present] for key in keys])] if keys else present
        keys, starts = [key[order] for key in keys], np.arange(len(order)) == 0
        for key in keys:
            starts[1:] |= key[1:] != key[:-1]
        return Groups(
            tuple(key[starts].astype(np.intp) for key in keys),
            np.add.reduceat(totals[order], np.flatnonzero(starts)),
        )

    def digest(self, subject: Iterable[Aggregate]) -> bytes:
        """The same for the same aggregates, however they were computed."""
        digest = hashlib.sha256()
        for each in subject:
            if isinstance(each, Spellings):
                digest.update(self._key_digests[each])
                continue
            groups = self.groups(each)
            digest.update(len(groups.totals).to_bytes(8, "little"))
            for values in (*groups.keys, groups.totals):
                is_wide = values.dtype == object and largest(values) >= 2**63
                digest.update(repr(values.tolist()).encode() if is_wide else values.astype("<i8").tobytes())
        return digest.digest()

    def _rows(self, tally: Tally) -> tuple[list[int], list[Integers], Integers]:
        holder = self._source_of(tally)
        if holder is None:
            raise LookupError("A mechanism read a tally that was not scanned.")
        held, axes = self._held[holder], [holder.by.index(key) for key in tally.by]
        keys, totals = held.rows
        return [held.extract.axes[place].size for place in axes], [keys[place] for place in axes], totals

    def _source_of(self, tally: Tally) -> Tally | None:
        """The tally itself or, for a plain table, the smallest plain table that it is a margin of."""
        if tally in self._held:
            return tally
        if not _is_plain_table(tally):
            return None
        wider = (each for each in self._held if _is_plain_table(each) and set(tally.by) <= set(each.by))
        return min(wider, key=lambda each: len(each.by), default=None)


def _index_type(size: int) -> np.dtype[np.integer]:
    """The narrowest signed type that holds `size`."""
    return np.min_scalar_type(-size - 1)


def _is_plain_table(tally: Tally) -> bool:
    return tally == Tally(by=tally.by) and all(isinstance(key, Level) for key in tally.by)


def _grouping_set(columns: frozenset[str], result: Mapping[str, Integers]) -> dict[str, Integers]:
    """The rows of one grouping set. No key is ever NULL, so NULL marks the keys of other sets."""
    terms = [name for name in result if f"{name}_high" in result]
    rows = np.ones(len(result[terms[0]]), bool)
    for name in result:
        if name.startswith("k"):
            rows &= np.ma.getmaskarray(result[name]) != (name in columns)
    found = {name: np.ma.getdata(result[name])[rows] for name in columns}
    for name in terms:
        low, high = result[name][rows], result[f"{name}_high"][rows]
        totals = low + high.astype(object) * 2**LOW_BITS if high.any() else low
        found[name] = wide_enough(totals, largest(totals) * len(totals))
    return found


def _order(shape: Sequence[int], keys: Sequence[Integers]) -> Integers:
    """Keys are packed into as few words as will hold them, since sorting by each costs much."""
    words: list[Integers] = []
    room = 0
    for size, key in zip(shape, keys, strict=True):
        if size <= room:
            words[-1], room = words[-1] * size + key, room // size
        else:
            words.append(key.astype(np.int64))
            room = 2**62 // size
    count = 1 << len(words[0]).bit_length()
    if words[1:] or count > room:
        return np.lexsort(words[::-1])
    # Each key carries its own place, since a sort is several times as fast as an argsort.
    return np.asarray(np.sort(words[0] * count + np.arange(len(words[0]))) & (count - 1))
