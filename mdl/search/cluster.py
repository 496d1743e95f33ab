"""A Dask client as the search uses it: data sent once, and tasks that can be left."""

import asyncio
import pickle
import threading
import time
import warnings
from collections import deque
from collections.abc import Callable, Collection, Iterator, Sequence
from concurrent.futures import CancelledError, Future as Call
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from importlib import import_module
from math import inf
from typing import Any, TypeVar, cast
from uuid import uuid4

from distributed import Client, Future, KilledWorker

from mdl.data.notices import notify
from mdl.errors import MdlError
from mdl.kernels.jit import EDITION
from mdl.search.budget import POLL_SECONDS, Budget

_T = TypeVar("_T")
TASK_NAME = "mdl"
"""Under this name Dask shows our tasks and calls."""
CONNECT_SECONDS = 4
_PATIENCE_SECONDS = 20
_COUNT_SECONDS = 0.5


class Link:
    def __init__(self, client: Client, budget: Budget) -> None:
        self._client = client
        self._budget = budget
        self.is_up = True
        self._threads: list[str] = []
        self._next_count = -inf
        self._empty_since: float | None = None
        self._fetch_seconds = 1.0
        self._ended = threading.Event()
        """Set whenever a task ends."""

    @contextmanager
    def or_give_up(self) -> Iterator[None]:
        """If the cluster is lost within, the search goes on without it."""
        try:
            yield
        except Exception as error:
            # A client that has lost its scheduler closes, and then raises errors of many types.
            if not isinstance(error, LOST) and self._client.status == "running":
                raise
            self.is_up = False
            cause = error if isinstance(error, LOST) else "the connection is closed"
            notify(f"The cluster is lost ({cause}); the search goes on on this machine.")

    def threads(self) -> list[str]:
        """A worker's address for each of its threads, as they were a moment ago."""
        if (now := self._budget.seconds) >= self._next_count:
            threads = self._client.nthreads()
            self._threads = [
                address for address in sorted(threads) for _ in range(threads[address])
            ]
            self._next_count = self._budget.seconds + _COUNT_SECONDS
            if threads or self._empty_since is None:
                self._empty_since = None if threads else now
            elif now > self._empty_since + _PATIENCE_SECONDS:
                raise OSError("no worker is left")
        return self._threads

    def send(self, value: object) -> Future:
        """As a task, which the scheduler can run again; scattered data would die with a worker."""
        with warnings.catch_warnings(action="ignore"):  # Dask advises against large tasks.
            return self._client.submit(bytes, pickle.dumps(value), pure=False)

    def start(
        self,
        function: Callable[..., Any],
        sent: Sequence[Future],
        call: Any,
        address: str,
        pinned: bool = False,
    ) -> Future:
        """Begin `function(pickles sent, *call)` on this worker or, unless pinned, on another."""
        future = self._client.submit(
            _checked_task(), list(sent), pickle.dumps((function, call)), pure=False,
            workers=address or None, allow_other_workers=bool(address) and not pinned,
        )  # fmt: skip
        ended = self._ended
        future.add_done_callback(lambda _: ended.set())
        return future

    def unfinished(self, futures: Collection[Future]) -> list[Future]:
        """Raises what any of the others has raised."""
        for future in futures:
            if future.status in ("error", "cancelled"):
                future.result()
        return [future for future in futures if not future.done()]

    def call(self, function: Callable[..., _T], call: Any, address: str) -> Call[_T]:
        """Begin `function([], *call)` on a worker at once, though its threads are all busy."""
        pickled = pickle.dumps((function, call))

        async def run() -> _T:
            replies = await self._client.run(_checked_task(), [], pickled, workers=[address])
            return cast(_T, replies[address])

        return asyncio.run_coroutine_threadsafe(run(), self._client.loop.asyncio_loop)

    def replies(self, calls: dict[str, Call[_T]], seconds: float) -> dict[str, _T]:
        """Wait so long, and take out the calls that have ended. A dead worker's has no reply."""
        end = time.monotonic() + seconds
        while not self._budget.stopped and (left := end - time.monotonic()) > 0:
            time.sleep(min(left, POLL_SECONDS))
            self._budget.spend(0)
        replies = {}
        for address in [address for address, call in calls.items() if call.done()]:
            with suppress(OSError):
                replies[address] = calls.pop(address).result()
        return replies

    def _first_done(self, futures: Collection[Future]) -> dict[Future, Any]:
        """The results of those that have ended, as soon as one has. Empty if stopped."""
        while not self._budget.stopped:
            self._ended.clear()
            self._budget.spend(0)
            try:
                if done := [future for future in futures if future.done()]:
                    return {future: future.result(timeout=self._fetch_seconds) for future in done}
            except TimeoutError:
                # A result can be lost with its worker, or be slow to travel.
                self._fetch_seconds *= 2
                if self._fetch_seconds > 2 * _PATIENCE_SECONDS:
                    raise OSError("results take too long to arrive") from None
            self._ended.wait(POLL_SECONDS)
            self.threads()  # This raises once no worker has been left for long.
        return {}

    def run(
        self, function: Callable[..., _T], sent: Sequence[Future], calls: Sequence[Any]
    ) -> list[_T]:
        """`function(pickles sent, *call)` for each call, over all threads. Empty if stopped."""
        threads = (self.threads() or [""])[: len(calls)]
        # A task costs Dask about as much as a short call takes, so each thread gets only one.
        futures = [
            self.start(_call_each, sent, (function, calls[at :: len(threads)]), address)
            for at, address in enumerate(threads)
        ]
        results: dict[Future, list[_T]] = {}
        while left := [future for future in futures if future not in results]:
            if not (done := self._first_done(left)):
                return []
            results |= done
        return [results[futures[at % len(threads)]][at // len(threads)] for at in range(len(calls))]

    def tell_workers(self, function: Callable[[], None]) -> None:
        """Call a function on each worker that can still be reached."""
        if self.is_up and self._client.status == "running":
            with suppress(*LOST):
                self._client.run(function, on_error="ignore")


@contextmanager
def connect(cluster: Any, budget: Budget) -> Iterator[Link]:
    with _client_of(cluster) as client:
        yield Link(client, budget)


def mapped(cluster: Any, function: Callable[..., _T], calls: Sequence[Any]) -> Iterator[_T]:
    """`function(*call)` for each call in turn. Dask runs a task again if its worker dies."""
    with _client_of(cluster) as client:
        tasks = [pickle.dumps((_call_each, (partial(_call, function), [call]))) for call in calls]
        futures = deque(
            client.map(partial(_checked_task(), []), tasks, pure=False, key=f"mdl-{uuid4().hex}")
        )
        try:
            while futures:
                yield futures.popleft().result()[0]
        except LOST as error:
            raise MdlError(f"the cluster was lost while it read the table: {error}") from None


def _call(function: Callable[..., _T], _: list[bytes], *call: Any) -> _T:
    return function(*call)


@contextmanager
def _client_of(cluster: Any) -> Iterator[Client]:
    """To a scheduler's address, or the client itself, which then stays open."""
    with ExitStack() as stack:
        client = cluster
        try:
            if not isinstance(client, Client):
                client = Client(str(client), timeout=CONNECT_SECONDS, set_as_default=False)
                stack.enter_context(client)
            if client.status == "closed":
                raise OSError("the client is closed")
            client.wait_for_workers(1, timeout=CONNECT_SECONDS)
            _check_workers(client)
        except (OSError, ValueError) as error:
            cause = str(error).splitlines()[0]
            raise MdlError(f"cannot use the Dask cluster at {cluster}: {cause}") from None
        yield client


def _call_each(sent: list[bytes], function: Callable[..., _T], calls: Sequence[Any]) -> list[_T]:
    return [function(sent, *call) for call in calls]


def _check_workers(client: Client) -> None:
    """A worker that read its tasks in another way could return a false proof."""
    answers = client.run(_checked_task(), [], pickle.dumps((len, ())), on_error="return")
    for address, answer in answers.items():
        if isinstance(answer, Exception):
            raise OSError(f"the worker {address} does not have this version of mdl")


LOST = (OSError, ImportError, CancelledError, KilledWorker)
"""What Dask raises when the scheduler is gone, or a task keeps losing or refusing workers."""


def _checked_task() -> Callable[[list[bytes], bytes], Any]:
    """A worker may join at any time, so every task checks its version before it reads anything.

    A nested function travels as code, and so runs on a worker with any version of mdl, or none.
    """
    ours = EDITION

    def task(sent: list[bytes], pickled: bytes) -> Any:
        theirs = None
        with suppress(Exception):
            theirs = import_module("mdl.kernels.jit").EDITION
        if theirs != ours:
            raise ImportError("a worker does not have this version of mdl")
        function, call = pickle.loads(pickled)
        return function(sent, *call)

    task.__name__ = TASK_NAME
    return task
