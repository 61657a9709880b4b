"""The guarantees that a release's own noise gives, beyond the one that it states."""

from collections.abc import Mapping, Sequence
from fractions import Fraction
from typing import Any

import numpy as np

from hushtable.guidance.risk import Pair, pairs_under_rho
from hushtable.privacy.accounting.mechanism import Mechanism, sequential
from hushtable.privacy.accounting.noises import Gaussian, randomized_response
from hushtable.privacy.costs import Guarantee
from hushtable.privacy.gaussian import continuous_share
from hushtable.privacy.zcdp import rho_within

Entry = Mapping[str, Any]
"""A measurement, as the release's index describes it."""

# Any other kind of measurement may have steered what came after it.
_STEER_NOTHING = {
    "misreading",
    "counts",
    "residual",
    "fourier",
    "group counts",
    "group sums",
    "moments",
    "known-size sums",
}


def own_pairs(guarantee: Guarantee, method: str, entries: Sequence[Entry]) -> list[Pair]:
    """By the loss distribution if the noise was fixed in advance, or else by rho if it was paid in rho.

    Otherwise there are none: the list of what happened to be measured bounds nothing.
    """
    paid = [entry for entry in entries if any(map(Fraction, entry["cost"].values()))]
    if paid and method != "adaptive" and _is_fixed(paid) and (mechanism := _mechanism(paid)):
        epsilons = np.linspace(0, float(guarantee.epsilon), 401)
        return list(zip(epsilons.tolist(), mechanism.deltas(epsilons).tolist(), strict=True))
    if not any(Fraction(entry["cost"]["rho"]) for entry in paid):
        return []
    # Another run might have spent all that was allowed. The delta covers any thresholds.
    rho = max(guarantee.rho, rho_within(guarantee.epsilon, guarantee.delta))
    return [
        (epsilon, min(1, delta + float(guarantee.delta))) for epsilon, delta in pairs_under_rho(float(rho))
    ]


def _is_fixed(paid: Sequence[Entry]) -> bool:
    tables = [entry for entry in paid if entry["part"] == "tables"]
    counted_rows_first = len(tables) > 1 and tables[0]["kind"] == "counts" and not tables[0]["columns"]
    return not counted_rows_first and all(
        entry["kind"] in _STEER_NOTHING
        and entry["part"].partition(".")[0] in ("check", "tables", "statistics")
        for entry in paid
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
