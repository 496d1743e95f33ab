"""Runs the solver on this machine's threads, a slice of work at a time."""

from concurrent.futures import wait
from functools import partial

import numpy as np

from mdl.rules.exact.arrays import FINISHED, Plan
from mdl.rules.exact.engine import Advance, Answer, Engine, Query
from mdl.search.budget import Budget, Resumable


class SolverThreads:
    def __init__(self, budget: Budget, memory: int, plan: Plan) -> None:
        self._budget = budget
        self._engine = Engine(plan, memory, budget.halt)
        # Threads race for splits and for the memo, which counted work could not reproduce.
        self._threads = 1 if budget.repeatable else budget.threads

    def search(self, query: Query, work: int) -> Advance:
        """Go on with a query for about `work` on each thread. Its upper may fall between calls."""
        budget, engine = self._budget, self._engine
        engine.make_room(work * self._threads)
        shared = engine.share(query.upper)

        def ask() -> Answer:
            answer = engine.ask(query, shared, work)
            if answer.state != FINISHED:
                engine.pause()
            return answer

        answers = budget.run([ask] * self._threads)
        joint = min(answers, key=lambda answer: answer.cost)._replace(
            state=max(answer.state for answer in answers),
            work=sum(answer.work for answer in answers),
        )
        return budget.run([partial(engine.finish, query, joint)])[0]

    def give_way(self, query: Query, work: int) -> Resumable[None]:
        """Let other activities have a turn, while the spare threads fill the memo for a query."""
        engine, halt, futures = self._engine, np.zeros(1, dtype=np.int64), []
        if self._threads > 1:
            engine.make_room(0)
            shared = engine.share(query.upper)._replace(halt=halt)
            futures = self._budget.start_aside(partial(engine.ask, query, shared, work))
        try:
            yield 0
        finally:
            # A pause would wait for a lookahead to end, with nobody watching the clock.
            halt[0] = 1
            wait(futures)
        self._budget.spend(sum(future.result().work for future in futures))
