"""Timing side by side, and the rows that every benchmark reports."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
SHARED = ROOT.parent / "shared"
HUSHTABLE = Path(sys.executable).with_name("hushtable")


class Unavailable(Exception):
    """A benchmark's peer or data is not on this machine."""


@dataclass(frozen=True, kw_only=True)
class Row:
    """Our figure beside a rival's. The target bounds ours / theirs, or ours where there is no rival."""

    what: str
    ours: float
    unit: str = "s"
    rival: str = ""
    theirs: float | None = None
    at_most: float | None = None
    at_least: float | None = None

    @property
    def judged(self) -> float:
        return self.ours if self.theirs is None else self.ours / self.theirs

    @property
    def met(self) -> bool:
        too_high = self.at_most is not None and self.judged > self.at_most
        too_low = self.at_least is not None and self.judged < self.at_least
        return not (too_high or too_low)


@dataclass(frozen=True, kw_only=True)
class Race:
    """Our seconds, through each door, beside the fastest peer's and those of the same work without privacy.

    The targets bound the slowest door's time over theirs.
    """

    what: str
    ours: Sequence[float]
    peer: tuple[str, float] | None = None
    plain: tuple[str, float] | None = None
    of_peer: float = 1 / 2
    of_plain: float | None = None

    @property
    def met(self) -> bool | None:
        """None where there is no target."""
        pairs = (self.peer, self.of_peer), (self.plain, self.of_plain)
        verdicts = [max(self.ours) <= rival[1] * most for rival, most in pairs if rival and most]
        return all(verdicts) if verdicts else None


Result = Row | Race


def fastest(times: Mapping[str, float]) -> tuple[str, float] | None:
    return min(times.items(), key=lambda pair: pair[1], default=None)


def seconds(work: Callable[[], object], repeats: int = 5) -> float:
    """The least wall-clock time of a few runs."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def command(*words: object, most_megabytes: int = 0) -> tuple[float, float]:
    """Run a command once; its wall-clock seconds and peak megabytes."""
    launcher = [sys.executable, Path(__file__).with_name("launch.py"), most_megabytes]
    return tuple(json_from([*launcher, *words]))


def peer(script: str, *arguments: object, environment: str = "opendp", patience: float | None = None) -> Any:
    """Run a script of `peers/` in that peer's own environment."""
    python = Path(os.environ.get("HUSHTABLE_PEERS", ROOT / ".venv-peers")) / environment / "bin" / "python"
    if not python.exists():
        raise Unavailable(f"{environment} is not installed: run `make peers`")
    return json_from([python, ROOT / "benchmarks" / "peers" / script, *arguments], patience)


def shared(path: str) -> Path:
    if not (SHARED / path).exists():
        raise Unavailable(f"../shared/{path} is absent")
    return SHARED / path


def json_from(words: Sequence[object], patience: float | None = None) -> Any:
    """The JSON on a command's last line."""
    done = subprocess.run(
        list(map(str, words)), stdout=subprocess.PIPE, text=True, check=True, cwd=ROOT, timeout=patience
    )
    return json.loads(done.stdout.splitlines()[-1])
