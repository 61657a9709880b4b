"""The guarantees that a release's own noise gives, beyond the one that it states."""

import json
from collections.abc import Mapping, Sequence
from fractions import Fraction
from pathlib import Path
from typing import Any

import numpy as np

from hushtable.errors import PlanError
from hushtable.guidance.explanation import Explanation, explain
from hushtable.guidance.risk import Pair, Risk, pairs_under_rho
from hushtable.plan.statistics import GRAPH_KINDS
from hushtable.privacy.accounting.mechanism import Mechanism, sequential
from hushtable.privacy.accounting.noises import Gaussian, randomized_response
from hushtable.privacy.attacker import at_most, best_success
from hushtable.privacy.costs import Guarantee
from hushtable.privacy.gaussian import continuous_share
from hushtable.privacy.zcdp import rho_within
from hushtable.release import manifest, wording

Entry = Mapping[str, Any]
"""A measurement, as the release's index describes it."""

# The kinds that parts with `fixed_noise` measure. Any other may have steered what came after it.
_STEER_NOTHING = {
    "check": {"misreading"},
    "tables": {"counts", "residual", "fourier"},
    "statistics": {
        "group counts",
        "group sums",
        "moments",
        "known-size sums",
        "regression sums",
        "coefficients",
        *GRAPH_KINDS,
    },
}


def explain_release(folder: Path, prior: float | None) -> Explanation:
    described = manifest.read_manifest(folder)
    if described.get("private") is False:
        raise PlanError(f"{folder} is a rehearsal: it holds true figures, and has no guarantee to explain.")
    reading = folder / manifest.MANIFEST
    try:
        guarantee = manifest.described_guarantee(described["guarantee"])
        stated, secret = (float(guarantee.epsilon), float(guarantee.delta)), wording.secret(guarantee.unit)
        by_guarantee = best_success(*stated)
        reading = folder / manifest.MEASUREMENTS
        own = _own_pairs(guarantee, json.loads(reading.read_bytes()))
    except (OSError, ValueError, LookupError, TypeError, AttributeError, ArithmeticError):
        raise manifest.damaged(reading) from None
    basis = (
        "These figures use the release's own noise. Its epsilon and delta alone would allow a best guess of "
        f"{at_most(by_guarantee)}."
        if own
        else "These figures use the release's stated guarantee, as no tighter bound is known for its method."
    )
    return explain(Risk([stated, *own]), prior, secret=secret).after(
        basis, rho=float(guarantee.rho), own_noise=bool(own), success_by_guarantee=by_guarantee
    )


def _own_pairs(guarantee: Guarantee, entries: Sequence[Entry]) -> list[Pair]:
    """By the loss distribution if the noise was fixed in advance, or else by rho if it was paid in rho.

    Otherwise there are none: the list of what happened to be measured bounds nothing.
    """
    paid = [entry for entry in entries if any(map(Fraction, entry["cost"].values()))]
    if paid and is_fixed(paid) and (mechanism := _mechanism(paid)):
        epsilons = np.linspace(0, float(guarantee.epsilon), 401)
        return list(zip(epsilons.tolist(), mechanism.deltas(epsilons).tolist(), strict=True))
    if not any(Fraction(entry["cost"]["rho"]) for entry in paid):
        return []
    # Another run might have spent all that was allowed. The delta covers any thresholds.
    rho = max(guarantee.rho, rho_within(guarantee.epsilon, guarantee.delta))
    return [
        (epsilon, min(1, delta + float(guarantee.delta))) for epsilon, delta in pairs_under_rho(float(rho))
    ]


def is_fixed(paid: Sequence[Entry]) -> bool:
    """Whether no answer decided a later question. A folder does not say, so its measurements must."""
    tables = [entry for entry in paid if entry["part"] == "tables"]
    counted_rows_first = len(tables) > 1 and tables[0]["kind"] == "counts" and not tables[0]["columns"]
    return not counted_rows_first and all(
        entry["kind"] in _STEER_NOTHING.get(entry["part"].partition(".")[0], ()) for entry in paid
    )


def _mechanism(paid: Sequence[Entry]) -> Mechanism | None:
    """One that is no more private, whatever the shift: see `randomized_response` and `continuous_share`."""
    parts, rho = [], Fraction(0)
    for entry in paid:
        if entry["noise"]["kind"] == "laplace":
            parts.append(randomized_response(Fraction(entry["cost"]["epsilon"])))
        elif share := continuous_share(Fraction(entry["noise"]["parameter"])):
            rho += Fraction(float(Fraction(entry["cost"]["rho"]) / share) * (1 + 1e-12))
        else:
            return None
    return sequential(*parts, *([Gaussian(rho)] if rho else []))
