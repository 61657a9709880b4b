"""`hushtable explain`."""

import json
import textwrap
from fractions import Fraction
from pathlib import Path
from typing import Annotated

import typer

from hushtable.cli.printing import say
from hushtable.errors import PlanError
from hushtable.guidance import explanation
from hushtable.guidance.explanation import Explanation
from hushtable.guidance.risk import Risk
from hushtable.privacy.amounts import parse_amount, parse_delta
from hushtable.privacy.attacker import epsilon_for_success

_USUAL_DELTA = Fraction(1, 10**6)
_WIDTH = 80
_GOES_WITH = {
    "RELEASE": (),
    "--epsilon": ("--delta", "--local", "--within"),
    "--success": ("--delta", "--local", "--within"),
    "--rho": ("--delta", "--local"),
    "--per-metre": ("--local", "--within"),
}


def explain(
    release: Annotated[
        Path | None, typer.Argument(metavar="[RELEASE]", help="A release folder, judged by its own noise.")
    ] = None,
    epsilon: Annotated[str | None, typer.Option(metavar="E", help="The guarantee to explain.")] = None,
    delta: Annotated[str | None, typer.Option(metavar="D", help="Its delta, if it has one.")] = None,
    rho: Annotated[str | None, typer.Option(metavar="R", help="A guarantee in rho (zCDP).")] = None,
    success: Annotated[
        str | None, typer.Option(metavar="P", help="Find the epsilon that holds a guess to this, like 0.75.")
    ] = None,
    prior: Annotated[
        str | None, typer.Option(metavar="P", help="How sure the attacker is beforehand, like 0.1.")
    ] = None,
    local: Annotated[bool, typer.Option("--local", help="For answers randomized before collection.")] = False,
    per_metre: Annotated[
        str | None, typer.Option(metavar="E", help="For blurred locations: epsilon per metre.")
    ] = None,
    within: Annotated[
        str | None,
        typer.Option(metavar="METRES", help="For blurred locations: epsilon is for this distance."),
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the figures as JSON.")] = False,
) -> None:
    """Say what a guarantee lets an attacker learn. Example: hushtable explain --epsilon 1"""
    _check_together(
        {
            "RELEASE": release,
            "--epsilon": epsilon,
            "--success": success,
            "--rho": rho,
            "--per-metre": per_metre,
        },
        {"--delta": delta, "--local": local or None, "--within": within},
    )
    belief = None if prior is None else _chance(prior, "--prior")
    slack = parse_delta("0" if delta is None else delta, "--delta")
    metres = None if within is None else float(parse_amount(within, "--within"))

    def at(amount: float) -> Explanation:
        if metres:
            return explanation.explain_location(amount / metres, metres, belief)
        return explanation.explain(Risk([(amount, float(slack))]), belief, local=local)

    if release is not None:
        from hushtable.guidance.own_noise import explain_release  # loads NumPy and SciPy

        told = explain_release(release, belief)
    elif per_metre is not None:
        told = explanation.explain_location(float(parse_amount(per_metre, "--per-metre")), metres, belief)
    elif rho is not None:
        told = explanation.explain_rho(parse_amount(rho, "--rho"), slack or _USUAL_DELTA, belief, local)
    elif success is not None:
        chance = _chance(success, "--success")
        amount = epsilon_for_success(chance, float(slack))
        told = at(amount).after(explanation.tolerated(chance, amount))
    else:
        told = at(float(parse_amount(epsilon, "--epsilon", zero=True)))
    if as_json:
        typer.echo(json.dumps(told.figures, indent=2))
    else:
        _print(told)


def _check_together(subjects: dict[str, object], settings: dict[str, object]) -> None:
    given, extras = (
        [name for name, value in each.items() if value is not None] for each in (subjects, settings)
    )
    if len(given) != 1:
        raise PlanError(
            "Give one thing to explain: --epsilon, --rho, --success, --per-metre or a release folder. "
            "For example: hushtable explain --epsilon 1"
        )
    for name in extras:
        if name not in _GOES_WITH[given[0]]:
            raise PlanError(f"{name} does not go with {given[0]}. Leave it out.")
    if "--delta" in extras and "--within" in extras:
        raise PlanError("--delta does not go with --within: blurred locations have no delta. Leave it out.")


def _chance(text: str, place: str) -> float:
    number = text.strip().removesuffix("%")
    try:
        chance = float(number) / (1 if number == text.strip() else 100)
    except ValueError:
        chance = -1
    if not 0 <= chance <= 1:
        raise PlanError(f"{place} must be a chance from 0 to 1, written like 0.75 or 75%.")
    return chance


def _print(told: Explanation) -> None:
    for place, paragraph in enumerate(told.paragraphs):
        if paragraph.startswith(" "):
            say(paragraph)
        else:
            say(*[""] * bool(place), *textwrap.wrap(paragraph, _WIDTH))
