"""`hushtable publish` and `rehearse`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

import hushtable as ht
from hushtable.cli.printing import progress_display, say
from hushtable.privacy.amounts import format_budget

if TYPE_CHECKING:
    from hushtable.figures import Figures
    from hushtable.ledger import Receipt

PlanFile = Annotated[Path, typer.Argument(metavar="PLAN", help="The plan, a TOML file.")]
Data = Annotated[
    Path | None, typer.Argument(metavar="[DATA]", help="A file, folder or glob, in place of the plan's.")
]
Out = Annotated[Path, typer.Option(metavar="DIR", help="The release folder to write.")]
EngineName = Annotated[
    Literal["duckdb", "spark"], typer.Option(help="What reads the rows. Spark runs here, or on $MASTER.")
]


def publish(
    plan: PlanFile,
    out: Out,
    data: Data = None,
    ledger: Annotated[
        Path | None, typer.Option(metavar="FILE", help="By default, the one beside the plan.")
    ] = None,
    again: Annotated[
        bool, typer.Option("--again", help="Pay for a new release of a published plan.")
    ] = False,
    engine: EngineName = "duckdb",
) -> None:
    """Publish a plan's figures, and spend its budget. Example: hushtable publish plan.toml --out release"""
    with progress_display() as progress:
        published = ht.Plan.load(plan).publish_with_receipt(
            data, out, ledger=ledger, again=again, engine=engine, progress=progress
        )
    _summarise(published.figures, out, _spending(published.receipt))


def rehearse(
    plan: PlanFile,
    out: Out,
    data: Data = None,
    seed: Annotated[int | None, typer.Option(metavar="N", help="Repeat the same trial noise.")] = None,
    engine: EngineName = "duckdb",
) -> None:
    """A free trial, with true figures: NOT PRIVATE. Example: hushtable rehearse plan.toml --out trial"""
    from hushtable.pipeline.publishing import SEEMS_MISREAD

    with progress_display() as progress:
        release = ht.Plan.load(plan).rehearse(data, out, seed=seed, engine=engine, progress=progress)
    _summarise(release.figures, out, "Nothing was spent.")
    for note in release.figures.notes:
        if SEEMS_MISREAD in note:
            say(note)


def _summarise(figures: "Figures", out: Path, spending: str) -> None:
    from hushtable.release import summary_lines

    say(*summary_lines(figures), spending, f"Open {out / 'report.html'}")


def _spending(receipt: "Receipt") -> str:
    left = f"The ledger has {format_budget(receipt.remaining)} left."
    if receipt.outdated:
        return f"This finishes a release that was paid for earlier, and shows the data as it was then. {left}"
    if not receipt.charged:
        return f"This release was already paid for, so nothing more was spent. {left}"
    return f"The release was charged. {left}"
