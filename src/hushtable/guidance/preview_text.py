"""A preview in plain words, for a terminal of 80 columns."""

import math
import statistics
import textwrap
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING

from hushtable.ledger.currency import loss
from hushtable.part import Forecast
from hushtable.pipeline.allocation import CHECK
from hushtable.privacy.amounts import format_amount, format_budget

if TYPE_CHECKING:
    from hushtable.guidance.preview import Line, Preview

_WIDTH, _CELL = 80, 14
_LABEL = _WIDTH - 3 * _CELL
_MOST_TABLES = 12
_SCALES = {
    "value": "error",
    "range": "error, in widths of the range",
    "squared range": "error, in widths squared",
    "ranks": "error, in rows out of place",
    "percentile points": "error, in percentile points",
    "lead": "lead needed to be named rightly",
    "people": "people needed",
}
_GLOSS = {"gaussian": "Gaussian (bell-shaped)", "laplace": "Laplace"}

Row = tuple[str, Sequence[float | None]]


def preview_lines(preview: "Preview") -> list[str]:
    budget, spent = preview.budget, preview.spent
    text = f"The budget is {format_budget(budget)}. The noise is {_GLOSS[preview.noise]}. "
    if loss(spent) < loss(budget):
        text += f"The targets need only {format_budget(spent)}, and no more will be charged. "
    text += (
        "A figure lies within its error of the truth 95 times in 100. The middle column is this plan; a "
        "smaller budget protects people better."
    )
    name = "epsilon" if budget.rho is None else "rho"
    heads = [format_amount(loss(spent) * factor / 2) for factor in (1, 2, 4)]
    lines = [
        *_wrapped(f"{preview.title}: a preview. No data was read, and nothing was spent."),
        "",
        *_wrapped(text),
        "",
        _row("", ["half", "THIS PLAN", "twice"]),
        _row(name.rjust(_LABEL), heads),
    ]
    for key, line in preview.items.items():
        lines += ["", *_item(key, line)]
    if CHECK in preview.shares:
        lines += ["", f"Checking that no column was misread: {_percent(preview.shares[CHECK])} of the budget"]
    return lines + [each for text in _closing(preview) for each in ("", *_wrapped(text))]


def _item(key: str, line: "Line") -> Iterator[str]:
    forecast = line.forecast
    name = f" [{key.removeprefix('statistics.')}]" * key.startswith("statistics.")
    share = f"{_percent(line.share)} of the budget{', for now' * line.is_provisional}"
    yield from _wrapped(f"{forecast.description}{name}: {share}", later="    ")
    sign = "" if forecast.scale in ("lead", "people") else "±"
    per_row = " / n" * forecast.per_row
    for label, errors in _rows([line.half, forecast, line.twice]):
        *above, last = _wrapped(label, "  ", "    ", _LABEL)
        yield from above
        yield _row(last, ["-" if each is None else f"{sign}{_rounded(each)}{per_row}" for each in errors])
    if text := " ".join([*_remarks(line), *forecast.notes]):
        yield from _wrapped(text, "  ", "  ")


def _rows(forecasts: Sequence[Forecast]) -> list[Row]:
    now = forecasts[1]
    if now.tables:
        return _table_rows(forecasts)
    if now.error is None:
        return []
    label, errors = _SCALES[now.scale], [each.error for each in forecasts]
    if now.typical is None:
        return [(label, errors)]
    return [(f"typical {label}", [each.typical for each in forecasts]), (f"worst {label}", errors)]


def _table_rows(forecasts: Sequence[Forecast]) -> list[Row]:
    """The widest tables one by one if they are few, and the others together by their number of columns."""
    tables = forecasts[1].tables
    margins = {frozenset(table) - {name} for table in tables for name in table}
    widest = [table for table in tables if frozenset(table) not in margins]
    groups: dict[str, list[tuple[str, ...]]] = {}
    if len(widest) <= _MOST_TABLES:
        groups = {
            f"a count by {', '.join(table)}" if table else "the grand total": [table] for table in widest
        }
    listed = {own[0] for own in groups.values()}
    for order in sorted({len(table) for table in tables.keys() - listed}, reverse=True):
        own = [table for table in tables if len(table) == order and table not in listed]
        kind = "a total" if listed or order < max(map(len, tables)) else "a count"
        label = f"{kind} by {order} column{'s' * (order > 1)}" if order else "the grand total"
        groups[label] = own
    rows: list[Row] = []
    for label, own in groups.items():
        errors = [[each.tables[table] for table in own if each.tables] for each in forecasts]
        if max(errors[1]) > 1.1 * min(errors[1]):
            rows.append(
                (f"{label}, typically", [statistics.median(each) if each else None for each in errors])
            )
            label += ", at most"
        rows.append((label, [max(each, default=None) for each in errors]))
    return rows


def _remarks(line: "Line") -> Iterator[str]:
    forecast, target = line.forecast, line.target
    if target:
        yield f"The target is ±{target.within:,.10g}."
        if target.waits:
            first = (
                "what is private is found" if target.finds else "a small noisy count of its rows is bought"
            )
            yield f"Its share is settled while publishing, once {first}; the release says if it is missed."
        if not line.is_provisional and (forecast.error or 0) > target.within:
            yield "With these rows IT IS OUT OF REACH."
    if forecast.per_row:
        yield "n is the number of rows in the group."
    elif line.rows:
        yield f"For {line.rows:,.0f} rows{' in a group' * (not forecast.tables)}."
    if forecast.scale in ("range", "squared range"):
        yield "The range is yet to be found."


def _closing(preview: "Preview") -> Iterator[str]:
    lines: Mapping[str, Line] = preview.items
    if preview.other_noise:
        yield (
            "The better of Laplace and Gaussian noise is chosen for each budget. It differs between these "
            "columns, so their errors are not in proportion."
        )
    if preview.rows and any(line.rows for line in lines.values()):
        yield (
            f"Where the plan does not give a group's rows, the {preview.rows:,} rows are taken to be spread "
            "evenly over the groups, with none lost to `where` or to missing values. A mean or quantile of "
            "a smaller group has a larger error."
        )
    elif any(line.forecast.per_row or line.forecast.scale == "ranks" for line in lines.values()):
        yield "Some errors depend on the number of rows. Give a rough guess: --rows 50000."


def _row(label: str, cells: Sequence[str]) -> str:
    return label.ljust(_LABEL) + "".join(f" {cell}".rjust(_CELL) for cell in cells)


def _wrapped(text: str, first: str = "", later: str = "", width: int = _WIDTH) -> list[str]:
    return textwrap.wrap(text, width, initial_indent=first, subsequent_indent=later, break_on_hyphens=False)


def _percent(share: float) -> str:
    return f"{share:.1%}".replace(".0%", "%") if share >= 0.0095 else f"{_rounded(100 * share)}%"


def _rounded(size: float) -> str:
    """To two significant digits, or to the unit from 100 up, where it fits a cell."""
    if not size or 100 <= size < 1e6:
        return f"{size:,.0f}"
    if not 1e-4 <= size < 1e6:
        return f"{size:.1e}".replace("e+0", "e").replace("e+", "e").replace("e-0", "e-")
    return f"{round(size, 1 - math.floor(math.log10(size))):g}"
