"""Who does the solver's work: by default, this machine's threads."""

from functools import partial

from mdl.search.budget import Budget
from mdl.search.exact.arrays import Plan
from mdl.search.exact.engine import Advance, Engine, Query


class Crew:
    def __init__(self, budget: Budget, memory: int, plan: Plan) -> None:
        self._budget = budget
        self._engine = Engine(plan, memory, budget.halt)

    def search(self, query: Query, work: int) -> Advance:
        """Go on with a query for about `work` on each thread. Its upper may fall between calls."""
        budget, engine = self._budget, self._engine
        # Threads race for splits and for the memo, which counted work could not reproduce.
        threads = budget.threads if budget.timed else 1
        shared = engine.share(query.upper, work * threads)
        answers = budget.run([partial(engine.ask, query, shared, work)] * threads)
        joint = min(answers, key=lambda answer: answer.score)._replace(
            state=max(answer.state for answer in answers),
            work=sum(answer.work for answer in answers),
        )
        return budget.run([partial(engine.finish, query, joint)])[0]
