import subprocess
import sys

PROGRAM = """
from hushtable.tables.compiling import compiled

loop = {"__name__": "hushtable.tables.loop"}
exec("def double(n): return 2 * n", loop)  # with no file, there is nowhere to cache it
print(compiled(loop["double"])(4), compiled(loop["double"])(5))
"""


def test_a_loop_that_cannot_be_cached_runs_and_compiling_is_announced_once():
    done = subprocess.run([sys.executable, "-c", PROGRAM], capture_output=True, text=True, check=True)
    assert done.stdout == "8 10\n"
    assert done.stderr == "Compiling for this machine, which takes a few seconds.\n"
