"""Where the solver and the annealer run: by default, on this machine's threads."""

from collections.abc import Sequence
from functools import partial

from mdl.kernels.jit import Ints
from mdl.rules.exact.arrays import Plan
from mdl.rules.exact.threads import SolverThreads
from mdl.rules.improve.anneal import Annealed, Chain, run_chain
from mdl.search import estimates
from mdl.search.atoms.pool import PoolArrays
from mdl.search.budget import Budget
from mdl.search.settings import Settings

CHAINS = 4


class Workers:
    def __init__(self, settings: Settings, budget: Budget) -> None:
        self._budget = budget
        self._memo_bytes = settings.bytes(estimates.MEMO_SHARE)
        self.chains = CHAINS if budget.repeatable else max(CHAINS, budget.threads)

    def solver(self, plan: Plan) -> SolverThreads:
        return SolverThreads(self._budget, self._memo_bytes, plan)

    def anneal(self, arrays: PoolArrays, chains: Sequence[Chain], fewest: Ints) -> list[Annealed]:
        halt = self._budget.halt
        return self._budget.run([partial(run_chain, arrays, c, fewest, halt) for c in chains])

    def close(self) -> None:
        """Free what the search left on other machines."""
