"""The ways to choose a winner, compared."""

from hushtable.privacy.winners.chances import METHODS, chance_of_winner, method_named
from hushtable.privacy.winners.plot import plot_winners

__all__ = ["METHODS", "chance_of_winner", "method_named", "plot_winners"]
