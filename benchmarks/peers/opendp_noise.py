"""Seconds for laplace SCALE DRAWS or gaussian SCALE DRAWS, scaled from 100,000; or for select SPREAD."""

import json
import sys
import time

import numpy as np
import opendp.prelude as dp

dp.enable_features("contrib")
job, number = sys.argv[1], int(sys.argv[2])
domain = dp.vector_domain(dp.atom_domain(T="i64"))
values = np.zeros(10**5, np.int64)
if job == "laplace":
    measurement = dp.m.make_laplace(domain, dp.l1_distance(T="i64"), float(number))
elif job == "gaussian":
    measurement = dp.m.make_gaussian(domain, dp.l2_distance(T="i64"), float(number))
else:
    measurement = dp.m.make_noisy_max(domain, dp.linf_distance(T="i64"), dp.max_divergence(), 1.0)
    values = np.random.default_rng(0).integers(0, number, 10**6)

times = []
for _ in range(5 if job == "select" else 1):  # the draws take it seconds
    start = time.perf_counter()
    measurement(values)
    times.append(time.perf_counter() - start)
print(json.dumps(min(times) * (1 if job == "select" else int(sys.argv[3]) / values.size)))
