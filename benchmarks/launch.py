"""Time a command from a small parent: a child's peak memory starts at that of the process that forks it.

MEGABYTES COMMAND: unless it is 0, the command's whole address space is capped at that.
"""

import json
import resource
import subprocess
import sys
import time

if cap := int(sys.argv[1]) * 10**6:
    resource.setrlimit(resource.RLIMIT_AS, (cap, cap))
start = time.perf_counter()
done = subprocess.run(sys.argv[2:], capture_output=True, text=True, check=False)
elapsed = time.perf_counter() - start
if done.returncode:
    sys.exit(done.stderr)
per_megabyte = 2**20 if sys.platform == "darwin" else 2**10
print(json.dumps([elapsed, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / per_megabyte]))
