"""A proof broken into units of work: the branches on which the top of its search waits.

The ordinary solver runs that top, on a memo that holds the units' answers. So the choice of units
decides only how soon a proof ends, and never what it says.
"""

from collections import Counter
from heapq import nlargest
from typing import TypeAlias

import numpy as np

from mdl.kernels.jit import Bits
from mdl.rules.exact.arrays import FINISHED, INFINITE, PAUSED
from mdl.rules.exact.deferral import DEFERRED_WORDS
from mdl.rules.exact.engine import Answer, Engine, Query
from mdl.search.budget import MILLISECOND

Key: TypeAlias = tuple[int, int]
"""A subproblem's name in the memo."""
Units: TypeAlias = dict[Key, Query]
"""Subproblems, in the order in which a single process would solve them."""
_Seen: TypeAlias = dict[tuple[Key, int], tuple[Answer, Units]]
"""The opened units that a survey has been through, by key and upper."""

HIGH_WORK = MILLISECOND // 10
"""The work from which the top keeps a result, to list units and to rebuild programs."""
_MOST_BRANCHES, _MOST_WORDS = 4096, 1 << 22
_USUAL_BRANCHES = 16
_LIST_NODE, _LIST_BRANCH = MILLISECOND // 10, MILLISECOND // 200
"""The work that Python adds to a listing."""


class Breakdown:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._values: dict[Key, int] = {}
        """Twice the cost, and one more if it is no mere bound: the memo's own form."""
        self._opened: set[Key] = set()
        self._rounds: Counter[Key] = Counter()
        """In how many rounds each unit was found running."""
        self._work = 0
        """The work that the latest survey took."""
        width = DEFERRED_WORDS + len(engine.plan.weight)
        room = max(2, min(_MOST_BRANCHES, _MOST_WORDS // width))
        self._deferred = np.empty((1 + room, width), dtype=np.uint64)

    def absorb(self, news: Bits, work: int) -> None:
        """Take in memo entries that were found elsewhere with so much work."""
        self._engine.make_room(work)
        self._engine.absorb(news[news[:, -1] >= HIGH_WORK])

    def note_running(self, keys: list[Key]) -> None:
        self._rounds.update(keys)

    def record(self, key: Key, upper: int, answer: Answer) -> None:
        if answer.state == FINISHED:
            value = 2 * answer.cost + (answer.cost < upper)
            self._values[key] = max(value, self._values.get(key, 0))
            self._remember([key])

    def is_answered(self, key: Key, unit: Query) -> bool:
        value = self._values.get(key, 0)
        return bool(value & 1) or value >> 1 >= unit.upper

    def survey(self, query: Query, work: int, wanted: int) -> tuple[Answer, Units]:
        """What the answers so far say of a query, and the units for which it still waits.

        While those are fewer than `wanted`, the ones that were found running give way to their
        own branches. No sooner, as a branch gets a looser bound before its siblings have ended.
        """
        self._work = 0
        while True:
            answer, units = self._expand(query, work, {})
            # Below two levels there are only stumps, which cost less to solve than to send.
            ripe = [key for key in units if units[key].depth > 2 and self._rounds[key]]
            if len(units) >= wanted or not ripe:
                return answer._replace(work=self._work), units
            count = 1 + (wanted - len(units)) // _USUAL_BRANCHES
            self._opened.update(nlargest(count, ripe, key=self._rounds.__getitem__))

    def _expand(self, query: Query, work: int, seen: _Seen) -> tuple[Answer, Units]:
        answer, branches = self._list(query, work)
        if forgotten := [key for key in branches if self.is_answered(key, branches[key])]:
            self._remember(forgotten)
            answer, branches = self._list(query, work)
        units: Units = {}
        state, has_grown = answer.state, False
        for key, branch in branches.items():
            if self.is_answered(key, branch):
                continue
            below = {key: branch}
            if key in self._opened:
                if (key, branch.upper) not in seen:
                    seen[key, branch.upper] = self._expand(branch, work, seen)
                found, below = seen[key, branch.upper]
                self.record(key, branch.upper, found)
                has_grown |= found.state == FINISHED
                state = max(state, found.state)
            for unit in below.items():
                _add(units, *unit)
        if has_grown:
            return self._expand(query, work, seen)
        if branches and state == FINISHED and not units:
            # The memo cannot hold all these answers at once, so it is left to find some again.
            answer = self._engine.ask(query, self._engine.share(query.upper), work)
            self._work += answer.work
            return answer, units
        return answer._replace(state=max(state, PAUSED) if units else state), units

    def _list(self, query: Query, work: int) -> tuple[Answer, Units]:
        self._deferred[0, 0] = 0
        shared = self._engine.share(query.upper)._replace(deferred=self._deferred)
        answer = self._engine.ask(query, shared, work)
        entries = self._deferred[1 : 1 + int(self._deferred[0, 0])].copy()
        branches: Units = {}
        for entry, words in zip(entries, entries[:, :DEFERRED_WORDS].tolist(), strict=True):
            _add(branches, (words[0], words[1]), Query(entry[DEFERRED_WORDS:], *words[2:]))
        self._work += answer.work + _LIST_NODE + _LIST_BRANCH * len(entries)
        return answer, branches

    def _remember(self, keys: list[Key]) -> None:
        """With more work than any other entry, so that the memo forgets these last."""
        values = [(key, self._values[key]) for key in keys]
        entries = [(key[0] ^ value, key[1] ^ value, value, INFINITE >> 8) for key, value in values]
        self.absorb(np.array(entries, dtype=np.uint64), 0)


def _add(units: Units, key: Key, unit: Query) -> None:
    """Many paths lead to one subproblem, and the answer for the highest upper serves them all."""
    if key not in units or units[key].upper < unit.upper:
        units[key] = unit
