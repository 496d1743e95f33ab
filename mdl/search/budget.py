"""When a search must stop, and the threads on which its kernels run meanwhile."""

import threading
import time
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import ExitStack, contextmanager
from math import inf
from typing import Any, TypeAlias, TypeVar

import numpy as np
from numba.core import event

from mdl.kernels.kernel_cache import LOADING
from mdl.options import cores
from mdl.search.outcome import Stopped
from mdl.search.settings import Settings
from mdl.signals import interrupts_calling

MILLISECOND = 1_000_000
"""Work is counted, never timed. One unit is one or two nanoseconds on a modest core."""
DEFAULT_WORK = 3000 * MILLISECOND

_T = TypeVar("_T")

Resumable: TypeAlias = Generator[int, None, _T]
"""An activity that pauses often, each time with the work that it has done since it last did."""

POLL_SECONDS = 0.05
_REPORT_SECONDS = 0.25
_LEAST_SECONDS = 0.5
"""What other work must leave of a time limit, or a short one would find nothing."""


class Budget:
    """A repeatable search ends after `work` times its effort, and any other at its time limit."""

    def __init__(self, settings: Settings, work: int) -> None:
        self.repeatable = settings.repeatable
        self.threads = int(settings.threads or cores())
        self.stopped: Stopped | None = None
        self.halt = np.zeros(1, dtype=np.int64)
        """Kernels return soon after this is set."""
        self.link: Any = None
        """To the cluster, if there is one."""
        self.spent = 0
        self.clock = Clock()
        self._report: Callable[[], None] | None = None
        self._work = work * settings.effort if self.repeatable else inf
        by_time = min(work, (settings.time_limit or 0) * 1000 * MILLISECOND)
        self.planned_work = int(self._work if self.repeatable else by_time)
        """For sharing out among the parts of a search. Under a time limit, more may follow."""
        self._effort = settings.effort
        self._share_done = 0.0
        self._time_limit = settings.time_limit or inf
        self._seconds = inf
        self._stage_share = 1.0
        self._reported = 0.0
        self._pool = ThreadPoolExecutor(self.threads, initializer=self.clock.adopt_thread)
        self._aside: list[Future[Any]] = []

    def start(self, deadline: float | None = None) -> None:
        """Count time from now until `deadline` on `time.monotonic`, or else for the time limit."""
        limit, used = self._time_limit, self.seconds
        left = limit - used if deadline is None else deadline - self.clock.began - used
        self._seconds = max(left, min(limit, _LEAST_SECONDS), limit / 4)
        self.clock.restart()

    @property
    def seconds(self) -> float:
        return self.clock.seconds()

    @property
    def is_hurried(self) -> bool:
        """Whether the user is waiting, so that even the last touches must be cut short."""
        return self.stopped in ("time", "interrupt")

    @property
    def share_done(self) -> float:
        self._share_done = max(
            self._share_done, self.spent / self._work, self.seconds / self._seconds
        )
        return min(1.0, self._share_done)

    def raise_to(self, work: int) -> None:
        """Let a repeatable search spend at least `work` times its effort."""
        self._work = max(self._work, work * self._effort)

    def hold_back(self, seconds: float) -> None:
        """Leave so much of the time, but at most half, for the work that follows the search."""
        self._seconds -= min(seconds, self._seconds / 2)

    def extend(self, work: int) -> None:
        """Let a repeatable search spend `work` from now on, even if it had spent all."""
        self._work = max(self._work, self.spent + work)
        self._resume("effort")

    @contextmanager
    def stage(self, share: float) -> Iterator[None]:
        """Within it, time runs out at this share of the limit. Then the rest is there again."""
        self._stage_share = share
        try:
            yield
        finally:
            self._stage_share = 1.0
            if self.seconds < self._seconds:
                self._resume("time")

    def _resume(self, after: Stopped) -> None:
        if self.stopped == after:
            self.stopped, self.halt[0] = None, 0

    def allow(self, work: int) -> int:
        """As much of `work` as is left."""
        return int(max(min(work, self._work - self.spent), MILLISECOND))

    def spend(self, work: int) -> None:
        self.spent += work
        seconds = self.seconds
        if self.spent >= self._work:
            self.stop("effort")
        elif seconds >= self._seconds * self._stage_share:
            self.stop("time")
        elif self._report and seconds >= self._reported + _REPORT_SECONDS:
            self._reported = seconds
            self._report()

    def stop(self, reason: Stopped) -> None:
        """A proof outranks a limit. A signal outranks both, as more searches may be to come."""
        if not self.stopped or (reason in ("proved", "interrupt") and self.stopped != "interrupt"):
            self.stopped = reason
        self.halt[0] = 1

    def run(self, tasks: Sequence[Callable[[], _T]]) -> list[_T]:
        """Run tasks on the threads. This one stays free for the clock, signals and progress."""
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
            for kind in (LOADING, "numba:compile"):
                stack.enter_context(event.install_listener(kind, self.clock))
            stack.enter_context(interrupts_calling(self._interrupt))
            yield

    @contextmanager
    def reporting(self, report: Callable[[], None]) -> Iterator[None]:
        self._report = report
        try:
            yield
        finally:
            self._report = None

    def _interrupt(self) -> None:
        if self.stopped == "interrupt":
            raise KeyboardInterrupt
        self.stop("interrupt")


class Clock(event.Listener):  # type: ignore[misc]
    """Stands still while a kernel loads or compiles, so a first run searches as long as any.

    Numba tells every listener of every thread's compiling, so it heeds only the search's own.
    """

    def __init__(self) -> None:
        self.began = self._origin = time.monotonic()
        self._paused_at = 0.0
        self._pauses = 0
        self._threads = {threading.current_thread()}

    def adopt_thread(self) -> None:
        self._threads.add(threading.current_thread())

    def seconds(self) -> float:
        return (self._paused_at if self._pauses else time.monotonic()) - self._origin

    def restart(self) -> None:
        self._origin = time.monotonic()

    def on_start(self, _: Any = None) -> None:
        if threading.current_thread() not in self._threads:
            return
        if not self._pauses:
            self._paused_at = time.monotonic()
        self._pauses += 1

    def on_end(self, _: Any = None) -> None:
        if threading.current_thread() not in self._threads:
            return
        if self._pauses == 1:
            self._origin += time.monotonic() - self._paused_at
        self._pauses -= 1
