"""Print each figure beside its rivals, as two Markdown tables: python -m benchmarks [NAME ...]"""

import compileall
import importlib
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

from benchmarks.harness import ROOT, Race, Result, Row, Unavailable

SUITES = sorted(path.stem for path in Path(__file__).parent.glob("*.py") if "\ndef run(" in path.read_text())
HEADS = {
    Race: ["Work", "hushtable", "Fastest peer", "Ours / peer", "No privacy", "Ours / that", ""],
    Row: ["Work", "hushtable", "Rival", "Ours / rival", "Target", ""],
}
VERDICTS = {True: "met", False: "**MISS**", None: ""}


def digits(number: float, count: int = 3) -> str:
    return f"{float(f'{number:.{count}g}'):,.10g}"


def cells(result: Result) -> list[str]:
    if isinstance(result, Race):
        ours = " / ".join(map(digits, result.ours))
        peer = against(result, result.peer, result.of_peer)
        plain = against(result, result.plain, result.of_plain)
        return [result.what, f"{ours} s", *peer, *plain, VERDICTS[result.met]]
    rival = "" if result.theirs is None else f"{result.rival}: {digits(result.theirs)} {result.unit}"
    ratio = "" if result.theirs is None else digits(result.judged)
    bounds = [f"≥ {digits(result.at_least, 4)}"] if result.at_least is not None else []
    bounds += [f"≤ {digits(result.at_most, 4)}"] if result.at_most is not None else []
    verdict = VERDICTS[result.met if bounds else None]
    return [result.what, f"{digits(result.ours, 4)} {result.unit}", rival, ratio, ", ".join(bounds), verdict]


def against(race: Race, rival: tuple[str, float] | None, most: float | None) -> list[str]:
    if rival is None:
        return ["", ""]
    name, theirs = rival
    target = f" (≤ {digits(most)})" if most else ""
    return [f"{name}: {digits(theirs)} s", digits(max(race.ours) / theirs) + target]


def line(texts: Sequence[str]) -> str:
    return "| " + " | ".join(text.strip() for text in texts) + " |"


def results(names: Sequence[str]) -> Iterator[Result]:
    for name in names:
        try:
            for result in importlib.import_module(f"benchmarks.{name}").run():
                print(line(cells(result)), file=sys.stderr)
                yield result
        except Unavailable as reason:
            print(f"The rest of {name} was skipped, as {reason}.\n")


def main() -> None:
    compileall.compile_dir(ROOT / "src", quiet=1)  # as installing a wheel does
    found = list(results(sys.argv[1:] or SUITES))
    for kind, head in HEADS.items():
        lines = [line(cells(result)) for result in found if isinstance(result, kind)]
        print(line(head), "|---" * len(head) + "|", *lines, sep="\n", end="\n\n")


main()
