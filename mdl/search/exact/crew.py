"""Who does the solver's work: by default, this machine's threads."""

from functools import partial
from typing import NamedTuple, Self

from mdl.search.budget import MILLISECOND, Budget
from mdl.search.exact.arrays import CRAMPED, GOING, PAUSED, Plan
from mdl.search.exact.engine import Engine, Query, Shape


class Progress(NamedTuple):
    state: int
    """GOING if the search was completed, and then `shape` is the best below the query's upper."""
    work: int
    shape: Shape | None


class Crew:
    def __init__(self, budget: Budget, memory: int, plan: Plan) -> None:
        self._budget = budget
        self._engine = Engine(plan, memory, budget.halt)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        """Nothing is held beyond this process."""

    def search(self, query: Query, work: int) -> Progress:
        budget, engine = self._budget, self._engine
        # Threads race for splits and for the memo, which counted work could not reproduce.
        threads = budget.threads if budget.timed else 1
        shared = engine.share(query.upper, work * threads)
        answers = budget.run([partial(engine.ask, query, shared, work)] * threads)
        state = max(answer.state for answer in answers)
        best = min(answers, key=lambda answer: answer.score)
        shape = None
        if best.score < query.upper:
            patience = 1 << 60 if state == GOING else work // 8 + MILLISECOND
            (found,) = budget.run([partial(engine.rebuild, query, best, patience)])
            shape = found[0] if found else None
            if not found and state != CRAMPED:
                state = PAUSED
        return Progress(state, sum(answer.work for answer in answers), shape)
