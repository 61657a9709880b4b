"""The work of each command, from the file that it reads to the file that it writes."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from fractions import Fraction
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from hushtable.arrays import Floats
from hushtable.curator.own_rows import OwnRows
from hushtable.delimited import folded, records
from hushtable.errors import PlanError
from hushtable.local.blurring import DEGREES, Blurring, is_unusable
from hushtable.local.density import Density, estimate_density
from hushtable.local.estimates import Mean, Shares, estimate
from hushtable.local.question import Question
from hushtable.local.reading import DataFile
from hushtable.local.reports import is_unreadable, report
from hushtable.local.writing import Columns, check_output, whole_file, write_csv
from hushtable.noise import SECURE
from hushtable.plan.columns import Labelled
from hushtable.plan.lists import plain_value, read_values
from hushtable.workbooks import WORKBOOKS

_LIST_FILES = (".csv", ".tsv", ".txt", ".gz", *WORKBOOKS)


def level_files(levels: str | None) -> list[Path]:
    return [Path(levels)] if levels and levels.lower().endswith(_LIST_FILES) else []


def read_levels(levels: str, column: str) -> object:
    """Levels with commas between them, or the name of a file that lists them."""
    if not level_files(levels):
        return [plain_value(each.strip()) for row in records(levels.splitlines(), ",") for each in row]
    try:
        return Labelled(read_values(Path(levels), [column]))
    except ValueError as error:
        raise PlanError(f"--levels: {error}") from None


def randomize_file(
    data: DataFile, question: Question, column: Mapping[str, object], keep: Sequence[str], out: Path
) -> None:
    check_output(out, data.path)
    rows = data.read({question.name: column}, keep)
    report(question, rows.values[question.name], SECURE).save(out, rows.texts)


def check_answers(data: DataFile, question: Question, column: Mapping[str, object]) -> list[str]:
    values = data.read({question.name: column}).values[question.name]
    lines = _for_the_owner(
        is_unreadable(question, values), "an answer that is empty, unreadable or not listed"
    )
    if doubtful := data.doubtful_rows({question.name: column}):
        lines.append(
            f"With a number such as 1.234, which can be read in two ways: {doubtful:,}. "
            'Give --decimal "." or ",".'
        )
    return lines


def estimate_file(reports: Path, out: Path | None) -> Shares | Mean:
    if out is None:
        return estimate(reports)
    check_output(out, reports)
    found = estimate(reports)
    columns: Columns
    if isinstance(found, Mean):
        columns = {name: np.array([value]) for name, value in asdict(found).items()}
    else:
        figures = ("share", "unbiased", "low", "high")
        columns = {"level": found.levels, **{name: getattr(found, name) for name in figures}}
    write_csv(out, columns)
    return found


def blur_file(
    data: DataFile,
    names: tuple[str, str],
    person: str | None,
    blurring: Blurring,
    keep: Sequence[str],
    out: Path,
) -> None:
    check_output(out, data.path)
    points, rows = _read_points(data, names, person, keep)
    write_csv(
        out, {**rows.texts, **dict(zip(names, blurring.apply(points, rows.points, SECURE), strict=True))}
    )


def check_points(data: DataFile, names: tuple[str, str], person: str | None) -> list[str]:
    points, rows = _read_points(data, names, person)
    what = "a coordinate that is empty, unreadable or out of range" + ", or no person" * bool(person)
    return _for_the_owner(is_unusable(points, rows.points), what)


def density_file(
    data: DataFile,
    names: tuple[str, str],
    person: str | None,
    epsilon_per_metre: Fraction,
    region: Sequence[str] | None,
    cells: int,
    out: Path,
) -> tuple[Density, Path]:
    """The estimate, and where its picture is."""
    check_output(out, data.path)
    check_output(picture := out.with_suffix(".svg"), data.path)
    points, rows = _read_points(data, names, person)
    found = estimate_density(points, rows.points, epsilon_per_metre, region, cells)
    row, column = np.indices(found.counts.shape).reshape(2, -1)
    latitudes, longitudes = found.latitudes.round(9), found.longitudes.round(9)
    edges = {"south": latitudes[row], "west": longitudes[column]}
    edges |= {"north": latitudes[row + 1], "east": longitudes[column + 1]}
    write_csv(out, {**edges, "estimate": found.counts.ravel().round(3), "blurred": found.blurred.ravel()})
    with whole_file(picture) as file:
        file.write(found.svg())
    return found, picture


def _read_points(
    data: DataFile, names: tuple[str, str], person: str | None, keep: Sequence[str] = ()
) -> tuple[Floats, OwnRows]:
    if folded(names[0]) == folded(names[1]):
        raise PlanError("--lat and --lon name the same column. Give the latitude's and the longitude's.")
    rows = data.read(dict.fromkeys(names, DEGREES), keep, person)
    return np.array([rows.values[name] for name in names]), rows


def _for_the_owner(is_faulty: NDArray[np.bool_], what: str) -> list[str]:
    rows = np.flatnonzero(is_faulty)
    first = f" The first is row {rows[0] + 1:,} after the header." if rows.size else ""
    return [
        "NOT PRIVATE: for the data's owner only. Nothing was written.",
        f"Rows: {is_faulty.size:,}. With {what}: {rows.size:,}.{first}",
    ]
