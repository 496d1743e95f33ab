"""The solver as Python sees it: queries, answers, and the program behind an answer."""

from collections import Counter
from typing import NamedTuple

import numpy as np

from mdl.kernels.jit import NEVER, Bits, Ints, unshared
from mdl.kernels.lanes import LANES, aligned
from mdl.rules.exact import agenda, arrays, batch, matrix, memo, pairs, sweep
from mdl.rules.exact.arrays import FINISHED, INFINITE, Plan, Shared, Workspace
from mdl.rules.exact.solver import Subproblem, solve
from mdl.search.budget import MILLISECOND
from mdl.search.layout import pack

_PAIRED_CANDIDATES = 1 << 16
_MATRIX_SIZE = 1 << 24
_WORK_PER_ENTRY = 8000
"""A guess for the first search. Later ones go by how fast the memo has filled."""
_JOURNAL_ENTRIES = 1 << 17


class Query(NamedTuple):
    rows: Bits
    rule: int
    cap: int
    depth: int
    upper: int


class Answer(NamedTuple):
    state: int
    work: int
    cost: int
    """The lowest that this search reached by itself, or else the query's `upper`."""
    choice: int
    then_cap: int
    branch_depth: int


class Shape(NamedTuple):
    """A program by the plan's indices: a condition over two shapes, or a leaf."""

    choice: int
    label: int = -1
    branches: tuple["Shape", ...] = ()


class Advance(NamedTuple):
    state: int
    """If FINISHED, nothing costs less than `cost`."""
    work: int
    cost: int
    shape: Shape | None
    """The program with that cost, if it is below the query's upper."""


class Engine:
    """A plan with the memory that solving it needs. The memo outlives each query."""

    def __init__(self, plan: Plan, memory: int, halt: Ints) -> None:
        self.plan = plan
        self.halt = halt
        self._most_buckets = 1 << max(memory // memo.BUCKET_BYTES, 1).bit_length() - 1
        self._memo = memo.new_memo(1)
        self._spaces: list[Workspace] = []
        self._idle: list[Workspace] = []
        self._work = 0
        self._ended_work = self._told_work = 0
        self._told_entries: Counter[int] = Counter()
        """By workspace, how much of its journal `progress` has returned."""

    def make_room(self, work: int) -> bool:
        """Fit the memo to about so much more work, and tell whether that took a new one."""
        entries = work // _WORK_PER_ENTRY
        if self._work:
            entries = memo.count_entries(self._memo) * (self._work + work) // self._work
        self._work += work
        wanted = min(self._most_buckets, 1 << entries.bit_length())
        if wanted <= len(self._memo):
            return False
        larger = memo.new_memo(min(self._most_buckets, 2 * wanted))
        memo.absorb(larger, self._memo.reshape(-1, memo.ENTRY_WORDS))
        self._memo = larger
        return True

    def absorb(self, entries: Bits) -> None:
        memo.absorb(self._memo, entries)

    def share(self, upper: int) -> Shared:
        """Fresh claims on the root's splits, for the threads of one search."""
        claimed = np.zeros(len(self.plan.conditions), dtype=np.uint8)
        return Shared(self._memo, claimed, np.array([upper], dtype=np.int64), self.halt)

    def ask(self, query: Query, shared: Shared, work: int, newsworthy: int = INFINITE) -> Answer:
        """Solve for about `work`. Threads that pass one `shared` divide the root's splits."""
        try:
            space = self._idle.pop()
        except IndexError:
            self._spaces.append(space := _workspace(self.plan))
        root, meter = space.nodes[0], space.meter[0]
        space.rows[0] = query.rows
        meter["limit"], meter["state"], meter["newsworthy"] = work, arrays.RUNNING, newsworthy
        solve(self.plan, space, shared, Subproblem(0, *query[1:4]), query.upper)
        cost = query.upper if root["choice"] == arrays.BORROWED else root["best"]
        state = FINISHED if meter["state"] == arrays.RUNNING else meter["state"]
        fields = state, meter["work"], cost, *root[["choice", "then_cap", "branch_depth"]]
        answer, meter["work"] = Answer._make(map(int, fields)), 0
        self._ended_work += answer.work
        self._idle.append(space)
        return answer

    def progress(self) -> tuple[int, Bits]:
        """The work since the last call, and the new entries that took at least `newsworthy`.

        Threads may be writing their journals meanwhile, but a torn entry matches nothing.
        """
        work, news = self._ended_work - self._told_work, [memo.NO_ENTRIES]
        for number, space in enumerate(self._spaces):
            work += int(space.meter["work"][0])
            stop = int(space.meter["journaled"][0])
            first = max(self._told_entries[number], stop - _JOURNAL_ENTRIES)
            news.append(space.journal[np.arange(first, stop) % _JOURNAL_ENTRIES])
            self._told_entries[number] = stop
        work = max(work, 0)
        self._told_work += work
        return work, np.concatenate(news)

    def pause(self) -> None:
        """Make the threads that are at work return soon."""
        for space in self._spaces:
            space.meter["limit"] = 0

    def finish(self, query: Query, answer: Answer) -> Advance:
        """Add its program to an answer. For one that was cut short, spend little work on that."""
        if answer.cost >= query.upper:
            return Advance(answer.state, answer.work, query.upper, None)
        work = INFINITE if answer.state == FINISHED else answer.work // 8 + MILLISECOND
        if found := self._rebuild(query, answer, work):
            return Advance(answer.state, answer.work, found[1], found[0])
        return Advance(max(answer.state, arrays.PAUSED), answer.work, query.upper, None)

    def _rebuild(self, query: Query, answer: Answer, work: int) -> tuple[Shape, int, int] | None:
        """The program behind an answer with its cost and bits, unless `work` does not suffice."""
        plan = self.plan
        if answer.choice < 0:
            words = np.bitwise_count(query.rows) * plan.weight
            totals = np.diff(np.append(0, np.cumsum(words))[plan.label_start])
            bits = answer.cost * plan.inverse % plan.unit
            return Shape(answer.choice, int(totals.argmax())), answer.cost, bits
        rule, passing = plan.rules[query.rule], _passing(plan, answer.choice)
        bits = int(rule["fork_bits"] + plan.conditions[answer.choice]["bits"])
        cost, branches = plan.rate * bits, []
        for rows, name in ((passing, "then"), (~passing, "otherwise")):
            cap = query.cap - bits if query.cap < NEVER else NEVER
            cap = min(cap, answer.then_cap) if name == "then" and query.cap < NEVER else cap
            upper = answer.cost - cost + 1
            below = Query(query.rows & rows, int(rule[name]), cap, answer.branch_depth, upper)
            found = self.ask(below, self.share(upper), work)
            if found.state != FINISHED or not (branch := self._rebuild(below, found, work)):
                return None
            branches.append(branch[0])
            cost, bits = cost + branch[1], bits + branch[2]
        return Shape(answer.choice, -1, tuple(branches)), cost, bits


def _passing(plan: Plan, index: int) -> Bits:
    ladder, size = plan.conditions[index][["ladder", "size"]]
    return plan.sets[index] if ladder < 0 else pack(plan.places[ladder] < size)


def _workspace(plan: Plan) -> Workspace:
    """The system provides the large arrays only as far as they are written."""
    conditions, words, labels = len(plan.conditions), len(plan.weight), len(plan.label_start) - 1
    stack = (conditions + 1) * min(arrays.MAX_LEVELS, max(6, (1 << 22) // (conditions + 1)))
    paired = min(len(plan.sets), _PAIRED_CANDIDATES)
    width = paired + 3 * LANES & -LANES
    return Workspace(
        nodes=np.zeros(arrays.MAX_LEVELS, dtype=arrays.NODE),
        rows=np.empty((2 * arrays.MAX_LEVELS + 1, words), dtype=np.uint64),
        unavoidable=np.empty(words, dtype=np.uint64),
        candidates=np.empty(stack, dtype=np.int64),
        agenda=np.empty(stack, dtype=agenda.SPLIT),
        totals=unshared(labels, np.int64),
        inside=unshared(labels, np.int64),
        passing=np.empty(words, dtype=np.uint64),
        matrix=aligned(min(width * (2 * words + 1) * arrays.MAX_LEVELS, _MATRIX_SIZE)),
        planes=np.empty((arrays.MAX_LEVELS, len(plan.planes) + 1), dtype=arrays.PLANE),
        moves=aligned(matrix.MOVE_ROWS, 2 * words + LANES & -LANES),
        tallies=aligned(matrix.TALLY_ROWS, width),
        counts=aligned(labels, width),
        stops=aligned(2 * plan.orders.size),
        state=aligned(labels * sweep.STATE_SIZE),
        batch=np.empty(LANES, dtype=arrays.BATCHED),
        stumps=aligned(pairs.STUMPS_SIZE),
        cuts=np.empty((batch.CUT_ROWS, conditions), dtype=np.int64),
        duplicates=np.empty(max(16, 4 << paired.bit_length()), dtype=np.int64),
        # Memory that held another proof's entries must not be read as news.
        journal=np.zeros((_JOURNAL_ENTRIES, memo.ENTRY_WORDS), dtype=np.uint64),
        meter=unshared(1, arrays.METER),
    )
