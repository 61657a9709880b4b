"""Times one piece of work, cold and warm, in a process of its own. It needs only the standard library."""

import json
import sys
import time

WARM_CALLS, PATIENCE = 5, 2


def report(features):
    """For FEATURE FILE on the command line, print when the first answer came and a later call's least time.

    Work that takes seconds is not repeated, and its first call counts as warm.
    """
    work, path = features[sys.argv[1]], sys.argv[2]
    times, answered = [], None
    while len(times) <= WARM_CALLS and sum(times) < PATIENCE:
        start = time.perf_counter()
        work(path)
        times.append(time.perf_counter() - start)
        answered = answered or time.time()
    print(json.dumps([answered, min(times)]))
