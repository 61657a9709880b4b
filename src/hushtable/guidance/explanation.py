"""A guarantee in plain words, and the same figures as JSON."""

import math
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from hushtable.guidance.risk import Risk, pair_under_rho, pairs_under_rho
from hushtable.privacy.amounts import format_amount
from hushtable.privacy.attacker import at_most, best_success

_PRIORS = (0.001, 0.01, 0.1, 0.5)
_SHOWN_FALSE_ALARMS = (0.001, 0.01, 0.05, 0.25)
_FALSE_ALARMS = (0.0, 0.001, 0.005, 0.01, 0.02, *(step / 20 for step in range(1, 21)))
_DISTANCES = (0.1, 0.25, 0.5, 1, 2, 5)  # in units of the stated distance
_WEAK = 0.99

_LIMITS = (
    "The guarantee belongs to the process that makes the figures, not to any one table. It limits what your "
    "taking part adds to anyone's knowledge of you. It does not stop harm from true facts about the "
    "population, nor a good model from predicting things about you. Each further release adds to the loss."
)
_LOCAL_LIMITS = (
    "The guarantee belongs to the way each answer is randomized before it is sent, so it holds even against "
    "whoever collects the answers. It does not hide that you took part, nor what can be predicted about you "
    "from other people's answers. Each further report from you adds to the loss."
)
_LOCATION_LIMITS = (
    "The guarantee belongs to the way each location is blurred before it is sent. It hides where you were "
    "among nearby places, not which area you were in, nor that you reported. Each further report adds to the "
    "loss: many reports from one place, such as a home, give it away."
)
_DELTA = (
    'Delta is not simply "the chance that it fails". It is slack: any outcome can be that much more likely '
    "than epsilon alone allows. Keep it far below one in the number of people."
)


@dataclass(frozen=True)
class Explanation:
    """A paragraph that starts with a space is a row of a table."""

    figures: dict[str, Any]
    paragraphs: list[str]

    def after(self, *paragraphs: str, **figures: object) -> "Explanation":
        return Explanation(self.figures | figures, [*paragraphs, *self.paragraphs])


def explain(
    risk: Risk, prior: float | None, *, secret: str | None = None, local: bool = False
) -> Explanation:
    """`secret` is what the attacker wants to know."""
    epsilon, delta = risk.pairs[0]
    attack = (
        "sees your report and wants to know which of two answers you really gave"
        if local
        else f"knows everyone else's data and wants to know {secret or 'whether you are in the data'}"
    )
    priors = _PRIORS if prior is None else (prior,)
    unless = f" (in all but {at_most(risk.exceptions)} of releases)" if delta else ""
    stated = f"epsilon {epsilon:.5g}" + f", delta {delta:.4g}".replace("e-0", "e-") * bool(delta)
    paragraphs = [
        f"At {stated}: suppose that someone {attack}.",
        f"Guessing at even odds, they are right at most {at_most(risk.success)} of the time. Tossing a coin "
        f"gives 50%.{' That is next to no protection.' * (risk.success > _WEAK)}",
        f"How sure they can become{unless}:",
        *(
            f" {_percent(each):>7} sure before: at most {at_most(risk.posterior(each))} after"
            for each in priors
        ),
        "How many real cases any test of theirs can catch:",
        *(
            f" {_percent(rate):>7} false alarms: at most {at_most(risk.true_positive_rate(rate))} caught"
            for rate in _SHOWN_FALSE_ALARMS
        ),
        _LOCAL_LIMITS if local else _LIMITS,
        *[_DELTA] * bool(delta),
    ]
    return Explanation(_figures(risk, prior), paragraphs)


def explain_rho(rho: Fraction, delta: Fraction, prior: float | None, local: bool) -> Explanation:
    risk = Risk([pair_under_rho(float(rho), delta), *pairs_under_rho(float(rho))])
    return explain(risk, prior, local=local).after(
        f"Rho {format_amount(rho)} is a stronger promise than the epsilon and delta that it implies. "
        "These figures use rho.",
        rho=float(rho),
    )


def explain_location(per_metre: float, within: float | None, prior: float | None) -> Explanation:
    """Two places r apart are as hard to tell apart as two answers at epsilon = r * `per_metre`."""
    metres = within or float(f"{1 / (per_metre or 1):.1g}")
    risk = Risk([(per_metre * metres, 0.0)])
    successes = {metres * factor: best_success(per_metre * metres * factor) for factor in _DISTANCES}
    belief = 0.1 if prior is None else prior
    paragraphs = [
        f"At epsilon {per_metre:.4g} per metre, which is epsilon {per_metre * metres:.5g} within "
        f"{_length(metres)}: suppose that someone sees your blurred location and wants to know at which of "
        "two places you really were.",
        "Guessing at even odds, where tossing a coin gives 50%, they are right this often:",
        *(f" {_length(apart):>9} apart: at most {at_most(chance)}" for apart, chance in successes.items()),
        f"If they were {_percent(belief)} sure of one of two places {_length(metres)} apart, they can become "
        f"at most {at_most(risk.posterior(belief))} sure.",
        _LOCATION_LIMITS,
    ]
    by_distance = [{"metres": apart, "success": chance} for apart, chance in successes.items()]
    more = {"epsilon_per_metre": per_metre, "within": metres, "by_distance": by_distance}
    return Explanation(_figures(risk, prior) | more, paragraphs)


def tolerated(success: float, epsilon: float) -> str:
    return (
        f"To hold an attacker's best guess to {_percent(success)}, use an epsilon of at most "
        f"{math.floor(epsilon * 10**4) / 10**4:g}."
    )


def _figures(risk: Risk, prior: float | None) -> dict[str, Any]:
    (epsilon, delta), belief = risk.pairs[0], 0.5 if prior is None else prior
    return {
        "epsilon": epsilon,
        "delta": delta,
        "success": risk.success,
        "prior": belief,
        "posterior": risk.posterior(belief),
        "posterior_exceptions": risk.exceptions,
        "curve": [{"fpr": rate, "tpr": risk.true_positive_rate(rate)} for rate in _FALSE_ALARMS],
    }


def _percent(chance: float) -> str:
    return f"{chance * 100:.6g}%"


def _length(metres: float) -> str:
    return f"{metres / 1000:,g} km" if metres >= 1000 else f"{metres:g} m"
