"""How often independence is rejected at the 5% level, with and without allowing for the noise."""

import sys
from collections.abc import Iterator
from fractions import Fraction

import numpy as np
from scipy import stats

from benchmarks.harness import ROOT, Row
from hushtable.figures import Figures
from hushtable.inference import independence
from hushtable.inference.evidence import evidence_for
from hushtable.privacy.costs import Cost
from hushtable.tables import fourier, optimal

RELEASES = 2000
DRAWS = 199
NOISES = {
    "Laplace, epsilon 1": (Cost(epsilon=Fraction(1)), optimal),
    "Laplace, epsilon 0.1": (Cost(epsilon=Fraction(1, 10)), optimal),
    "Gaussian, rho 0.025": (Cost(rho=Fraction(1, 40)), optimal),
    "Fourier, epsilon 1": (Cost(epsilon=Fraction(1)), fourier),
}
# The table's shape, its people, the noise, and the weight of its diagonal, where 1 is independence.
CASES = [
    ((2, 2), 20, "Laplace, epsilon 1", 1),
    ((3, 4), 1000, "Laplace, epsilon 0.1", 1),
    ((3, 4), 1_000_000, "Laplace, epsilon 0.1", 1),
    ((10, 8), 300, "Laplace, epsilon 1", 1),
    ((3, 4), 100, "Gaussian, rho 0.025", 1),
    ((3, 4), 100_000, "Gaussian, rho 0.025", 1),
    ((10, 8), 1000, "Gaussian, rho 0.025", 1),
    ((3, 4), 1000, "Fourier, epsilon 1", 1),
    ((3, 4), 2000, "Laplace, epsilon 0.1", 2),
    ((3, 4), 1000, "Gaussian, rho 0.025", 2),
]


def run() -> Iterator[Row]:
    sys.path.append(str(ROOT / "tests"))
    from sampled_releases import releases, skewed

    for shape, people, noise, diagonal in CASES:
        cost, method = NOISES[noise]
        is_null = diagonal == 1
        made = releases(
            skewed(*shape, diagonal), people, cost, RELEASES if is_null else RELEASES // 4, method
        )
        p_values = [(independence(each, "a", "b", DRAWS).p_value, ordinary(each)) for each in made]
        ours, theirs = 100 * np.mean(np.array(p_values) <= 0.05, axis=0)
        kind = "Independent" if is_null else "Dependent"
        what = f"{kind}, {shape[0]} by {shape[1]}, {people:,} people, {noise}"
        target = {"at_most": 6} if is_null else {"at_least": 50}
        what += f": rejected (ordinary test: {theirs:.3g}%)"
        yield Row(what=what, ours=float(ours), unit="%", **target)


def ordinary(figures: Figures) -> float:
    """Pearson's test on the noisy table, rounded and cut at zero, less its empty rows and columns."""
    table = np.maximum(evidence_for(figures, ("a", "b")).cells.round(), 0)
    table = table[table.any(1)][:, table.any(0)]
    return stats.chi2_contingency(table, correction=False).pvalue if table.size else 1.0
