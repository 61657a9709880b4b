"""Open a delimited file and find its header. That and the plan settle the dialect, never the cells."""

import csv
import difflib
import gzip
import unicodedata
import zlib
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TextIO

from hushtable.errors import DataError
from hushtable.scratch import needing_room

SEPARATORS = ",;\t|"
NO_SEPARATOR = "\x1f"
HEADER_WITHIN_LINES = 100


class ReadingError(DataError):
    """A fault that a plan's key can mend. Commands that have no plan give other advice."""

    def __init__(self, cause: str, with_plan: str, without_plan: str) -> None:
        super().__init__(cause, with_plan, without_plan)
        self.cause, self._with_plan, self._without_plan = self.args

    def __str__(self) -> str:
        return f"{self.cause} {self._with_plan}"

    def without_plan(self) -> DataError:
        return DataError(f"{self.cause} {self._without_plan}")


def is_gzip(path: Path) -> bool:
    return path.suffix.lower() == ".gz"


@contextmanager
def opened(path: Path, encoding: str, name: str, newline: str | None = "") -> Iterator[TextIO]:
    opener = gzip.open if is_gzip(path) else open
    codec = "utf-8-sig" if encoding == "utf-8" else encoding
    try:
        # Undecodable bytes are kept until their line is known: a decoding error would quote them.
        with (
            opener(path, "rt", encoding=codec, errors="surrogateescape", newline=newline) as file,
            needing_room(),
        ):
            yield file
    except UnicodeError:
        raise wrong_encoding(name, encoding) from None
    except (gzip.BadGzipFile, EOFError, zlib.error):
        raise DataError(f"{name} is not a whole gzip file. Copy or compress it again.") from None
    except OSError as error:
        raise DataError(f"{name} cannot be read: {error.strerror}.") from None


def wrong_encoding(place: str, encoding: str) -> ReadingError:
    return ReadingError(
        f"{place} is not {encoding} text.",
        "Save the file as UTF-8, or state its encoding at the top of the plan, such as "
        'encoding = "windows-1252" or "utf-16".',
        "Save the file as UTF-8, or state its encoding, such as --encoding windows-1252.",
    )


def folded(text: str) -> str:
    """Text as it is matched: trimmed, in one Unicode form, and lowered letter by letter as SQL does."""
    return "".join(letter.lower()[0] for letter in unicodedata.normalize("NFC", text.strip()))


def records(lines: Iterable[str], separator: str, *, strict: bool = False) -> Iterator[list[str]]:
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)


@dataclass(frozen=True, kw_only=True)
class Header:
    """`names` stand on the lines from `start` up to `end`, counted from 0."""

    names: tuple[str, ...]
    separator: str
    start: int
    end: int


def find_header(lines: Sequence[str], wanted: Collection[str]) -> Header:
    """The first line that holds all the wanted names, or else the first that holds the most."""
    wanted_folded = {folded(name) for name in wanted}
    best, best_rank = Header(names=(), separator=NO_SEPARATOR, start=0, end=0), (-1, False, 0, 0)
    for separator in SEPARATORS:
        unread = iter(enumerate(lines))
        for start, line in unread:
            end = start + 1
            # A quoted name may go on over several lines.
            while line.count('"') % 2 and _opens_quote(line, separator) and end < len(lines):
                line, end = line + next(unread)[1], end + 1
            try:
                names = tuple(name.strip() for name in next(records([line], separator), []))
            except csv.Error:
                continue
            rank = (len(wanted_folded & set(map(folded, names))), any(names), -start, len(names))
            if rank > best_rank:
                alone = len(names) == 1
                best = Header(
                    names=names, separator=NO_SEPARATOR if alone else separator, start=start, end=end
                )
                best_rank = rank
    return best


def _opens_quote(line: str, separator: str) -> bool:
    return line.startswith('"') or f'{separator}"' in line


def places(names: Sequence[str], wanted: Iterable[str], source: str) -> dict[str, int]:
    """Where each wanted column stands: by its exact name, or else in any letter case."""
    names_folded = [folded(name) for name in names]
    found = {}
    for name in wanted:
        matches = [place for place, each in enumerate(names) if each == name]
        matches = matches or [place for place, each in enumerate(names_folded) if each == folded(name)]
        if len(matches) > 1:
            raise DataError(f'{source} has {len(matches)} columns named "{name}". Rename all but one.')
        if not matches:
            # The names are never listed: in a file with no header they would be someone's cells.
            near = difflib.get_close_matches(folded(name), names_folded, n=1, cutoff=0.75)
            cause, advice = f'{source} has no column named "{name}".', "Check the name against the header"
            if near:
                raise DataError(f'{cause} Did you mean "{names[names_folded.index(near[0])]}"?')
            raise ReadingError(cause, f"{advice}, or give the header's name with `from`.", f"{advice}.")
        found[name] = matches[0]
    return found
