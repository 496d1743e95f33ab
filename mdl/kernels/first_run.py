"""What happens when a search lacks a kernel: a notice, and help from a second process.

A search compiles each kernel when it first calls it. Numba does that on one thread, so meanwhile a
second process compiles the improver's, which a search comes to last. The search waits for that
process rather than compile one of the two annealers too, as they are large.
"""

import logging
import os
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from time import sleep
from typing import Any

from numba.core import event

from mdl.kernels.jit import KERNELS, cache_of
from mdl.kernels.kernel_cache import MISSING, KernelCache, writable_folder
from mdl.options import cores

ANNEALERS = ("rules.improve.anneal._anneal", "search.atoms.vote_annealing._anneal")

_COMPILING = (
    "Compiling the kernels that this search needs, in about 20 s. Later runs will find them ready."
)
_UNKEPT = (
    "Compiling the kernels that this search needs. No folder can keep them, so later runs will "
    "compile them too; set NUMBA_CACHE_DIR to one that you can write."
)


class _Misses(event.Listener):  # type: ignore[misc]
    def __init__(self, tell: Callable[[KernelCache], None] | None) -> None:
        self._tell = tell
        self._is_first = True
        self.helper: subprocess.Popen[bytes] | None = None

    def on_start(self, missing: Any) -> None:
        cache: KernelCache = missing.data
        if self._tell:
            self._tell(cache)
        if self._is_first:
            self._is_first, folder = False, writable_folder()
            if not self._tell:
                # This is about the machine, so it is no notice for a model to keep.
                logging.getLogger("mdl").warning(_COMPILING if folder else _UNKEPT)
            if folder and cores() > 1 and cache.name not in ANNEALERS and _lacks_annealers():
                with suppress(OSError):
                    self.helper = _start_helper()
        if self.helper and cache.name in ANNEALERS:
            while self.helper.poll() is None and not cache.is_stored():
                sleep(0.05)

    def on_end(self, _: Any) -> None:
        pass


@contextmanager
def first_run(tell: Callable[[KernelCache], None] | None = None) -> Iterator[None]:
    """`tell` is called for each kernel that is missing, in place of the one notice."""
    misses = _Misses(tell)
    try:
        with event.install_listener(MISSING, misses):
            yield
    finally:
        if misses.helper:
            misses.helper.kill()
            misses.helper.wait()


def _lacks_annealers() -> bool:
    return any(c.name in ANNEALERS and not c.is_stored() for c in map(cache_of, KERNELS))


def _start_helper() -> subprocess.Popen[bytes]:
    """In a session of its own, since Ctrl-C would waste the kernel that the search waits for."""
    command, quiet = [sys.executable, "-P", "-m", "mdl.precompile"], subprocess.DEVNULL
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))}
    return subprocess.Popen(
        command, env=environment, stdin=quiet, stdout=quiet, stderr=quiet, start_new_session=True
    )
