"""Rounds of annealing, with new atoms invented between them for the best programs so far."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from math import inf
from typing import NamedTuple, TypeAlias

import numpy as np

from mdl.language.program import Label, Program
from mdl.search.budget import MILLISECOND, Budget, Steps
from mdl.search.improve.anneal import MAX_BITS, Annealed, Schedule
from mdl.search.improve.need import Need
from mdl.search.improve.pool import Stock
from mdl.search.improve.supply import Supply
from mdl.search.improve.tree import MAX_NODES
from mdl.search.jit import Ints
from mdl.search.ladder import ColumnLadders
from mdl.search.outcome import Point
from mdl.search.task import Task

CHAINS = 4
_FOLLOWER, _RANGER = 0, 3
"""One chain in four always starts from the best program, and one tries other prices, which fills
the rest of the frontier. The others go their own way, and start afresh when they stall."""

_RANGER_PRICES = (1.5, 2.5, 0.4)
"""Times the objective's price. Behind a long leader, one below 1 goes to the short programs."""
_PRICES = (1.5, 30.0)
"""The least and the most bits for a wrong row. Below the least, no program could grow."""
_USUAL_ROUND = 25 * MILLISECOND
_WINDOW = 64
_SHORT_BITS, _LONG_BITS = 24, 400
_OVERPAY = 3


class Chain(NamedTuple):
    start: list[int]
    schedule: Schedule
    seed: int


Annealers: TypeAlias = Callable[[Stock, Sequence[Chain], Ints], list[Annealed]]


@dataclass
class _Walker:
    """A chain between rounds."""

    point: Point | None = None
    stalls: int = 0


class Improver:
    def __init__(
        self, task: Task, budget: Budget, ladders: ColumnLadders, annealers: Annealers, chains: int
    ) -> None:
        self._task = task
        self._budget = budget
        self._anneal = annealers
        self._supply = Supply(task, ladders)
        self._random = np.random.default_rng(0)
        self._walkers = [_Walker() for _ in range(chains)]
        self._row = task.objectives.total / sum(task.sizes)
        """The mean weight of a row."""

    def run(self, rounds: Iterable[int]) -> Steps[None]:
        """Rounds begin short, so that a good answer comes early, and lengthen as time goes on."""
        for number in rounds:
            work = int(
                min(1.6 ** min(number, 30) * MILLISECOND, _USUAL_ROUND * max(1, number / 32))
            )
            if number < 10 or number.bit_count() == 1:
                yield from self._supply.widen(5 * work, max(1, number // 8))
            if not self._task.frontier.points:
                yield work
                continue
            yield from self._supply.renew_if_full()
            stock = yield from self._round(number, work)
            effort = max(3, int(0.6 * work / MILLISECOND))
            # The whole table comes first, and now and then again, in case one law explains it.
            whole = number < 2 or number % 4 == 0
            if need := self._need(self._leader(), whole):
                yield from self._supply.invent(need, stock, effort * (1 + whole))
            other = self._walkers[self._random.integers(len(self._walkers))].point
            if need := self._need(other or self._leader(), whole=False):
                yield from self._supply.invent(need, stock, effort)

    def _leader(self) -> Point:
        frontier = self._task.frontier
        return frontier.best(self._task.settings.objective) or frontier.points[-1]

    def _price(self) -> float:
        """The bits that one unit of error is worth."""
        objective, leader = self._task.settings.objective, self._leader()
        price = self._task.objectives.bits_per_error(objective, leader.errors, leader.bits)
        least = 0 if objective == "linear" else _PRICES[0]
        # Rounded, so that the last digit of one machine's logarithm cannot change a result.
        return round(min(max(price * self._row, least), _PRICES[1]), 5) / self._row

    def _start(self, role: int, walker: _Walker) -> list[int]:
        task, pool = self._task, self._supply.pool
        shortest = task.frontier.points[0].program
        if role == _FOLLOWER or (role == _RANGER and walker.stalls):
            program = self._leader().program
        elif walker.point and walker.stalls < 1 + (walker.point.bits > _LONG_BITS):
            program = walker.point.program
        else:
            label = task.code.schema.labels[self._random.integers(len(task.sizes))]
            program = Program("label", (Label(label),)) if shortest.op == "label" else shortest
            walker.point = None
        tree = pool.tree(program)
        fits = tree and len(tree) < MAX_NODES - 20 and (task.code.bits(program) or 0) <= MAX_BITS
        return (tree if fits else pool.tree(shortest)) or []

    def _schedule(self, price: float, work: int) -> Schedule:
        """A chain first overpays for errors, which grows the program, and then prunes it."""
        heat = (1 + 0.3 * min(price * self._row, 8)) * self._random.uniform(0.7, 2)
        first_price = price * self._random.uniform(1, 1.7)
        return Schedule(first_price, price, heat, heat / 3, work, _WINDOW, self._task.max_depth)

    def _short_stretch(self, most: float) -> tuple[Point, float]:
        """A point well short of the leader, and a price at which it is worth improving."""
        frontier, longest = self._task.frontier, self._leader().bits
        first = frontier.points[0]
        halvings = (longest // _SHORT_BITS).bit_length()
        bits = longest >> int(self._random.integers(1, halvings))
        shorter, point, longer = (frontier.within(n) or first for n in (bits // 2, bits, 2 * bits))
        slope = 1.5 * bits / max(shorter.errors - longer.errors, 1)
        return point, min(most, _OVERPAY * slope)

    def _round(self, number: int, work: int) -> Steps[Stock]:
        task, pool, price = self._task, self._supply.pool, self._price()
        chains = []
        for place, walker in enumerate(self._walkers):
            role = place % CHAINS
            factor = _RANGER_PRICES[number // 2 % len(_RANGER_PRICES)] if role == _RANGER else 1
            own_price, start = price * factor, None
            if factor < 1 and self._leader().bits > _LONG_BITS:
                point, own_price = self._short_stretch(own_price)
                start = pool.tree(point.program)
            schedule = self._schedule(own_price, self._budget.allow(work))
            seed = int(self._random.integers(1 << 62))
            chains.append(Chain(start or self._start(role, walker), schedule, seed))
        stock = self._supply.stock([node for chain in chains for node in chain.start if node >= 0])
        yield 2 * MILLISECOND + 300 * len(stock.sets)
        if not len(stock.order):
            return stock

        records = np.full(min(task.max_bits, MAX_BITS) + 1, task.objectives.total + 1)
        for point in task.frontier.points:
            records[point.bits :] = point.errors
        results = self._anneal(stock, chains, records)
        for walker, chain, result in zip(self._walkers, chains, results, strict=False):
            before = walker.point
            walker.point = now = task.measure(pool.program(result.best, stock.arity))
            gain = inf
            if before and now:
                fewer_errors = before.errors - now.errors
                gain = before.bits - now.bits + chain.schedule.last_price * fewer_errors
            walker.stalls = 0 if gain > 2 else walker.stalls + 1
        found = [record for result in results for record in result.records]
        for bits, errors, tree in sorted(found, key=lambda record: record[:2]):
            if errors < task.frontier.errors_within(bits):
                task.frontier.offer(Point(bits, errors, pool.program(tree, stock.arity)))
        nodes = sum(len(tree) for _, _, tree in found) + sum(50 * len(r.best) for r in results)
        yield sum(chain.schedule.work for chain in chains) + 1000 * nodes
        return stock

    def _need(self, point: Point, whole: bool) -> Need | None:
        """A place in a program, the likelier the more of its rows are wrong."""
        task, random = self._task, self._random
        sites = list(task.formulas.sites(point.program))
        wrong = np.array(
            [task.layout.weigh(s.matters & (s.behaviour ^ s.wanted)) + 1 for s in sites]
        )
        for _ in range(4):
            site = sites[0 if whole else random.choice(len(sites), p=wrong / wrong.sum())]
            need = Need(task.layout, site, self._price(), random)
            if need.class_count > 1:
                return need
        return None
