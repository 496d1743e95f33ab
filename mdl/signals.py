"""Which signals end a search early, so that it keeps its best program so far.

In Python only Ctrl-C does, and only if the application has no handler of its own. The command adds
SIGTERM and SIGHUP.
"""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

_stops: list[Callable[[], None]] = []


def _interrupt(*_: Any) -> None:
    if not _stops:
        raise KeyboardInterrupt
    _stops[-1]()


def _take_over(stack: ExitStack, number: int, default: Any) -> None:
    if signal.getsignal(number) == default:
        signal.signal(number, _interrupt)
        stack.callback(signal.signal, number, default)


@contextmanager
def interrupts_calling(stop: Callable[[], None]) -> Iterator[None]:
    with ExitStack() as stack:
        if threading.current_thread() is threading.main_thread():
            _stops.append(stop)
            stack.callback(_stops.pop)
            _take_over(stack, signal.SIGINT, signal.default_int_handler)
        yield


@contextmanager
def terminations_as_interrupts() -> Iterator[None]:
    with ExitStack() as stack:
        for name in ("SIGTERM", "SIGHUP"):
            if hasattr(signal, name) and threading.current_thread() is threading.main_thread():
                _take_over(stack, getattr(signal, name), signal.SIG_DFL)
        yield
