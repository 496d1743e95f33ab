"""Anneals a long program piece by piece. At one price, no branch of an `if` affects another."""

from collections.abc import Callable, Iterator
from heapq import heappop, heappush
from typing import NamedTuple

import numpy as np

from mdl.kernels.jit import NEVER, Bits, Ints, Records, kernel
from mdl.rules.improve import trees
from mdl.rules.improve.anneal import Chain, Schedule
from mdl.rules.improve.window import Window
from mdl.rules.task import RuleTask
from mdl.rules.workers import Workers
from mdl.search import estimates
from mdl.search.atoms.pool import FIRST_TEST, FORK, PoolArrays
from mdl.search.budget import Budget, Resumable

_WINDOW_NODES = (20, 80)
_GROWTH = 3
"""The branches of one level are about this many times the size of the next level's."""
_MOST_ATOMS = 2000
_MOST_NEW_BITS, _MOST_NEW_TESTS = 1000, 100
_MOST_WORDS = 1 << 25


class _Tree(NamedTuple):
    """A program's symbols, and for each node what holds of its subtree."""

    symbols: list[int]
    end: list[int]
    nodes: Records
    bits: Ints
    tests: Ints
    """Counted only under a cap."""
    values: Bits


class _Job(NamedTuple):
    root: int
    kept: list[int]
    """The places of the branches that its window keeps whole."""
    chain: Chain


class BranchAnnealer:
    def __init__(
        self, task: RuleTask, budget: Budget, workers: Workers, random: np.random.Generator
    ) -> None:
        self._task = task
        self._budget = budget
        self._workers = workers
        self._random = random

    def descend(
        self,
        pool: PoolArrays,
        symbols: list[int],
        schedule: Callable[[int], Schedule],
        offer: Callable[[int, int, Ints], None],
    ) -> Resumable[bool]:
        """One pass from the root down, level by level. At the schedule's price, no level loses.

        `offer` gets the bits, the errors and the symbols after each. Tells whether the tree fitted.
        """
        task, random = self._task, self._random
        if not (tree := _measured(pool, symbols)):
            return False
        limits = [window_nodes := int(random.integers(*_WINDOW_NODES))]
        # Only a window that keeps no branch whole knows its tests and its depth.
        while limits[-1] < len(symbols) and min(task.max_tests, task.max_depth) == NEVER:
            limits.append(int(limits[-1] * _GROWTH * random.uniform(0.7, 1.3)))
        for limit in reversed(limits):
            smallest = limit // _GROWTH if limit > window_nodes else 0
            roots = list(_roots(tree, 0, pool.real, range(smallest, limit + 1)))
            jobs = self._jobs(pool, tree, roots, window_nodes, schedule) if roots else []
            tree = _measured(pool, self._annealed(pool, tree, jobs)) or tree
            offer(int(tree.bits[0]), task.layout.weigh(~tree.values[0]), np.array(tree.symbols))
            yield sum(_work(job.chain) for job in jobs) + estimates.READ_TREES(len(tree.symbols))
        return True

    def _jobs(
        self,
        pool: PoolArrays,
        tree: _Tree,
        roots: list[tuple[int, Bits]],
        window_nodes: int,
        schedule: Callable[[int], Schedule],
    ) -> list[_Job]:
        """The branches share what the caps leave. If they are few, each gets several windows."""
        task, random, jobs = self._task, self._random, []
        spare = task.max_bits - tree.bits[0], task.max_tests - tree.tests[0]
        shares = (np.array(spare) + random.permutation(len(roots))[:, None]) // len(roots)
        shared = list(zip(roots, shares.clip(max=[_MOST_NEW_BITS, _MOST_NEW_TESTS]), strict=True))
        shared *= -(-self._workers.chains // len(roots))
        for (at, rows), (more_bits, more_tests) in shared:
            start, kept = _opened(tree, at, window_nodes, len(pool.sets), random)
            order = pool.order[random.random(len(pool.order)) * len(pool.order) < _MOST_ATOMS]
            max_tests = int(tree.tests[at] + more_tests) if task.max_tests < NEVER else NEVER
            caps = int(tree.bits[at] + more_bits), max_tests
            window = Window(rows, tree.values[kept], tree.bits[kept], order, *caps)
            words = int(np.bitwise_count(rows).sum()) // 64
            work = estimates.ANNEAL_WINDOW(max(len(start), 10), words)
            own = schedule(self._budget.allow(work))
            own = own._replace(max_depth=own.max_depth - int(tree.nodes["depth"][at]))
            if len(start) < trees.MAX_NODES - 20:
                jobs.append(
                    _Job(at, kept, Chain(start, own, int(random.integers(1 << 62)), window))
                )
        # The longest go first, so that the threads end together.
        return sorted(jobs, key=lambda job: -job.chain.schedule.work)

    def _annealed(self, pool: PoolArrays, tree: _Tree, jobs: list[_Job]) -> list[int]:
        """The tree with each branch as its best window left it."""
        unused, first_kept = np.zeros(0, dtype=np.int64), len(pool.sets)
        results = self._workers.anneal(pool, [job.chain for job in jobs], unused)
        ranked = sorted(zip(jobs, results, strict=False), key=lambda pair: -pair[1].cost)
        best = {job.root: (job.kept, result.best.tolist()) for job, result in ranked}
        symbols = list(tree.symbols)
        for root, (kept, window) in sorted(best.items(), reverse=True):
            whole = {first_kept + n: tree.symbols[at : tree.end[at]] for n, at in enumerate(kept)}
            symbols[root : tree.end[root]] = [s for own in window for s in whole.get(own, [own])]
        return symbols


def _work(chain: Chain) -> int:
    assert chain.window
    words = int(np.count_nonzero(chain.window.rows))
    return chain.schedule.work + estimates.NARROW_POOL(len(chain.window.order), words)


def _roots(tree: _Tree, at: int, rows: Bits, sizes: range) -> Iterator[tuple[int, Bits]]:
    """The topmost branches that have one of these sizes, with their rows."""
    size = tree.end[at] - at
    if size >= sizes.stop and tree.symbols[at] == ~FORK:
        then, passing = tree.end[at + 1], tree.values[at + 1]
        yield from _roots(tree, then, rows & passing, sizes)
        yield from _roots(tree, tree.end[then], rows & ~passing, sizes)
    elif size >= sizes.start and rows.any() and not tree.nodes["sort"][at]:
        yield at, rows


def _opened(
    tree: _Tree, root: int, most: int, first_kept: int, random: np.random.Generator
) -> tuple[list[int], list[int]]:
    """About `most` nodes at the top of a branch, and the places of the branches below those."""
    waiting, size = [(0.0, root)] if tree.end[root] - root > most else [], 0
    while waiting and size < most:
        if tree.symbols[at := heappop(waiting)[1]] == ~FORK:
            then = tree.end[at + 1]
            size += then - at + 1
            for branch in (then, tree.end[then]):
                if tree.symbols[branch] == ~FORK:
                    heappush(waiting, (random.random(), branch))
    kept = sorted(at for _, at in waiting if not tree.nodes["sort"][at])
    start, copied = [], root
    for number, at in enumerate(kept):
        start += [*tree.symbols[copied:at], first_kept + number]
        copied = tree.end[at]
    return start + tree.symbols[copied : tree.end[root]], kept


def _measured(pool: PoolArrays, symbols: list[int]) -> _Tree | None:
    """None if the tree is too high, or its behaviours would not fit in memory."""
    if len(symbols) * len(pool.real) > _MOST_WORDS:
        return None
    nodes = np.zeros(len(symbols), dtype=trees.NODE)
    nodes["symbol"] = symbol = np.array(symbols)
    atom, op, sort = symbol.clip(0), (~symbol).clip(0), nodes["sort"]
    if _measure(pool, nodes, values := pool.sets[atom]) >= NEVER:
        return None

    def summed(own: Ints) -> Ints:
        sums = np.append(0, np.cumsum(own, dtype=np.int64))
        return np.asarray(sums[nodes["end"]] - sums[:-1])

    bits = summed(np.where(symbol < 0, pool.op_bits[sort, op], pool.bits[sort, atom]))
    tests = summed(np.bitwise_count(pool.traits[atom] >> FIRST_TEST).astype(np.int64))
    return _Tree(symbols, nodes["end"].tolist(), nodes, bits, tests, values)


@kernel
def _measure(pool: PoolArrays, nodes: Records, values: Bits) -> int:
    bits = trees.measure(pool, nodes, len(nodes), NEVER)
    trees.evaluate(pool, nodes, values, -1)
    return bits
