"""Answers made into randomized reports, and the files that hold them."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike, NDArray

from hushtable.arrays import Integers
from hushtable.curator.own_rows import first_line
from hushtable.delimited import folded
from hushtable.errors import DataError, PlanError
from hushtable.local.question import Question, ask
from hushtable.local.reading import DataFile, files_at, read_list
from hushtable.local.writing import Columns, write_csv
from hushtable.noise import SECURE, Randomness, uniform_below
from hushtable.noise.responses import respond, unit_floats
from hushtable.plan.columns import OTHER
from hushtable.release.csv_text import defused


@dataclass(frozen=True, eq=False)
class Reports:
    """One report for each answer, in order. Report i names the places starts[i] + j * steps[i]."""

    question: Question
    starts: Integers
    steps: Integers

    def __len__(self) -> int:
        return self.starts.size

    def names(self, label: str) -> NDArray[np.bool_]:
        """Whether each report names this level."""
        if label not in self.question.labels:
            raise PlanError(f"{label!r} is not a level's label. They are in `question.labels`.")
        encoding = self.question.encoding
        inverses = np.array(
            [pow(step, -1, encoding.places) for step in range(1, self.steps.max(initial=1) + 1)]
        )
        offsets = (self.question.labels.index(label) - self.starts) * inverses[self.steps - 1]
        return np.asarray(offsets % encoding.places < encoding.size)

    def save(self, path: str | os.PathLike[str], kept: Columns | None = None) -> None:
        """As CSV under a line of parameters. `kept` columns are copied unprotected."""
        question, kept = self.question, kept or {}
        if clash := {folded(name) for name in kept} & {folded(name) for name in question.headers}:
            raise PlanError(f'The reports need the column name "{min(clash)}". Rename the kept column.')
        cells = (
            [np.array(question.labels, object)[self.starts].tolist()]
            if question.encoding.size == 1
            else [self.starts, self.steps]
        )
        write_csv(Path(path), {**kept, **dict(zip(question.headers, cells, strict=True))}, question.line())

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> "Reports":
        """From a file, or a folder or glob of files that all ask the same question."""
        files = files_at(Path(path))
        question, *others = (Question.from_line(first_line(file), file) for file in files)
        for file, other in zip(files[1:], others, strict=True):
            if other != question:
                raise DataError(f"{file} and {files[0]} have different parameters. Estimate from each apart.")
        first, *second = DataFile(Path(path)).read({}, [*map(defused, question.headers)]).texts.values()
        if question.encoding.size == 1:
            starts = _places(first, map(defused, question.labels), path)
            return cls(question, starts, np.ones_like(starts))
        numbers = [str(place) for place in range(question.encoding.places)]
        return cls(question, _places(first, numbers, path), 1 + _places(second[0], numbers[1:], path))


def _places(cells: list[str], spellings: Iterable[str], path: object) -> Integers:
    known = {spelling: place for place, spelling in enumerate(spellings)}
    places = np.array([known.get(cell, -1) for cell in cells], np.int64)
    if (places < 0).any():
        raise DataError(
            f"{path}: row {np.argmin(places) + 1:,} after the header is not a report that these parameters "
            "can give. Use the files as they were written: to combine several, put them in one folder."
        )
    return places


def randomize(
    answers: ArrayLike,
    *,
    epsilon: float | str,
    levels: Iterable[object] | Mapping[object, str] | None = None,
    range: Sequence[float] | None = None,
    other: bool = False,
) -> Reports:
    """Make each answer epsilon-locally private: one of `levels`, or a number that is clamped to `range`.

    An answer that is missing or not listed stands for a random one, or with `other` for the level (other).
    """
    question, column = ask("answer", epsilon=epsilon, levels=levels, bounds=range, other=other)
    return report(question, read_list("answers", answers, column), SECURE)


def is_unreadable(question: Question, values: Integers) -> NDArray[np.bool_]:
    listed = len(question.labels) - (OTHER in question.labels)
    return np.asarray(np.isnan(values) if question.bounds else values >= listed)


def report(question: Question, values: Integers, source: Randomness) -> Reports:
    """Every value, readable or not, becomes some level before the noise, so all have the same guarantee."""
    encoding, levels, unreadable = question.encoding, len(question.labels), is_unreadable(question, values)
    if question.bounds:
        low, high = question.bounds
        values = unit_floats(values.size, source) < (np.clip(values, low, high) - low) / (high - low)
    truths = values.astype(np.int64)
    has_other = OTHER in question.labels
    truths[unreadable] = levels - 1 if has_other else uniform_below(levels, int(unreadable.sum()), source)
    return Reports(question, *respond(truths, encoding.places, encoding.size, encoding.epsilon, source))
