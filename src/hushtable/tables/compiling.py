"""Numba, for hot loops after the noise. Importing this loads it."""

import functools
import logging
from collections.abc import Callable
from typing import ParamSpec, TypeVar, cast

import numba
from numba.core import event

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


def compiled(loop: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Compiled at its first call, and kept on disk where there is a folder to keep it in."""
    try:
        fast = numba.njit(cache=True, fastmath=True)(loop)
    except RuntimeError:  # a read-only install, and no home
        fast = numba.njit(fastmath=True)(loop)
    return cast(Callable[Arguments, Result], fast)


class _Announcer(event.Listener):
    def on_start(self, event: event.Event) -> None:
        if event.data["dispatcher"].py_func.__module__.startswith(f"{__package__}."):
            _announce()

    def on_end(self, event: event.Event) -> None:
        pass


@functools.cache
def _announce() -> None:
    logging.getLogger("hushtable").warning("Compiling for this machine, which takes a few seconds.")


event.register("numba:compile", _Announcer())  # type: ignore[no-untyped-call]
