"""A whole plan, checked: every public fact of a release, and nothing from the data."""

import codecs
import hashlib
import json
import re
from collections.abc import Mapping
from decimal import Decimal
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import AfterValidator, BaseModel, ValidationError, model_validator

from hushtable.delimited import folded
from hushtable.plan.columns import Column
from hushtable.plan.fields import PRIVATE, Fault, Section, Text, raise_first
from hushtable.plan.formulas import declared_name, names_in_condition, names_in_source
from hushtable.plan.graph import Graph, node_columns
from hushtable.plan.nesting import with_groups
from hushtable.plan.privacy import Privacy
from hushtable.plan.public import Public
from hushtable.plan.statistics import GRAPH_KINDS, Statistic
from hushtable.plan.tables import Tables
from hushtable.privacy.unit import Unit

MAX_COLUMNS = 1_000
MAX_STATISTICS = 1_000
_DATE_FORMAT = re.compile(r"([^%]|%-?[dmHIMS]|%[YybBaAjpfz%])*")


def _encoding(name: str) -> str:
    try:
        "".encode(name)
    except (LookupError, ValueError):
        raise ValueError(f'"{name}" is not a text encoding. Try "windows-1252" or "utf-16".') from None
    return codecs.lookup(name).name


def _date_format(pattern: str) -> str:
    if not _DATE_FORMAT.fullmatch(pattern) or "%y" not in pattern.lower():
        raise ValueError('give a pattern with a year, such as "%d/%m/%Y" or "%m/%d/%y".')
    return pattern


class Spec(Section):
    title: Text = "Release"
    data: Text | None = None
    where: Text | None = None
    encoding: Annotated[Text, AfterValidator(_encoding)] = "utf-8"
    decimal: Literal[".", ","] | None = None
    date_format: Annotated[Text, AfterValidator(_date_format)] | None = None
    sheet: Text | None = None
    privacy: Privacy
    columns: dict[Text, Column] = {}  # noqa: RUF012 (pydantic copies defaults)
    graph: Graph | None = None
    public: Public = Public()
    tables: Tables | None = None
    statistics: dict[Text, Statistic] = {}  # noqa: RUF012

    elsewhere: ClassVar[Mapping[str, str]] = {
        **dict.fromkeys(Privacy.model_fields, "Put it under [privacy]."),
        **dict.fromkeys(["of", "all", "synthetic"], "Put it under [tables]."),
    }

    @classmethod
    def checked(cls, given: Mapping[str, Any]) -> Self:
        try:
            return cls.model_validate(given)
        except ValidationError as error:
            raise_first(error)

    @model_validator(mode="after")
    def _check(self) -> Self:
        if len(self.columns) > MAX_COLUMNS:
            raise Fault("columns", f"a plan has at most {MAX_COLUMNS:,} columns.")
        if any(not folded(name) for name in self.columns):
            raise Fault("columns", "a column's name is empty. Name it, and give its header with `from`.")
        if len(self.statistics) > MAX_STATISTICS:
            raise Fault(
                "statistics", f"a plan has at most {MAX_STATISTICS:,} statistics. Use `by` to group them."
            )
        if self.privacy.person and self.public.fixes_rows:
            raise Fault("public", "known row counts cannot protect a person with several rows. Remove them.")
        if self.privacy.sample and self.public.fixes_rows:
            raise Fault("public", "known row counts do not go with `sample`. Remove one or the other.")
        if self.privacy.person in self.columns and self.columns[self.privacy.person].values == PRIVATE:
            raise Fault("privacy.person", "each of its values is one person's, so none can be published.")
        if self.privacy.person in self.columns and self.columns[self.privacy.person].map:
            raise Fault("privacy.person", "give a column of the data, not one made by `map`.")
        self._check_kind_of_data()
        object.__setattr__(self, "columns", node_columns() if self.graph else with_groups(self.columns))
        self.public.check_against(self.columns)
        self.file_columns()
        self.check_shapes()
        return self

    def _check_kind_of_data(self) -> None:
        """Rows and graphs are protected in different ways, so no plan mixes their keys."""
        for name, each in self.statistics.items():
            if (each.kind in GRAPH_KINDS) != bool(self.graph):
                advice = (
                    f"a graph has {', '.join(GRAPH_KINDS)}."
                    if self.graph
                    else 'this needs [graph] protect = "node" or "edge".'
                )
                raise Fault(f"statistics.{name}.{each.kind}", advice)
        of_graphs = {"graph", "max_degree"}
        if not self.graph and (stray := self.public.model_fields_set & of_graphs):
            raise Fault(f"public.{min(stray)}", 'this needs [graph] protect = "node" or "edge".')
        of_rows = [
            *(self.model_fields_set & {"columns", "tables", "where"}),
            *(f"public.{key}" for key in self.public.model_fields_set - of_graphs),
            *(f"privacy.{key}" for key in self.privacy.model_fields_set & {"person", "sample"}),
        ]
        if self.graph and of_rows:
            raise Fault(min(of_rows), "this does not go with [graph]. Remove it.")

    def check_shapes(self) -> None:
        """Whether the tables and statistics suit the columns, and keep within the limits on size."""
        if self.tables:
            self.tables.check_against(self.columns)
        for name, statistic in self.statistics.items():
            statistic.check_against(self.columns, f"statistics.{name}", has_person=bool(self.privacy.person))

    @property
    def unit(self) -> Unit:
        if self.graph:
            return Unit(protects=self.graph.protect)
        if not self.privacy.person:
            return Unit(
                neighbours="replace" if self.public.fixes_rows else "add-remove", fixed=self._fixed_columns()
            )
        limit = self.privacy.max_rows
        return Unit(protects="person", max_rows=limit if isinstance(limit, int) else 1)

    def _fixed_columns(self) -> frozenset[str]:
        """Those of the public totals, and those that group them."""
        names = self.public.totals.names if self.public.totals else ()
        fixed = {declared_name(name, self.columns) or name for name in names}
        for name, column in self.columns.items():
            if column.map and column.source in fixed:
                fixed.add(name)
        return frozenset(fixed)

    def key_columns(self) -> set[str]:
        """The columns whose levels appear in some figure."""
        names = (
            {name for table in self.tables.asked(self.columns) for name in table} if self.tables else set()
        )
        for each in self.statistics.values():
            names.update([*each.by, *([each.top] if each.top else [])])
            names.update(
                name for name in each.on or () if name in self.columns and not self.columns[name].is_number
            )
        return names

    def used_columns(self) -> set[str]:
        """The columns that can change a figure."""
        names = self.key_columns().union(self.names_in_conditions())
        names.update(
            name for each in self.statistics.values() for name in (each.column or "", *(each.on or ()))
        )
        names.update(known.columns if (known := self.public.known(self.columns)) else ())
        for name, column in reversed(self.columns.items()):
            names.update([column.source or ""] if name in names and column.map else [])
        return {name for name, column in self.columns.items() if name in names or column.other is False}

    def without_unused_columns(self) -> Self:
        needed = self.used_columns() | {self.privacy.person}
        columns = {name: each for name, each in self.columns.items() if name in needed}
        return self.model_copy(update={"columns": columns})

    def conditions(self) -> dict[str, str]:
        """Every condition on rows, by the key that holds it."""
        found = {"where": self.where} | {
            f"statistics.{name}.where": each.where for name, each in self.statistics.items()
        }
        found |= {f"public.impossible[{place}]": rule for place, rule in enumerate(self.public.impossible, 1)}
        return {key: text for key, text in found.items() if text is not None}

    def names_in_conditions(self) -> list[str]:
        found = (names_in_condition(text, self.columns, key) for key, text in self.conditions().items())
        return [name for names in found for name in names]

    def file_columns(self) -> list[str]:
        """The names that the data's header must hold."""
        names = [each for name, column in self.columns.items() for each in names_in_source(name, column)]
        names += [name for name in self.names_in_conditions() if name not in self.columns]
        if self.privacy.person and self.privacy.person not in self.columns:
            names.append(self.privacy.person)
        return list(dict.fromkeys(names))

    def digest(self) -> str:
        """What the ledger knows a plan by. Comments, layout and the name of the data play no part."""
        meaning = _meaning(self)
        meaning.pop("data", None)
        return hashlib.sha256(json.dumps(meaning, sort_keys=True).encode()).hexdigest()


def _meaning(value: Any) -> Any:
    """As JSON. Defaults are left out, so that a key added in a later version changes no digest."""
    match value:
        case BaseModel():
            fields = type(value).model_fields
            return {
                fields[name].alias or name: _meaning(each)
                for name, each in value
                if each != fields[name].default and not fields[name].exclude
            }
        case dict():
            return [[key, _meaning(each)] for key, each in value.items()]
        case tuple():
            return [_meaning(each) for each in value]
        case Decimal():
            return value.as_integer_ratio()
        case _:
            return value
