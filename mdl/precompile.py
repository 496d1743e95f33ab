"""Searches of tiny tables that together call every kernel, and so compile it.

Run as a program, this is the second process of `first_run.py`.
"""

import gc
from collections.abc import Callable
from dataclasses import replace
from itertools import chain
from pathlib import Path

import numpy as np

from mdl.coding.code import Code
from mdl.data.table import Table
from mdl.errors import MdlError
from mdl.kernels.first_run import first_run
from mdl.kernels.jit import KERNELS, cache_of
from mdl.kernels.kernel_cache import KernelCache, writable_folder
from mdl.language.grammar import Grammar
from mdl.reading.sources import read_table
from mdl.rules.exact.ladders import cheapest_on_top
from mdl.rules.exact.plan import Skeleton
from mdl.rules.exact.prover import Prover
from mdl.rules.improve.anneal import Chain, Schedule, run_chain
from mdl.rules.improve.greedy import grow_trees
from mdl.rules.improve.improver import Improver
from mdl.rules.task import RuleTask
from mdl.rules.workers import Workers
from mdl.scorecards.search import ScorecardSearch
from mdl.scorecards.task import ScorecardTask
from mdl.search import estimates
from mdl.search.atoms.pool import Pool
from mdl.search.atoms.sweep import rank_columns
from mdl.search.atoms.target import SplitTarget
from mdl.search.atoms.vote_annealing import anneal_vote
from mdl.search.bank.bank import Bank
from mdl.search.budget import MILLISECOND, Budget
from mdl.search.layout import Layout
from mdl.search.settings import Settings

_SETTINGS = Settings(max_bits=24, threads=1)


def compile_all(report: Callable[[str, int, int], None] = lambda *_: None) -> list[Path]:
    """Compile the kernels that the cache lacks, load all, and return the folders that hold them.

    Before each is compiled, `report` gets its name, the number that are ready, and that of all.
    """

    def tell(missing: KernelCache) -> None:
        if not writable_folder():
            raise MdlError(
                "no folder can keep the kernels; set NUMBA_CACHE_DIR to one that you can write"
            )
        _check_saved()
        report(missing.name, sum(bool(kernel.signatures) for kernel in KERNELS), len(KERNELS))

    with first_run(tell):
        for search in _SEARCHES:
            search()
    _check_saved()
    return sorted({cache.folder for cache in map(cache_of, KERNELS) if cache.folder})


def _check_saved() -> None:
    for cache in map(cache_of, KERNELS):
        if cache.failure:
            raise MdlError(f"cannot write to {writable_folder()}: {cache.failure.strerror}")


def _table() -> Table:
    cells = np.indices((3, 3)).reshape(2, -1).T.repeat(20, axis=0)
    return read_table(cells, cells.prod(axis=1) % 3 == 1)


def _problem(grammar: str) -> tuple[Layout, Code]:
    table = _table()
    return Layout.of(table), Code(Grammar.load(grammar), table.schema)


def _rule_search(settings: Settings = _SETTINGS) -> tuple[RuleTask, Budget, Workers]:
    task = RuleTask(*_problem("classifier"), settings)
    task.offer(task.constants[0])
    budget = Budget(settings, 1000 * MILLISECOND)
    return task, budget, Workers(settings, budget)


def _proofs() -> None:
    task, budget, workers = _rule_search()
    [*Prover(task, budget, workers.solver).by_length()]
    cheapest_on_top(*np.zeros((4, 1), dtype=np.int64))


def _sweeps() -> None:
    random = np.random.default_rng(0)
    table = read_table(random.integers(1000, size=(300, 2)), random.random(300) < 0.5)
    for depth in (1, 2):
        code = Code(Grammar.load("trees"), table.schema)
        task = RuleTask(Layout.of(table), code, settings := Settings(max_depth=depth, threads=1))
        task.offer(task.constants[0])
        budget = Budget(settings, 1000 * MILLISECOND)
        [*Prover(task, budget, Workers(settings, budget).solver).at_rate(0)]


def _improver() -> None:
    for settings in (_SETTINGS, replace(_SETTINGS, directions={"x0": 1}, positive="True")):
        task, budget, workers = _rule_search(settings)
        improver = Improver(task, budget, workers)
        [*chain(rank_columns(task), grow_trees(task), improver.run(1))]
        [*improver.pass_over_branches()]


def _bank() -> None:
    task, _, _ = _rule_search()
    bank = Bank(task, _SETTINGS.bytes(estimates.PROOF_BANK_SHARE))
    for sort in Skeleton(task.code).condition_sorts:
        for bits in range(1, 20):
            [*bank.build(sort, bits)]


def _scorecard() -> None:
    settings = Settings(objective="predictive", threads=1)
    budget = Budget(settings, 100 * MILLISECOND)
    task = ScorecardTask(*_problem("scorecard"), settings)
    ScorecardSearch(_table(), task, budget, lambda: Workers(settings, budget)).run()


def _annealers() -> None:
    """Call these two and no other kernel, with no work to do."""
    task, budget, _ = _rule_search()
    layout, pool = task.layout, Pool(task, task.code.start)
    arrays = pool.arrays(np.arange(len(pool)))
    idle = Chain([0], Schedule(1.0, 1.0, 1.0, 1.0, 0, 1), 0)
    run_chain(arrays, idle, np.zeros(1, dtype=np.int64), budget.halt)
    target = SplitTarget(layout, layout.real, layout.labels.codes, 1.0, np.random.default_rng(0))
    anneal_vote(target, pool, arrays, "at_least_of", 0)


_SEARCHES = (_proofs, _sweeps, _scorecard, _improver, _annealers)
"""A new kernel that none of these calls needs a search of its own here."""

if __name__ == "__main__":
    gc.disable()
    _annealers()
    _improver()
    _bank()
