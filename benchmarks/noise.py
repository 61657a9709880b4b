"""Exact, secure noise and selection beside NumPy's insecure samplers and the peers' secure ones.

Our time is the least of five calls, so it leaves out the table that a first call builds.
"""

from collections.abc import Iterator
from functools import partial

import numpy as np

from benchmarks.harness import Race, fastest, peer, seconds
from hushtable.noise import discrete_gaussian, discrete_laplace, exponential_mechanism, permute_and_flip

DRAWS = 10**7
SAMPLERS = {"laplace": discrete_laplace, "gaussian": lambda sigma, size: discrete_gaussian(sigma**2, size)}


def run() -> Iterator[Race]:
    generator = np.random.default_rng()
    for kind, insecure in [("laplace", generator.laplace), ("gaussian", generator.normal)]:
        for scale in [1, 10, 300, 10**6]:
            yield Race(
                what=f"10 million {kind.title()} draws, scale {scale:,}",
                ours=[seconds(partial(SAMPLERS[kind], scale, DRAWS))],
                peer=fastest(
                    {
                        "OpenDP, scaled": peer("opendp_noise.py", kind, scale, DRAWS),
                        "Google, scaled": peer(
                            "google_noise.py", kind, scale, DRAWS, environment="python_dp"
                        ),
                    }
                ),
                plain=("NumPy, insecure", seconds(partial(insecure, 0, scale, DRAWS))),
                of_peer=1 / 100,
                of_plain=1 / 2 if scale <= 300 else None,
            )
    for spread in [10, 1000, 10**9]:
        scores = np.random.default_rng(0).integers(0, spread, 10**6)
        yield Race(
            what=f"The winner of a million scores below {spread:,}: permute-and-flip, exponential",
            ours=[
                seconds(partial(select, scores, 1)) for select in (permute_and_flip, exponential_mechanism)
            ],
            peer=("OpenDP", peer("opendp_noise.py", "select", spread)),
            plain=("NumPy", seconds(scores.argmax)),
        )
