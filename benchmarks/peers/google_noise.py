"""Google's seconds for so many draws, scaled from 100,000: laplace SCALE DRAWS or gaussian SCALE DRAWS."""

import json
import sys
import time

from pydp.algorithms.numerical_mechanisms import GaussianMechanism, LaplaceMechanism

TIMED = 100_000
kind, scale, draws = sys.argv[1], float(sys.argv[2]), int(sys.argv[3])
mechanism = (
    LaplaceMechanism(1.0, scale)
    if kind == "laplace"
    else GaussianMechanism.create_from_standard_deviation(scale)
)
start = time.perf_counter()
for _ in range(TIMED):
    mechanism.add_noise(0)
print(json.dumps((time.perf_counter() - start) * draws / TIMED))
