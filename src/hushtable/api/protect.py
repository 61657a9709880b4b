"""`ht.protect`: one figure at a time. Each call is a plan of one item, run as any plan is."""

import math
import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import fields
from fractions import Fraction
from pathlib import Path
from typing import Any

import numpy as np

from hushtable.api.budget import Remaining, SharedBudget, Spend, stated
from hushtable.api.frames import frame_like
from hushtable.api.release import Release
from hushtable.curator.engines import on_engine
from hushtable.curator.libraries import library_of
from hushtable.errors import PlanError, Refused
from hushtable.figures import Figures
from hushtable.ledger.currency import loss
from hushtable.pipeline.group_sizes import is_ratio
from hushtable.pipeline.job import Job
from hushtable.pipeline.targets import items_of
from hushtable.plan.columns import Column
from hushtable.plan.fields import PRIVATE
from hushtable.plan.loading import build_plan
from hushtable.plan.spec import Spec
from hushtable.privacy.amounts import format_budget
from hushtable.release.listing import list_statistic, list_table
from hushtable.statistics.subject import Subject

Keys = Mapping[str, Any]

_COLUMN_KEYS = {field.alias or name for name, field in Column.model_fields.items()}
_SPEND_KEYS = {field.name for field in fields(Spend)}
# Of the whole budget, to count the groups for a target: more is spent only while the count is unclear.
_COUNTING_SHARES = (Fraction(1, 200), Fraction(1, 40))
_CLEAR = 3 / 4  # the low end of a count's interval, over its high end


def protect(
    data: object,
    columns: Mapping[str, object] | None = None,
    *,
    epsilon: float | None = None,
    delta: float | None = None,
    rho: float | None = None,
    person: str | None = None,
    max_rows: int | str | None = None,
    sample: float | None = None,
    ledger: str | os.PathLike[str] | None = None,
    account: str | None = None,
    again: bool = False,
    budget: SharedBudget | None = None,
    engine: str | None = None,
    **plan: object,
) -> "Protected":
    """Put a path, or a pandas, Polars, Arrow, DuckDB or Spark table, behind a privacy budget.

    A column is a list of values, a (low, high) range, a range() of integers, "private", or a dict of a plan's
    column keys. Other keywords are those at the top of a plan, such as `where`, or `public={"rows": 100}`.
    """
    if budget and any(each is not None for each in (epsilon, delta, rho, ledger, account)):
        raise PlanError("budget= already says what may be spent. Leave out epsilon, delta, rho and ledger.")
    if not isinstance(columns or {}, Mapping):
        raise PlanError('columns: give a dict, such as {"sex": ["f", "m"], "income": (0, 500_000)}.')
    if not isinstance(data, str | os.PathLike):
        library_of(data)
    budget = budget or SharedBudget(
        epsilon=epsilon, delta=delta, rho=rho, ledger=ledger, account=account, again=again
    )
    privacy = {"person": person, "max_rows": max_rows, "sample": sample, "account": budget.account}
    given = {
        **plan,
        "columns": {name: _column(each) for name, each in (columns or {}).items()},
        "privacy": _stated(privacy),
    }
    return Protected(on_engine(data, engine), given, budget)


class Protected:
    """Private rows that give only noisy answers.

    Every method takes what to spend as `epsilon=` (with `delta=`), `rho=`, or `share=` of the whole budget.
    Counts, sums, means, variances and tables may take `within=` instead, and spend the least that meets it.
    Statistics also take their keys in a plan, such as `by=` and `where=`.
    """

    def __init__(self, data: object, plan: Mapping[str, Any], budget: SharedBudget) -> None:
        self._data = data
        self._plan = plan
        self.budget = budget
        self._spec = self._checked({"epsilon": 1}, {})

    @property
    def remaining(self) -> Remaining:
        return self.budget.remaining

    def count(self, what: str = "rows", **options: Any) -> Any:
        """The number of "rows" or of "people"."""
        return self._statistic("count", what, options)

    def sum(self, column: str, **options: Any) -> Any:
        return self._statistic("sum", column, options)

    def mean(self, column: str, **options: Any) -> Any:
        return self._statistic("mean", column, options)

    def variance(self, column: str, **options: Any) -> Any:
        return self._statistic("variance", column, options)

    def median(self, column: str, **options: Any) -> Any:
        return self._statistic("median", column, options)

    def quantiles(self, column: str, at: Sequence[float], **options: Any) -> Any:
        return self._statistic("quantiles", column, {"at": at, **options})

    def top(self, column: str, k: int = 1, **options: Any) -> Any:
        return self._statistic("top", column, {"k": k, **options})

    def regression(self, column: str, on: Sequence[str], **options: Any) -> Any:
        return self._statistic("regression", column, {"on": on, **options})

    def table(self, *columns: str, **options: Any) -> Any:
        """One table, with `count`, `unbiased`, `low` and `high`."""
        figures = self.tables([columns], **options).figures
        [table] = (each for each in figures.tables if each.columns == columns)
        return frame_like(self._data, list_table(table, figures.levels))

    def tables(self, of: Sequence[Sequence[str]] | None = None, **options: Any) -> Release:
        """Tables that agree. Takes the keys of [tables], such as `all=2` and `synthetic=True`."""
        spend, keys = _split({"of": of, **options})
        return Release(self._run(spend, keys, lambda keys: {"title": "Tables", "tables": keys}))

    def _statistic(self, kind: str, column: str, options: Mapping[str, Any]) -> Any:
        spend, keys = _split(options)
        title = f"{kind.title()} of {column}"
        figures = self._run(
            spend, {kind: column, **keys}, lambda keys: {"title": title, "statistics": {kind: keys}}
        )
        return frame_like(self._data, list_statistic(figures.statistics[0]))

    def _run(self, spend: Spend, keys: Keys, item: Callable[[Keys], Keys]) -> Figures:
        """`item` makes the call's part of a plan from its `keys`."""
        if "within" in keys and not spend.is_stated:
            return self._meet(keys, item, spend.delta)
        return self.budget.run(self._job(self.budget.privacy(spend), item(keys)), self._data)

    def _meet(self, keys: Keys, item: Callable[[Keys], Keys], delta: object) -> Figures:
        """Where the error depends on the rows, they are counted first, in a release of their own."""
        whole = self.budget.part(loss(self.budget.total), delta)
        job = self._job(stated(whole), item(keys))
        [(key, target)] = job.targets.of.items()
        if job.assumed != job.spec:
            raise PlanError(
                f'{key}.within: this call rests on something that is "private", so its price is not known '
                "in advance. Declare that, or give epsilon= or share= as well. Nothing was spent."
            )
        if target.counts:
            rows = self._hardest_group(items_of(job.spec)[key][1])
            try:
                return self._meet({**keys, "expected_rows": rows}, item, delta)
            except (PlanError, Refused) as error:
                message = str(error).replace("Nothing was spent", "Only a count of the rows was paid for")
                raise type(error)(message) from None
        least = job.budgeting.least_budget(whole, lambda amount: self.budget.part(amount, delta)) or whole
        amount = {"epsilon" if least.rho is None else "rho": loss(least)}
        return self._run(Spend(**amount, delta=least.delta), keys, item)

    def _hardest_group(self, subject: Subject | None) -> int:
        """A cautious number of rows: the fewest in a group for a mean or variance, and otherwise the most."""
        keys: dict[str, object] = {"count": True}
        if subject:
            asked = subject.asked
            has_number = subject.column and '"{}" IS NOT NULL'.format(subject.column.replace('"', '""'))
            where = " AND ".join(f"({each}\n)" for each in (asked.where, has_number) if each)
            counted = "people" if asked.is_per_person else "rows"
            keys = _stated(
                {"count": counted, "by": asked.by, "where": where or None, "max_groups": asked.max_groups}
            )
        for share in _COUNTING_SHARES:
            amounts = self.budget.privacy(Spend(share=share, delta=0))
            job = self._job(amounts, {"title": "Rows for a target", "statistics": {"count": keys}})
            [counts] = self.budget.run(job, self._data).statistics
            low, high = np.asarray(counts.low), np.asarray(counts.high)
            if not is_ratio(subject):
                return max(math.ceil(high.max()), 1)
            if (low >= _CLEAR * high).all():
                break
        if low.min() < 1:
            raise Refused(
                "within: a group has too few rows to tell what the target would cost. Leave it out or merge "
                "it, or give expected_rows= or epsilon=. Only a count of the rows was paid for."
            )
        return int(low.min())

    def _job(self, amounts: Mapping[str, object], item: Keys) -> Job:
        return Job(self._checked(amounts, item).without_unused_columns(), "")

    def _checked(self, amounts: Mapping[str, object], item: Mapping[str, Any]) -> Spec:
        return build_plan({**self._plan, **item, "privacy": {**self._plan["privacy"], **amounts}}, Path())

    def __repr__(self) -> str:
        """The plan and the budget. Nothing here comes from the rows, not even their number."""
        unit = self._spec.privacy.person and f"each person, known by {self._spec.privacy.person}"
        lines = [f"Private data that protects {unit or 'each row'}"]
        lines += [f"  {name}: {_described(column)}" for name, column in self._spec.columns.items()]
        return "\n".join(
            [*lines, f"Budget: {format_budget(self.budget.total)}, of which {self.remaining:g} remains"]
        )


def _column(given: object) -> object:
    match given:
        case range(step=1):
            return {"range": [given.start, given.stop - 1], "integer": True}
        case tuple() if len(given) == 2 and not any(isinstance(each, str | bool) for each in given):
            return {"range": given}
        case Mapping() if given.keys() & _COLUMN_KEYS:
            return given
        case _:
            return {"values": given}


def _split(options: Mapping[str, Any]) -> tuple[Spend, dict[str, Any]]:
    spend = Spend(**{key: value for key, value in options.items() if key in _SPEND_KEYS})
    return spend, _stated({key: value for key, value in options.items() if key not in _SPEND_KEYS})


def _stated(options: Mapping[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in options.items() if value is not None}


def _described(column: Column) -> str:
    if column.is_private:
        return f"{'range' if column.range == PRIVATE else 'values'} found under the budget"
    if column.range:
        return f"numbers from {column.bounds[0]:f} to {column.bounds[1]:f}"
    return ", ".join(column.labels[: min(column.declared, 8)]) + ", ..." * (column.declared > 8)
