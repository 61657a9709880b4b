"""Every method's chance of naming the true winner, as an SVG picture."""

import math
import os
from pathlib import Path

from hushtable.errors import OutputError
from hushtable.privacy.winners.chances import METHODS, chance_of_winner, check_contest

_COLOURS = ["#0072b2", "#e69f00", "#009e73", "#cc79a7", "#444444"]
_DASHES = ["none", "7 3", "2 3", "9 3 2 3", "none"]


class Picture(str):
    """SVG text, which a notebook draws."""

    def _repr_svg_(self) -> str:
        return str(self)


def plot_winners(
    epsilon: float = 1, delta: float = 1e-6, candidates: int = 2, path: str | os.PathLike[str] | None = None
) -> Picture:
    """Every method's chance of naming the true winner against its lead. With `path` it is also saved."""
    check_contest(epsilon, delta, candidates)
    far = (math.log(candidates / delta) + 8) / epsilon
    power = 10 ** max(0, math.floor(math.log10(far / 6)))
    tick = next(power * factor for factor in (1, 2, 5, 10) if 6 * power * factor >= far)
    last = tick * math.ceil(far / tick)
    leads = sorted({round(last * step / 60) for step in range(61)})

    def x(lead: int) -> str:
        return f"{64 + 440 * lead / last:.1f}"

    def y(chance: float) -> float:
        return round(330 - 270 * chance, 1)

    marks = [
        '<rect width="720" height="390" fill="white"/>',
        '<text x="64" y="24" font-size="16" font-weight="bold">Chance of naming the true winner</text>',
        f'<text x="64" y="43">epsilon {float(epsilon):g}, {candidates:,} candidates; '
        f"delta {float(delta):g} for the last two methods</text>",
        '<text x="284" y="374" text-anchor="middle">Lead in votes</text>',
    ]
    for chance in (0, 0.25, 0.5, 0.75, 1):
        marks.append(f'<path d="M64 {y(chance)}H504" stroke="#ddd"/>')
        marks.append(f'<text x="56" y="{y(chance) + 4}" text-anchor="end">{chance:.0%}</text>')
    marks += [f'<text x="{x(n)}" y="350" text-anchor="middle">{n:,}</text>' for n in range(0, last + 1, tick)]
    for place, (method, words) in enumerate(METHODS.items()):
        pen = f'fill="none" stroke="{_COLOURS[place]}" stroke-width="2" stroke-dasharray="{_DASHES[place]}"'
        points = (f"{x(n)},{y(chance_of_winner(method, n, epsilon, delta, candidates))}" for n in leads)
        marks.append(f'<polyline points="{" ".join(points)}" {pen}/>')
        marks.append(f'<path d="M520 {70 + 24 * place}h28" {pen}/>')
        marks.append(f'<text x="554" y="{74 + 24 * place}">{words}</text>')
    picture = Picture(
        '<svg xmlns="http://www.w3.org/2000/svg" width="720" height="390" viewBox="0 0 720 390" role="img" '
        'font-family="sans-serif" font-size="13">\n' + "\n".join(marks) + "\n</svg>\n"
    )
    if path is not None:
        try:
            Path(path).write_text(picture, encoding="utf-8")
        except OSError as fault:
            raise OutputError(
                f"{path}: cannot save the plot ({fault.strerror}). Give another path."
            ) from None
    return picture
