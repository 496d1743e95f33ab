"""Numbered tasks shared among this process and a few more.

The others are new interpreters, since `multiprocessing` would run a user's script again. The work
reaches them through a pipe, and they end when it closes. So however this process ends, it leaves
neither a worker nor a copy of the table behind.
"""

import os
import pickle
import subprocess
import sys
from collections.abc import Callable
from contextlib import ExitStack, suppress
from typing import IO, TypeVar, cast

Done = TypeVar("Done")

_SERVE = """
import os, pickle, sys, threading
results = os.fdopen(os.dup(1), "wb")
os.dup2(2, 1)
pickled = pickle.load(sys.stdin.buffer)
threading.Thread(target=lambda: os.read(0, 1) or os._exit(1), daemon=True).start()
work = pickle.loads(pickled)
with results:
    results.write(pickle.dumps({int(task): work(int(task)) for task in sys.argv[1:]}))
"""


def shared_out(
    count: int, processes: int, here: Callable[[int], Done], there: Callable[[int], Done]
) -> list[Done]:
    """The result of each task. One that another process cannot do, for any cause, is done here."""
    with ExitStack() as stack:
        others: dict[range, IO[bytes]] = {}
        with suppress(OSError, pickle.PicklingError, AttributeError, TypeError):
            pickled = pickle.dumps(there) if processes > 1 else b""
            for tasks in (range(first, count, processes) for first in range(1, processes)):
                stack.enter_context(suppress(BrokenPipeError))
                process = stack.enter_context(_started(tasks))
                stack.callback(process.kill)
                pickle.dump(pickled, pipe := cast(IO[bytes], process.stdin))
                pipe.flush()
                others[tasks] = cast(IO[bytes], process.stdout)
        done = {task: here(task) for task in range(count) if not any(task in t for t in others)}
        for results in others.values():
            with suppress(EOFError, pickle.UnpicklingError):
                done |= pickle.loads(results.read())
    return [done[task] if task in done else here(task) for task in range(count)]


def _started(tasks: range) -> "subprocess.Popen[bytes]":
    return subprocess.Popen(
        [sys.executable, "-P", "-c", _SERVE, *map(str, tasks)],
        env=os.environ | {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
    )
