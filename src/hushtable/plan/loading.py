"""From a plan's TOML, and the public files that it names, to a checked plan."""

import re
import tomllib
from collections.abc import Callable, Mapping
from decimal import Decimal
from pathlib import Path
from typing import Any

from hushtable.errors import PlanError
from hushtable.plan.columns import Labelled
from hushtable.plan.fields import PRIVATE
from hushtable.plan.graph import GraphFile
from hushtable.plan.lists import read_map, read_text, read_totals, read_values
from hushtable.plan.spec import Spec

MAX_PLAN_BYTES = 20_000_000
_USUAL_SLIPS = {
    r"=[^\n\"'#]*[\u201c\u201d\u2018\u2019]": 'Text goes in straight "quotes", not curly ones.',
    r"(?m)^[^\n\"'#]*\xa0": "It holds no-break spaces, as pasted text can. Type plain ones in their place.",
    r"\r(?!\n)": "Save it with Windows or Unix line ends.",
    r"(?m)^```": "Remove the lines of backticks around it.",
    r"=\s*-?\d+,\d+\s*(\n|$)": "Write numbers with a decimal point, and no thousands mark.",
    "": 'Text goes in straight "quotes", and paths use / marks.',
}


def read_plan(path: Path) -> str:
    try:
        if path.is_file() and path.stat().st_size > MAX_PLAN_BYTES:
            raise ValueError(f"{path} is over {MAX_PLAN_BYTES:,} bytes. The plan comes first, then the data.")
        return read_text(path)
    except ValueError as error:
        raise PlanError(f"plan: {error}") from None


def parse_plan(text: str, folder: Path) -> Spec:
    """`folder` is where the plan's relative paths start."""
    try:
        given = tomllib.loads(text, parse_float=Decimal)
    except (ValueError, ArithmeticError, RecursionError) as error:
        advice = next(advice for sign, advice in _USUAL_SLIPS.items() if re.search(sign, text))
        cause = error if isinstance(error, tomllib.TOMLDecodeError) else "a value is too large or too deep"
        raise PlanError(f"plan: this is not valid TOML: {cause}. {advice}") from None
    return build_plan(given, folder)


def build_plan(given: Mapping[str, Any], folder: Path) -> Spec:
    given = dict(given)
    if isinstance(columns := given.get("columns"), Mapping):
        given["columns"] = {name: _with_lists(str(name), each, folder) for name, each in columns.items()}
    if "public" in given:
        given["public"] = _with_file(
            given["public"], "public", "totals", lambda file: read_totals(folder / file)
        )
        given["public"] = _with_file(
            given["public"], "public", "graph", lambda file: GraphFile.at(folder / file)
        )
    return Spec.checked(given)


def _with_lists(name: str, column: Any, folder: Path) -> Any:
    source, place = str(column.get("from", name)) if isinstance(column, Mapping) else name, f"columns.{name}"
    column = _with_file(
        column, place, "values", lambda file: Labelled(read_values(folder / file, [name, source]))
    )
    return _with_file(column, place, "map", lambda file: Labelled(read_map(folder / file, source, name)))


def _with_file(section: Any, place: str, key: str, read: Callable[[str | Path], object]) -> Any:
    """The section, with the contents of the file that `key` names in place of its name."""
    file = section.get(key) if isinstance(section, Mapping) else None
    if not isinstance(file, str | Path) or (key, file) == ("values", PRIVATE):
        return section
    try:
        return {**section, key: read(file)}
    except ValueError as error:
        raise PlanError(f"{place}.{key}: {error}") from None
