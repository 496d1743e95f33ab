"""Rounds of annealing, with new atoms invented between them for the best programs so far."""

import os
from collections.abc import Callable, Sequence
from itertools import count
from typing import NamedTuple, TypeAlias

import numpy as np

from mdl.language.program import Program
from mdl.search.budget import MILLISECOND, Budget, Steps
from mdl.search.improve.anneal import MAX_BITS, Result, Schedule
from mdl.search.improve.need import Need
from mdl.search.improve.pool import Stock
from mdl.search.improve.supply import Supply
from mdl.search.improve.tree import MAX_NODES
from mdl.search.jit import Ints
from mdl.search.ladder import ColumnLadders
from mdl.search.settings import Point
from mdl.search.task import Task

T = lambda name, default: float(os.environ.get(name, default))

CHAINS = 4


class Chain(NamedTuple):
    start: list[int]
    schedule: Schedule
    seed: int


Annealers: TypeAlias = Callable[[Stock, Sequence[Chain], Ints], list[Result]]


class Improver:
    def __init__(
        self, task: Task, budget: Budget, ladders: ColumnLadders, annealers: Annealers, chains: int
    ) -> None:
        self._task = task
        self._budget = budget
        self._anneal = annealers
        self._supply = Supply(task, ladders)
        self._random = np.random.default_rng(int(T("SEED", 0)))
        self._chains: list[Program | None] = [None] * chains
        """Where each chain ended its last round."""

    def run(self) -> Steps[None]:
        yield from self._supply.widen()
        for number in count():
            work = int(min(2 * 1.5 ** min(number, 20), T("ROUND", 50)) * MILLISECOND)
            if not self._task.frontier.points:
                yield 10 * MILLISECOND
                continue
            yield from self._supply.renew_if_full()
            stock = yield from self._round(number, work)
            for turn in range(2):
                if need := self._need(turn):
                    effort = max(4, int(T("INVENT", 0.6) * work / MILLISECOND))
                    yield from self._supply.invent(need, stock, effort)
            if (number + 1) >= 8 and (number + 1).bit_count() == 1:
                yield from self._supply.widen()

    def _leader(self) -> Point:
        frontier = self._task.frontier
        return frontier.best(self._task.settings.objective) or frontier.points[-1]

    def _price(self) -> float:
        """The bits that one unit of error is worth, but never so few that nothing could grow."""
        task, leader = self._task, self._leader()
        price = task.objectives.bits_per_error(task.settings.objective, leader.errors, leader.bits)
        row = task.objectives.total / sum(task.sizes)
        if task.settings.objective == "linear":
            return round(min(price, 30 / row), 9)
        return round(min(max(price * row, 1.5), 30), 3) / row

    def _round(self, number: int, work: int) -> Steps[Stock]:
        task, pool, random = self._task, self._supply.pool, self._random
        price, leader = self._price(), self._leader()
        row = task.objectives.total / sum(task.sizes)
        starts, schedules = [], []
        for index, last in enumerate(self._chains):
            role = index % CHAINS
            last_price = price * (1, 1, 1, (1.5, 2.5, 0.4)[number % 3])[role]
            restart = role == 2 and number % 6 == 0
            program = leader.program if role == 0 or last is None else last
            if role == 1 and number % 4 == 0:
                program = leader.program
            if restart:
                program = task.frontier.points[0].program
            tree = pool.tree(program)
            if not tree or len(tree) > MAX_NODES - 20:
                tree = pool.tree(task.frontier.points[0].program) or []
            heat = (
                T("HEAT", 1.0)
                * (1 + min(last_price * row, 8) * T("HP", 0.3))
                * random.uniform(0.7, 1.4)
            )
            first_price = last_price * random.uniform(1, T("BOOST", 2))
            starts.append(tree)
            schedules.append(
                Schedule(
                    first_price,
                    last_price,
                    heat,
                    heat * T("COOL", 0.4),
                    self._budget.allow(work),
                    int(T("WINDOW", 128)),
                    task.max_depth,
                )
            )
        stock = self._supply.stock([node for tree in starts for node in tree if node >= 0])
        yield 2 * MILLISECOND + 300 * len(stock.sets)
        if not len(stock.order):
            return stock

        records = np.full(min(task.max_bits, MAX_BITS) + 1, task.objectives.total + 1)
        for point in task.frontier.points:
            records[point.bits :] = point.errors
        seeds = random.integers(1 << 62, size=len(starts)).tolist()
        chains = [Chain(*chain) for chain in zip(starts, schedules, seeds, strict=True)]
        results = self._anneal(stock, chains, records)
        self._chains = [pool.program(result.best, stock.arity) for result in results]
        found = [record for result in results for record in result.records]
        for bits, errors, tree in sorted(found, key=lambda record: record[:2]):
            if errors < task.frontier.errors_within(bits):
                task.frontier.offer(Point(bits, errors, pool.program(tree, stock.arity)))
        yield sum(schedule.work for schedule in schedules) + sum(1000 * len(r[2]) for r in found)
        return stock

    def _need(self, turn: int) -> Need | None:
        """A place in a good program where some rows are still wrong."""
        task, random = self._task, self._random
        program = (
            turn and self._chains[random.integers(len(self._chains))]
        ) or self._leader().program
        sites = list(task.formulas.sites(program))
        wrong = np.array(
            [task.layout.weigh(s.matters & (s.behaviour ^ s.wanted)) + 1.0 for s in sites]
        )
        for _ in range(4):
            site = (
                sites[0]
                if random.integers(6) == 0
                else sites[random.choice(len(sites), p=wrong / wrong.sum())]
            )
            need = Need(task.layout, site, self._price(), random)
            if need.class_count > 1:
                return need
        return None
