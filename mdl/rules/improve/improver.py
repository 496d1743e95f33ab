"""Rounds of annealing, with new atoms invented between them for the best programs so far."""

from dataclasses import dataclass
from functools import partial
from itertools import count, islice, takewhile
from math import inf

import numpy as np

from mdl.kernels.jit import Bits, Ints
from mdl.language.program import Program
from mdl.rules.improve.anneal import Chain, Schedule
from mdl.rules.improve.branches import BranchAnnealer
from mdl.rules.improve.prunings import offer_prunings
from mdl.rules.improve.trees import MAX_NODES
from mdl.rules.task import RuleTask
from mdl.rules.workers import CHAINS, Workers
from mdl.search import estimates
from mdl.search.atoms.pool import PoolArrays
from mdl.search.atoms.source import AtomSource
from mdl.search.atoms.target import SplitTarget
from mdl.search.budget import MILLISECOND, Budget, Resumable
from mdl.search.formula import Site
from mdl.search.layout import unpack
from mdl.search.outcome import Point

_FOLLOWER, _EXPLORER = 0, 3
"""One chain in four always starts from the best program, and one weighs errors otherwise, which
fills the rest of the frontier. The others go their own way, and start afresh on a stall."""

_EXPLORER_FACTORS = (1.5, 2.5, 0.4)
"""Times the objective's bits for an error. If its pick is long, one below 1 goes to short ones."""
_BITS_PER_ROW = (1.5, 30.0)
"""The least and the most bits for a wrong row. Below the least, no program could grow."""
_USUAL_ROUND = 25 * MILLISECOND
_MAX_BITS = 4000
"""The longest program that a chain anneals whole."""
_SHORT_BITS, _LONG_BITS = 24, 400
_OVERPAY = 3
_BITS_PER_SHARE, _MOST_SHARES = 400, 8
"""For each so many bits of a long pick, passes over its branches get the rounds' work once more."""
_MOST_SITES = 200


@dataclass
class _Walker:
    """A chain between rounds."""

    point: Point | None = None
    stalls: int = 0


class Improver:
    def __init__(self, task: RuleTask, budget: Budget, workers: Workers) -> None:
        self._task = task
        self._budget = budget
        self._workers = workers
        self._source = AtomSource(task, task.code.start)
        self._random = np.random.default_rng(0)
        self._walkers = [_Walker() for _ in range(workers.chains)]
        self._branches = BranchAnnealer(task, budget, workers, self._random)
        self._passes = 0
        self._row = task.layout.total / sum(task.layout.sizes)
        """The mean weight of a row."""

    def run(self, rounds: float = inf) -> Resumable[None]:
        """Rounds, and between them passes over the branches of a long pick."""
        owed = 0.0
        for number in takewhile(lambda number: number < rounds, count()):
            shares = self._shares()
            for work in self._round_and_inventions(number):
                owed += shares * work
                yield work
            while owed > 0 and self._shares():
                passes = self._passes
                for work in self.pass_over_branches():
                    owed -= work
                    yield work
                if self._passes == passes:  # The pick is too large for a pass.
                    owed = 0

    def _shares(self) -> float:
        # A window cannot see the order of the chances outside it.
        if not self._task.frontier.points or self._task.settings.directions:
            return 0
        shares = min(max(self._leader().bits - _LONG_BITS, 0) / _BITS_PER_SHARE, _MOST_SHARES)
        # Inventions run on one thread, so what further threads can do goes to the passes.
        return shares * (1 if self._budget.repeatable else self._budget.threads)

    def pass_over_branches(self) -> Resumable[None]:
        task, pool, program = self._task, self._source.pool, self._leader().program
        tree = pool.tree(program)
        yield estimates.PREPARE_ROUND(len(pool)) + estimates.READ_TREES(2 * len(tree or ()))
        if not tree:
            return

        def offer(bits: int, errors: int, symbols: Ints) -> None:
            task.frontier.offer(point := Point(bits, errors, pool.program(symbols)))
            # Long programs take long to print, and each pass would leave some more of them.
            if bits > _MAX_BITS and self._leader() is point:
                task.frontier.thin(point, bits // 50)

        arrays = self._source.arrays(node for node in tree if node >= 0)
        schedule = partial(self._schedule, self._per_error())
        if not (yield from self._branches.descend(arrays, tree, schedule, offer)):
            return
        self._passes += 1
        if self._passes in (2, 8) or self._passes % 32 == 0:
            yield from offer_prunings(task, self._leader().program)

    def _round_and_inventions(self, number: int) -> Resumable[None]:
        """Rounds begin short, so that a good answer comes early, and lengthen as time goes on."""
        longest = _USUAL_ROUND * max(1, number / 32)
        work = int(min(1.6 ** min(number, 30) * MILLISECOND, longest))
        if number < 10 or number.bit_count() == 1:
            yield from self._source.widen(5 * work, max(1, number // 8))
        if not self._task.frontier.points:
            yield work
            return
        yield from self._source.renew_if_full()
        arrays = yield from self._round(number, work)
        effort = max(3, int(0.6 * work / MILLISECOND))
        # The whole table comes first, and now and then again, in case one law explains it.
        whole = number < 2 or number % 4 == 0
        yield from self._invent(self._leader(), whole, arrays, effort * (1 + whole))
        other = self._walkers[self._random.integers(len(self._walkers))].point
        yield from self._invent(other or self._leader(), False, arrays, effort)

    def _leader(self) -> Point:
        frontier = self._task.frontier
        return frontier.best(self._task.settings.objective) or frontier.points[-1]

    def _per_error(self) -> float:
        """The bits that one unit of error is worth."""
        objective, leader = self._task.settings.objective, self._leader()
        per_error = self._task.objectives.bits_per_error(objective, leader.loss, leader.bits)
        least = 0 if objective == "linear" else _BITS_PER_ROW[0]
        # Rounded, so that the last digit of one machine's logarithm cannot change a result.
        return round(min(max(per_error * self._row, least), _BITS_PER_ROW[1]), 5) / self._row

    def _start(self, role: int, walker: _Walker) -> list[int]:
        task, pool = self._task, self._source.pool
        shortest = task.frontier.points[0].program
        if role == _FOLLOWER or (role == _EXPLORER and walker.stalls):
            program = self._leader().program
        elif walker.point and walker.stalls < 1 + (walker.point.bits > _LONG_BITS):
            program = walker.point.program
        else:
            label = self._random.integers(len(task.layout.sizes))
            program = task.constants[label] if shortest.op == "label" else shortest
            walker.point = None
        return self._whole(program) or pool.tree(shortest) or []

    def _whole(self, program: Program) -> list[int] | None:
        """The program as a tree, if a chain can hold it."""
        tree = self._source.pool.tree(program)
        fits = tree and len(tree) < MAX_NODES - 20
        return tree if fits and (self._task.code.bits(program) or 0) <= _MAX_BITS else None

    def _schedule(self, per_error: float, work: int) -> Schedule:
        """A chain first overpays for errors, which grows the program, and then prunes it."""
        hot = (1 + 0.3 * min(per_error * self._row, 8)) * self._random.uniform(0.7, 2)
        first = per_error * self._random.uniform(1, 1.7)
        return Schedule(first, per_error, hot, hot / 3, work, self._task.max_depth)

    def _short_stretch(self, most: float) -> tuple[Point, float]:
        """A point well short of the leader, and bits for an error that make it worth improving."""
        frontier, longest = self._task.frontier, min(self._leader().bits, _MAX_BITS)
        first = frontier.points[0]
        halvings = (longest // _SHORT_BITS).bit_length()
        bits = longest >> int(self._random.integers(1, halvings))
        shorter, point, longer = (frontier.within(n) or first for n in (bits // 2, bits, 2 * bits))
        slope = 1.5 * bits / max(shorter.loss - longer.loss, 1)
        return point, min(most, _OVERPAY * slope)

    def _round(self, number: int, work: int) -> Resumable[PoolArrays]:
        task, pool, per_error = self._task, self._source.pool, self._per_error()
        chains = []
        for place, walker in enumerate(self._walkers):
            role = place % CHAINS
            factor = (
                _EXPLORER_FACTORS[number // 2 % len(_EXPLORER_FACTORS)] if role == _EXPLORER else 1
            )
            own, start = per_error * factor, None
            if self._leader().bits > (_LONG_BITS if factor < 1 else _MAX_BITS):
                point, own = self._short_stretch(own)
                start = self._whole(point.program)
            schedule = self._schedule(own, self._budget.allow(work))
            seed = int(self._random.integers(1 << 62))
            chains.append(Chain(start or self._start(role, walker), schedule, seed))
        arrays = self._source.arrays(node for chain in chains for node in chain.start if node >= 0)
        yield estimates.PREPARE_ROUND(len(arrays.sets))
        if not len(arrays.order):
            return arrays

        fewest = np.full(min(task.max_bits, _MAX_BITS) + 1, task.layout.total + 1)
        for point in task.frontier.points:
            fewest[point.bits :] = point.loss
        results = self._workers.anneal(arrays, chains, fewest)
        for walker, chain, result in zip(self._walkers, chains, results, strict=False):
            before = walker.point
            walker.point = now = task.measure(pool.program(result.best))
            gain = inf
            if before and now:
                fewer_errors = before.loss - now.loss
                gain = before.bits - now.bits + chain.schedule.last_per_error * fewer_errors
            walker.stalls = 0 if gain > 2 else walker.stalls + 1
        found = [new for result in results for new in result.found]
        for bits, errors, tree in sorted(found, key=lambda new: new[:2]):
            if errors < task.frontier.loss_within(bits):
                program = pool.program(tree)
                if not task.disobeyed(program):
                    task.frontier.offer(Point(bits, errors, program))
        work = estimates.READ_TREES(sum(len(tree) for _, _, tree in found))
        work += estimates.MEASURE_TREES(sum(len(result.best) for result in results))
        yield work + sum(chain.schedule.work for chain in chains)
        return arrays

    def _invent(
        self, point: Point, whole: bool, arrays: PoolArrays, effort: int
    ) -> Resumable[None]:
        """Invent atoms for a place in a program, the likelier the more of its rows are wrong."""
        task, random = self._task, self._random
        branch, rows = point.program, task.layout.real
        if point.bits > _LONG_BITS * 4:
            branch, rows = (branch, rows) if whole else self._some_branch(branch)
            yield estimates.FIND_SITES(_MOST_SITES + point.bits // 20, task.layout.words)
        sites = list(islice(task.formulas.sites(branch, rows), 1 if whole else _MOST_SITES))
        wrong = np.array([task.layout.weigh(site.missed(site.behaviour)) + 1 for site in sites])
        for _ in range(4):
            site = sites[0 if whole else random.choice(len(sites), p=wrong / wrong.sum())]
            if (target := self._target(site)).class_count > 1:
                yield from self._source.invent(target, arrays, effort, thorough=not site.path)
                return

    def _some_branch(self, node: Program) -> tuple[Program, Bits]:
        """A branch on the way of a random wrong row, with the rows that come to it."""
        task, rows = self._task, self._task.layout.real
        wrong = ~task.formulas.behaviour(node)
        while node.is_if and self._random.integers(6):
            passing = task.formulas.behaviour(node.fork.condition)
            missed = task.layout.weigh(wrong & rows & passing), task.layout.weigh(wrong & rows)
            passes = self._random.random() * (missed[1] + 2) < missed[0] + 1
            if not (node.fork.then if passes else node.fork.otherwise).is_if:
                break
            node = node.fork.then if passes else node.fork.otherwise
            rows = rows & (passing if passes else ~passing)
        return node, rows

    def _target(self, site: Site) -> SplitTarget:
        """At a branch, to separate the labels. At a condition, to replace it or to add to it."""
        layout, random, rows, hint = self._task.layout, self._random, site.matters, None
        classes = layout.labels.codes if site.answers else unpack(site.wanted)
        if not site.answers and random.integers(2):
            hint = site.node
        elif not site.answers:
            rows = rows & (site.behaviour if random.integers(2) else ~site.behaviour)
        return SplitTarget(layout, rows, classes, self._per_error(), random, hint)
