"""The auditor's power, its false alarms and its speed, on the mechanisms of examples/mechanisms.py."""

from collections.abc import Iterator
from functools import partial
from runpy import run_path

import numpy as np

import hushtable as ht
from benchmarks.harness import ROOT, Race, Result, Row, seconds

MILLION = 10**6
AUDITS = 200


def run() -> Iterator[Result]:
    collection = run_path(str(ROOT / "examples" / "mechanisms.py"))
    broken, correct = collection["BROKEN"], collection["CORRECT"]
    audit = partial(ht.audit.run, batched=True)
    caught = sum(audit(*claim, 200_000).violated for claim in broken.values())
    yield Row(what="Broken mechanisms caught in 200,000 trials", ours=caught, unit="", at_least=len(broken))
    claims = (list(correct.values()) * AUDITS)[:AUDITS]
    alarms = sum(audit(*claim, 20_000, confidence=0.95).violated for claim in claims)
    yield Row(
        what=f"False alarms in {AUDITS} audits at 95% confidence", ours=alarms, unit="", at_most=AUDITS / 20
    )
    yield Row(
        what="Lower bound for hushtable's discrete Laplace count at epsilon 1, a million trials",
        ours=audit(
            lambda count, n: count + ht.noise.discrete_laplace(1, n), 0, 1, trials=MILLION
        ).epsilon_lower,
        unit="",
        at_least=0.95,
        at_most=1,
    )
    for name in ["clamped_mean", "coin_mean", "exponential_mean"]:
        yield Row(
            what=f"Lower bound for {name}, a million trials",
            ours=audit(*correct[name], MILLION).epsilon_lower,
            unit="",
            rival="its claim",
            theirs=correct[name].epsilon,
            at_most=1,
        )
    floats = np.random.default_rng(0).laplace([[0], [1]], 1, (2, MILLION))
    for kind, outputs in [("floats", floats), ("integers", np.rint(floats).astype(np.int64))]:
        yield Race(
            what=f"Auditing a million {kind} from each input",
            ours=[seconds(partial(audit, lambda drawn, _: drawn, *outputs, trials=MILLION), 3)],
            plain=("one NumPy sort", seconds(partial(np.sort, outputs[0]))),
            of_plain=100,
        )
