"""The [graph] section, for data that is an edge list."""

import hashlib
from pathlib import Path
from typing import Literal, Self

from pydantic import Field, model_validator

from hushtable.plan.columns import Column
from hushtable.plan.fields import Fault, Flag, Section, Text, first_repeat

DEGREE, TRIANGLES = "degree", "triangles"
MOST = 2**53


class Graph(Section):
    protect: Literal["node", "edge"]
    columns: tuple[Text, Text] | None = None
    header: Flag | None = None

    @model_validator(mode="after")
    def _check(self) -> Self:
        if first_repeat(self.columns or ()) is not None:
            raise Fault("columns", "give two different columns, one for each end of a link.")
        return self


class GraphFile(Section):
    """A public edge list. A plan's digest follows its contents, and not where it lies."""

    path: Path = Field(exclude=True)
    sha256: str

    @classmethod
    def at(cls, path: Path) -> "GraphFile":
        try:
            with path.open("rb") as file:
                return cls(path=path, sha256=hashlib.file_digest(file, "sha256").hexdigest())
        except OSError as error:
            raise ValueError(f"cannot read {path}: {error.strerror}.") from None


def node_columns() -> dict[str, Column]:
    """The curator turns an edge list into a row for each node, with these columns."""
    return dict.fromkeys((DEGREE, TRIANGLES), Column.model_validate({"range": [0, MOST], "integer": True}))
