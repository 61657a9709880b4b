"""Cases that need no plan for each trial: one call gives many independent trials."""

import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from hushtable import local, noise
from hushtable.api.plan import Plan
from hushtable.api.scaling import scaled_design
from hushtable.arrays import Floats, Integers
from hushtable.curator.regression.matrices import MatrixCurator
from hushtable.privacy.costs import ZERO, Cost
from hushtable.statistics.regression.weighting import weighted_sums

_METRES_IN_A_THOUSANDTH_OF_A_DEGREE = 110.575  # of latitude, at the equator, rounded up
_PER_METRE = 0.01
_MOST_GROUPS = 10_000
_SAMPLED = """
[privacy]
epsilon = 1
sample = 0.1
[columns]
group = {{ range = [0, {last}], integer = true }}
[statistics.rows]
count = true
by = "group"
"""


@dataclass(frozen=True)
class DirectCase:
    """`batch(neighbour, n)` gives n outputs."""

    name: str
    batch: Callable[[Any, int], Any]
    neighbours: tuple[Any, Any]
    epsilon: float = 1
    effort: float = 20


def _reports(answer: Any, count: int, **question: Any) -> Integers:
    reports = local.randomize([answer] * count, epsilon=1, **question)
    return np.column_stack([reports.starts, reports.steps])


def _blurred(latitude: float, count: int, points: int = 1, **options: Any) -> Floats:
    """Each trial is one person, with `points` at the same place."""
    latitudes, person = np.full(count * points, latitude), np.arange(count).repeat(points)
    blurred = local.blur(latitudes, np.zeros_like(latitudes), _PER_METRE, person=person, **options)
    return np.column_stack(blurred).reshape(count, -1)


def _sampled_counts(rows: int, count: int) -> Floats:
    """Each trial is a group of identical rows. One release counts many groups, each on its own coins."""
    groups = min(count, _MOST_GROUPS)
    with tempfile.TemporaryDirectory() as folder:
        data = Path(folder, "data.csv")
        data.write_text("group\n" + "".join(f"{group}\n" * rows for group in range(groups)), encoding="utf-8")
        release = Plan(_SAMPLED.format(last=max(groups - 1, 1)), folder).publish(data)
    counts = release.figures.measurements[-1].scaled[:groups]
    return counts if groups == count else np.append(counts, _sampled_counts(rows, count - groups))


def _array_sums(rows: list[list[float]], count: int, **bounds: Any) -> Integers:
    """What `LinearRegression.fit` measures, from rows of x and y. A whole fit is too slow to repeat."""
    design, scaling = scaled_design(1, y_range=(-1, 1), intercept=False, **bounds)
    cells, cost = np.array(rows), Cost(epsilon=Fraction(1))
    curator, sums = MatrixCurator(cells[:, :1], cells[:, 1], design, scaling), weighted_sums(design, cost)
    return np.array([curator.measure(sums, cost, ZERO).values for _ in range(count)])


_WILD_ROW = [[0.5, 0.5]], [[0.5, 0.5], [99, -99]]
_NEARBY = (0.0, 0.001), _PER_METRE * _METRES_IN_A_THOUSANDTH_OF_A_DEGREE

DIRECT_CASES = [
    DirectCase("discrete_laplace", lambda count, n: count + noise.discrete_laplace(1, n), (0, 1)),
    DirectCase("sample", _sampled_counts, (0, 1), effort=6),
    DirectCase("sample, identical rows", _sampled_counts, (3, 4), effort=6),
    DirectCase(
        "LinearRegression, x_range", partial(_array_sums, x_range=(-1, 1), x_norm=None), _WILD_ROW, effort=2
    ),
    DirectCase("LinearRegression, x_norm", partial(_array_sums, x_range=None, x_norm=1), _WILD_ROW, effort=2),
    DirectCase("randomize, two levels", partial(_reports, levels=["no", "yes"]), ("no", "yes")),
    DirectCase("randomize, many levels", partial(_reports, levels=range(12)), (0, 1)),
    DirectCase("randomize, an unlisted answer", partial(_reports, levels=["no", "yes"]), ("no", "?")),
    DirectCase("randomize, a number", partial(_reports, range=(0, 10)), (-99, 99)),
    DirectCase("blur", _blurred, *_NEARBY),
    DirectCase("blur, in a region", partial(_blurred, region=(0, -0.001, 0.001, 0.001)), *_NEARBY),
    DirectCase("blur, a person", partial(_blurred, points=2), *_NEARBY),
]
