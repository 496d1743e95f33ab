"""When a search must stop, and the threads on which its kernels run meanwhile."""

import os
import signal
import threading
import time
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import ExitStack, contextmanager
from math import inf
from typing import Any, TypeAlias, TypeVar

import numpy as np
from numba.core import event

from mdl.search.outcome import Stopped
from mdl.search.settings import Settings

MILLISECOND = 1_000_000
"""Work is counted, never timed. One unit is one or two nanoseconds on a modest core."""

_T = TypeVar("_T")

Steps: TypeAlias = Generator[int, None, _T]
"""An activity that pauses often, each time with the work that it has done since it last did."""

POLL_SECONDS = 0.05
_REPORT_SECONDS = 0.25


class Budget:
    def __init__(self, settings: Settings, work: int, compiling: Callable[[], None]) -> None:
        self.timed = settings.time_limit is not None
        self.threads = int(settings.threads or cores())
        self.stopped: Stopped | None = None
        self.halt = np.zeros(1, dtype=np.int64)
        """Kernels return soon after this is set."""
        self.spent = 0
        self._report: Callable[[], None] | None = None
        self._work = inf if self.timed else work * settings.effort
        self._seconds = settings.time_limit or inf
        self._clock = _Clock(compiling)
        self._reported = 0.0
        self._pool = ThreadPoolExecutor(self.threads)
        self._aside: list[Future[Any]] = []

    @property
    def seconds(self) -> float:
        return self._clock.seconds()

    @property
    def share_done(self) -> float:
        return min(1.0, max(self.spent / self._work, self.seconds / self._seconds))

    def allow(self, work: int) -> int:
        """As much of `work` as is left."""
        return int(max(min(work, self._work - self.spent), MILLISECOND))

    def spend(self, work: int) -> None:
        self.spent += work
        seconds = self.seconds
        if self.spent >= self._work:
            self.stop("effort")
        elif seconds >= self._seconds:
            self.stop("time")
        elif self._report and seconds >= self._reported + _REPORT_SECONDS:
            self._reported = seconds
            self._report()

    def stop(self, reason: Stopped) -> None:
        self.stopped = self.stopped or reason
        self.halt[0] = 1

    def run(self, tasks: Sequence[Callable[[], _T]]) -> list[_T]:
        """The results in order. This thread stays free for the clock, signals and progress."""
        futures: list[Future[_T]] = [self._pool.submit(task) for task in tasks]
        while wait(futures, timeout=POLL_SECONDS).not_done:
            self.spend(0)
        return [future.result() for future in futures]

    def start_aside(self, task: Callable[[], _T]) -> list[Future[_T]]:
        """Set every thread but one to a task, unless an earlier such task still holds them."""
        if not all(future.done() for future in self._aside):
            return []
        self._aside = [self._pool.submit(task) for _ in range(self.threads - 1)]
        return self._aside

    @contextmanager
    def running(self) -> Iterator[None]:
        with ExitStack() as stack:
            stack.enter_context(self._pool)
            stack.callback(self.halt.fill, 1)
            stack.enter_context(event.install_listener("numba:compile", self._clock))
            if threading.current_thread() is threading.main_thread():
                for number in (signal.SIGINT, signal.SIGTERM):
                    earlier = signal.signal(number, self._interrupt)
                    stack.callback(signal.signal, number, earlier or signal.SIG_DFL)
            yield

    @contextmanager
    def reporting(self, report: Callable[[], None]) -> Iterator[None]:
        self._report = report
        try:
            yield
        finally:
            self._report = None

    def _interrupt(self, *_: Any) -> None:
        if self.stopped == "interrupt":
            raise KeyboardInterrupt
        self.stop("interrupt")


class _Clock(event.Listener):  # type: ignore[misc]
    """Stands still while a kernel compiles, so that a first run searches as long as any other."""

    def __init__(self, compiling: Callable[[], None]) -> None:
        self._announce: Callable[[], None] | None = compiling
        self._origin = time.monotonic()
        self._paused_at = 0.0
        self._compiles = 0

    def seconds(self) -> float:
        return (self._paused_at if self._compiles else time.monotonic()) - self._origin

    def on_start(self, _: Any) -> None:
        if self._announce:
            self._announce()
            self._announce = None
        if not self._compiles:
            self._paused_at = time.monotonic()
        self._compiles += 1

    def on_end(self, _: Any) -> None:
        if self._compiles == 1:
            self._origin += time.monotonic() - self._paused_at
        self._compiles -= 1


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
