"""Gets the kernels ready before a search's clock starts."""

import os
import subprocess
import sys
from collections.abc import Callable
from contextlib import ExitStack, suppress

import numpy as np

from mdl.coding.code import Code
from mdl.data.notices import notify
from mdl.data.sources import read_table
from mdl.language.grammar import Grammar
from mdl.language.program import Label, Program
from mdl.search.budget import MILLISECOND, Budget, cores
from mdl.search.exact.plan import cheapest_on_top
from mdl.search.exact.prover import Prover
from mdl.search.improve.improver import Improver
from mdl.search.jit import is_cached
from mdl.search.ladder import ColumnLadders
from mdl.search.settings import Settings
from mdl.search.task import Task
from mdl.search.workers import Workers

_is_warm = False


def warm_up(compiling: Callable[[], None]) -> float:
    """Load the kernels, or compile them, and return the seconds that loading took.

    Numba compiles on one thread, so a second process compiles the solver into the cache meanwhile.
    """
    global _is_warm
    if _is_warm:
        return 0.0
    with ExitStack() as stack:

        def share_the_work() -> None:
            compiling()
            if not is_cached(cheapest_on_top):
                notify(
                    "No folder can keep the kernels, so later runs will compile them too; "
                    "set NUMBA_CACHE_DIR to one that you can write."
                )
            elif cores() > 1:
                with suppress(OSError):
                    stack.enter_context(_solver_compiler())

        seconds = _rehearse(share_the_work, prove=False)
    _is_warm = True
    return seconds


def _solver_compiler() -> subprocess.Popen[bytes]:
    return subprocess.Popen(
        [sys.executable, "-P", "-m", __name__],
        env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    )


def _rehearse(compiling: Callable[[], None], prove: bool) -> float:
    settings = Settings(threads=1, max_bits=24)
    budget = Budget(settings, 1000 * MILLISECOND, compiling)
    with budget.running():
        cells = np.indices((3, 3)).reshape(2, -1).T
        table = read_table(cells, cells.prod(axis=1) % 3 == 1)
        code = Code(Grammar.load("classifier"), table.schema)
        task = Task(table.rows, table.label_indices(), code, settings, [1, 1])
        task.offer(Program("label", (Label(table.schema.labels[0]),)))
        ladders, workers = ColumnLadders(task), Workers(settings, budget)
        if prove:
            steps = Prover(task, budget, ladders, workers.crew).by_length()
        else:
            steps = Improver(task, budget, ladders, workers.anneal, 1).run([0])
        for _ in steps:
            pass
    return budget.seconds


if __name__ == "__main__":
    _rehearse(lambda: None, prove=True)
    cheapest_on_top(np.zeros(1, dtype=np.int64), np.zeros((3, 1), dtype=np.int64))
