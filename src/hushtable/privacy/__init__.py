"""The arithmetic of costs, and calculators for users.

`accounting/`, `attacker` and `winners` only describe guarantees. The other modules are in the trusted core.
Names load on first use: publishing needs few of them.
"""

import importlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from hushtable.privacy.accounting.conversions import (
        epsilon_from_rho,
        largest_rho,
        sampled_bit_chance,
        smallest_sigma,
    )
    from hushtable.privacy.accounting.mechanism import Mechanism, parallel, sequential
    from hushtable.privacy.accounting.noises import gaussian_noise, laplace_noise, randomized_response
    from hushtable.privacy.accounting.sensitivities import sensitivity
    from hushtable.privacy.attacker import best_success, epsilon_for_success, posterior, true_positive_rate
    from hushtable.privacy.winners import chance_of_winner, plot_winners

__all__ = [
    "Mechanism",
    "best_success",
    "chance_of_winner",
    "epsilon_for_success",
    "epsilon_from_rho",
    "gaussian_noise",
    "laplace_noise",
    "largest_rho",
    "parallel",
    "plot_winners",
    "posterior",
    "randomized_response",
    "sampled_bit_chance",
    "sensitivity",
    "sequential",
    "smallest_sigma",
    "true_positive_rate",
]

_LIGHTEST_FIRST = (
    "attacker",
    "accounting.sensitivities",
    "accounting.conversions",
    "winners",
    "accounting.mechanism",
    "accounting.noises",
)


def __getattr__(name: str) -> object:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    modules = (importlib.import_module(f"{__name__}.{home}") for home in _LIGHTEST_FIRST)
    return next(getattr(module, name) for module in modules if hasattr(module, name))


def __dir__() -> list[str]:
    return __all__
