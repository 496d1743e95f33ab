"""A worker's part in one proof. Its tasks solve units while the client's calls bring new bounds."""

import threading
from typing import NamedTuple

import numpy as np

from mdl.kernels.jit import Bits, Ints
from mdl.rules.cluster.units import Key, Units
from mdl.rules.exact import memo
from mdl.rules.exact.arrays import INFINITE, PAUSED, Plan
from mdl.rules.exact.engine import Answer, Engine
from mdl.search.budget import MILLISECOND

_FIRST_WORK = 500 * MILLISECOND
"""The memo starts with room for so much work."""


class Assignment(NamedTuple):
    units: Units
    """To be solved in turn. With none, the worker's tasks end."""
    news: Bits = memo.NO_ENTRIES
    newsworthy: int = INFINITE


class Report(NamedTuple):
    answers: dict[tuple[Key, int], Answer]
    """By unit and upper. Each is repeated while its unit is assigned, as a report may be lost."""
    running: list[Key]
    work: int = 0
    news: Bits = memo.NO_ENTRIES


class Part:
    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._engine: Engine | None = None
        self._assignment = Assignment({})
        self._halts: dict[tuple[Key, int], Ints] = {}
        """For each unit that a thread is solving, the flag that stops it."""
        self._answers: dict[tuple[Key, int], Answer] = {}

    @property
    def is_loaded(self) -> bool:
        return self._engine is not None

    @property
    def is_idle(self) -> bool:
        return not self._assignment.units

    def load(self, plan: Plan, memory: int) -> None:
        engine = Engine(plan, memory, np.zeros(1, dtype=np.int64))
        engine.make_room(_FIRST_WORK)
        with self._changed:
            self._engine = self._engine or engine

    def release(self) -> None:
        """End the tasks. What they have found waits for the next exchange."""
        with self._changed:
            self._assignment = Assignment({})
            for halt in self._halts.values():
                halt[0] = 1
            self._changed.notify_all()

    def solve_all(self) -> None:
        """Solve units for as long as any is assigned."""
        while not self.is_idle:
            if self.solve_next(INFINITE) is None:
                with self._changed:
                    self._changed.wait_for(lambda: self._next() or self.is_idle)

    def solve_next(self, work: int) -> tuple[Key, Answer] | None:
        """Spend about `work` on the first unit that waits, if any does."""
        with self._changed:
            if not (name := self._next()) or not (engine := self._engine):
                return None
            unit, newsworthy = self._assignment.units[name[0]], self._assignment.newsworthy
            self._halts[name] = np.zeros(1, dtype=np.int64)
            shared = engine.share(unit.upper)._replace(halt=self._halts[name])
        answer = engine.ask(unit, shared, work, newsworthy)
        with self._changed:
            del self._halts[name]
            if answer.state != PAUSED:
                self._answers[name] = answer
        return name[0], answer

    def _next(self) -> tuple[Key, int] | None:
        names = ((key, unit.upper) for key, unit in self._assignment.units.items())
        return next((n for n in names if n not in self._halts and n not in self._answers), None)

    def exchange(self, assignment: Assignment) -> Report:
        """The running threads see the news at once, as a memo may be written without locks."""
        with self._changed:
            self._assignment = assignment._replace(news=memo.NO_ENTRIES)
            self._changed.notify_all()
            if not (engine := self._engine):
                return Report({}, [])
            work, news = engine.progress()
            has_new_memo = engine.make_room(work)
            engine.absorb(np.require(assignment.news, requirements=["C", "A", "W"]))
            wanted = {(key, unit.upper) for key, unit in assignment.units.items()}
            for name, halt in self._halts.items():
                halt[0] |= name not in wanted or has_new_memo
            answers = self._answers
            self._answers = {name: answers[name] for name in answers.keys() & wanted}
            return Report(answers, [key for key, _ in self._halts], work, news)
