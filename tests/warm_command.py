"""The real command, forked from a parent that has already run it once, so that a run skips the imports.

As a program this is that parent. Each line of its input asks for runs that start together, and each line
of its output says how they ended. A run ends as any process does, with its exit handlers and tracebacks.
"""

import ctypes
import json
import os
import pkgutil
import signal
import subprocess
import sys
import tempfile
import time
from dataclasses import asdict, dataclass
from pathlib import Path

STAGES = {
    "plan": "hushtable.api.plan:Plan.load",
    "open": "hushtable.curator.curator:Curator.__enter__",
    "scan": "hushtable.pipeline.job:Job.read",
    "charge": "hushtable.ledger:Ledger.charge",
    "measure": "hushtable.pipeline.job:Job.measure",
    "store": "hushtable.ledger:Ledger.store",
    "estimate": "hushtable.pipeline.job:Job.figures",
    "write": "hushtable.pipeline.publishing.write_release",
    "swap": "hushtable.release.destination._swap",
    "finish": "hushtable.ledger:Ledger.finish",
    "exit": "hushtable.cli.releasing.say",
}
"""Each stage of a release, and the call that opens it."""


@dataclass
class Run:
    """`at` gives Python to run as a stage opens. `stop` is a signal, a stage, and the seconds into it."""

    folder: str
    words: list[str]
    at: dict[str, str]
    stop: tuple[int, str, float] | None = None


@dataclass
class Ending:
    status: int
    said: str
    stages: dict[str, float]
    """The seconds spent in each stage that was reached, in order."""


class WarmCommand:
    def __init__(self, folder, words):
        """The first run is `words` in `folder`. Every run's TMPDIR is `tmp` in its own folder."""
        self._parent = subprocess.Popen(
            [sys.executable, __file__, *words], cwd=folder, stdin=subprocess.PIPE, stdout=subprocess.PIPE
        )

    def together(self, runs):
        self._parent.stdin.write(json.dumps([asdict(run) for run in runs], default=str).encode() + b"\n")
        self._parent.stdin.flush()
        return [Ending(*each) for each in json.loads(self._parent.stdout.readline())]

    def __call__(self, folder, *words, stop=None, **at):
        return self.together([Run(folder, words, at, stop)])[0]

    def close(self):
        self._parent.communicate()


def heed_permissions():
    """Root passes every check of a file's mode until it gives up its capabilities."""
    if os.geteuid() == 0:
        assert not ctypes.CDLL(None).capset((ctypes.c_uint32 * 2)(0x20080522, 0), (ctypes.c_uint32 * 6)())


def fill_disk(room=0):
    """From now on no file can grow past `room` bytes."""
    import resource

    resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))


def _announce(stage, call, news, code):
    owner, name = call.rsplit(".", 1)
    owner = pkgutil.resolve_name(owner)
    step = getattr(owner, name)

    def announced(*given, **named):
        os.write(news, f"{stage} {time.monotonic()}\n".encode())
        exec(code, globals())
        return step(*given, **named)

    setattr(owner, name, announced)


def _start(run):
    (said, saying), (news, telling) = os.pipe(), os.pipe()
    if child := os.fork():
        os.close(saying)
        os.close(telling)
        return child, os.fdopen(said), os.fdopen(news)
    os.dup2(saying, 1)
    os.dup2(saying, 2)
    signal.alarm(120)  # a run that hangs fails its test
    os.chdir(run.folder)
    os.environ["TMPDIR"], tempfile.tempdir = str(Path("tmp").absolute()), None
    for stage, call in STAGES.items():
        _announce(stage, call, telling, run.at.get(stage, ""))
    sys.argv[1:] = run.words
    sys.exit(main())


def _ending(run, child, said, news):
    opened = {}
    for stage, moment in map(str.split, news):
        opened[stage] = float(moment)
        if run.stop and stage == run.stop[1]:
            time.sleep(max(0, opened[stage] + run.stop[2] - time.monotonic()))
            os.kill(child, run.stop[0])
    ends = [*opened.values(), time.monotonic()][1:]
    stages = {stage: end - start for (stage, start), end in zip(opened.items(), ends, strict=True)}
    with said, news:
        return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), said.read(), stages


if __name__ == "__main__":
    import contextlib
    import gc
    import io

    from hushtable.cli import app, main

    signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job inherits it as ignored
    with contextlib.redirect_stdout(io.StringIO()):
        app(standalone_mode=False)
    gc.freeze()
    for line in sys.stdin:
        runs = [Run(**each) for each in json.loads(line)]
        started = [_start(run) for run in runs]
        print(json.dumps([_ending(run, *each) for run, each in zip(runs, started, strict=True)]), flush=True)
