"""The white-box audit: run a plan on two neighbours, and give the second run the noisy answers of the first.

If the data reaches a release only through answers that keep to their sensitivity, the two releases are the
same, byte for byte. Unlike the black-box audit this needs no statistics: one pair of runs shows a fault.
"""

import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path

from hushtable.api.plan import Plan
from hushtable.audit.strain import Strain, exceeds, strain_of
from hushtable.audit.tapping import Diverged, Step, TappedCurator, same
from hushtable.measurement import Measurement, pack, unpack
from hushtable.privacy.costs import Cost
from hushtable.release import write_release


@dataclass(frozen=True, eq=False)
class Compared:
    """One question, as put to each neighbour. `strain` is the share of its sensitivity that they used."""

    first: Step
    second: Step
    cost: Cost
    strain: Strain


@dataclass(frozen=True)
class Replay:
    """CONFIDENTIAL where the data is: it is made from exact answers."""

    faults: Sequence[str]
    questions: Sequence[Compared]

    @property
    def violated(self) -> bool:
        return bool(self.faults)

    def __str__(self) -> str:
        if self.faults:
            return "\n".join(["VIOLATED, if the two data sets are neighbours under this plan:", *self.faults])
        most = max((each.strain for each in self.questions), default=0)
        return (
            f"Both runs asked the same {len(self.questions)} questions, and gave the same release. "
            f"No exact answer moved by more than {float(most):.0%} of its sensitivity."
        )


def replay(plan: Plan, data_a: object, data_b: object, *, seed: int = 0, files: bool = True) -> Replay:
    """Check `plan` on two data sets that are neighbours under it. Nothing is spent, and nothing is kept.

    Without `files` it stops at the measurements, which is much quicker. Under `sample` without `person`,
    coins go by a row's place, so the added row must come last.
    """
    first, expected = _measured(plan, data_a, seed, None)
    try:
        second, found = _measured(plan, data_b, seed, first)
    except Diverged as divergence:
        return Replay([f"In the second run, {divergence}."], [])
    if len(first) != len(second):
        return Replay([f"The first run asked {len(first)} questions, and the second {len(second)}."], [])
    questions = [_compared(*steps) for steps in zip(first, second, strict=True)]
    faults = [fault for each in zip(questions, expected, found, strict=True) for fault in _faults(*each)]
    privacy = plan.spec.privacy
    if exceeds(sum((each.cost for each in questions), Cost()), privacy.budget, privacy.chance):
        faults.append("Together the questions cost more than the plan's budget.")
    if files and not faults:
        one, other = (_files(plan, measurements, seed) for measurements in (expected, found))
        faults += [f"{name} differs." for name in sorted(one | other) if one.get(name) != other.get(name)]
    return Replay(faults, questions)


def _measured(
    plan: Plan, data: object, seed: int, script: Sequence[Step] | None
) -> tuple[list[Step], Sequence[Measurement]]:
    with TappedCurator(plan.spec, data, seed, script) as curator:
        plan.job.read(curator)
        return curator.steps, plan.job.measure(curator, plan.spec.privacy.budget, may_stop=False).measurements


def _files(plan: Plan, measurements: Sequence[Measurement], seed: int) -> dict[str, bytes]:
    figures = plan.job.figures(unpack(pack(measurements)), plan.spec.privacy.budget, seed)
    with tempfile.TemporaryDirectory() as folder:
        write_release(figures, out := Path(folder, "release"))
        return {str(path.relative_to(out)): path.read_bytes() for path in out.rglob("*") if path.is_file()}


def _compared(first: Step, second: Step) -> Compared:
    strains = map(strain_of, first.payments, second.payments)
    cost = sum((payment.cost for payment in first.payments), Cost())
    return Compared(first, second, cost, max(strains, default=Fraction(0)))


def _faults(question: Compared, expected: Measurement, found: Measurement) -> Iterator[str]:
    step = question.first
    if question.strain > 1:
        yield f"{step} used {float(question.strain):.3g} times what its sensitivity and cost allow."
    if question.cost != expected.cost or len(step.payments) != len(question.second.payments):
        yield f"{step} did not pay what it reports."
    if not same(expected, found):
        yield f"{step} shows something of the data besides its noisy answer."
